"""The statistical tests: screen many sets, then confirm a few on fresh traces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from . import gtest
from .budget import Budget
from .probes import ProbedCircuit
from .protocols import TRACES_PER_VECTOR, Floats
from .sets import Flags, Ints, Sets, Words

DETECTABLE_BIAS, ENOUGH_TRACES = 0.05, 1 << 16
"""With so many traces, a test finds any XOR of the probed bits that is 1 this much more often in
one group than in the other. Such a XOR scores ``0.05 * sqrt(2**16) = 12.8`` on average. It is sure
to be nominated from 8.4 on, in a table of 16 bits, and is confirmed from 6.2 on, so it is missed
with a probability under 1e-4."""

STAGES = 5
"""What shares the chance of a false alarm: single wires, one probe, faint leaks, several probes,
and uniformity. Of the share of several, two probes get half, three a quarter, and so on."""

_FEWEST_TRACES, _MOST_TRACES = 1 << 14, 1 << 18
_MOST_SCENARIOS = 4
# Traces and scenarios beyond the necessary get this part of the budget.
_SPARE_SHARE = 0.05
# Scores from which a set may be nominated, and from which it is.
_DOUBTFUL, _CLEAR = 3.3, 7.0
_MOST_DOUBTFUL, _MOST_CLEAR = 24, 64
_COST_OF_A_CELL, _BYTES_OF_A_CELL = 4, 8
_CHUNK_OPERATIONS, _PASS_OPERATIONS = 1 << 26, 1 << 34
_TESTS_PER_SIMULATION = 8

Draw = Callable[[ProbedCircuit, Ints, int, int, tuple[int, ...]], tuple[Words, Words]]
"""From rows, traces per group, a scenario and a seed, the two groups' values. It pickles."""


@dataclass(frozen=True)
class Effort:
    """``traces`` counts both groups, and is spent once per scenario.

    ``surveyed`` counts the further scenarios that got a few traces each.
    """

    traces: int
    scenarios: int
    work: float
    surveyed: int = 0

    @property
    def widest(self) -> int:
        return gtest.widest_for(self.traces)

    @property
    def has_power(self) -> bool:
        return self.traces >= ENOUGH_TRACES

    def least(self, other: "Effort") -> "Effort":
        """What every test of the two was given."""
        traces, scenarios = min(self.traces, other.traces), min(self.scenarios, other.scenarios)
        work, surveyed = min(self.work, other.work), min(self.surveyed, other.surveyed)
        return Effort(traces, scenarios, work, surveyed)

    def costs(self, sets: Sets) -> Ints:
        return self.scenarios * (self.traces + (_COST_OF_A_CELL << sets.sizes))


@dataclass
class Differences:
    """``confirmed`` maps a set to the rows that differ and their score. ``flagged`` has all sets
    that screening found clearly different, provided that any was confirmed. ``scenario`` says, by
    set, where it differed most."""

    flagged: Flags
    scenario: Ints
    confirmed: dict[int, tuple[Ints, float]] = field(default_factory=dict)


class Screening(NamedTuple):
    """By set: its score in standard deviations, its most biased XOR, and where that showed."""

    score: Floats
    parity: Ints
    scenario: Ints


@dataclass(frozen=True, eq=False)
class Pass:
    """``sets`` are those with the numbers ``indices``."""

    indices: Ints
    sets: Sets
    traces: int
    scenario: int
    seed: tuple[int, ...]

    @property
    def key(self) -> bytes:
        numbers = np.array([self.traces, self.scenario, *self.seed])
        return b"".join(it.tobytes() for it in (numbers, self.sets.start, self.sets.items))


