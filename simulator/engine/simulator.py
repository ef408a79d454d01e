"""The glitch-aware simulator: a netlist and a stimulus into values, traces and toggle counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ...models.annotations import ToggleEnergies
from ...netlists.arrays import Indices
from ...netlists.netlist import Netlist
from .circuit import Circuit
from .compiler import Compiler, Programs
from .expand import PHASE, SIGNAL, TICK, Expansion
from .kernels import CHANGES, ONES, RISES, SQUARES, TOGGLES, Outputs
from .long_trace import Bits, Fold, fold
from .operations import Ints
from .program import (
    Form,
    Program,
    compile_activity,
    compile_toggles,
    compile_traces,
    compile_values,
    compile_waveform,
    net_events,
)
from .stimulus import LANES, WORDS, Stimulus, Words
from .ticks import DelayModel, quantise
from .weights import Weights, round_weights

PERIOD_MARGIN = 1.2
"""The default period over the time that the slowest net takes to settle."""

_ZERO_DELAY_PERIOD = 1e-9
_ACTIVITY_BYTES = 16 << 20
_CYCLES_PER_PIECE = 4096

_untimed: WeakKeyDictionary[Netlist, dict[tuple[int | None, ...], Compiler]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Activity:
    """One cycle's sums over the traces of each group, with shape ``(nets, 2)``.

    ``squares`` sums the square of each trace's toggle count. ``ones`` counts the traces in which
    the net settles at 1, and ``changes`` those in which it settles at another value than before.
    """

    toggles: NDArray[np.int64]
    squares: NDArray[np.int64]
    rises: NDArray[np.int64]
    ones: NDArray[np.int64]
    changes: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Waveform:
    """Every toggle of one trace, in the order of time, and each net's value before the first.

    ``tick`` counts from the clock edge that opens ``phase``: 0 for the rise, 1 for the fall.
    ``seconds`` counts from the start of cycle 0.
    """

    initial: NDArray[np.uint8]
    net: Ints
    value: NDArray[np.uint8]
    cycle: Ints
    phase: Ints
    tick: Ints
    seconds: NDArray[np.float64]


class Simulator:
    """One chip. It compiles what it needs on first use, and any number of threads may share it.

    The input nets in ``late_inputs`` may change after the falling edge too. A drive has their
    values for the second half of the cycle after those of all inputs.
    """

    def __init__(
        self,
        netlist: Netlist,
        clock: int | None,
        delays: DelayModel = "zero",
        energies: ToggleEnergies | None = None,
        *,
        period: float | None = None,
        samples_per_cycle: int = 8,
        late_inputs: tuple[int, ...] = (),
    ) -> None:
        self.netlist, self.clock, self.energies = netlist, clock, energies
        self.samples_per_cycle = samples_per_cycle
        self._period = period
        # All chips of a netlist share its gates, and the programs for cycles without delays.
        shared, key = _untimed.setdefault(netlist, {}), (clock, *late_inputs)
        if key not in shared:
            circuit = Circuit(netlist, clock, late_inputs)
            shared[key] = Compiler(circuit, quantise(netlist, clock, "zero"))
        untimed = shared[key]
        self._circuit = untimed.circuit
        self.ticks = untimed.ticks if delays == "zero" else quantise(netlist, clock, delays)
        self._compiler = Compiler(self._circuit, self.ticks, untimed)

    @property
    def compile_seconds(self) -> float:
        return self._compiler.seconds

    @property
    def period(self) -> float:
        """The clock period in seconds. Toggles later than it count in the cycle's last sample."""
        return self._period or self.settle_time * PERIOD_MARGIN or _ZERO_DELAY_PERIOD

    @cached_property
    def settle_time(self) -> float:
        """The shortest period, in seconds, in which every net settles."""
        events = net_events(self._circuit, self._compiler.any_cycle)
        late = np.setdiff1d(events[events[:, PHASE] == 1, SIGNAL], self.netlist.flip_nets)
        halves = 1 if self.ticks.on_clock[late].all() else 2
        return (int(events[:, TICK].max(initial=0)) + 1) * halves * self.ticks.seconds

    @cached_property
    def weights(self) -> Weights:
        """The rounded energies that traces are made of."""
        if self.energies is None:
            raise ValueError("traces need a simulator with energies")
        events = net_events(self._circuit, self._compiler.any_cycle)
        return round_weights(self.energies, events, self.clock)

    def values(self, stimulus: Stimulus, nets: Sequence[int] | Indices) -> Words:
        """What nets settle to in each recorded cycle, with shape ``(cycles, nets, words)``."""
        watch = (self._circuit.home[np.asarray(nets, np.int64)] * WORDS).astype(np.uint32)
        watched = np.empty((stimulus.cycles, len(watch), len(stimulus.groups)), np.uint64)
        self._compiler.untimed.run(compile_values, stimulus, Outputs(watch=watch, watched=watched))
        return watched

    def pieces_of_values(
        self, stimulus: Stimulus, nets: Indices, cycles: int
    ) -> Iterator[tuple[int, Words]]:
        """The same for so many cycles at a time, each piece with its first cycle."""
        watch = (self._circuit.home[nets] * WORDS).astype(np.uint32)
        run = self._compiler.untimed.start(stimulus)
        for schedule, start, stretch in self._compiler.untimed.recorded(compile_values, run):
            for first in range(0, len(stretch), cycles):
                select, cycle = stretch[first : first + cycles], start + first
                watched = np.empty((len(select), len(watch), run.words), np.uint64)
                run.execute(schedule, cycle, select, Outputs(cycle, watch, watched))
                yield cycle, watched

    def folded(self, inputs: Bits, first: int = 1) -> Iterator[Fold]:
        """One long trace, from cycle ``first`` on, as batches whose lanes are stretches of it."""
        return fold(self._compiler.untimed, inputs, first)

    def expect(self, traces: int) -> None:
        """Say how many traces will be asked for in all. It changes the speed, and no result."""
        self._compiler.expected[self._trace_form] = traces // LANES

    def traces(self, stimulus: Stimulus) -> NDArray[np.float32]:
        """Femtojoules per time bin, with shape ``(traces, cycles * samples_per_cycle)``."""
        unit, clock = self.weights.unit, self._clock_energy(stimulus)
        traces = np.empty((64 * len(stimulus.groups), clock.size), np.float32)
        outputs = Outputs(traces=traces, unit=unit, clock_energy=clock.ravel())
        self._compiler.run(self._trace_form, stimulus, outputs)
        return traces

    def pieces_of_traces(self, stimulus: Stimulus) -> Iterator[NDArray[np.float32]]:
        """The same, a few cycles at a time, so that memory does not grow with the cycles."""
        run, clock = self._compiler.start(stimulus), self._clock_energy(stimulus)
        for schedule, start, stretch in self._compiler.recorded(self._trace_form, run):
            for cycle in range(start, start + len(stretch), _CYCLES_PER_PIECE):
                select = stretch[cycle - start :][:_CYCLES_PER_PIECE]
                own = clock[cycle : cycle + len(select)].ravel()
                piece = np.empty((64 * run.words, len(own)), np.float32)
                outputs = Outputs(cycle, traces=piece, unit=self.weights.unit, clock_energy=own)
                run.execute(schedule, cycle, select, outputs)
                yield piece

    def _clock_energy(self, stimulus: Stimulus) -> NDArray[np.float32]:
        bins = self.samples_per_cycle
        clock = np.zeros((stimulus.cycles, bins), np.float32)
        if self.clock is not None and self.energies is not None:
            edges = slice(0 if stimulus.lead_in else 1, None)
            clock[edges, 0] += self.energies.rise[self.clock]
            clock[edges, bins // 2] += self.energies.fall[self.clock]
        return clock

    def activity(
        self, stimulus: Stimulus, resting: bool = True, programs: Programs = "shared"
    ) -> Iterator[Activity]:
        """Toggle counts of every net, for one recorded cycle after the other.

        Without ``resting``, ``ones`` may be left at 0 for a net that toggles in no trace.
        ``programs`` changes the speed, and no result.
        """
        form = compile_activity if resting else compile_toggles
        run, nets = self._compiler.start(stimulus), self.netlist.net_count
        groups = np.require(stimulus.groups, np.uint64, ("C", "W"))
        window = max(1, _ACTIVITY_BYTES // (80 * nets))
        for schedule, start, stretch in self._compiler.recorded(form, run, programs):
            for first in range(0, len(stretch), window):
                select, cycle = stretch[first : first + window], start + first
                sums = np.zeros((len(select), nets, 5, 2), np.int64)
                run.execute(schedule, cycle, select, Outputs(cycle, activity=sums, groups=groups))
                sums[..., 0] -= sums[..., 1]
                for each in sums:
                    yield Activity(*(each[:, k] for k in (TOGGLES, SQUARES, RISES, ONES, CHANGES)))

    def waveform(self, stimulus: Stimulus, trace: int) -> Waveform:
        """All that happens in one trace of a batch."""
        run, every_net = (
            self._compiler.start(stimulus),
            np.arange(self.netlist.net_count, dtype=np.int32),
        )
        events = net_events(self._circuit, self._compiler.any_cycle)

        def bit(words: Words) -> NDArray[np.uint8]:
            return (words[..., trace // 64] >> np.uint64(trace % 64) & np.uint64(1)).astype(
                np.uint8
            )

        initial, found = None, [np.zeros((0, 5), np.int32)]
        for schedule, start, stretch in self._compiler.recorded(compile_waveform, run, "general"):
            if start == -stimulus.lead_in:
                run.execute(schedule, start, stretch)
                continue
            initial = bit(run.settled(every_net)) if initial is None else initial
            watched = np.empty((1, len(schedule.taps), run.words), np.uint64)
            for cycle, select in enumerate(stretch, start):
                run.execute(schedule, cycle, select[None], Outputs(cycle, schedule.taps, watched))
                old, new = bit(watched[0]).reshape(2, -1)
                toggled = events[old != new]
                when = np.full(len(toggled), cycle), toggled[:, PHASE], toggled[:, TICK]
                found.append(np.stack([*when, toggled[:, SIGNAL], new[old != new]], axis=1))
        initial = bit(run.settled(every_net)) if initial is None else initial
        rows = np.concatenate(found).astype(np.int32)
        cycles, phase, tick, net, value = rows[np.lexsort(rows.T[::-1])].T
        seconds = (cycles + phase / 2) * self.period + tick * self.ticks.seconds
        return Waveform(initial, net, value.astype(np.uint8), cycles, phase, tick, seconds)

    @cached_property
    def _trace_form(self) -> Form:
        tick = self.ticks.seconds / self.period
        return partial(_binned_traces, tick=tick, bins=self.samples_per_cycle, weights=self.weights)


def _binned_traces(
    circuit: Circuit, cycle: Expansion, tick: float, bins: int, weights: Weights
) -> Program:
    """``tick`` is in periods."""
    fraction = cycle.events[:, PHASE] / 2 + cycle.events[:, TICK] * tick
    time_bin = np.minimum(fraction * bins, bins - 1).astype(np.int32)
    return compile_traces(circuit, cycle, time_bin, bins, weights)
