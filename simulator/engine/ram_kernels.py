"""The arrays of RAMs: a word is stored only once it is written, for 64 traces at a time.

So a RAM costs what its used words cost. The traces of one 64-bit word that agree on an address are
served together, which makes one access of them all where the address is public.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .jit import kernel
from .machine import execute
from .stimulus import WORDS, Words

RUN, LOOK_UP, WRITE = range(3)
STEP = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("action", "start", "address_bits", "count"),
            *("first_word", "words", "offset", "width", "first_bit"),
        )
    ]
)
"""``RUN`` executes the code from ``start``. The others find their operands from ``start`` on:

- ``LOOK_UP``: the address, ``count`` enables of which one must be 1, and the word's bits.
- ``WRITE``: the address, two slots that differ where the write happens, and for each of ``count``
  bits its position, its enable and its data.

The RAM's rows of ``Store.place`` begin at ``first_word``, and its contents at ``first_bit``.
"""

_ALL = np.uint64(2**64 - 1)
_NONE = np.uint64(0)


class Accesses(NamedTuple):
    """What the RAMs do before a cycle's program runs, in order."""

    steps: NDArray[np.void]
    operands: NDArray[np.uint32]
    code: NDArray[np.uint32]


class Store(NamedTuple):
    """``contents`` has a byte for each bit at power-up.

    ``place[word, k]`` is where the bits of a word begin in ``pool`` for traces ``64 * k`` and on,
    or 0 if they never wrote it. ``used[0]`` is the first free entry of ``pool``.
    """

    contents: NDArray[np.uint8]
    place: NDArray[np.uint32]
    pool: Words
    used: NDArray[np.int64]


@kernel
def access(accesses: Accesses, store: Store, memory: Words, lane_word: int) -> None:
    """Take the steps for the vector whose first 64 traces are number ``lane_word``."""
    for step in accesses.steps:
        if step.action == RUN:
            execute(accesses.code[step.start :], memory)
            continue
        operands = accesses.operands[step.start :]
        for word in range(WORDS):
            if step.action == LOOK_UP:
                _look_up(step, operands, store, memory[word:], lane_word + word)
            else:
                _write(step, operands, store, memory[word:], lane_word + word)


@kernel
def _first_address(
    address: NDArray[np.uint32], memory: Words, waiting: np.uint64
) -> tuple[int, np.uint64]:
    """The address of the first of the ``waiting`` traces, and those of them that share it."""
    first, number = waiting & (~waiting + np.uint64(1)), 0
    for bit in range(len(address)):
        levels = memory[address[bit]]
        is_set = (levels & first) != _NONE
        number |= (1 << bit) if is_set else 0
        waiting &= levels if is_set else ~levels
    return number, waiting


@kernel
def _look_up(
    step: np.recarray, operands: NDArray[np.uint32], store: Store, memory: Words, column: int
) -> None:
    address, bits = operands[: step.address_bits], operands[step.address_bits + step.count :]
    waiting = _NONE if step.count else _ALL
    for enable in operands[step.address_bits : step.address_bits + step.count]:
        waiting |= memory[enable]
    for bit in range(step.width):
        memory[bits[bit]] = _NONE
    while waiting:
        number, traces = _first_address(address, memory, waiting)
        waiting ^= traces
        word = number - step.offset
        if not 0 <= word < step.words:
            continue
        place = np.int64(store.place[step.first_word + word, column])
        for bit in range(step.width):
            if place:
                memory[bits[bit]] |= store.pool[place + bit] & traces
            else:
                level = store.contents[step.first_bit + word * step.width + bit]
                memory[bits[bit]] |= traces * np.uint64(level)


@kernel
def _write(
    step: np.recarray, operands: NDArray[np.uint32], store: Store, memory: Words, column: int
) -> None:
    address, rest = operands[: step.address_bits], operands[step.address_bits :]
    waiting = _NONE
    for bit in range(step.count):
        waiting |= memory[rest[3 * bit + 3]]
    waiting &= memory[rest[0]] ^ memory[rest[1]]
    while waiting:
        number, traces = _first_address(address, memory, waiting)
        waiting ^= traces
        word = number - step.offset
        if not 0 <= word < step.words:
            continue
        place = np.int64(store.place[step.first_word + word, column])
        if not place:
            place = store.used[0]
            store.place[step.first_word + word, column] = place
            store.used[0] += step.width
            for bit in range(step.width):
                level = store.contents[step.first_bit + word * step.width + bit]
                store.pool[place + bit] = _ALL if level else _NONE
        for bit in range(step.count):
            position, enable, data = rest[3 * bit + 2], rest[3 * bit + 3], rest[3 * bit + 4]
            changes = (store.pool[place + position] ^ memory[data]) & memory[enable] & traces
            store.pool[place + position] ^= changes
