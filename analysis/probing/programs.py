"""Straight-line programs of ANDs and XORs, on a block of bit-sliced traces.

A *literal* is twice the number of a row of the block, plus 1 if it is inverted. Row 0 is the
constant 0, so the literals 0 and 1 mean what they say.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..jit import bare_kernel
from .freedoms import Freedoms
from .logic import HIGH, LOW
from .sets import Ints, Words

WORDS_PER_BLOCK = 32
"""So few, that the rows in use stay in the cache."""
_WORDS_DRAWN_AT_ONCE = 2 * WORDS_PER_BLOCK

Operation = tuple[int, int, int, int]
"""A row, which becomes ``a & b ^ c``, and the literals ``a``, ``b`` and ``c``."""


def summing(target: int, rows: Iterable[int]) -> list[Operation]:
    """The operations that leave the XOR of these rows in the row ``target``."""
    return [(target, HIGH, 2 * row, 2 * target if k else LOW) for k, row in enumerate(rows)]


def in_few_rows(operations: Ints, results: range) -> tuple[list[Operation], dict[int, int], int]:
    """The operations that the rows ``results`` need, renumbered so that rows are used again.

    The results end in the rows from 1 on. Also returns the new number of each row that is read and
    never written, and how many rows there are.
    """
    place = {0: 0} | {row: number for number, row in enumerate(results, 1)}
    rows, spare, kept = len(place), list[int](), list[Operation]()
    # Backwards, a row is taken at its last use, and is free again before it is first written.
    for row, *literals in operations[::-1].tolist():
        if row not in place:
            continue
        for operand in (it >> 1 for it in literals):
            if operand not in place:
                place[operand] = spare.pop() if spare else rows
                rows = max(rows, place[operand] + 1)
        a, b, c = (2 * place[it >> 1] + (it & 1) for it in literals)
        kept.append((place[row], a, b, c))
        if row != literals[-1] >> 1:
            spare.append(place.pop(row))
    del place[0]
    return kept[::-1], place, rows


def empty_block(rows: int) -> Words:
    return np.zeros((rows, WORDS_PER_BLOCK), np.uint64)


@dataclass(frozen=True, eq=False)
class Program:
    """The ``freedoms`` of its ``leaves`` go into the rows ``inputs``.

    The results end in the rows from 1 on.
    """

    leaves: Ints
    freedoms: Freedoms
    inputs: Ints
    operations: Ints
    rows: int

    @property
    def bytes(self) -> int:
        """What one call of ``fill`` takes."""
        return 8 * (WORDS_PER_BLOCK * self.rows + 2 * _WORDS_DRAWN_AT_ONCE * len(self.inputs))

    def fill(self, results: Words, words: range, draw: Callable[[int], Words]) -> None:
        """Compute these words of each result. ``draw`` gives so many words of each freedom."""
        block = empty_block(self.rows)
        for begin in words[::_WORDS_DRAWN_AT_ONCE]:
            free = draw(min(_WORDS_DRAWN_AT_ONCE, words.stop - begin))
            _fill(self.operations, self.inputs, free, block, results, begin)


@bare_kernel
def run(operations: Any, block: Any) -> None:
    for index in range(len(operations)):
        a, b, c = operations[index, 1], operations[index, 2], operations[index, 3]
        x, y, z, result = block[a >> 1], block[b >> 1], block[c >> 1], block[operations[index, 0]]
        not_x, not_y, not_z = np.uint64(-(a & 1)), np.uint64(-(b & 1)), np.uint64(-(c & 1))
        for word in range(len(result)):
            result[word] = (x[word] ^ not_x) & (y[word] ^ not_y) ^ z[word] ^ not_z


@bare_kernel
def _fill(operations: Any, inputs: Any, free: Any, block: Any, results: Any, begin: int) -> None:
    for done in range(0, free.shape[1], WORDS_PER_BLOCK):
        words = min(WORDS_PER_BLOCK, free.shape[1] - done)
        for index in range(len(inputs)):
            given, row = free[index, done:], block[inputs[index]]
            for word in range(words):
                row[word] = given[word]
        run(operations, block)
        for index in range(len(results)):
            row, wanted = block[index + 1], results[index, begin + done :]
            for word in range(words):
                wanted[word] = row[word]
