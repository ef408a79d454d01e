"""Hand out the tasks of a plan, and merge their results in order."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from ..core.acquisition import Acquisition
from ..core.progress import Progress
from ..core.resources import Resources
from .nets import NetFindings
from .plan import LeakPlan, Task
from .runs import Run, RunCheckpoints


@dataclass(frozen=True)
class _OpenRun:
    run: Run
    acquisition: Acquisition
    checkpoints: RunCheckpoints


def carry_out(plan: LeakPlan, progress: Progress, resources: Resources) -> tuple[list[Run], float]:
    """The finished runs, and the seconds that threads spent compiling schedules meanwhile.

    The runs are the same to the bit on any number of threads or machines, and after a restart.
    """
    options = plan.options
    stop_over = plan.thresholds.power if options.stop_early else None
    per_run = options.traces + plan.net_traces * plan.tests_nets
    progress.start("Simulating traces", len(plan.runs) * per_run)
    awaited: deque[_OpenRun] = deque()

    def tasks() -> Iterator[Task]:
        for opened in _open_runs(plan, progress, resources):
            for task in _tasks_left(plan, opened):
                awaited.append(opened)
                yield task

    runs: list[Run] = []
    # The runs of one chip may share a simulator, whose seconds count once.
    simulator = plan.nominal.simulator
    compiling = -simulator.compile_seconds
    with closing(resources.map(plan, tasks(), options.threads)) as results:
        for result in results:
            opened = awaited.popleft()
            run, before = opened.run, opened.run.traces
            if not runs or runs[-1] is not run:
                runs.append(run)
                if opened.acquisition.simulator is not simulator:
                    compiling += simulator.compile_seconds
                    simulator = opened.acquisition.simulator
            if isinstance(result, NetFindings):
                run.nets = result
                progress.advance(plan.net_traces)
                continue
            last = before + sum(int(look.counts.sum()) for look in result[0]) == options.traces
            opened.checkpoints.offer(run, last=last)
            stopped = run.add(result, stop_over)
            progress.advance(run.traces - before)
            if stopped:
                break
    return runs, compiling + simulator.compile_seconds


def _open_runs(plan: LeakPlan, progress: Progress, resources: Resources) -> Iterator[_OpenRun]:
    """Runs begin as their turn comes, so that only one or two schedules are in memory."""
    for chip, fixed in plan.runs:
        acquisition = plan.acquisition(chip, fixed)
        checkpoints = RunCheckpoints(plan, acquisition, resources.checkpoints)
        run = checkpoints.resume()
        progress.advance(run.traces + plan.net_traces * bool(run.nets))
        yield _OpenRun(run, acquisition, checkpoints)


def _tasks_left(plan: LeakPlan, opened: _OpenRun) -> Iterator[Task]:
    run, done = opened.run, opened.run.traces
    if plan.tests_nets and not run.nets:
        yield Task(run.chip, run.fixed, None)
    for start, count in opened.acquisition.spans():
        if start >= done:
            yield Task(run.chip, run.fixed, (start, count))
