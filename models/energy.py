"""Energy per toggle: the load's C·V² on each rise, and the cells' internal energy on each edge."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..netlists.cells import CellType, InternalEnergy, OutputPin
from ..netlists.netlist import HIGH, LOW, Netlist
from .annotations import ToggleEnergies
from .conditions import Conditions, NetStatistics
from .electrical import FALL, RISE, Electrical, pins_at
from .reference import CLOCK_EFFORT, reference
from .tables import Floats, look_up

FEMTO = 1e-15
_RARE = 1e-9
"""The weight of a cause that should count only where there is no other."""


@dataclass(frozen=True, eq=False)
class EnergyModel:
    """Joules, by what spends them.

    ``switching`` is per net and rise. ``clock_tree`` is the same for the buffers that a clock net
    would need and the netlist lacks. ``internal`` is per pin, as its net rises and falls; a library
    may make an entry negative.
    """

    netlist: Netlist
    switching: Floats
    clock_tree: Floats
    internal: Floats

    def per_toggle(self, free: NDArray[np.int32] | None = None) -> ToggleEnergies:
        """The engine's weights. The nets in ``free`` weigh nothing."""
        netlist = self.netlist
        rise, fall = (
            np.bincount(netlist.pin_net, joules, netlist.net_count).astype(np.float64)
            for joules in self.internal.T
        )
        rise = rise + self.switching + self.clock_tree
        # Charge that one edge returns to the supply is taken off the other, to keep their sum.
        both = np.maximum(rise + fall, 0.0)
        both[[LOW, HIGH]] = 0.0
        if free is not None:
            both[free] = 0.0
        rise = np.clip(rise, 0.0, both)
        return ToggleEnergies(rise / FEMTO, (both - rise) / FEMTO)


def _edges(group: InternalEnergy, slew: Floats, load: Floats) -> Floats:
    rise = look_up(group.rise, slew[:, RISE], load[:, RISE])
    return np.stack([rise, look_up(group.fall, slew[:, FALL], load[:, FALL])], axis=1)


def _by_state(
    groups: Iterable[InternalEnergy], conditions: Conditions, slew: Floats, load: Floats
) -> tuple[Floats, Floats, Floats | None]:
    """The conditional groups' weighted sum, the sum of their weights, and the default's energy."""
    total, covered, default = np.zeros((len(slew), 2)), np.zeros(len(slew)), None
    for group in groups:
        joules = _edges(group, slew, load)
        if group.when is None:
            default = joules if default is None else default + joules
        else:
            chance = conditions.probability(group.when) + _RARE
            total += chance[:, None] * joules
            covered += chance
    return total, covered, default


def _input_energy(groups: Iterable[InternalEnergy], conditions: Conditions, slew: Floats) -> Floats:
    total, covered, default = _by_state(groups, conditions, slew, np.zeros_like(slew))
    total /= np.maximum(covered, 1.0)[:, None]
    return total if default is None else total + np.maximum(1 - covered, 0.0)[:, None] * default


def _causing_slew(output: OutputPin, pin: str | None, slews: dict[str, Floats]) -> Floats:
    """The slews at ``pin`` of the edges that make the output rise and fall."""
    slew = slews[pin] if pin in slews else np.mean(list(slews.values()), axis=0)
    senses = {arc.sense for arc in output.arcs if arc.pin == pin}
    if senses == {"positive"}:
        return slew
    return slew[:, ::-1] if senses == {"negative"} else (slew + slew[:, ::-1]) / 2


def _output_energy(
    kind: CellType,
    output: OutputPin,
    conditions: Conditions,
    slews: dict[str, Floats],
    load: Floats,
) -> Floats:
    """The mean over the pins that can cause the toggle, each weighed by how often it does."""
    causes = dict.fromkeys(group.pin for group in output.energies)
    clocks = {name for state in kind.states for name in state.clock.variables()}
    total, weights = np.zeros_like(load), np.zeros(len(load))
    for pin in causes:
        groups = [group for group in output.energies if group.pin == pin]
        joules, covered, default = _by_state(
            groups, conditions, _causing_slew(output, pin, slews), load
        )
        # A toggle proves that its cause got through, and the conditions list the ways it can.
        joules = joules / covered[:, None] if covered.any() or default is None else default
        weight = np.array([1.0 if pin in clocks else _RARE])
        if pin is not None and len(causes) > 1 and pin in output.function.variables():
            weight = conditions.influence(output.function, pin) + _RARE
        total += weight[:, None] * joules
        weights += weight
    return total / weights[:, None]


