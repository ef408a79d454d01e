"""Decide what to compile, and when: a general program first, special ones once they pay."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from .assumptions import Facts, assume, fact_slots, group_cycles
from .circuit import Circuit
from .expand import SIGNAL, Expansion, expand, expand_first_cycle
from .guards import plan_guards
from .kernels import Outputs
from .operations import Ints
from .program import Form, Program, Schedule, compile_values, link
from .ram_accesses import RamProgram, check_timing, plan_accesses
from .run import Run
from .stimulus import WORDS, Stimulus
from .ticks import Ticks

WORK_PER_PROGRAM = 30
"""Compiling a special program takes about as long as this many general cycles of one vector."""

_PROGRAMS_PER_SEARCH = 4
"""Finding the facts and grouping the cycles costs about as much as so many programs."""
_GROWTH = 16
"""A schedule is planned anew once its form has been given so many times the work."""
_LEAST_SAVING = 0.15
"""In cycles. A program that saves less loses it again by pushing others out of the cache."""
_MOST_PROGRAMS = 256
_CODE_BYTES = 256 << 20
_MOST_FACTS = 1 << 28

Programs = Literal["general", "shared", "own"]
"""Whether a batch gets no special programs, those of the batches like it, or some of its own."""


@dataclass
class _Compiled:
    """One form's general program, and its best schedule, which was made for ``planned`` vectors."""

    general: Program
    schedule: Schedule
    vectors: int = 0
    planned: int = 0


