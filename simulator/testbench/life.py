"""The whole life of a secret, in each of a design's modes.

A ``Bench`` records one operation, as a lab would. A secret is in the design for longer: it may be
loaded in the reset, it meets the next operation's data, and it stays on after ``done``.
"""

import math
from collections.abc import Mapping
from itertools import islice, product
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from ...netlists.coverage import Assumption, Coverage, Gap
from ...netlists.errors import InputError, NoVerdictError
from ...netlists.graph import has_divided_clock
from ..engine.stimulus import LANES
from .bench import Bench
from .blindness import check_groups_differ, check_outputs_get_data, check_something_unwaived
from .design import Design, Input
from .design.fields import Span
from .design.waivers import Waiver
from .reach import instances_of, register_nets, secret_reach, waived_in
from .stimulus.batch import Batch
from .stimulus.pacing import Pace
from .stimulus.plan import Plan, Schedule
from .stimulus.values import fixed_sets

MAX_MODES = 16
FEWEST_IDLE_CYCLES, MOST_IDLE_CYCLES = 2, 32
"""Without ``idle_cycles`` in the design file, a life goes on until the registers rest."""

Mode = dict[str, int]

_lives: WeakKeyDictionary[Bench, list["Life"]] = WeakKeyDictionary()
_not_blind: WeakSet[Bench] = WeakSet()