def _internal_energies(electrical: Electrical, statistics: NetStatistics | None) -> Floats:
    netlist = electrical.netlist
    internal = np.zeros((len(netlist.pin_net), 2))
    for kind, cells in zip(netlist.types, netlist.cells_by_type, strict=True):
        if not len(cells) or not kind.inputs:
            continue
        conditions = Conditions(netlist, kind, cells, statistics)
        first = netlist.pin_start[cells]
        slews = {
            pin.name: electrical.slew[netlist.pin_net[first + position]]
            for position, pin in enumerate(kind.inputs)
        }
        for position, pin in enumerate(kind.inputs):
            if pin.energies:
                internal[first + position] = _input_energy(
                    pin.energies, conditions, slews[pin.name]
                )
        for position, output in enumerate(kind.outputs, len(kind.inputs)):
            if output.energies:
                load = electrical.load[pins_at(netlist, cells, position)]
                internal[first + position] = _output_energy(kind, output, conditions, slews, load)
    return internal


def _clock_tree(electrical: Electrical) -> Floats:
    """Per net, a period's energy in a tree of buffers that each drive CLOCK_EFFORT sinks."""
    netlist = electrical.netlist
    yardstick = reference(netlist.library)
    buffer = yardstick.clock_buffer
    if buffer is None or netlist.library.kind == "fpga":
        return np.zeros(netlist.net_count)
    sinks = np.bincount(netlist.pin_net[~netlist.pin_is_output], minlength=netlist.net_count)
    repeats = np.array([len(kind.inputs) == 1 for kind in netlist.types], bool)[netlist.cell_type]
    buffered = np.append(repeats, False)[netlist.driver]
    nets = np.flatnonzero(electrical.on_clock & (sinks > CLOCK_EFFORT) & ~buffered)
    leaf_load = electrical.load[nets] * (CLOCK_EFFORT / sinks[nets])[:, None]
    slew = np.full_like(leaf_load, yardstick.clock_slew)
    groups = buffer.outputs[0].energies[:1]
    each = sum(_edges(group, slew, leaf_load).sum(axis=1) for group in groups)
    wire = electrical.wires.capacitance[nets] / sinks[nets] * np.sqrt(CLOCK_EFFORT)
    each = each + (buffer.inputs[0].rise_capacitance + wire) * netlist.library.voltage**2
    joules = np.zeros(netlist.net_count)
    joules[nets] = np.maximum(each, 0.0) * (sinks[nets] - 1) / (CLOCK_EFFORT - 1)
    return joules


def data_inputs(electrical: Electrical) -> NDArray[np.int32]:
    """The input nets but for the clock: whoever drives them pays for their load."""
    nets = electrical.netlist.input_nets
    return nets[~electrical.on_clock[nets]]


def energy_model(electrical: Electrical, statistics: NetStatistics | None = None) -> EnergyModel:
    """Weigh the library's tables by ``statistics``, or as if all nets were alike and even."""
    netlist = electrical.netlist
    library = netlist.library
    switching = electrical.load.mean(axis=1) * library.voltage**2
    switching[data_inputs(electrical)] = 0.0
    parts = (switching, _clock_tree(electrical), _internal_energies(electrical, statistics))
    return EnergyModel(netlist, *(part * library.dynamic_scale for part in parts))


def trace_weights(electrical: Electrical) -> ToggleEnergies:
    """Energies for traces, in which the toggling of an input leaves no mark of its own."""
    return energy_model(electrical).per_toggle(free=data_inputs(electrical))


def static_power(netlist: Netlist, statistics: NetStatistics | None = None) -> Floats:
    """Watts per cell. A figure for the whole device is not the cells', and gives zeros."""
    watts = np.zeros(netlist.cell_count)
    if netlist.library.static_power is not None:
        return watts
    for kind, cells in zip(netlist.types, netlist.cells_by_type, strict=True):
        conditions = Conditions(netlist, kind, cells, statistics)
        total, covered = np.zeros(len(cells)), np.zeros(len(cells))
        for when, power in kind.static_power_when:
            chance = conditions.probability(when)
            total += chance * power
            covered += chance
        rest = np.maximum(1 - covered, 0.0)
        watts[cells] = total / np.maximum(covered, 1.0) + rest * kind.static_power
    return watts
