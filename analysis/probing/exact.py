"""Decide a set of variables by trying every value of the few inputs that it depends on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .freedoms import Freedoms
from .sets import Ints, Sets, Words
from .shrinking import Dependencies
from .unrolling import Leaves

MOST_INPUTS = 20
_WIDEST = 63
# Python's own time for a set, and for all the sets of the same inputs, counted in assignments.
_COST_OF_A_SET, _COST_OF_A_FAMILY = 4096, 50_000


@dataclass(frozen=True, eq=False)
class Enumeration:
    """Every assignment of some leaves, bit-sliced.

    From the lowest bit of an assignment's number: masks, then secrets, then known bits.
    """

    values: Words
    shape: tuple[int, int, int]

    @classmethod
    def of(cls, leaves: Leaves, used: Ints) -> "Enumeration":
        free = Freedoms.of(leaves, used)
        shape = 1 << len(free.known), 1 << free.secrets, 1 << len(free.masks)
        return cls(free.leaves(_counter(len(free))), shape)

    def leaks(self, rows: Words) -> bool:
        """Whether, for some known bits, the distribution of the rows changes with the secrets."""
        count = int(np.prod(self.shape))
        codes: Ints = np.zeros(count, np.uint32 if len(rows) <= 32 else np.uint64)
        for row in rows:
            codes += codes
            codes += np.unpackbits(row.view(np.uint8), count=count, bitorder="little")
        ordered = np.sort(codes.reshape(self.shape), axis=2)
        return bool((ordered != ordered[:, :1]).any())

    def witness(self, rows: Words) -> list[int]:
        """A part of leaking rows that still leaks, and of which no row can be spared."""
        kept = list(range(len(rows)))
        for row in range(len(rows)):
            rest = [other for other in kept if other != row]
            if self.leaks(rows[rest]):
                kept = rest
        return kept


def enumerate_sets(
    dependencies: Dependencies, sets: Sets, budget: float
) -> Iterator[tuple[int, Ints]]:
    """Yield each set that could be decided, with a leaking part of it, or with nothing.

    ``budget`` is in assignments, and the cheapest sets go first.
    """
    variables = dependencies.variables
    unfit = (dependencies.floor > 0) | (dependencies.lists.sizes > MOST_INPUTS)
    fit = np.flatnonzero((sets.totals(unfit[sets.items]) == 0) & (sets.sizes <= _WIDEST))
    inputs = dependencies.leaves_of(sets.take(fit))
    first, family = inputs.distinct()
    families = Sets.of_sizes(np.ones_like(family), family).transposed(len(first))
    for number in np.argsort(inputs.sizes[first], kind="stable"):
        used, indices = np.sort(inputs[first[number]]), fit[families[number]]
        cost = (1 << len(used)) + _COST_OF_A_SET
        if len(used) > MOST_INPUTS or budget < 0:
            return
        wanted = np.unique(sets.take(indices).items)
        cases = Enumeration.of(variables.leaves, used)
        values = variables.evaluate(wanted, used, cases.values)
        budget -= 4 * cost + _COST_OF_A_FAMILY
        for index in indices.tolist():
            rows = values[np.searchsorted(wanted, sets[index])]
            kept = cases.witness(rows) if cases.leaks(rows) else []
            yield index, sets[index][kept]
            budget -= cost * (len(rows) if kept else 1)
            if budget < 0:
                return


def _counter(bits: int) -> Words:
    """Row ``k`` is bit ``k`` of the numbers from 0 up, repeated to fill whole words."""
    words = np.arange(max(1, (1 << bits) // 64), dtype=np.uint64)
    rows = np.empty((bits, len(words)), np.uint64)
    for bit in range(bits):
        if bit < 6:
            rows[bit] = sum(1 << row for row in range(64) if row >> bit & 1)
        else:
            rows[bit] = -(words >> np.uint64(bit - 6) & np.uint64(1))
    return rows
