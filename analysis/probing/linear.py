"""Find sharings without labels: XORs of bits that the masks do not change but the secrets do.

The evidence is two runs with the same secrets and different masks. Gaussian elimination on some
traces proposes an XOR, and 256 other traces must bear it out. If the XOR were independent of the
secrets, it would agree between the runs on all 256, and yet take its rarer value ten times, with a
probability below 2**-55.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..jit import bare_kernel, subroutine
from .sets import Ints, Sets, Words

_HELD_OUT = 4
_SPARE_WORDS = 3
_RARER_VALUE = 10
_ONE = np.uint64(1)


def traces_for(width: int) -> int:
    """How many traces the search among ``width`` bits needs."""
    return 64 * (_HELD_OUT + _SPARE_WORDS + width // 64)


@dataclass(frozen=True, eq=False)
class TwinRuns:
    """Bit-sliced rows: the start of the first run, and where the second run differs from it."""

    first: Words
    difference: Words

    @classmethod
    def of(cls, first: Words, second: Words) -> "TwinRuns":
        return cls(first[:, :_HELD_OUT].copy(), first ^ second)

    def take(self, rows: Ints) -> "TwinRuns":
        return TwinRuns(self.first[rows], self.difference[rows])

    def complete(self, sets: Sets) -> Sets:
        """For each set of rows, a smallest part of it that recombines a secret, or nothing."""
        start, items, owners = self._search(sets, False)
        sizes = np.zeros(len(sets), np.int64)
        sizes[owners] = np.diff(start)
        return Sets.of_sizes(sizes, items)

    def sharings(self, rows: Sets) -> Sets:
        """A basis of all the sharings within each set of rows."""
        return Sets(*self._search(rows, True)[:2])

    def _search(self, sets: Sets, every: bool) -> tuple[Any, Any, Any]:
        widest = int(sets.sizes.max(initial=0))
        if traces_for(widest) > 64 * self.difference.shape[1]:
            raise ValueError(f"a search among {widest} bits needs {traces_for(widest)} traces")
        items = len(sets.items)
        room = _Room(
            matrix=np.empty((widest + 1, 2 * (widest // 64) + _SPARE_WORDS + 1), np.uint64),
            pivot_word=np.empty(widest + 1, np.int64),
            pivot_bit=np.empty(widest + 1, np.uint64),
            found=np.empty(4 * items + widest, np.int32),
            found_start=np.zeros(items + 1, np.int64),
            owners=np.empty(items, np.int64),
        )
        relations = _search(sets.start, sets.items, self.first, self.difference, room, every)
        start = room.found_start[: relations + 1].copy()
        return start, room.found[: start[-1]].copy(), room.owners[:relations].copy()


class _Room(NamedTuple):
    """A row of the matrix is a difference, followed by the bits that say whose XOR it is."""

    matrix: Words
    pivot_word: Any
    pivot_bit: Words
    found: Any
    found_start: Any
    owners: Any


@subroutine
def _is_secret(members: Any, first: Any, difference: Any) -> bool:
    ones = 0
    for word in range(_HELD_OUT):
        value = change = np.uint64(0)
        for member in members:
            value ^= first[member, word]
            change ^= difference[member, word]
        if change:
            return False
        while value:
            value &= value - _ONE
            ones += 1
    return min(ones, 64 * _HELD_OUT - ones) >= _RARER_VALUE


@bare_kernel
def _search(start: Any, items: Any, first: Any, difference: Any, room: _Room, every: bool) -> int:
    """The number of relations that it leaves in ``room``."""
    matrix, pivot_word, pivot_bit, found, found_start, owners = room
    relations = count = 0
    for index in range(len(start) - 1):
        members = items[start[index] : start[index + 1]]
        words = len(members) // 64 + _SPARE_WORDS
        length, rank = words + len(members) // 64 + 1, 0
        for position in range(len(members)):
            row = matrix[rank]
            for word in range(words):
                row[word] = difference[members[position], _HELD_OUT + word]
            for word in range(words, length):
                row[word] = 0
            row[words + (position >> 6)] = _ONE << np.uint64(position & 63)
            for earlier in range(rank):
                if row[pivot_word[earlier]] & pivot_bit[earlier]:
                    for word in range(length):
                        row[word] ^= matrix[earlier, word]
            word = 0
            while word < words and not row[word]:
                word += 1
            if word < words:
                pivot_word[rank], pivot_bit[rank] = word, row[word] & (~row[word] + _ONE)
                rank += 1
            elif count + position < len(found):
                end = count
                for other in range(position + 1):
                    if row[words + (other >> 6)] >> np.uint64(other & 63) & _ONE:
                        found[end] = members[other]
                        end += 1
                if _is_secret(found[count:end], first, difference):
                    owners[relations], count = index, end
                    relations += 1
                    found_start[relations] = count
                    if not every:
                        break
    return relations
