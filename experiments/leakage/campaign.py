"""All the tests of one ``leak``: a run for each chip and fixed value, spread over threads."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from ...analysis.bivariate import bivariate_tvla
from ...analysis.tvla import Accumulator, Tvla, looks, threshold_for
from ...netlists.errors import InputError, NoVerdictError
from ...simulator.stimulus import LANES
from ..acquisition import Acquisition
from ..bench import Bench
from ..parallel import ordered_map
from ..physics import annotate
from ..progress import Progress
from .nets import (
    TESTS_PER_NET,
    NetFindings,
    examine_nets,
    modules_of,
    net_test_traces,
    shows_activity,
)
from .options import LeakOptions

# The power traces, the nets and `verify` share one run's chance of a false alarm.
_SHARE_OF_FALSE_ALARMS = 0.4
_FEWEST_TRACES = 64

Pieces = list[list[Accumulator]]
"""What one block adds to each of a run's tests."""


@dataclass
class Run:
    """One chip with one fixed value. ``tests`` has the univariate test, then any bivariate one."""

    chip: int
    fixed: int
    period: float
    samples_per_cycle: float
    tests: list[Tvla]
    nets: NetFindings | None = field(default=None)


class Campaign:
    """Make it, call ``conduct``, and read ``runs``."""

    def __init__(self, bench: Bench, options: LeakOptions) -> None:
        if options.traces < _FEWEST_TRACES:
            raise InputError(f"--traces {options.traces} is too few; use {_FEWEST_TRACES} or more")
        if options.window and not options.bivariate:
            raise InputError("--window chooses the samples of the bivariate test; add --bivariate")
        if not any(bench.fixed_values):
            raise bench.design.error(
                ("inputs",), 'nothing differs between the groups; give an input role = "data"'
            )
        began = time.perf_counter()
        self.bench, self.options = bench, options
        self.physics = annotate(bench)
        self.orders = options.order or tuple(range(1, min(max(bench.design.order, 1), 3) + 1))
        self.chips = options.chips if options.delays == "timed" else 1
        self.fixed_values = bench.fixed_values[: options.fixed_values]
        self.tests_nets = options.nets and 1 in self.orders
        self.net_traces = net_test_traces(bench.netlist, min(options.net_traces, options.traces))
        self.modules, self._module_of_net = modules_of(bench.netlist)
        self.runs: list[Run] = []
        self.nominal = self.acquisition(0, 0)
        self._check_activity()

        runs = self.chips * len(self.fixed_values)
        per_look = self.nominal.samples * len(self.orders)
        per_look += sum(len(test.moments.pairs) for test in self._new_tests(self.nominal)[1:])
        self.threshold = options.threshold or threshold_for(
            runs * per_look * len(looks(options.traces)), _SHARE_OF_FALSE_ALARMS
        )
        net_tests = runs * bench.netlist.net_count * bench.cycles * TESTS_PER_NET
        # A customary 4.5 is for a trace's samples; among all nets it would always be passed.
        self.net_threshold = max(
            threshold_for(net_tests, _SHARE_OF_FALSE_ALARMS), options.threshold or 0
        )
        self.compile_seconds, self.simulate_seconds = time.perf_counter() - began, 0.0

    def acquisition(self, chip: int, fixed: int) -> Acquisition:
        spread = self.options.spread
        return Acquisition(
            self.bench, self.options, chip, fixed, spread=spread, physics=self.physics
        )

    def conduct(self, progress: Progress) -> None:
        began, compiled_before = time.perf_counter(), self.compile_seconds
        self.compile_seconds -= self.nominal.simulator.compile_seconds
        per_run = self.options.traces + self.net_traces * self.tests_nets
        progress.start("Simulating traces", self.chips * len(self.fixed_values) * per_run)
        with closing(ordered_map(lambda job: job(), self._jobs(), self.options.threads)) as results:
            for run, acquisition, result in results:
                if not self.runs or self.runs[-1] is not run:
                    self.runs.append(run)
                before = run.tests[0].traces
                if isinstance(result, NetFindings):
                    run.nets = result
                    progress.advance(self.net_traces)
                    continue
                stop = self._add(run, result)
                progress.advance(run.tests[0].traces - before)
                if stop or run.tests[0].traces == self.options.traces:
                    self.compile_seconds += acquisition.simulator.compile_seconds
                if stop:
                    break
        compiling = self.compile_seconds - compiled_before
        self.simulate_seconds = time.perf_counter() - began - compiling / self.options.threads

    def _add(self, run: Run, pieces: Pieces) -> bool:
        """Returns whether to stop early."""
        for look in zip(*pieces, strict=True):
            for test, piece in zip(run.tests, look, strict=True):
                test.add([piece])
            if self.options.stop_early and any(test.detected(self.threshold) for test in run.tests):
                return True
        return False

    def _jobs(self) -> Iterator[Callable[[], tuple[Run, Acquisition, NetFindings | Pieces]]]:
        """Runs begin as their turn comes, so that only one or two schedules are in memory."""
        for chip in range(self.chips):
            for fixed in range(len(self.fixed_values)):
                source = self.acquisition(chip, fixed) if chip or fixed else self.nominal
                period, tests = source.simulator.period, self._new_tests(source)
                run = Run(chip, fixed, period, source.samples_per_cycle, tests)
                if self.tests_nets:
                    yield partial(self._test_nets, run, source)
                for span in source.spans():
                    yield partial(self._test_block, run, source, span)

    def _new_tests(self, source: Acquisition) -> list[Tvla]:
        tests = [Tvla(source.samples, self.orders)]
        if self.options.bivariate:
            tests.append(bivariate_tvla(source.samples, *(self.options.window or ())))
        return tests

    def _test_nets(self, run: Run, source: Acquisition) -> tuple[Run, Acquisition, NetFindings]:
        stimulus = source.net_stimulus(self.net_traces)
        threshold, modules = self.net_threshold, self._module_of_net
        return run, source, examine_nets(source.simulator, stimulus, self.bench, threshold, modules)

    def _test_block(
        self, run: Run, source: Acquisition, span: tuple[int, int]
    ) -> tuple[Run, Acquisition, Pieces]:
        block = source.block(span)
        pieces = [test.summarise(block.traces, block.groups, block.start) for test in run.tests]
        return run, source, pieces

    def _check_activity(self) -> None:
        simulator, name = self.nominal.simulator, self.bench.design.name
        if not shows_activity(simulator, self.nominal.net_stimulus(LANES)):
            raise NoVerdictError(
                f"{name} shows no activity: in the {self.bench.cycles} recorded cycles, no net's "
                "toggles depend on the inputs. Check the reset's polarity, the control inputs and "
                "the cycles; inputs that never change need from_cycle = 1."
            )