class Life(Bench):
    """A bench that records from the first cycle of reset until the design is idle again.

    Cycle 0 is still the first of the tested operation, so ``first_cycle`` is negative if a reset
    or other operations come before it. One more operation follows, and then ``idle_cycles``. The
    data of every operation is fixed in one group and random in the other.

    ``design`` is the file with ``mode`` filled in, without its window, and with each waiver
    repeated in every operation. ``gaps`` says where this life had to be cut short.
    """

    def __init__(self, bench: Bench, mode: Mode) -> None:
        design = _in_mode(bench.design, mode)
        super().__init__(design, bench.netlist, masks=bench.masks)
        self.mode = mode
        self.gaps: list[Gap] = []
        self.latency, self.latency_varies = bench.latency, bench.latency_varies
        self._starts: tuple[int, ...] = (0,)
        self._resets, self._busy_cycles, self.idle_cycles = False, 0, 0
        timed_on = bench if design.inputs == bench.design.inputs else self._timed_in_mode(bench)
        try:
            self._lay_out(timed_on, following=int(design.recording is None))
        except (NoVerdictError, InputError) as error:
            self._lay_out(bench if design.previous else timed_on, following=0)
            self.gaps.append(
                Gap(
                    "next-operation",
                    f"No operation follows the tested one{self.in_mode}: {error}.",
                    "Describe how a second operation starts, with interval, or with "
                    "each_operation = true in reset.",
                )
            )
        waivers = tuple(map(self._in_every_operation, design.waivers))
        self.design = design.model_copy(update={"waivers": waivers})

    @property
    def in_mode(self) -> str:
        """Words to add to a message, or none for a design without modes."""
        values = ", ".join(f"{name} = {value:#x}" for name, value in self.mode.items())
        return f" with {values}" if values else ""

    @property
    def first_cycle(self) -> int:
        return -self.design.reset_cycles - self._starts[self.design.previous]

    @property
    def cycles(self) -> int:
        return self.design.reset_cycles + self._busy_cycles + self.idle_cycles

    @property
    def starts(self) -> tuple[int, ...]:
        """The first cycle of each operation. That of the tested one is 0."""
        return tuple(start - self._starts[self.design.previous] for start in self._starts)

    def plan(self, *, paged: bool = True) -> Plan:
        cycles, tested = self._busy_cycles + self.idle_cycles, self.design.previous
        schedule = Schedule(cycles, self._starts, tested, self._resets, all_grouped=True)
        return self._plan(schedule, paged)

    def with_inputs(self, inputs: Mapping[str, Input]) -> "Life":
        """The same cycles, with other values for some inputs."""
        design = self.design.model_copy(update={"inputs": self.design.inputs | dict(inputs)})
        other = Life.__new__(Life)
        fresh = Bench(design, self.netlist, masks=self.masks)
        changed = {name: vars(fresh)[name] for name in ("design", "wiring", "fixed_values")}
        vars(other).update(self.__getstate__(), **changed, _fixed=fixed_sets(fresh.wiring))
        return other

    def _timed_in_mode(self, usual: Bench) -> Bench:
        """A bench that knows this mode's latency, or else the usual one."""
        bench = Bench(self.design, self.netlist, masks=self.masks)
        try:
            bench.check(answers=False)
        except NoVerdictError as error:
            self.gaps.append(
                Gap(
                    "mode",
                    f"The operation{self.in_mode} was given the usual {usual.latency:,} cycles, "
                    f"since its end was not seen: {error}.",
                    "Raise cycles, or take a value that starts no operation out of choices.",
                )
            )
            return usual
        self.latency, self.latency_varies = bench.latency, bench.latency_varies
        return bench

    def _lay_out(self, bench: Bench, following: int) -> None:
        operations = self.design.previous + 1 + following
        alone = Pace(bench.latency, bench.latency, bench.latency, 0, resets=False)
        pace = bench.pace if operations > 1 else alone
        vars(self)["pace"] = pace
        self._starts, self._resets = pace.starts(operations), pace.resets
        # Some traces of a long run will take longer than any of the pilot run.
        longest = max(pace.latency, min(self.design.cycles, 2 * pace.latency))
        self._busy_cycles = self._starts[-1] + (longest if self.latency_varies else pace.latency)
        given = self.design.idle_cycles
        self.idle_cycles = self._cycles_to_rest() if given is None else given
        if following:
            # This refuses a life that passes the limits on a stimulus.
            self.plan(paged=False)
        self._plans.clear()

    def _cycles_to_rest(self) -> int:
        """Masks are off here, since fresh ones would keep registers busy for ever."""
        self.idle_cycles = MOST_IDLE_CYCLES
        plan = self.plan()
        batch = Batch(plan, [0], LANES, fixed=None, groups="random", masks=False)
        idle = batch.spanning(plan.steps - MOST_IDLE_CYCLES - 1, MOST_IDLE_CYCLES + 1)
        held = self.simulator.values(idle, register_nets(self.netlist))
        changing = np.flatnonzero((held[1:] != held[:-1]).any(axis=(1, 2)))
        return min(int(changing.max(initial=-1)) + 1 + FEWEST_IDLE_CYCLES, MOST_IDLE_CYCLES)

    def _in_every_operation(self, waiver: Waiver) -> Waiver:
        """Cycles within the tested operation, or its own reset, stand for those of the others."""
        first = -self.design.reset_cycles if self._resets else 0
        repeated = [
            range(start + max(span.start, first), start + min(span.stop, self.latency))
            for start in self.starts
            for span in waiver.cycles
            if start
        ]
        return waiver.model_copy(update={"cycles": (*waiver.cycles, *filter(None, repeated))})


def lives(bench: Bench) -> list[Life]:
    """One life for each mode, the usual one first, and ``MAX_MODES`` at most."""
    if isinstance(bench, Life):
        return [bench]
    if bench not in _lives:
        choices = _choices(bench.design)
        combinations = islice(product(*choices.values()), MAX_MODES)
        _lives[bench] = [Life(bench, dict(zip(choices, it, strict=True))) for it in combinations]
    return _lives[bench]


def _choices(design: Design) -> dict[str, list[int]]:
    """The values of each input that selects a mode, the usual one first."""
    return {
        name: list(dict.fromkeys(map(int, (*spec.fixed, *spec.values, *spec.choices))))
        for name, spec in design.inputs.items()
        if spec.choices and (spec.fixed or spec.values)
    }


def _in_mode(design: Design, mode: Mode) -> Design:
    inputs = dict(design.inputs)
    for name, value in mode.items():
        key = "values" if inputs[name].role == "control" else "fixed"
        inputs[name] = inputs[name].model_copy(update={key: (value,)})
    return design.model_copy(update={"inputs": inputs, "window": Span()})


