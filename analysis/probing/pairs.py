"""Prove the pairs of probes within one step, of which a cipher has millions.

What a probe sees falls into *parts* with no mask in common. Given the secrets, a part that shares
no mask with the other probe is independent of all else, and adds nothing if it is harmless alone.
So only the parts that meet are tested, and the same parts only once. The test is rules 1 and 3 of
``independence``, compiled.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from .algebra import NOTHING, Algebra, Value
from .independence import is_harmless
from .sets import Flags, Ints, Sets, scramble

_ROOM = 1 << 20
"""The terms that one test may write."""
_OPERATIONS_PER_UNIT_OF_WORK = 64
_BYTES_PER_PAIR, _BYTES_PER_PART = 32, 9
"""What the matrices take for each probe and each partner, or each part."""


class _Table(NamedTuple):
    """An algebra and its probes as arrays. Each pair of arrays is a ``Sets``."""

    term_start: Ints
    terms: Ints
    factor_start: Ints
    factors: Ints
    mask_start: Ints
    masks: Ints
    value_start: Ints
    values: Ints
    part_start: Ints
    parts: Ints
    is_mask: Flags
    is_secret: Flags
    meets: Flags


class Pairs:
    """``seen`` is by probe.

    A part that is not harmless for all secrets of this algebra counts as meeting every probe. That
    its probe was proved before a cut is not enough, since the cut's secrets may hide common masks.
    """

    def __init__(self, algebra: Algebra, seen: Sequence[frozenset[Value]]) -> None:
        self._algebra = algebra
        numbers: dict[frozenset[Value], int] = {}
        self._own = Sets.of(
            [
                numbers.setdefault(frozenset(part), len(numbers))
                for part in algebra.independent_parts(sorted(values, key=sorted))
            ]
            for values in seen
        )
        self._parts = list(numbers)
        algebra.room.take(
            len(seen) * (_BYTES_PER_PAIR * len(seen) + _BYTES_PER_PART * len(numbers))
        )
        masks = Sets.of(sorted(algebra.masks_of(NOTHING.union(*it))) for it in self._parts)
        reads = _matrix(masks, len(algebra.terms))
        self._meets = (reads @ (_matrix(self._own, len(numbers)) @ reads).T).toarray() > 0
        self._meets[[not is_harmless(algebra, it) for it in self._parts]] = True

    def distinct(self) -> Ints:
        """Rows of two probes: one pair for each set of parts that meet in any."""
        own = self._own
        names = scramble(own.items.astype(np.int64) + 1)
        keys = _matrix(own, len(self._parts), names) @ self._meets.astype(np.uint64)
        keys = np.triu(keys + keys.T, 1)
        related = np.flatnonzero(keys)
        chosen = related[np.sort(np.unique(keys.flat[related], return_index=True)[1])]
        self._algebra.work += keys.size // _OPERATIONS_PER_UNIT_OF_WORK
        return np.stack(np.divmod(chosen, len(own)), axis=1)

    def unproved(self, pairs: Ints) -> Ints:
        proved, operations = _prove(self._table(), pairs)
        self._algebra.work += operations // _OPERATIONS_PER_UNIT_OF_WORK
        return pairs[~proved]

    def meeting(self, first: int, second: int) -> frozenset[Value]:
        """All that the test of a pair has to look at."""
        sides = (first, second), (second, first)
        parts = (it for own, other in sides for it in self._own[own] if self._meets[it, other])
        return frozenset().union(*(self._parts[it] for it in parts))

    def _table(self) -> _Table:
        algebra, numbers = self._algebra, dict[Value, int]()

        def numbered(values: frozenset[Value]) -> list[int]:
            return [numbers.setdefault(it, len(numbers)) for it in sorted(values, key=sorted)]

        values = Sets.of(map(numbered, self._parts))
        factors = Sets.of(numbered(it.factors) if it.masks else () for it in algebra.terms)
        masks = Sets.of(sorted(it.masks) for it in algebra.terms)
        families = Sets.of(map(sorted, numbers)), factors, masks, values, self._own
        everything = np.arange(len(algebra.terms))
        flags = (np.isin(everything, list(it)) for it in (algebra.masks, algebra.secrets))
        arrays = (array for it in families for array in (it.start, it.items))
        return _Table._make([*arrays, *flags, self._meets])


def _matrix(sets: Sets, universe: int, entries: Ints | None = None) -> sparse.csr_array:
    entries = np.ones(len(sets.items), np.int32) if entries is None else entries
    return sparse.csr_array((entries, sets.items, sets.start), shape=(len(sets), universe))


class _Rows(NamedTuple):
    """The values of one test, as runs of sorted terms in ``pool``.

    ``counters`` holds the rows in use, the pool's end, and the number of the latest pass. An entry
    of ``marked``, ``pivoted`` or ``added`` counts only if it equals that number.
    """

    pool: Ints
    start: Ints
    end: Ints
    counters: Ints
    marked: Ints
    pivoted: Ints
    relation: Ints
    added: Ints


@njit(cache=True, nogil=True)
def _prove(table: _Table, pairs: Ints) -> tuple[Flags, int]:
    terms, values = len(table.is_mask), len(table.term_start) - 1
    rows = _Rows(
        np.zeros(_ROOM, np.int32),
        np.zeros(_ROOM, np.int64),
        np.zeros(_ROOM, np.int64),
        np.zeros(3, np.int64),
        np.zeros(terms, np.int64),
        np.zeros(terms, np.int64),
        np.zeros((terms, 2), np.int64),
        np.zeros(values, np.int64),
    )
    proved, operations = np.zeros(len(pairs), np.bool_), 0
    for index in range(len(pairs)):
        rows.counters[0], rows.counters[1] = 0, 0
        rows.counters[2] += 1
        for side in range(2):
            own, other = pairs[index, side], pairs[index, 1 - side]
            for part in table.parts[table.part_start[own] : table.part_start[own + 1]]:
                if table.meets[part, other]:
                    first, end = table.value_start[part], table.value_start[part + 1]
                    _add(table, rows, table.values, first, end)
        while rows.counters[1] < _ROOM:
            if not _has_secret(table, rows):
                proved[index] = True
                break
            if not (_drop_masked(table, rows) or _unfold(table, rows)):
                break
        operations += 4 * rows.counters[1]
    return proved, operations


@njit(cache=True, nogil=True, inline="always")
def _add(table: _Table, rows: _Rows, values: Ints, start: int, end: int) -> None:
    """Append the values that this pass has not yet. A full pool ends the test with no proof."""
    for place in range(start, end):
        value, used = values[place], rows.counters[1]
        first, size = table.term_start[value], table.term_start[value + 1] - table.term_start[value]
        if used + size >= _ROOM:
            rows.counters[1] = _ROOM
        elif size and rows.added[value] != rows.counters[2]:
            rows.added[value] = rows.counters[2]
            for k in range(size):
                rows.pool[used + k] = table.terms[first + k]
            rows.start[rows.counters[0]], rows.end[rows.counters[0]] = used, used + size
            rows.counters[0] += 1
            rows.counters[1] += size


@njit(cache=True, nogil=True, inline="always")
def _has_secret(table: _Table, rows: _Rows) -> bool:
    for row in range(rows.counters[0]):
        for place in range(rows.start[row], rows.end[row]):
            if table.is_secret[rows.pool[place]]:
                return True
    return False


@njit(cache=True, nogil=True)
def _drop_masked(table: _Table, rows: _Rows) -> bool:
    """Rule 1. Returns whether it applied."""
    pool, marked, pivoted, relation = rows.pool, rows.marked, rows.pivoted, rows.relation
    rows.counters[2] += 1
    now, used, kept, dropped = rows.counters[2], rows.counters[1], 0, False
    for row in range(rows.counters[0]):
        for place in range(rows.start[row], rows.end[row]):
            term = pool[place]
            if not table.is_mask[term] and marked[term] != now:
                marked[term] = now
                for k in range(table.mask_start[term], table.mask_start[term + 1]):
                    marked[table.masks[k]] = now
    for row in range(rows.counters[0]):
        start, end = rows.start[row], rows.end[row]
        while start < end:
            # What is not marked is a mask that no product reads.
            place = end - 1
            while place >= start and marked[pool[place]] == now:
                place -= 1
            if place < start:
                rows.start[kept], rows.end[kept] = start, end
                kept += 1
                break
            pivot = pool[place]
            if pivoted[pivot] != now:
                pivoted[pivot], relation[pivot, 0], relation[pivot, 1] = now, start, end
                dropped = True
                break
            other, other_end = relation[pivot, 0], relation[pivot, 1]
            if used + end - start + other_end - other >= _ROOM:
                rows.counters[1] = _ROOM
                return False
            start, end = used, _xor(pool, start, end, other, other_end, used)
            used = end
    rows.counters[0], rows.counters[1] = kept, used
    return dropped


@njit(cache=True, nogil=True, inline="always")
def _xor(pool: Ints, left: int, left_end: int, right: int, right_end: int, to: int) -> int:
    """Write the terms that just one of two runs holds, and return where they end."""
    while left < left_end or right < right_end:
        if right == right_end or (left < left_end and pool[left] < pool[right]):
            pool[to] = pool[left]
            left, to = left + 1, to + 1
        elif left == left_end or pool[right] < pool[left]:
            pool[to] = pool[right]
            right, to = right + 1, to + 1
        else:
            left, right = left + 1, right + 1
    return to


@njit(cache=True, nogil=True)
def _unfold(table: _Table, rows: _Rows) -> bool:
    """Rule 3, for the products that are in no other. Returns whether there were any."""
    pool, inner, visited = rows.pool, rows.marked, rows.pivoted
    rows.counters[2] += 1
    now, count, unfolded = rows.counters[2], rows.counters[0], False
    for row in range(count):
        for place in range(rows.start[row], rows.end[row]):
            term = pool[place]
            if visited[term] != now:
                visited[term] = now
                for k in range(table.factor_start[term], table.factor_start[term + 1]):
                    factor = table.factors[k]
                    for j in range(table.term_start[factor], table.term_start[factor + 1]):
                        inner[table.terms[j]] = now
    for row in range(count):
        kept = rows.start[row]
        for place in range(rows.start[row], rows.end[row]):
            term = pool[place]
            first, end = table.factor_start[term], table.factor_start[term + 1]
            if first < end and inner[term] != now:
                _add(table, rows, table.factors, first, end)
                unfolded = True
            else:
                pool[kept] = term
                kept += 1
        rows.end[row] = kept
    return unfolded
