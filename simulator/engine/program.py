"""The code for a clock cycle, in a form for each thing that can be observed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...netlists.arrays import starts_of
from .circuit import Circuit
from .counting import count_toggles, join_events
from .encode import encode
from .energy_sums import sum_energy
from .expand import NEW, OLD, SIGNAL, Expansion
from .guards import Guard
from .operations import NEXT_VALUE, Ints
from .stimulus import WORDS
from .weights import Weights

Addresses = NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
class Program:
    """What ``taps``, ``index`` and ``offsets`` hold is said where each form is compiled.

    ``written`` are the homes that it may change.
    """

    code: Addresses
    slots: int
    taps: Addresses
    written: Ints
    index: Ints
    offsets: Ints = field(default_factory=lambda: np.zeros(0, np.int32))


Form = Callable[[Circuit, Expansion], Program]


class Schedule(NamedTuple):
    """Programs joined for the kernel. Program 0 assumes nothing, and ``choice`` names each cycle's.

    Program ``p`` starts at ``code[code_start[p]]``, and needs equal slots in each of the pairs
    ``guards[guard_start[2 * p]:guard_start[2 * p + 2]]``: its ``Guard``'s fresh ones, then the
    inherited. It has a row in ``steady``, ``tap_index`` and ``offsets``.
    """

    code: Addresses
    code_start: NDArray[np.int64]
    guards: Addresses
    guard_start: NDArray[np.int64]
    steady: NDArray[np.bool_]
    taps: Addresses
    tap_index: Ints
    offsets: Ints
    choice: Ints
    slots: int


def link(
    general: Program,
    special: Sequence[Program] = (),
    needs: Sequence[Guard] = (),
    choice: Sequence[int] | Ints = (),
) -> Schedule:
    """``needs`` has each special program's guards, and ``choice`` each cycle's special program."""
    programs = [general, *special]
    guards = [np.zeros((0, 2), np.int32)] * 2
    guards += [pairs for it in needs for pairs in (it.fresh, it.inherited)]
    steady = np.array([it.steady for it in needs], bool, ndmin=2)
    tap_start = starts_of(np.array([len(program.taps) for program in programs]))
    return Schedule(
        code=np.concatenate([program.code for program in programs]) if special else general.code,
        code_start=starts_of(np.array([len(program.code) for program in programs])),
        guards=(np.concatenate(guards) * WORDS).astype(np.uint32),
        guard_start=starts_of(np.array([len(pairs) for pairs in guards])),
        steady=np.pad(steady, ((1, 0), (0, 0))),
        taps=np.concatenate([program.taps for program in programs]),
        tap_index=(np.stack([program.index for program in programs]) + tap_start[:-1, None]).astype(
            np.int32
        ),
        offsets=np.stack([program.offsets for program in programs]),
        choice=np.asarray(choice, np.int32) + np.int32(1),
        slots=max(program.slots for program in programs),
    )


def compile_values(circuit: Circuit, cycle: Expansion) -> Program:
    """Nothing but the settled values, which every form leaves in their homes."""
    return Program(*_encode(circuit, cycle, [], np.zeros(0, np.int32)), np.zeros(0, np.int32))


def compile_traces(
    circuit: Circuit, cycle: Expansion, bins: Ints, bin_count: int, weights: Weights
) -> Program:
    """Bin ``b`` draws ``offsets[b]`` units, plus those in ``taps[index[b]:index[b + 1]]``."""
    events, bins = join_events(cycle.events, bins, cycle.inertia)
    sums = sum_energy(events, bins, bin_count, weights, cycle.operations[NEXT_VALUE])
    planes = sums.planes[np.arange(sums.planes.shape[1]) < sums.widths[:, None]]
    index = starts_of(sums.widths).astype(np.int32)
    return Program(*_encode(circuit, cycle, [sums.operations], planes), index, sums.offsets)


def compile_activity(circuit: Circuit, cycle: Expansion, resting: bool = True) -> Program:
    """``taps[index[n]:index[n + 1]]`` are net ``n``'s last value, then its toggle count's bits."""
    nets = circuit.net_count
    events, _ = join_events(cycle.events, np.zeros(len(cycle.events), np.int32), cycle.inertia)
    operations, first, planes = count_toggles(events, nets, cycle.operations[NEXT_VALUE])
    tapped = (np.diff(first) > 0) | resting
    taps = np.insert(planes, first[:-1][tapped], cycle.final[:nets][tapped])
    index = (first + np.append(0, np.cumsum(tapped))).astype(np.int32)
    return Program(*_encode(circuit, cycle, [operations], taps), index)


def compile_toggles(circuit: Circuit, cycle: Expansion) -> Program:
    """The same, but a net that cannot toggle has no taps."""
    return compile_activity(circuit, cycle, resting=False)


def compile_waveform(circuit: Circuit, cycle: Expansion) -> Program:
    """``taps`` has the old value of each of ``net_events``, then the new value of each."""
    events = net_events(circuit, cycle)
    taps = np.concatenate([events[:, OLD], events[:, NEW]])
    return Program(*_encode(circuit, cycle, [], taps), np.zeros(0, np.int32))


def net_events(circuit: Circuit, cycle: Expansion) -> Ints:
    """The events without those inside cells."""
    return cycle.events[cycle.events[:, SIGNAL] < circuit.net_count]


def _encode(
    circuit: Circuit, cycle: Expansion, lists: list[Ints], taps: Ints
) -> tuple[Addresses, int, Addresses, Ints]:
    ending = np.arange(circuit.home_count, dtype=np.int32)
    moved = cycle.final != cycle.start
    ending[circuit.home[moved]] = cycle.final[moved]
    homes = np.flatnonzero(ending != np.arange(circuit.home_count))
    commits = np.stack([ending[homes], homes], axis=1)
    fixed = circuit.home_count + len(circuit.inputs)
    code, addresses, slots = encode([cycle.operations, *lists], fixed, commits, taps)
    return code, slots, addresses, homes.astype(np.int32)
