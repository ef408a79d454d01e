"""Shrink a set of probed variables without changing what it tells, and prove it harmless.

A variable is dropped when flipping some masks flips it and no other variable of the set. It is
then uniform and independent of the rest and of the secrets. Two shares of one secret, flipped
together, count as a mask. What remains is harmless if it misses a share of every secret. If not,
its newest variables are replaced by those they were computed from, which can only tell more, and
the rules are tried again. Only the first round counts as shrinking, since later ones overstate.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from .sets import Sets
from .unrolling import KNOWN, SECRET, Variables

_WORDS = 8
_WIDEST = 64 * _WORDS
_ONE = np.uint64(1)


@dataclass(frozen=True, eq=False)
class Dependencies:
    """The leaves of each variable, doubled, plus 1 unless merely XORed in.

    Lists are cut short: a variable may depend in any way on the leaves below its ``floor``.
    """

    variables: Variables
    lists: Sets
    floor: NDArray[np.int32]

    @classmethod
    def of(cls, variables: Variables, longest: int) -> "Dependencies":
        leaves, parents = variables.leaves, variables.parents
        floor = np.zeros(len(variables), np.int32)
        unknown = ~variables.plain
        floor[unknown] = leaves.later_masks[variables.cycle[unknown]]
        floor[unknown & (variables.taint <= KNOWN)] = leaves.known
        lists = _dependencies(parents.start, parents.items, len(leaves), floor, longest)
        return cls(variables, Sets(*lists), floor)

    def shrink(self, sets: Sets, effort: int) -> Sets:
        """What is left of each set: nothing, where it is proved independent of the secrets.

        ``effort`` bounds the list entries that are read in the search for one set's proof.
        """
        variables, leaves = self.variables, self.variables.leaves
        start, items = _shrink(
            (sets.start, sets.items),
            (self.lists.start, self.lists.items, self.floor, variables.taint),
            (variables.parents.start, variables.parents.items, variables.cycle, variables.plain),
            leaves.siblings,
            leaves.known,
            effort,
        )
        return Sets(start, items)


@njit(cache=True, nogil=True)
def _dependencies(
    parent_start: Any, parents: Any, leaves: int, floor: Any, longest: int
) -> tuple[Any, Any]:
    start, lists = np.zeros(len(floor) + 1, np.int64), np.empty(len(floor) * longest, np.int32)
    merged, spare = np.zeros(longest + 1, np.int32), np.zeros(longest + 1, np.int32)
    for variable in range(len(floor)):
        count = 0
        if 0 < variable < leaves and floor[variable] == 0:
            merged[0], count = 2 * variable, 1
        for parent in parents[parent_start[variable] : parent_start[variable + 1]]:
            floor[variable] = max(floor[variable], floor[parent >> 1])
            ours, theirs, end, size = 0, start[parent >> 1], start[(parent >> 1) + 1], 0
            # Both lists run from the newest leaf down.
            while size <= longest:
                left = merged[ours] if ours < count else -1
                right = lists[theirs] | parent & 1 if theirs < end else -1
                entry = max(left, right)
                if entry < 2 * floor[variable]:
                    break
                ours += left >> 1 == entry >> 1
                theirs += right >> 1 == entry >> 1
                if left != right or entry & 1:
                    spare[size] = entry
                    size += 1
            if size > longest:
                size, floor[variable] = longest, (spare[longest] >> 1) + 1
            merged, spare, count = spare, merged, size
        for position in range(count):
            lists[start[variable] + position] = merged[position]
        start[variable + 1] = start[variable] + count
    return start, lists[: start[-1]]


@njit(cache=True, nogil=True)
def _reduce(vector: Any, basis: Any, filled: Any, words: int) -> int:
    """Subtract basis vectors. Returns the first bit that has none, or -1 if nothing is left."""
    for word in range(words):
        while vector[word]:
            bit = 64 * word + np.int64(trailing_zeros(vector[word]))
            if not filled[bit]:
                return int(bit)
            for other in range(word, words):
                vector[other] ^= basis[bit, other]
    return -1


@njit(cache=True, nogil=True)
def _drop_masked(rows: Any, count: int, facts: Any, siblings: Any, known: int, room: Any) -> Any:
    """One round. Returns the rows left, whether they are harmless, and the work done."""
    start, lists, floors, taint = facts
    state, columns, touched, basis, filled, vector = room
    words, floor, tainted, seen, work = (count + 63) // 64, known, 0, 0, 0
    for row in rows[:count]:
        floor, tainted = max(floor, floors[row]), tainted | taint[row]
    if not tainted & SECRET:
        return count, True, 0
    for position in range(count):
        for entry in lists[start[rows[position]] : start[rows[position] + 1]]:
            leaf, work = entry >> 1, work + 1
            if leaf < floor:
                break
            if not state[leaf]:
                touched[seen], seen, state[leaf] = leaf, seen + 1, 1
                for word in range(words):
                    columns[leaf, word] = 0
            if entry & 1:
                state[leaf] = 2
            else:
                columns[leaf, position >> 6] |= _ONE << np.uint64(position & 63)
    harmless = floor == known
    for position in range(count):
        filled[position] = False
    for leaf in touched[:seen]:
        first, last = siblings[leaf, 0], siblings[leaf, 1]
        free, partner = first == last, -1
        for sibling in range(max(first, floor), last):
            free |= state[sibling] == 0
            if state[sibling] == 1 and sibling != leaf:
                partner = sibling
        harmless &= free
        if state[leaf] == 1 and (free or partner >= 0):
            for word in range(words):
                vector[word] = columns[leaf, word]
                if not free:
                    vector[word] ^= columns[partner, word]
            bit = _reduce(vector, basis, filled, words)
            if bit >= 0:
                filled[bit] = True
                for word in range(words):
                    basis[bit, word] = vector[word]
    for leaf in touched[:seen]:
        state[leaf] = 0
    kept = 0
    for position in range(count):
        for word in range(words):
            vector[word] = 0
        vector[position >> 6] = _ONE << np.uint64(position & 63)
        if _reduce(vector, basis, filled, words) >= 0:
            rows[kept] = rows[position]
            kept += 1
    return kept, harmless, work + count


@njit(cache=True, nogil=True)
def _expand_newest(rows: Any, count: int, family: Any, taint: Any, leaves: int, seen: Any) -> int:
    """Replace the newest variables by their parents. Returns -1 where that cannot be done."""
    start, parents, born, plain = family
    newest, size = -1, count
    for row in rows[:count]:
        seen[row] = True
        if row >= leaves and plain[row]:
            newest = max(newest, born[row])
    for position in range(count):
        row = rows[position]
        if row >= leaves and plain[row] and born[row] == newest:
            for parent in parents[start[row] : start[row + 1]]:
                if not seen[parent >> 1] and taint[parent >> 1] > KNOWN and size < len(rows):
                    seen[parent >> 1], rows[size] = True, parent >> 1
                    size += 1
    kept = 0
    for position in range(size):
        row = rows[position]
        seen[row] = False
        if not (row >= leaves and plain[row] and born[row] == newest):
            rows[kept] = row
            kept += 1
    return -1 if newest < 0 or size == len(rows) or kept > _WIDEST else kept


@njit(cache=True, nogil=True)
def _shrink(sets: Any, facts: Any, family: Any, siblings: Any, known: int, effort: int) -> Any:
    start, items = sets
    leaves, taint = len(siblings), facts[3]
    room = (
        np.zeros(leaves, np.uint8),
        np.empty((leaves, _WORDS), np.uint64),
        np.empty(leaves, np.int32),
        np.empty((_WIDEST, _WORDS), np.uint64),
        np.zeros(_WIDEST, np.bool_),
        np.zeros(_WORDS, np.uint64),
    )
    rows, seen = np.empty(2 * _WIDEST + 1, np.int32), np.zeros(len(taint), np.bool_)
    kept_start, kept, size = np.zeros(len(start), np.int64), np.empty(len(items), np.int32), 0
    for index in range(len(start) - 1):
        left = items[start[index] : start[index + 1]]
        count, spent, shrunk, proved = len(left), 0, False, False
        for position in range(min(count, _WIDEST)):
            rows[position] = left[position]
        while 0 <= count <= _WIDEST:
            before = count
            count, proved, work = _drop_masked(rows, count, facts, siblings, known, room)
            spent += work
            if proved:
                break
            if count < before:
                continue
            if not shrunk:
                shrunk, left = True, rows[:count].copy()
            if spent > effort:
                break
            count = _expand_newest(rows, count, family, taint, leaves, seen)
        if not proved:
            for item in left:
                kept[size] = item
                size += 1
        kept_start[index + 1] = size
    return kept_start, kept[:size].copy()
