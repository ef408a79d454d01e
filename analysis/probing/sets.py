"""Many small sets of integers, stored flat."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Words = NDArray[np.uint64]


def scramble(values: Ints) -> Words:
    """A 64-bit hash of each value."""
    mixed = values.astype(np.uint64) + np.uint64(1)
    for factor, shift in ((0x9E3779B97F4A7C15, 31), (0xBF58476D1CE4E5B9, 29)):
        mixed *= np.uint64(factor)
        mixed ^= mixed >> np.uint64(shift)
    return mixed


def first_appearances(keys: Ints) -> tuple[Ints, Ints]:
    """Where each distinct key first stands, in order, and for each key its rank among those."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return first[order], rank[inverse]


@dataclass(frozen=True, eq=False)
class Sets:
    """Set ``i`` is ``items[start[i]:start[i + 1]]``. The order within a set is kept."""

    start: NDArray[np.int64]
    items: NDArray[np.int32]

    @classmethod
    def of_sizes(cls, sizes: Ints, items: Ints) -> "Sets":
        start = np.zeros(len(sizes) + 1, np.int64)
        np.cumsum(sizes, out=start[1:])
        return cls(start, np.ascontiguousarray(items, np.int32))

    @classmethod
    def of(cls, lists: Iterable[Sequence[int] | Ints]) -> "Sets":
        arrays = [np.asarray(entry, np.int32) for entry in lists]
        sizes = np.array([len(array) for array in arrays], np.int64)
        return cls.of_sizes(sizes, np.concatenate([np.zeros(0, np.int32), *arrays]))

    @classmethod
    def chain(cls, parts: Sequence["Sets"]) -> "Sets":
        sizes = np.concatenate([np.zeros(0, np.int64), *(part.sizes for part in parts)])
        items = np.concatenate([np.zeros(0, np.int32), *(part.items for part in parts)])
        return cls.of_sizes(sizes, items)

    @classmethod
    def union(cls, families: Sequence["Sets"]) -> "Sets":
        """Set by set, the union of several families of one length."""
        count = len(families[0])
        side_by_side = np.arange(count * len(families)).reshape(len(families), count).T
        return cls.chain(families).take(side_by_side.ravel()).merged(len(families))

    def __len__(self) -> int:
        return len(self.start) - 1

    def __getitem__(self, index: int | np.integer[Any]) -> NDArray[np.int32]:
        return self.items[self.start[index] : self.start[index + 1]]

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.start)

    @property
    def owners(self) -> NDArray[np.int32]:
        """For each entry of ``items``, its set."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)

    def take(self, indices: Ints) -> "Sets":
        sizes = self.start[indices + 1] - self.start[indices]
        places = np.repeat(self.start[indices + 1] - np.cumsum(sizes), sizes)
        places += np.arange(len(places))
        return Sets.of_sizes(sizes, self.items[places])

    def mapped(self, table: Ints) -> "Sets":
        return Sets(self.start, table[self.items].astype(np.int32, copy=False))

    def expanded(self, table: "Sets") -> "Sets":
        """Each item ``i`` replaced by all of ``table[i]``. Repeats stay."""
        parts = table.take(self.items)
        return Sets(parts.start[self.start], parts.items)

    def filtered(self, kept: Flags) -> "Sets":
        """``kept`` has one entry for each entry of ``items``."""
        return Sets.of_sizes(self.totals(kept), self.items[kept])

    def renumbered(self) -> tuple[Ints, "Sets"]:
        """The items that occur, and the sets as positions among those."""
        occurs = np.zeros(int(self.items.max(initial=0)) + 1, np.bool_)
        occurs[self.items] = True
        return np.flatnonzero(occurs), self.mapped(np.cumsum(occurs, dtype=np.int32) - 1)

    def merged(self, count: int = 1) -> "Sets":
        """The union of every ``count`` sets in a row, without repeats and negative items."""
        universe = int(self.items.max(initial=0)) + 1
        return Sets(*_without_repeats(self.start[::count].copy(), self.items, universe))

    def totals(self, weights: Ints | Flags) -> Ints:
        """Per set, the sum of ``weights``, which has one entry for each entry of ``items``."""
        sums = np.zeros(len(weights) + 1, np.cumsum(weights[:0]).dtype)
        np.cumsum(weights, out=sums[1:])
        return np.diff(sums[self.start])

    def holding(self, members: Ints) -> Flags:
        """By set, whether it has all of these distinct members."""
        return self.totals(np.isin(self.items, members)) == len(members)

    def distinct(self) -> tuple[Ints, Ints]:
        """``first_appearances`` of the sets."""
        return first_appearances(self.totals(scramble(self.items)))

    def transposed(self, universe: int) -> "Sets":
        """For each item below ``universe``, the sets that hold it."""
        order = np.argsort(self.items, kind="stable")
        return Sets.of_sizes(np.bincount(self.items, minlength=universe), self.owners[order])

    def largest(self) -> Flags:
        """By set, whether it has members, and is not just part of another."""
        return (self.covers() == np.arange(len(self))) & (self.sizes > 0)

    def maximal(self) -> "Sets":
        """The distinct sets that are not empty, and not just part of another."""
        return self.take(np.flatnonzero(self.largest()))

    def covers(self) -> Ints:
        """For each set, one that includes it and is itself included in no larger one."""
        universe = int(self.items.max(initial=0)) + 1
        holders = self.transposed(universe)
        order = np.argsort(-self.sizes, kind="stable")
        return _covers(self.start, self.items, holders.start, holders.items, order)


@njit(cache=True, nogil=True)
def _without_repeats(start: Ints, items: Ints, universe: int) -> tuple[Any, Any]:
    seen_in = np.zeros(universe, np.int64)
    kept_start, kept, count = np.zeros(len(start), np.int64), np.empty(len(items), np.int32), 0
    for index in range(1, len(start)):
        for item in items[start[index - 1] : start[index]]:
            if item >= 0 and seen_in[item] != index:
                seen_in[item] = index
                kept[count] = item
                count += 1
        kept_start[index] = count
    return kept_start, kept[:count].copy()


@njit(cache=True, nogil=True)
def _covers(start: Ints, items: Ints, holder_start: Ints, holders: Ints, order: Ints) -> Ints:
    cover = np.zeros(len(order), np.int64) - 1
    seen_in = np.zeros(len(holder_start), np.int64) - 1
    for index in order:
        cover[index] = index
        first, last = 0, 0
        for item in items[start[index] : start[index + 1]]:
            seen_in[item] = index
            if last == 0 or holder_start[item + 1] - holder_start[item] < last - first:
                first, last = holder_start[item], holder_start[item + 1]
        for other in holders[first:last]:
            if other != index and cover[other] == other:
                common = 0
                for item in items[start[other] : start[other + 1]]:
                    common += seen_in[item] == index
                if common == start[index + 1] - start[index]:
                    cover[index] = other
                    break
    return cover