class Compiler:
    """The schedules of one circuit with one set of delays. Any number of threads may share it.

    ``expected`` may say how many vectors a form will be given, which spares compiling in stages.
    """

    def __init__(self, circuit: Circuit, ticks: Ticks, untimed: "Compiler | None" = None) -> None:
        self.circuit, self.ticks, self.untimed = circuit, ticks, untimed or self
        self.seconds = 0.0
        self.expected: dict[Form, int] = {}
        self._first: dict[Form, Schedule] = {}
        self._forms: dict[Form, _Compiled] = {}
        self._holds: dict[tuple[int, int], Facts] = {}
        self._lock = threading.RLock()

    @cached_property
    def any_cycle(self) -> Expansion:
        """A cycle of which nothing is assumed."""
        with self._timed():
            return expand(self.circuit, self.ticks, assume(self.circuit))

    def start(self, stimulus: Stimulus) -> Run:
        """A batch before its first cycle."""
        return Run(self.circuit, stimulus, self.untimed._ram_programs)

    def run(self, form: Form, stimulus: Stimulus, outputs: Outputs) -> None:
        """Run a whole batch."""
        run = self.start(stimulus)
        for schedule, cycle, select in self.recorded(form, run):
            run.execute(schedule, cycle, select, outputs)

    def recorded(
        self, form: Form, run: Run, programs: Programs = "shared"
    ) -> Iterator[tuple[Schedule, int, Ints]]:
        """Run the lead-in. Then yield each recorded stretch: its schedule, cycle and ``select``."""
        lead_in = run.stimulus.lead_in
        if programs == "general":
            schedule = self._compiled(form).schedule
        else:
            schedule = (self._best if programs == "shared" else self._tailored)(form, run.stimulus)
        for cycle, select in run.stretches():
            if cycle >= 0:
                yield schedule if cycle + lead_in else self._first_cycle(form), cycle, select
            elif cycle + lead_in:
                run.execute(self.untimed._compiled(compile_values).schedule, cycle, select)
            else:
                run.execute(self.untimed._first_cycle(compile_values), cycle, select)

    @cached_property
    def _ram_programs(self) -> tuple[RamProgram, RamProgram] | None:
        if not self.circuit.rams:
            return None
        check_timing(self.circuit, self.any_cycle)
        first = expand_first_cycle(self.circuit, self.ticks)
        return plan_accesses(self.circuit, first), plan_accesses(self.circuit, self.any_cycle)

    def _first_cycle(self, form: Form) -> Schedule:
        """In it the design settles, and no toggle counts."""
        with self._timed():
            if form not in self._first:
                cycle = expand_first_cycle(self.circuit, self.untimed.ticks)
                self._first[form] = link(
                    form(self.circuit, replace(cycle, events=cycle.events[:0]))
                )
            return self._first[form]

    def _compiled(self, form: Form) -> _Compiled:
        with self._lock:
            if form not in self._forms:
                cycle = self.any_cycle
                with self._timed():
                    general = form(self.circuit, cycle)
                self._forms[form] = _Compiled(general, link(general))
            return self._forms[form]

    def _best(self, form: Form, stimulus: Stimulus) -> Schedule:
        """The more work a form has been given, the more special programs it gets."""
        compiled = self._compiled(form)
        with self._lock:
            compiled.vectors += len(stimulus.groups) // WORDS
            vectors = max(compiled.vectors, self.expected.get(form, 0))
            if (
                not self._worth_planning(stimulus, vectors)
                or vectors < _GROWTH * compiled.planned
                or compiled.planned * _LEAST_SAVING > WORK_PER_PROGRAM
            ):
                return compiled.schedule
            compiled.planned = vectors
        # Meanwhile, other threads go on with the schedule that there is.
        key = stimulus.lead_in, stimulus.cycles
        if key not in self._holds:
            self._holds[key] = self._profile(stimulus)
        compiled.schedule = self._plan(form, self._holds[key], vectors)
        return compiled.schedule

    def _tailored(self, form: Form, stimulus: Stimulus) -> Schedule:
        vectors = len(stimulus.groups) // WORDS
        if not self._worth_planning(stimulus, vectors):
            return self._compiled(form).schedule
        return self._plan(form, self._profile(stimulus), vectors)

    def _worth_planning(self, stimulus: Stimulus, vectors: int) -> bool:
        return (
            vectors * stimulus.cycles >= _PROGRAMS_PER_SEARCH * WORK_PER_PROGRAM
            and self._fact_slots.size // 2 * stimulus.cycles <= _MOST_FACTS
        )

    def _plan(self, form: Form, holds: Facts, vectors: int) -> Schedule:
        general, began = self._compiled(form).general, time.perf_counter()
        most = min(_MOST_PROGRAMS, max(2, _CODE_BYTES // general.code.nbytes))
        saving = _LEAST_SAVING + WORK_PER_PROGRAM / vectors
        events = np.bincount(self.any_cycle.events[:, SIGNAL], minlength=len(self.circuit.home))
        choice, groups = group_cycles(self.circuit, holds, events, most, saving)
        cycles = (expand(self.circuit, self.ticks, assume(self.circuit, facts)) for facts in groups)
        programs = [form(self.circuit, cycle) for cycle in cycles]
        guards = plan_guards(self.circuit, groups, [it.written for it in programs], choice)
        self.seconds += time.perf_counter() - began
        return link(general, programs, guards, choice)

    @cached_property
    def _fact_slots(self) -> Ints:
        return fact_slots(self.circuit)

    def _profile(self, stimulus: Stimulus) -> Facts:
        """The facts of each recorded cycle, from a run without delays."""
        facts = (self._fact_slots.reshape(-1, 2) * WORDS).astype(np.uint32)
        holds, run = np.ones((stimulus.cycles, len(facts)), bool), self.start(stimulus)
        run.narrow()
        for schedule, cycle, select in self.untimed.recorded(compile_values, run, "general"):
            began = time.perf_counter()
            run.execute(schedule, cycle, select, Outputs(facts=facts, holds=holds))
            self.seconds += time.perf_counter() - began
        return holds.reshape(stimulus.cycles, -1, 5)

    @contextmanager
    def _timed(self) -> Iterator[None]:
        with self._lock:
            began = time.perf_counter()
            yield
            self.seconds += time.perf_counter() - began