def plan_effort(circuit: ProbedCircuit, budget: Budget, sets: Sets, traces: int | None) -> Effort:
    """Enough traces for the widest set that can be afforded, and then more fixed values."""
    listed, simulation = circuit.sampler.scenarios, circuit.sampler.cost
    fitting = budget.most_traces(min(int(sets.sizes.max(initial=1)), gtest.WIDEST))
    if traces is not None:
        pairs_of_vectors = -(-min(traces, fitting) // (2 * TRACES_PER_VECTOR))
        return Effort(pairs_of_vectors * 2 * TRACES_PER_VECTOR, listed, np.inf)

    def cost(traces: int) -> float:
        width = gtest.widest_for(traces)
        parts = np.maximum(-(-4 * sets.sizes // (3 * width)) * (sets.sizes > width), 1)
        cells = _COST_OF_A_CELL << np.minimum(sets.sizes, width)
        return float(traces * simulation + (parts * (traces + cells)).sum())

    traces, spare = ENOUGH_TRACES, _SPARE_SHARE * budget.statistics
    while traces > _FEWEST_TRACES and traces * simulation > budget.statistics:
        traces //= 2
    for width in np.unique(sets.sizes[sets.sizes <= gtest.WIDEST]).tolist():
        if traces < 1 << width <= fitting and cost(1 << width) <= budget.statistics:
            traces = 1 << width
    most = min(_MOST_TRACES * max(budget.effort, 1), fitting)
    while 2 * traces <= most and cost(2 * traces) <= spare:
        traces *= 2
    scenarios = int(np.clip(spare / cost(traces), 1, max(_MOST_SCENARIOS, listed)))
    return Effort(traces, scenarios, budget.statistics)


def compare_groups(
    circuit: ProbedCircuit,
    sets: Sets,
    draw: Draw,
    effort: Effort,
    stage: int,
    label: str,
    share: float = 1,
) -> Differences:
    """Find the sets, given oldest first, whose rows are distributed differently in two groups.

    ``share`` is the part of one of the ``STAGES`` that this comparison takes.
    """
    circuit.workers.start(label, len(sets) * effort.scenarios)
    screening = screen_scenarios(circuit, sets, draw, effort.traces, range(effort.scenarios), stage)
    traces = _traces_to_confirm(circuit, effort)
    return confirm_nominees(circuit, sets, draw, screening, traces, stage, share)


def screen_scenarios(
    circuit: ProbedCircuit,
    sets: Sets,
    draw: Draw,
    traces: int,
    scenarios: Sequence[int],
    stage: int,
) -> Screening:
    """Score each set on so many ``traces`` of each scenario, and keep its best."""
    score, parity = np.zeros(len(sets)), np.zeros(len(sets), np.int64)
    scenario = np.zeros(len(sets), np.int64)
    runs = [(it, sets.take(it)) for it in _runs(circuit, sets, np.arange(len(sets)), traces)]
    passes = [Pass(*run, traces, it, (stage, 0, it)) for it in scenarios for run in runs]
    for own, result in _results(circuit, partial(_screen, circuit, draw), passes):
        better = result[:, 0] > score[own.indices]
        chosen = own.indices[better]
        score[chosen], parity[chosen] = result[better].T
        scenario[chosen] = own.scenario
    return Screening(score, parity, scenario)


def confirm_nominees(
    circuit: ProbedCircuit,
    sets: Sets,
    draw: Draw,
    screening: Screening,
    traces: int,
    stage: int,
    share: float,
) -> Differences:
    """Put the sets that scored best to so many fresh ``traces``."""
    score, parity, scenario = screening
    ranked = np.argsort(-score.round(6), kind="stable")
    clear = np.flatnonzero(score >= _CLEAR)
    doubtful = ranked[(score[ranked] >= _DOUBTFUL) & (score[ranked] < _CLEAR)]
    nominees = np.unique(
        np.concatenate([clear[:_MOST_CLEAR], ranked[: len(clear)][:8], doubtful[:_MOST_DOUBTFUL]])
    )
    level = gtest.threshold(2 * len(nominees), share * circuit.settings.false_alarm / STAGES / 2)
    passes = [
        Pass(indices, sets.take(indices), traces, number, (stage, 1, number))
        for number in np.unique(scenario[nominees]).tolist()
        for indices in _runs(circuit, sets, nominees[scenario[nominees] == number], traces)
    ]
    found = Differences(np.zeros(len(sets), np.bool_), scenario)
    if passes:
        circuit.workers.start("Confirming on fresh traces", len(nominees))
    confirm = partial(_confirm, circuit, draw, {it: int(parity[it]) for it in nominees}, level)
    for own, result in _results(circuit, confirm, passes):
        for index, (of_parity, of_table) in zip(own.indices.tolist(), result.tolist(), strict=True):
            if of_parity > level:
                found.confirmed[index] = _selected(sets[index], int(parity[index])), of_parity
            elif of_table > level:
                found.confirmed[index] = sets[index], of_table
    if found.confirmed:
        found.flagged[[*found.confirmed, *np.setdiff1d(clear, nominees)]] = True
    return found


def _results(
    circuit: ProbedCircuit, function: Callable[[Pass], Floats], passes: list[Pass]
) -> Iterator[tuple[Pass, Floats]]:
    """Where simulation is most of the work, the sampler spreads that, and the passes stay here."""
    testing = sum(len(it.sets) * it.traces for it in passes)
    simulating = sum(circuit.sampler.cost * it.traces for it in passes)
    results = circuit.workers.passes(function, passes, testing * (testing > simulating))
    return zip(passes, results, strict=True)


def _screen(circuit: ProbedCircuit, draw: Draw, own: Pass) -> Floats:
    """By set, its score and its most biased XOR."""
    rows, local = own.sets.renumbered()
    groups = draw(circuit, rows, own.traces // 2, own.scenario, own.seed)
    size = max(1, _CHUNK_OPERATIONS // own.traces)
    chunks = np.split(np.arange(len(local)), range(size, len(local), size))
    room = _BYTES_OF_A_CELL << int(local.sizes.max())
    results = []
    for scores in circuit.workers.map(
        lambda chunk: gtest.screen(local.take(chunk), *groups), chunks, room
    ):
        results.append(np.stack([scores.best, scores.parity], axis=1))
        circuit.workers.advance(len(scores.parity))
    return np.concatenate(results)


def _confirm(
    circuit: ProbedCircuit, draw: Draw, parity: dict[int, int], level: float, own: Pass
) -> Floats:
    """By set, the score of the XOR that screening chose and, if that is low, of its table."""
    rows, local = own.sets.renumbered()
    first, second = draw(circuit, rows, own.traces // 2, own.scenario, own.seed)
    scores = np.zeros((len(local), 2))
    for position, index in enumerate(own.indices.tolist()):
        members = local[position]
        scores[position, 0] = gtest.confirm_parity(first, second, _selected(members, parity[index]))
        if scores[position, 0] <= level:
            scores[position, 1] = gtest.confirm_table(first, second, members)
        circuit.workers.advance()
    return scores


def _selected(members: Ints, parity: int) -> Ints:
    return members[parity >> np.arange(len(members)) & 1 == 1]


def _runs(circuit: ProbedCircuit, sets: Sets, indices: Ints, traces: int) -> Iterator[Ints]:
    """Split sets into runs whose rows fit in memory together. Each run is simulated anew.

    A long run is split further, for checkpoints and other machines, while its tests cost much more
    than its simulation.
    """
    most_sets = max(_PASS_OPERATIONS / traces, _TESTS_PER_SIMULATION * circuit.sampler.cost)
    most_rows = circuit.settings.budget.sample_bits // traces
    if len(indices) > 1 and (
        len(indices) > most_sets or len(sets.take(indices).renumbered()[0]) > most_rows
    ):
        for half in np.array_split(indices, 2):
            yield from _runs(circuit, sets, half, traces)
    elif len(indices):
        yield indices


def _traces_to_confirm(circuit: ProbedCircuit, effort: Effort) -> int:
    spare = _SPARE_SHARE * circuit.settings.budget.statistics
    affordable = spare / circuit.sampler.cost / effort.traces
    fitting = circuit.settings.budget.sample_bits // 256 // effort.traces
    return effort.traces * int(np.clip(min(affordable, fitting), 1, 4))
