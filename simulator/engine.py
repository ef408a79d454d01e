"""The glitch-aware simulator: a netlist and a stimulus into values, traces and toggle counts."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..models.annotations import ToggleEnergies
from ..netlists.netlist import Netlist
from .circuit import circuit_of
from .counting import Weights, round_weights
from .expand import PHASE, SIGNAL, TICK, Expansion, expand
from .kernels import CHANGES, ONES, RISES, SQUARES, TOGGLES
from .operations import Ints
from .program import Program, compile_activity, compile_traces, compile_values, compile_waveform
from .run import Run
from .stimulus import WORDS, Stimulus, Words
from .ticks import DelayModel, Ticks, quantise

PERIOD_MARGIN = 1.2
"""The default period over the time that the slowest net takes to settle."""

_ZERO_DELAY_PERIOD = 1e-9
_ACTIVITY_BYTES = 8 << 20
_STEADY_PROGRAMS = 8
_Compile = Callable[[Expansion], Program]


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
    """One chip. It compiles what it needs on first use, and any number of threads may share it."""

    def __init__(
        self,
        netlist: Netlist,
        clock: int | None,
        delays: DelayModel = "zero",
        energies: ToggleEnergies | None = None,
        *,
        period: float | None = None,
        samples_per_cycle: int = 8,
    ) -> None:
        self.netlist, self.clock, self.energies = netlist, clock, energies
        self.samples_per_cycle = samples_per_cycle
        self.compile_seconds = 0.0
        self._delays, self._period = delays, period
        self._circuit = circuit_of(netlist, clock)
        self._programs: dict[tuple[str, bytes], Program] = {}
        self._ever_changing = np.zeros(len(netlist.input_nets), bool)
        self._lock = threading.RLock()

    @cached_property
    def ticks(self) -> Ticks:
        return quantise(self.netlist, self.clock, self._delays)

    @property
    def period(self) -> float:
        """The clock period in seconds. Toggles later than it count in the cycle's last sample."""
        return self._period or self.settle_time * PERIOD_MARGIN or _ZERO_DELAY_PERIOD

    @property
    def settle_time(self) -> float:
        """The shortest period, in seconds, in which every net settles."""
        return self._survey[0]

    @property
    def weights(self) -> Weights:
        """The rounded energies that traces are made of."""
        weights = self._survey[1]
        if weights is None:
            raise ValueError("traces need a simulator with energies")
        return weights

    def values(self, stimulus: Stimulus, nets: Sequence[int] | Ints) -> Words:
        """What nets settle to in each recorded cycle, with shape ``(cycles, nets, words)``."""
        run = Run(self._circuit, stimulus)
        watch = (self._circuit.home[np.asarray(nets, np.int64)] * WORDS).astype(np.uint32)
        watched = np.empty((stimulus.cycles, len(watch), run.words), np.uint64)
        form = self._compile_values
        for cycle, select, program in self._stretches(run, form):
            run.execute(program, select, watch=watch, watched=watched[cycle:])
        return watched

    def traces(self, stimulus: Stimulus) -> NDArray[np.float32]:
        """Femtojoules per time bin, with shape ``(traces, cycles * samples_per_cycle)``."""
        run, bins, unit = Run(self._circuit, stimulus), self.samples_per_cycle, self.weights.unit
        traces = np.empty((run.words * 64, stimulus.cycles * bins), np.float32)
        for cycle, select, program in self._stretches(run, self._compile_traces):
            if not len(program.offsets):
                traces[:, :bins] = 0
            run.execute(program, select, traces=traces, first_sample=cycle * bins, unit=unit)
        return traces

    def activity(self, stimulus: Stimulus) -> Iterator[Activity]:
        """Toggle counts of every net, for one recorded cycle after the other."""
        run, nets = Run(self._circuit, stimulus), self.netlist.net_count
        window = max(1, _ACTIVITY_BYTES // (80 * nets))
        for _, stretch, program in self._stretches(run, self._compile_activity):
            for first in range(0, len(stretch), window):
                select = stretch[first : first + window]
                sums = np.zeros((len(select), 5, nets, 2), np.int64)
                run.execute(program, select, activity=sums)
                sums[..., 0] -= sums[..., 1]
                # So far this is rises less falls.
                sums[:, RISES] = (sums[:, RISES] + sums[:, TOGGLES]) // 2
                for cycle in sums:
                    yield Activity(*(cycle[k] for k in (TOGGLES, SQUARES, RISES, ONES, CHANGES)))

    def waveform(self, stimulus: Stimulus, trace: int) -> Waveform:
        """All that happens in one trace of a batch."""
        run, every_net = Run(self._circuit, stimulus), np.arange(self.netlist.net_count)

        def bit(words: Words) -> NDArray[np.uint8]:
            return (words[..., trace // 64] >> np.uint64(trace % 64) & np.uint64(1)).astype(
                np.uint8
            )

        initial, found = None, [np.zeros((0, 5), np.int32)]
        for cycle, stretch, program in self._stretches(run, self._compile_waveform):
            if not len(program.taps):
                run.execute(program, stretch)
            if initial is None:
                initial = bit(run.settled(every_net.astype(np.int32)))
            watched = np.empty((1, len(program.taps), run.words), np.uint64)
            for step in range(len(stretch) if len(program.taps) else 0):
                run.execute(program, stretch[step : step + 1], watch=program.taps, watched=watched)
                old, new = bit(watched[0]).reshape(2, -1)
                events = program.index[old != new]
                when = np.full(len(events), cycle + step), events[:, PHASE], events[:, TICK]
                found.append(np.stack([*when, events[:, SIGNAL], new[old != new]], axis=1))
        assert initial is not None
        rows = np.concatenate(found).astype(np.int32)
        cycles, phase, tick, net, value = rows[np.lexsort(rows.T[::-1])].T
        seconds = (cycles + phase / 2) * self.period + tick * self.ticks.seconds
        return Waveform(initial, net, value.astype(np.uint8), cycles, phase, tick, seconds)

    @cached_property
    def _survey(self) -> tuple[float, Weights | None]:
        """What must not depend on the stimulus comes from a cycle in which every input changes."""
        events = expand(self._circuit, self.ticks, np.ones_like(self._ever_changing)).events
        weights = round_weights(self.energies, events) if self.energies else None
        events = events[events[:, SIGNAL] < self.netlist.net_count]
        low_phase = events[events[:, PHASE] == 1, SIGNAL]
        halves = 1 if self.ticks.on_clock[low_phase].all() else 2
        return (int(events[:, TICK].max(initial=0)) + 1) * halves * self.ticks.seconds, weights

    @cached_property
    def _zero_ticks(self) -> Ticks:
        return quantise(self.netlist, self.clock, "zero")

    def _stretches(self, run: Run, form: _Compile) -> Iterator[tuple[int, Ints, Program]]:
        for cycle, select, changing, steady in run.stretches(self._unrecorded):
            if changing is not None:
                yield cycle, select, self._program(form, changing, steady)
            elif form == self._compile_activity:
                yield cycle, select, self._compiled("first activity", b"", self._first_activity)
            else:
                yield cycle, select, self._unrecorded(True)

    def _program(self, form: _Compile, changing: NDArray[np.bool_], steady: bool) -> Program:
        """Any program that allows for the changing inputs gives the same result."""
        name = form.__name__
        with self._lock:
            room = len(self._programs) < _STEADY_PROGRAMS
            if not (steady and (room or (name, changing.tobytes()) in self._programs)):
                if (changing & ~self._ever_changing).any():
                    outdated = self._ever_changing.tobytes()
                    self._programs = {k: v for k, v in self._programs.items() if k[1] != outdated}
                    self._ever_changing = self._ever_changing | changing
                changing = self._ever_changing
            ticks = self._zero_ticks if form == self._compile_values else self.ticks
            return self._compiled(
                name, changing.tobytes(), lambda: form(expand(self._circuit, ticks, changing))
            )

    def _compiled(self, name: str, variant: bytes, make: Callable[[], Program]) -> Program:
        with self._lock:
            if (name, variant) not in self._programs:
                began = time.perf_counter()
                self._programs[name, variant] = make()
                self.compile_seconds += time.perf_counter() - began
            return self._programs[name, variant]

    def _unrecorded(self, settle: bool) -> Program:
        name = "first" if settle else "lead-in"
        return self._compiled(name, b"", lambda: self._compile_values(self._free_cycle(settle)))

    def _free_cycle(self, settle: bool) -> Expansion:
        return expand(self._circuit, self._zero_ticks, np.ones_like(self._ever_changing), settle)

    def _first_activity(self) -> Program:
        cycle = self._free_cycle(True)
        silent = Expansion(cycle.operations, cycle.events[:0], cycle.start, cycle.final)
        return self._compile_activity(silent)

    def _compile_values(self, cycle: Expansion) -> Program:
        return compile_values(self._circuit, cycle)

    def _compile_activity(self, cycle: Expansion) -> Program:
        return compile_activity(self._circuit, cycle)

    def _compile_waveform(self, cycle: Expansion) -> Program:
        return compile_waveform(self._circuit, cycle)

    def _compile_traces(self, cycle: Expansion) -> Program:
        assert self.energies is not None
        count, events = self.samples_per_cycle, cycle.events
        fraction = events[:, PHASE] / 2 + events[:, TICK] * (self.ticks.seconds / self.period)
        bins = np.minimum(fraction * count, count - 1).astype(np.int32)
        return compile_traces(self._circuit, cycle, bins, count, self.energies, self.weights)
