"""What one ``leak`` tests, cut into tasks that any thread or machine can do."""

import threading
from collections import deque
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from ...analysis.bivariate import bivariate_tvla
from ...analysis.tvla import Accumulator, Tvla
from ...netlists.errors import InputError, NoVerdictError
from ...simulator.engine.simulator import Simulator
from ...simulator.engine.stimulus import LANES
from ...simulator.testbench.bench import Bench
from ...simulator.testbench.design import Design
from ...simulator.testbench.life import check_not_blind
from ..core.acquisition import Acquisition
from ..core.chips import annotate
from .nets import (
    NetFindings,
    earliest_findings,
    examine_nets,
    modules_of,
    net_test_traces,
    shows_activity,
)
from .options import LeakOptions
from .scenarios import Scenario, scenarios_for, scenarios_of
from .thresholds import thresholds_for

HIGHEST_ORDER = 3

_FEWEST_TRACES = 64
_ACQUISITIONS_KEPT = 2

BlockSums = list[list[Accumulator]]
"""What one block of traces adds to each test of a run, at each look that falls in the block."""


class Task(NamedTuple):
    """One block of power traces, by its start and length. Without one, the test of the nets."""

    chip: int
    fixed: int
    block: tuple[int, int] | None


class LeakPlan:
    """The chips, fixed values, orders, scenarios and thresholds. It is ``Work`` for ``Resources``.

    Raises ``InputError`` for options that do not fit, and ``NoVerdictError`` if the run is blind.
    """

    def __init__(self, bench: Bench, options: LeakOptions) -> None:
        _check_options(options)
        _check_groups_differ(bench)
        self.bench, self.options = bench, options
        self.physics = annotate(bench)
        claimed = min(max(bench.design.order, 1), HIGHEST_ORDER)
        self.orders = options.order or tuple(range(1, claimed + 1))
        self.chips = options.chips if options.delays == "timed" else 1
        self.fixed_values = bench.fixed_values[: options.fixed_values]
        self.tests_nets = options.nets and 1 in self.orders
        self.net_traces = net_test_traces(bench.netlist, min(options.net_traces, options.traces))
        self.modules, self._module_of_net = modules_of(bench.netlist)
        self._forget_acquisitions()
        self.nominal = self.acquisition(0, 0)
        _check_activity(self.nominal)
        check_not_blind(bench)

        lives = [scenario.life for scenario in self.scenarios]
        self.net_cycles = range(
            min(life.first_cycle for life in lives),
            max(life.first_cycle + life.cycles for life in lives),
        )
        self.cycles_of_net_tests = sum(
            lives[number].cycles for run in self.runs for number in self._scenarios_for(*run)
        )
        pairs = sum(len(test.moments.pairs) for test in self.new_tests(self.nominal)[1:])
        self.thresholds = thresholds_for(
            options,
            tests_per_look=len(self.runs) * (self.nominal.samples * len(self.orders) + pairs),
            net_cycles=self.cycles_of_net_tests * bench.netlist.net_count,
        )

    @property
    def design(self) -> Design:
        return self.bench.design

    @property
    def runs(self) -> list[tuple[int, int]]:
        """Each chip with the number of each fixed value."""
        fixed_values = range(len(self.fixed_values))
        return [(chip, fixed) for chip in range(self.chips) for fixed in fixed_values]

    @cached_property
    def scenarios(self) -> list[Scenario]:
        return scenarios_of(self.bench)

    def acquisition(self, chip: int, fixed: int) -> Acquisition:
        """One is costly to make and large to keep, so it is shared for as long as it is held."""
        if held := self._acquisitions.get((chip, fixed)):
            return held
        with self._making:
            acquisition = self._acquisitions.get((chip, fixed)) or Acquisition(
                self.bench,
                self.options,
                chip,
                fixed,
                spread=self.options.spread,
                physics=self.physics,
                simulator=self._simulator_to_share(chip, fixed),
            )
            self._acquisitions[chip, fixed] = acquisition
        return acquisition

    def new_tests(self, acquisition: Acquisition) -> list[Tvla]:
        """The univariate test, and then any bivariate one."""
        tests = [Tvla(acquisition.samples, self.orders)]
        if self.options.bivariate:
            tests.append(bivariate_tvla(acquisition.samples, *(self.options.window or ())))
        return tests

    def perform(self, task: Task) -> BlockSums | NetFindings:
        acquisition = self._acquisitions.get((task.chip, task.fixed))
        if acquisition is None:
            # On a worker, nothing else holds it from one task to the next.
            acquisition = self.acquisition(task.chip, task.fixed)
            self._recent.append(acquisition)
        if task.block is None:
            numbers = self._scenarios_for(task.chip, task.fixed)
            return earliest_findings([self._examine(acquisition, number) for number in numbers])
        block = acquisition.block(task.block)
        tests = self.new_tests(acquisition)
        return [test.summarise(block.traces, block.groups, block.start) for test in tests]

    def __getstate__(self) -> dict[str, Any]:
        """What another machine needs for ``perform``."""
        # Scenarios are made anew there, from a design whose files lie in another folder.
        local = {"nominal", "scenarios", "_acquisitions", "_recent", "_making"}
        return {name: value for name, value in vars(self).items() if name not in local}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget_acquisitions()

    def _forget_acquisitions(self) -> None:
        self._acquisitions = WeakValueDictionary[tuple[int, int], Acquisition]()
        self._recent = deque[Acquisition](maxlen=_ACQUISITIONS_KEPT)
        self._making = threading.Lock()

    def _simulator_to_share(self, chip: int, fixed: int) -> Simulator | None:
        """That of the fixed value before, unless its programs have another key folded in."""
        before = self._acquisitions.get((chip, fixed - 1))
        if before is None:
            return None
        theirs, inputs = self.bench.constants(fixed - 1), self.design.inputs
        changed = (name for name, it in self.bench.constants(fixed).items() if it != theirs[name])
        return before.simulator if all(inputs[name].tested for name in changed) else None

    def _scenarios_for(self, chip: int, fixed: int) -> list[int]:
        return scenarios_for(chip, fixed, len(self.scenarios), len(self.fixed_values))

    def _examine(self, acquisition: Acquisition, scenario: int) -> NetFindings:
        life = self.scenarios[scenario].life
        return examine_nets(
            acquisition.simulator,
            acquisition.net_stimulus(self.net_traces, life, scenario),
            life,
            self.thresholds.nets,
            self._module_of_net,
            self.net_cycles,
            scenario,
        )


def _check_options(options: LeakOptions) -> None:
    if options.traces < _FEWEST_TRACES:
        raise InputError(f"--traces {options.traces} is too few; use {_FEWEST_TRACES} or more")
    if options.window and not options.bivariate:
        raise InputError("--window chooses the samples of the bivariate test; add --bivariate")


def _check_groups_differ(bench: Bench) -> None:
    inputs = bench.design.inputs.values()
    if any(it.role == "data" for it in inputs) and not any(it.tested for it in inputs):
        raise NoVerdictError(
            f"{bench.design.place(('inputs',))}: nothing differs between the groups, so the "
            'run would be blind; give a data input versus = "random"'
        )
    if not any(bench.fixed_values):
        raise bench.design.error(
            ("inputs",), 'nothing differs between the groups; give an input role = "data"'
        )


def _check_activity(acquisition: Acquisition) -> None:
    bench = acquisition.bench
    if not shows_activity(acquisition.simulator, acquisition.net_stimulus(LANES)):
        raise NoVerdictError(
            f"{bench.design.name} shows no activity: in the {bench.cycles} recorded cycles, no "
            "net's toggles depend on the inputs. Check the reset's polarity, the control inputs "
            "and the cycles; inputs that never change need from_cycle = 1."
        )
