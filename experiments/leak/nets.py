"""Test every net in every cycle. One net's toggles carry none of the other nets' noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...analysis.tvla import CUSTOMARY_THRESHOLD
from ...analysis.welch import welch_from_sums, welch_over
from ...netlists.netlist import Netlist
from ...simulator.engine.simulator import Activity, Simulator
from ...simulator.engine.stimulus import LANES, Stimulus
from ...simulator.testbench.bench import Bench

KINDS = ("value", "transition", "glitch")
VALUE, TRANSITION, GLITCH = range(3)
TESTS_PER_NET = 2
"""In each cycle: the toggle count, and the settled value, since rise and fall cost differently."""

NEVER = np.iinfo(np.int32).max
_STATE_BITS = 4 << 30
_MAP_ROWS = 24


@dataclass(frozen=True, eq=False)
class NetFindings:
    """Per net, the first cycle in which it leaks (or ``NEVER``), its kind, |t| and scenario.

    Cycles count from the first that any scenario has. ``by_module`` holds the largest |t| per
    module and cycle, and ``waived`` marks the nets that would be suspects but for a waiver.
    """

    cycle: NDArray[np.int32]
    kind: NDArray[np.int8]
    abs_t: NDArray[np.float64]
    scenario: NDArray[np.int32]
    by_module: NDArray[np.float64]
    waived: NDArray[np.bool_]

    @property
    def leaks(self) -> bool:
        return bool((self.cycle != NEVER).any())


def earliest_findings(each: Sequence[NetFindings]) -> NetFindings:
    """Join scenarios: for each net, the first of those in which it leaks earliest."""
    first = np.argmin([found.cycle for found in each], axis=0)
    nets = np.arange(len(first))
    return NetFindings(
        np.array([found.cycle for found in each])[first, nets],
        np.array([found.kind for found in each])[first, nets],
        np.array([found.abs_t for found in each])[first, nets],
        np.array([found.scenario for found in each])[first, nets],
        np.max([found.by_module for found in each], axis=0),
        np.any([found.waived for found in each], axis=0),
    )


def net_test_traces(netlist: Netlist, wanted: int) -> int:
    """Whole vectors, and few enough that all nets' values fit in about half a gigabyte."""
    return -(-min(wanted, _STATE_BITS // netlist.net_count) // LANES) * LANES


def modules_of(netlist: Netlist) -> tuple[list[str], NDArray[np.intp]]:
    """Names for the rows of a map, and each net's row. Instances are cut to a readable number."""
    paths, path_of_cell = np.unique(np.array([*netlist.cell_instances, ""]), return_inverse=True)
    parts = [path.split(".") for path in paths.tolist()]
    depth = max(map(len, parts))
    while depth > 1 and len({tuple(path[:depth]) for path in parts}) > _MAP_ROWS:
        depth -= 1
    names, row = np.unique([".".join(path[:depth]) for path in parts], return_inverse=True)
    return [name or netlist.top for name in names.tolist()], row[path_of_cell][netlist.driver]


def shows_activity(simulator: Simulator, stimulus: Stimulus) -> bool:
    """Whether any cell's toggles differ from trace to trace."""
    driven, traces = simulator.netlist.driver >= 0, 64 * len(stimulus.groups)
    return any(
        (driven & (traces * cycle.squares.sum(axis=1) != cycle.toggles.sum(axis=1) ** 2)).any()
        for cycle in simulator.activity(stimulus, resting=False)
    )


def examine_nets(
    simulator: Simulator,
    stimulus: Stimulus,
    bench: Bench,
    threshold: float,
    module: NDArray[np.intp],
    cycles: range,
    scenario: int,
) -> NetFindings:
    """Welch's test on each net that a cell drives.

    ``module`` is each net's row in the map, and ``cycles`` are the map's columns.
    """
    netlist = simulator.netlist
    random = int(np.bitwise_count(stimulus.groups).sum())
    sizes = np.array([64 * len(stimulus.groups) - random, random])
    first = np.full(netlist.net_count, NEVER, np.int32)
    kind, strength = np.zeros(netlist.net_count, np.int8), np.zeros(netlist.net_count)
    by_module = np.zeros((module.max() + 1, len(cycles)))
    covers = [(waiver, waiver.covers_nets(netlist)) for waiver in bench.design.waivers]
    excused = np.zeros(netlist.net_count, bool)
    holds_waived_value = np.zeros(netlist.net_count, bool)
    # Scenarios differ in what they hold constant, so the programs of one would fail in the next.
    activities = simulator.activity(stimulus, resting=False, programs="own")
    for cycle, activity in enumerate(activities, bench.first_cycle - cycles.start):
        toggled = activity.toggles[:, 0] + activity.toggles[:, 1] > 0
        nets = np.flatnonzero(toggled & (netlist.driver >= 0))
        toggles = welch_over(threshold, sizes, activity.toggles[nets], activity.squares[nets])
        ones = activity.ones[nets]
        value = welch_over(threshold, sizes, ones, ones)
        abs_t = np.maximum(abs(toggles.t), abs(value.t))
        leaking = np.maximum(toggles.score, value.score) > threshold
        if not 0 <= cycles[cycle] < bench.latency:
            # A value that a waiver has made public must leave its net some time. That toggle
            # shows the same value again, so only the one that follows it is tested.
            leaving = holds_waived_value[nets]
            leaking[leaving], abs_t[leaving] = (
                value.score[leaving] > threshold,
                abs(value.t[leaving]),
            )
        holds_waived_value[nets] = False
        for waiver, covered in covers:
            if waiver.covers_cycle(cycles[cycle]):
                excused[nets[leaking & covered[nets]]] = True
                holds_waived_value[nets[covered[nets] & (value.score > threshold)]] = True
                leaking &= ~covered[nets]
                abs_t[covered[nets]] = 0
        np.maximum.at(by_module[:, cycle], module[nets], abs_t)
        new = leaking & (first[nets] == NEVER)
        if new.any():
            first[nets[new]], strength[nets[new]] = cycle, abs_t[new]
            kind[nets[new]] = _kinds(sizes, activity, nets[new])
    # The pulse of a RAM's flipped bit stands for a change of that bit.
    kind[netlist.flip_nets] = TRANSITION
    return NetFindings(first, kind, strength, np.full_like(first, scenario), by_module, excused)


def _kinds(
    sizes: NDArray[np.int64], activity: Activity, nets: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Of nets that leak: the new value does; or old and new together; or else only glitches."""

    def differs(ones: NDArray[np.int64]) -> NDArray[np.bool_]:
        return welch_from_sums(sizes, ones, ones).score > CUSTOMARY_THRESHOLD

    new = activity.ones[nets]
    old = new - (2 * activity.rises[nets] - activity.toggles[nets])
    together = differs(activity.changes[nets]) | differs(old)
    return np.where(differs(new), VALUE, np.where(together, TRANSITION, GLITCH))
