"""How soon one operation may follow another, found by trying it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...netlists.errors import NoVerdictError
from ...netlists.netlist import Netlist
from ...simulator.stimulus import LANES
from ..design import Design, Output
from .batch import Batch
from .pilot import Trial, run_to_end
from .plan import Plan, Schedule
from .wiring import Wiring

if TYPE_CHECKING:
    from ...simulator.engine import Simulator


@dataclass(frozen=True)
class Pace:
    """The second operation begins ``first`` cycles after the first, and the rest every ``period``.

    Each of them takes ``latency`` cycles, and none ends before its cycle ``earliest``.
    """

    first: int
    period: int
    latency: int
    earliest: int
    resets: bool
    notes: tuple[str, ...] = ()

    def starts(self, operations: int) -> tuple[int, ...]:
        return (0, *(self.first + k * self.period for k in range(operations - 1)))


def find_pace(design: Design, netlist: Netlist, simulator: "Simulator", latency: int) -> Pace:
    """Check that an operation gives the same result after others as after a reset.

    If it does not, and the file leaves it open, a reset comes before each. ``latency`` is the
    number of cycles that a first operation takes.
    """
    declared = bool(design.outputs or design.done or design.streams)
    if not declared:
        ports = [port.name for port in netlist.ports.values() if port.direction == "output"]
        design = design.model_copy(update={"outputs": dict.fromkeys(ports, Output())})
    wiring = Wiring(design, netlist)

    def random(plan: Plan) -> Batch:
        # Undeclared outputs may be shares, which are only repeatable without masks.
        return Batch(plan, [0], LANES, fixed=None, masks=declared)

    alone = run_to_end(simulator, wiring, random)
    wanted = design.reset.each_operation if design.reset else False
    if wanted is None and any(spec.from_cycle < 0 for spec in design.inputs.values()):
        wanted = True
    once = any(word.once for stream in wiring.streams for word in stream.words)
    earliest = 0 if once else alone.reading.first_end
    if not wanted:
        period = design.interval or latency
        pace = Pace(max(period, latency * once), period, latency, earliest, resets=False)
        trial, fault = _try(simulator, alone, pace, declared)
        if trial is not None and once:
            later = trial.reading.last_end - trial.batch.plan.schedule.starts[-1] + 1
            pace = Pace(pace.first, design.interval or later, later, earliest, resets=False)
        if fault is None:
            return pace
        if wanted is False or design.interval:
            problem = f"with operations {period} cycles apart, {fault}"
            if trial is None or design.model or design.vectors:
                key = ("interval",) if design.interval else ("cycles",)
                raise NoVerdictError(f"{design.place(key)}: {problem}; give a longer interval")
            note = f"The design keeps state, or needs a longer interval: {problem}."
            return Pace(pace.first, pace.period, pace.latency, earliest, False, (note,))
    period = max(design.interval or 0, latency + design.reset_cycles)
    note = f"A reset of {design.reset_cycles} cycles comes before each operation, and counts in it."
    return Pace(period, period, latency, 0, resets=True, notes=(note,))


def _try(
    simulator: "Simulator", alone: Trial, pace: Pace, masks: bool
) -> tuple[Trial | None, str | None]:
    """Repeat the operations of ``alone`` after others, and say what went wrong."""
    wiring = alone.batch.plan.wiring
    before = min(-(-pace.latency // pace.period), 64)
    values = {
        name: alone.batch.values(name)
        for name, _ in alone.batch.plan.sharings
        if wiring.inputs[name].spec.has_value
    }

    def again(plan: Plan) -> Batch:
        return Batch(plan, [1], LANES, fixed=None, values=values, masks=masks)

    schedule = Schedule(0, pace.starts(before + 1), before)
    try:
        trial = run_to_end(simulator, wiring, again, schedule, pace.earliest)
    except NoVerdictError:
        return None, "the second one never ends"
    for name, value in alone.reading.values.items():
        if not np.array_equal(value, trial.reading.values[name]):
            return trial, f"{name} depends on the operation before"
    return trial, next(iter(trial.reading.faults), None)