def life_coverage(bench: Bench) -> Coverage:
    """The gaps and assumptions that every test of these lives has, whatever its method."""
    gaps = [gap for life in lives(bench) for gap in (*life.gaps, *_data_still_moving(life))]
    modes = math.prod(map(len, _choices(bench.design).values()))
    if modes > MAX_MODES:
        gaps.append(
            Gap(
                "mode",
                f"The choices make {modes:,} modes, of which the first {MAX_MODES} were tested.",
                f"Divide the choices among several design files, {MAX_MODES} modes to each.",
            )
        )
    of_waveform = bench.design.recording.coverage if bench.design.recording else Coverage()
    return bench.netlist.coverage + of_waveform + Coverage(tuple(gaps), tuple(_assumptions(bench)))


def _data_still_moving(life: Life) -> list[Gap]:
    netlist, last = life.netlist, life.first_cycle + life.cycles - 1
    registers = register_nets(netlist)
    reached = secret_reach(life, registers)
    new = registers[reached[-1] & ~reached[:-1].any(axis=0)]
    new = new[~waived_in(life, [last], new)[0]]
    if not len(new):
        return []
    return [
        Gap(
            "still-moving",
            f"In the last cycle{life.in_mode}, secrets still reach registers that held none "
            f"before, such as {netlist.net_names[new[0]]}.",
            f"Set idle_cycles = {4 * max(life.idle_cycles, MOST_IDLE_CYCLES)} or more in the "
            "design file.",
            ((last, last),),
            instances_of(netlist, new),
        )
    ]


def _assumptions(bench: Bench) -> list[Assumption]:
    design, usual = bench.design, lives(bench)[0]
    found = [Assumption("waiver", f"Waived, {it.scope}: {it.reason}") for it in design.waivers]
    if len(register_nets(bench.netlist)):
        message = "Registers power up at 0, or at the initial value that the source gives."
        found.append(Assumption("power-up", message))
    if design.other_clocks or has_divided_clock(bench.netlist, bench.clock):
        message = (
            "All clocks are in step, at one phase: on edges that coincide, each flip-flop takes "
            "what its data was before them, as behind a balanced clock tree."
        )
        found.append(Assumption("clocks-in-step", message))
    if design.script and len(usual.starts) > design.previous + 1:
        message = "The next operation finds the script's ports at 0, as the first does."
        found.append(Assumption("script", message))
    inputs = design.inputs
    named = {
        ("ideal-masks", "Masks and random bits come from an ideal generator"): [
            name for name, it in inputs.items() if it.shares > 1 or it.role == "random"
        ],
        ("unshared-key", "A key that comes without shares is not tested for leakage"): [
            name for name, it in inputs.items() if it.role == "key" and not (it.secret or it.tested)
        ],
        ("constant-input", "An input without choices takes only the values in the design file"): [
            name
            for name, it in inputs.items()
            if not it.choices and (it.values or (it.role == "public" and it.fixed))
        ],
        ("message-length", "Messages have only the length in the design file"): [
            name for name, it in inputs.items() if it.bytes is not None
        ],
    }
    found += [
        Assumption(kind, f"{sentence}: {', '.join(names)}.")
        for (kind, sentence), names in named.items()
        if names
    ]
    last = usual.first_cycle + usual.cycles - 1
    work = f"{len(usual.starts)} operation{'s' * (len(usual.starts) > 1)} in one mode"
    message = (
        f"Cycles {usual.first_cycle} to {last} stand for all use of the design: "
        f"{design.recording.name if design.recording else work}, and "
        f"{usual.idle_cycles} idle cycles."
    )
    return [*found, Assumption("life", message)]


def check_not_blind(bench: Bench) -> None:
    """Raise ``NoVerdictError`` where no test could fire, whatever flaw the design has."""
    if bench not in _not_blind:
        check_groups_differ(bench)
        check_outputs_get_data(bench)
        check_something_unwaived(lives(bench))
        _not_blind.add(bench)
