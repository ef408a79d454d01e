"""Choose where probes go, within a budget."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...analysis.probing.sets import Ints, Sets, first_appearances
from .budget import Budget, ends_first
from .sharings import Sharings
from .subject import Subject


@dataclass(frozen=True, eq=False)
class Placements:
    """Row ``i`` of ``sites`` is one placement, which sees ``sets[which[i]]``. The oldest is first.

    ``total`` also counts the placements that the budget left out.
    """

    sites: Ints
    which: Ints
    sets: Sets
    total: int

    @classmethod
    def of(cls, sites: Ints, seen: Sets, total: int) -> "Placements":
        first, which = seen.distinct()
        return cls(sites, which, seen.take(first), total)

    @property
    def order(self) -> int:
        return int(self.sites.shape[1])


def choose_steps(subject: Subject, budget: Budget, last: int | None = None) -> list[int]:
    """The steps that are probed. Those before any secret arrives cost nothing to leave in."""
    steps = np.array(subject.followed)
    started = np.cumsum(subject.exposed) > 0
    if last is not None:
        steps, started = steps[steps <= last], started[steps <= last]
    costs = np.full(np.count_nonzero(started), len(subject.supports.items))
    return steps[started][ends_first(costs, budget.entries)].tolist()


def singles(subject: Subject, steps: Sequence[int], *, transitions: bool) -> Placements:
    sites = subject.sites(steps)
    seen = Sets.chain(
        [subject.observe(subject.sites([step]), transitions=transitions) for step in steps]
    )
    return Placements.of(sites[:, None], seen, subject.count_sites(_counted_steps(subject)))


def pairs(subject: Subject, alone: Placements, sharings: Sharings, budget: Budget) -> Placements:
    """Pairs of probes, in any two cycles. A probe that sees part of what another sees is left out.

    Where not all pairs can be afforded, those that read the same sharing come first.
    """
    cover = alone.sets.covers()
    kept = np.flatnonzero((cover == np.arange(len(cover))) & (alone.sets.sizes > 0))
    sets = alone.sets.take(kept)
    sites = alone.sites[first_appearances(alone.which)[0][kept], 0]
    count = len(sets) * alone.total // max(len(alone.sites), 1)
    limit = int(budget.entries / (2 * len(sets.items) / max(len(sets), 1) + 8))
    later: Ints
    earlier: Ints
    if len(sets) * (len(sets) - 1) // 2 <= limit:
        later, earlier = np.tril_indices(len(sets), -1)
    else:
        later, earlier = _related(subject, sets, sites, sharings, limit)
    chosen = np.stack([earlier, later], axis=1)
    seen = sets.take(chosen.ravel()).merged(2)
    return Placements.of(sites[chosen], seen, max(count * (count - 1) // 2, len(chosen)))


def _counted_steps(subject: Subject) -> range:
    first = int(np.argmax(np.append(subject.exposed, True)))
    return subject.steps[first:]


def _related(
    subject: Subject, sets: Sets, sites: Ints, sharings: Sharings, limit: int
) -> tuple[Ints, Ints]:
    family = np.arange(len(subject.variables))
    for found in sharings.in_steps(np.unique(sites // len(subject.probes)).tolist()).values():
        family[found.items] = np.repeat(found.items[found.start[:-1]], found.sizes)
    readers = sets.mapped(family).merged().transposed(len(family))
    crowded = np.flatnonzero(readers.sizes > 1)
    keys, fresh = np.zeros(0, np.int64), []
    # The readers of a sharing have most of their other sharings in common too.
    crowded = crowded[readers.take(crowded).distinct()[0]]
    waiting = 0
    for group in crowded[np.argsort(readers.items[readers.start[crowded]], kind="stable")]:
        members = readers[group][: int((2 * limit) ** 0.5) // 4].astype(np.int64)
        later, earlier = np.tril_indices(len(members), -1)
        fresh.append(members[later] * len(sets) + members[earlier])
        waiting += len(later)
        if waiting > limit // 2:
            keys, fresh, waiting = np.unique(np.concatenate([keys, *fresh])), [], 0
            if len(keys) >= limit:
                break
    return np.divmod(np.unique(np.concatenate([keys, *fresh]))[:limit], len(sets))
