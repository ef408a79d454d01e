"""Loads, slews and edge-to-edge delays of a netlist: what timing and energy both start from."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..netlists.cells import Arc, CellType
from ..netlists.frontend.sdf import SdfTiming
from ..netlists.graph import clock_network, net_levels
from ..netlists.netlist import Netlist
from .constraints import Constraints, case_analysis
from .reference import CLOCK_EFFORT, reference
from .routing import estimate_routing
from .tables import NO_TABLE, Floats, TablePool, look_up, pooled_value
from .wires import Wires, estimate_metal, per_pin

RISE, FALL = 0, 1
LOGIC, LAUNCH, SIDE = 0, 1, 2
"""Roles of an arc: through the output's function; from a clock edge; or otherwise through a state
(asynchronous set and clear, and the data of an open latch)."""
NO_PATH = -1.0

# Bit 2 * input edge + output edge is set where the one causes the other.
_SENSES = {"positive": 0b1001, "negative": 0b0110, "both": 0b1111}
_EDGES = {"rising_edge": 0b0011, "falling_edge": 0b1100}


class ArcTable(NamedTuple):
    """The netlist's arcs as arrays. Those of type ``t`` are ``rows[first[t]:first[t + 1]]``.

    A row holds the input's and the output's position among the cell's pins, the arc's entry
    counted from ``arc_start``, its role, its edges, its tables of delay and slew (rise first),
    and the cell's number of inputs.
    """

    first: NDArray[np.int64]
    rows: NDArray[np.int64]
    cell_type: NDArray[np.int32]
    pin_start: NDArray[np.int64]
    pin_net: NDArray[np.int32]
    pin_cell: NDArray[np.int32]
    arc_start: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Electrical:
    """A netlist at its library's corner, in SI units. The last axes are indexed by RISE and FALL.

    ``load`` and ``slew`` are per net, and the slew is the worst over the driver's arcs.
    ``edge_delay`` is laid out by ``Netlist.arc_start``, then by the input's and the output's edge,
    and is NO_PATH where the one cannot cause the other. ``arrival`` is per input net.
    ``order`` lists the output pins, each after those that its function reads. ``given_delay``
    holds an SDF file's arcs, NaN where it is silent; only then has the clock network any delay.
    ``given_timing`` is what else that file gives to static timing.
    ``on_clock`` flags the networks of all ``clocks``, of which ``clock`` is the first.
    """

    netlist: Netlist
    clock: int | None
    on_clock: NDArray[np.bool_]
    order: NDArray[np.int64]
    arcs: ArcTable
    wires: Wires
    load: Floats
    slew: Floats
    edge_delay: Floats
    arrival: Floats
    constraints: Constraints
    given_delay: Floats | None = None
    given_timing: SdfTiming | None = None

    @property
    def clocks(self) -> tuple[int, ...]:
        return _all_clocks(self.clock, self.constraints)

    @cached_property
    def _cases(self) -> tuple[NDArray[np.int8], NDArray[np.bool_]]:
        return case_analysis(self.netlist, self.constraints.constants)

    @property
    def constant(self) -> NDArray[np.int8]:
        """The level at which ties and the constraints hold each net, or -1 if it may toggle."""
        return self._cases[0]

    @property
    def shut(self) -> NDArray[np.bool_]:
        """A flag for each arc that those levels keep any change from passing."""
        return self._cases[1]

    @property
    def clock_skew(self) -> bool:
        return self.given_delay is not None


def _all_clocks(clock: int | None, constraints: Constraints) -> tuple[int, ...]:
    return tuple(net for net in dict.fromkeys((clock, *constraints.clocks)) if net is not None)


def pins_at(netlist: Netlist, cells: NDArray[np.int64], position: int) -> NDArray[np.int32]:
    """The net on one pin of each of the cells."""
    return netlist.pin_net[netlist.pin_start[cells] + position]


def pin_capacitances(netlist: Netlist) -> Floats:
    """Farads of each pin as its net rises and falls."""
    rows = [
        [(pin.rise_capacitance, pin.fall_capacitance) for pin in kind.inputs]
        + [(pin.capacitance, pin.capacitance) for pin in kind.outputs]
        for kind in netlist.types
    ]
    return per_pin(netlist, rows).reshape(-1, 2)


def _arc_rows(kind: CellType, pool: TablePool) -> list[tuple[int, ...]]:
    inputs = {pin.name: position for position, pin in enumerate(kind.inputs)}
    rows = []
    for index, output in enumerate(kind.outputs):
        read = output.reads()
        timed = {arc.pin for arc in output.arcs}
        untimed = [
            Arc(pin, "combinational", "both", None, None, None, None)
            for pin in read
            if pin not in timed
        ]
        inner = kind.output_before(output)
        for arc in (*output.arcs, *untimed):
            if arc.pin not in inputs and arc.pin != inner:
                continue
            role = LOGIC if arc.pin in (*read, inner) else LAUNCH if arc.kind in _EDGES else SIDE
            edges = _EDGES[arc.kind] if role == LAUNCH else _SENSES[arc.sense]
            if arc.rise_delay or arc.fall_delay:
                edges &= (0b0101 if arc.rise_delay else 0) | (0b1010 if arc.fall_delay else 0)
            entry = index * (len(inputs) + 1) + inputs.get(arc.pin, len(inputs))
            tables = (arc.rise_delay, arc.fall_delay, arc.rise_slew, arc.fall_slew)
            source = kind.pin_names.index(arc.pin) if arc.pin == inner else inputs[arc.pin]
            place = (source, len(inputs) + index, entry)
            rows.append((*place, role, edges, *map(pool.add, tables), len(inputs)))
    return rows


@njit(cache=True, nogil=True, _nrt=False, no_cfunc_wrapper=True)
def _time_arcs(
    arcs: ArcTable,
    pool: Floats,
    order: NDArray[np.int64],
    role: int,
    ideal: NDArray[np.bool_],
    load: Floats,
    slew: Floats,
    delay: Floats,
    missing_delay: float,
) -> None:
    for output in order:
        cell = arcs.pin_cell[output]
        kind, pins = arcs.cell_type[cell], arcs.pin_start[cell]
        for index in range(arcs.first[kind], arcs.first[kind + 1]):
            row = arcs.rows[index]
            if row[3] != role or pins + row[1] != output:
                continue
            source, sink = arcs.pin_net[pins + row[0]], arcs.pin_net[pins + row[1]]
            entry = arcs.arc_start[cell] + row[2]
            for pair in range(4):
                if not row[4] >> pair & 1:
                    continue
                cause, edge = pair >> 1, pair & 1
                edge_slew, edge_load = slew[source, cause], load[sink, edge]
                seconds = missing_delay
                if row[5 + edge] != NO_TABLE:
                    seconds = pooled_value(pool, row[5 + edge], edge_slew, edge_load)
                delay[entry, cause, edge] = max(delay[entry, cause, edge], seconds, 0.0)
                if role != SIDE and not ideal[sink] and row[7 + edge] != NO_TABLE:
                    seconds = pooled_value(pool, row[7 + edge], edge_slew, edge_load)
                    slew[sink, edge] = max(slew[sink, edge], seconds)


def _drive_inputs(netlist: Netlist, load: Floats, slew: Floats) -> Floats:
    """Give the inputs their slews, and return their arrival times."""
    yardstick, nets = reference(netlist.library), netlist.input_nets
    arc = yardstick.launch
    if arc is None:
        slew[nets] = yardstick.clock_slew
        return np.full((len(nets), 2), yardstick.gate_delay)
    # Whoever drives a heavier load than this has buffered it.
    driven = np.minimum(load[nets], CLOCK_EFFORT * yardstick.pin_capacitance)
    arrival = np.empty((len(nets), 2))
    for edge, delays, slews in (
        (RISE, arc.rise_delay, arc.rise_slew),
        (FALL, arc.fall_delay, arc.fall_slew),
    ):
        arrival[:, edge] = look_up(delays, yardstick.clock_slew, driven[:, edge])
        slew[nets, edge] = look_up(slews, yardstick.clock_slew, driven[:, edge])
    return np.maximum(arrival, 0.0)


def estimate_wires(netlist: Netlist) -> Wires:
    """Wires from fan-out alone."""
    return estimate_routing(netlist) if netlist.library.kind == "fpga" else estimate_metal(netlist)


def _output_order(netlist: Netlist) -> NDArray[np.int64]:
    """The output pins by level. Within one, those that follow another output come last."""
    rows = [
        [False] * len(kind.inputs) + [bool(kind.output_before(pin)) for pin in kind.outputs]
        for kind in netlist.types
    ]
    outputs = np.flatnonzero(netlist.pin_is_output)
    levels = net_levels(netlist)[netlist.pin_net[outputs]]
    return outputs[np.lexsort((per_pin(netlist, rows)[outputs], levels))]


def analyze(
    netlist: Netlist,
    clock: int | None,
    wires: Wires | None = None,
    constraints: Constraints | None = None,
) -> Electrical:
    """Sum the loads and propagate the slews. ``wires`` defaults to an estimate from fan-out.

    With no ``clock``, the first of the constraints' clocks takes its place.
    """
    constraints = constraints or Constraints()
    clocks = _all_clocks(clock, constraints)
    wires = wires or estimate_wires(netlist)
    yardstick = reference(netlist.library)
    load = np.stack(
        [
            np.bincount(netlist.pin_net, farads, netlist.net_count) + wires.capacitance
            for farads in pin_capacitances(netlist).T
        ],
        axis=1,
    )
    for net, outside in constraints.loads.items():
        load[net] += outside
    slew = np.zeros((netlist.net_count, 2))
    arrival = _drive_inputs(netlist, load, slew)
    for net, edges in constraints.slews.items():
        slew[net] = edges
    on_clock, ideal = np.zeros((2, netlist.net_count), bool)
    for net in clocks:
        network = clock_network(netlist, net)
        fixed = [net] if constraints.propagated_clocks else np.flatnonzero(network)
        on_clock |= network
        ideal[fixed], slew[fixed] = True, constraints.slews.get(net, yardstick.clock_slew)
    arrival[on_clock[netlist.input_nets]] = 0.0

    pool = TablePool()
    rows = [_arc_rows(kind, pool) for kind in netlist.types]
    arcs = ArcTable(
        np.cumsum([0, *map(len, rows)], dtype=np.int64),
        np.array([row for of_type in rows for row in of_type], np.int64).reshape(-1, 10),
        netlist.cell_type,
        netlist.pin_start,
        netlist.pin_net,
        netlist.pin_cell,
        netlist.arc_start,
    )
    order = _output_order(netlist)
    delay = np.full((netlist.arc_start[-1], 2, 2), NO_PATH)
    tables = pool.array()
    shaped = order[(on_clock & ~ideal)[netlist.pin_net[order]]]
    for role, pins in ((LOGIC, shaped), (LAUNCH, order), (LOGIC, order), (SIDE, order)):
        _time_arcs(arcs, tables, pins, role, ideal, load, slew, delay, yardstick.gate_delay)
    first = next(iter(clocks), None)
    return Electrical(
        netlist, first, on_clock, order, arcs, wires, load, slew, delay, arrival, constraints
    )
