"""The statistical tests: screen many sets, then confirm a few on fresh traces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...analysis.probing import gtest
from ...analysis.probing.sets import Flags, Ints, Sets, Words
from ...simulator.stimulus import LANES
from ..parallel import ordered_map
from .budget import Budget
from .subject import Subject, renumber

FALSE_ALARM = 2e-5
"""The chance that a sound design fails a run, over all of its sampled tests."""

_STAGES = 3
_FEWEST_TRACES, _USUAL_TRACES, _MOST_TRACES = 1 << 14, 1 << 16, 1 << 18
_MOST_SCENARIOS = 4
_DOUBTFUL, _CLEAR = 3.3, 7.0
_MOST_DOUBTFUL, _MOST_CLEAR = 24, 64
_CHUNK_OPERATIONS = 1 << 26

Draw = Callable[[Ints, int, int, Sequence[int]], tuple[Words, Words]]
"""From rows, traces per group, a scenario and a seed, the two groups' values."""


@dataclass(frozen=True)
class Effort:
    """``traces`` counts both groups, and is spent once per scenario."""

    traces: int
    scenarios: int
    work: float

    @property
    def widest(self) -> int:
        return gtest.widest_for(self.traces)

    def costs(self, sets: Sets) -> Ints:
        return self.scenarios * (self.traces + (4 << sets.sizes))


@dataclass
class Differences:
    """``confirmed`` maps a set to the rows that differ and their score. ``flagged`` has all sets
    that screening found clearly different, provided that any was confirmed."""

    flagged: Flags
    confirmed: dict[int, tuple[Ints, float]] = field(default_factory=dict)


def plan_effort(subject: Subject, budget: Budget, tests: int, traces: int | None) -> Effort:
    """Spend the budget on more traces first, then on more fixed values."""
    listed = len(subject.bench.fixed_values)
    if traces is not None:
        return Effort(-(-traces // (2 * LANES)) * 2 * LANES, listed, np.inf)
    per_trace = tests + subject.simulation_cost
    affordable, traces = budget.statistics / per_trace, _USUAL_TRACES
    while traces > _FEWEST_TRACES and traces * subject.simulation_cost > budget.statistics:
        traces //= 2
    while 2 * traces <= min(affordable / 2, _MOST_TRACES * max(budget.effort, 1)):
        traces *= 2
    scenarios = int(np.clip(affordable / 2 / traces, 1, max(_MOST_SCENARIOS, listed)))
    return Effort(traces, scenarios, budget.statistics)


def compare_groups(
    subject: Subject, sets: Sets, draw: Draw, effort: Effort, stage: int, label: str
) -> Differences:
    """Find the sets, given oldest first, whose rows are distributed differently in two groups."""
    score, parity = np.zeros(len(sets)), np.zeros(len(sets), np.int64)
    scenario = np.zeros(len(sets), np.int64)
    subject.progress.start(label, len(sets) * effort.scenarios)
    for number in range(effort.scenarios):
        for indices, scores in _screen(subject, sets, draw, effort, number, stage):
            better = scores.best > score[indices]
            chosen = indices[better]
            score[chosen], parity[chosen] = scores.best[better], scores.parity[better]
            scenario[chosen] = number
            subject.progress.advance(len(indices))
    ranked = np.argsort(-score.round(6), kind="stable")
    clear = np.flatnonzero(score >= _CLEAR)
    doubtful = ranked[(score[ranked] >= _DOUBTFUL) & (score[ranked] < _CLEAR)]
    nominees = np.unique(
        np.concatenate([clear[:_MOST_CLEAR], ranked[: len(clear)][:8], doubtful[:_MOST_DOUBTFUL]])
    )
    level = gtest.threshold(2 * len(nominees), FALSE_ALARM / _STAGES / 2)
    found = Differences(np.zeros(len(sets), np.bool_))
    for number in np.unique(scenario[nominees]).tolist():
        chosen = nominees[scenario[nominees] == number]
        traces = _traces_to_confirm(subject, effort)
        for indices in _passes(sets, chosen, subject.budget.sample_bits // traces):
            rows, local = renumber(sets.take(indices))
            first, second = draw(rows, traces // 2, number, [stage, 1, number])
            for position, index in enumerate(indices.tolist()):
                members = local[position]
                part = members[parity[index] >> np.arange(len(members)) & 1 == 1]
                if (z := gtest.confirm_parity(first[part], second[part])) > level:
                    found.confirmed[index] = rows[part], z
                elif (z := gtest.confirm_table(first[members], second[members])) > level:
                    found.confirmed[index] = rows[members], z
    if found.confirmed:
        found.flagged[[*found.confirmed, *np.setdiff1d(clear, nominees)]] = True
    return found


def _screen(
    subject: Subject, sets: Sets, draw: Draw, effort: Effort, scenario: int, stage: int
) -> Iterator[tuple[Ints, gtest.Scores]]:
    size = max(1, _CHUNK_OPERATIONS // effort.traces)
    for indices in _passes(sets, np.arange(len(sets)), subject.budget.sample_bits // effort.traces):
        rows, local = renumber(sets.take(indices))
        groups = draw(rows, effort.traces // 2, scenario, [stage, 0, scenario])

        def score(
            chunk: Ints, local: Sets = local, groups: tuple[Words, Words] = groups
        ) -> gtest.Scores:
            return gtest.screen(local.take(chunk), *groups)

        chunks = np.split(np.arange(len(indices)), range(size, len(indices), size))
        results = ordered_map(score, chunks, subject.options.threads)
        for chunk, scores in zip(chunks, results, strict=True):
            yield indices[chunk], scores
        del groups, score, results


def _passes(sets: Sets, indices: Ints, most_rows: int) -> Iterator[Ints]:
    """Split sets into runs whose rows fit in memory together. Each run is simulated anew."""
    if len(indices) > 1 and len(renumber(sets.take(indices))[0]) > most_rows:
        for half in np.array_split(indices, 2):
            yield from _passes(sets, half, most_rows)
    elif len(indices):
        yield indices


def _traces_to_confirm(subject: Subject, effort: Effort) -> int:
    affordable = subject.budget.statistics / 4 / subject.simulation_cost / effort.traces
    fitting = subject.budget.sample_bits // 256 // effort.traces
    return effort.traces * int(np.clip(min(affordable, fitting), 1, 4))
