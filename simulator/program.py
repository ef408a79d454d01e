"""The code for one clock cycle, in a form for each thing that can be observed."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..models.annotations import ToggleEnergies
from .circuit import Circuit
from .counting import Weights, count_toggles, sum_energy
from .encode import encode
from .expand import NEW, OLD, SIGNAL, Expansion
from .operations import NEXT_VALUE, Ints
from .stimulus import WORDS

Addresses = NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
class Program:
    """``code`` runs one cycle, once the inputs numbered ``inputs`` wait at the words ``inbox``.

    What ``taps`` and ``index`` hold depends on the form, and is said where it is compiled.
    """

    code: Addresses
    slots: int
    inputs: Ints
    inbox: Addresses
    taps: Addresses
    index: Ints
    offsets: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))


def compile_values(circuit: Circuit, cycle: Expansion) -> Program:
    """Nothing but the settled values, which every form leaves in their homes."""
    nothing = np.zeros(0, np.int32)
    return _finish(circuit, cycle, [], nothing, nothing)


def compile_traces(
    circuit: Circuit,
    cycle: Expansion,
    bins: Ints,
    bin_count: int,
    energies: ToggleEnergies,
    weights: Weights,
) -> Program:
    """Bin ``b`` draws ``offsets[b]`` fJ plus the units in ``taps[index[b]:index[b + 1]]``."""
    value = cycle.operations[NEXT_VALUE]
    sums = sum_energy(cycle.events, bins, bin_count, energies, weights, value)
    planes = sums.planes[np.arange(sums.planes.shape[1]) < sums.widths[:, None]]
    index = np.concatenate([[0], np.cumsum(sums.widths)]).astype(np.int32)
    return _finish(circuit, cycle, [sums.operations], planes, index, offsets=sums.offsets)


def compile_activity(circuit: Circuit, cycle: Expansion) -> Program:
    """``taps`` has each net's first value, then each one's last, then their toggle counts.

    The bits of net ``n``'s count are ``taps[index[n]:index[n + 1]]``.
    """
    nets = circuit.net_count
    operations, first, planes = count_toggles(cycle.events, nets, cycle.operations[NEXT_VALUE])
    taps = np.concatenate([cycle.start[:nets], cycle.final[:nets], planes])
    return _finish(circuit, cycle, [operations], taps, first + np.int32(2 * nets))


def compile_waveform(circuit: Circuit, cycle: Expansion) -> Program:
    """``index`` lists the events of all nets; ``taps`` has their old values, then their new."""
    events = cycle.events[cycle.events[:, SIGNAL] < circuit.net_count]
    return _finish(circuit, cycle, [], np.concatenate([events[:, OLD], events[:, NEW]]), events)


def _finish(
    circuit: Circuit,
    cycle: Expansion,
    lists: list[Ints],
    taps: Ints,
    index: Ints,
    **extra: NDArray[np.float64],
) -> Program:
    ending = np.arange(circuit.home_count, dtype=np.int32)
    moved = cycle.final != cycle.start
    ending[circuit.home[moved]] = cycle.final[moved]
    homes = np.flatnonzero(ending != np.arange(circuit.home_count))
    commits = np.stack([ending[homes], homes], axis=1)
    fixed = circuit.home_count + len(circuit.inputs)
    code, addresses, slots = encode([cycle.operations, *lists], fixed, commits, taps)
    inputs = np.flatnonzero(moved[circuit.inputs]).astype(np.int32)
    inbox = ((circuit.home_count + inputs) * WORDS).astype(np.uint32)
    return Program(code, slots, inputs, inbox, addresses, index, **extra)
