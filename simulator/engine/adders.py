"""Trees of carry-save adders, which sum words without leaving bit slices.

A tree keeps, for each *level*, the words that are worth ``2 ** level`` each. Whenever 15 wait at
one level, an adder turns them into one word there and one at each of the next three levels. At the
end one word is left at each level, and those are the planes of the sum.
"""

from typing import Any

from .instructions import ONES, READS, WRITES
from .jit import subroutine
from .operations import ZERO, Ints, emit

Tree = tuple[Ints, Ints, Any]
"""The words that wait at each level, how many they are, and the levels that the sum can reach."""

_ADD3, _ADD7, _ADD15 = ONES + 1, ONES + 2, ONES + 3
_ADDENDS = 15
MOST_WAITING = _ADDENDS + 4
"""Before a level is summed, the three under it can each carry into it."""


@subroutine
def add(operations: Ints, tree: Tree, level: int, number: int, bits: int) -> None:
    """Add the values ``number``, ``number + 1``, ... at rising levels."""
    words, counts, width = tree
    top = level
    while True:
        for place in range(level, min(level + bits, width)):
            words[place, counts[place]] = number + place - level
            counts[place] += 1
            top = max(top, place)
        while level < top and counts[level] < _ADDENDS:
            level += 1
        if level >= width or counts[level] < _ADDENDS:
            return
        counts[level] -= _ADDENDS
        number, bits = emit(operations, _ADD15, words[level, counts[level] :]), WRITES[_ADD15]


@subroutine
def thin(operations: Ints, tree: Tree, level: int, most: int) -> int:
    """Leave at most ``most`` words at a level. Returns how many are left."""
    words, counts, _ = tree
    while counts[level] > most:
        opcode = _ADD15 if counts[level] > 11 else _ADD7 if counts[level] > 4 else _ADD3
        for unused in range(counts[level], READS[opcode]):
            words[level, unused] = ZERO
        counts[level] = max(0, counts[level] - READS[opcode])
        sums = emit(operations, opcode, words[level, counts[level] :])
        add(operations, tree, level, sums, WRITES[opcode])
    return counts[level]
