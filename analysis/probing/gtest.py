"""Compare the joint distribution of a few bits between two groups of traces.

Screening scores each set of bits twice: by the G statistic of its contingency table, and by the
XOR of its bits whose bias differs most. Screening only nominates. A nominee is then put to fresh
traces, with a distinguisher fixed beforehand, and that test's bound holds for a table of any
sparseness. Values are bit-sliced: ``rows[bit, word]`` holds 64 traces.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numba import njit

from .protocols import Floats
from .sets import Ints, Sets, Words

WIDEST = 22
_BLOCK = 64
_WORDS_AT_ONCE = 4096
_TABULATED = 256
_FEW = 16
_CELLS_IN_CACHE = 2048
_ROWS_WITHOUT_BIT = np.array(
    [sum(1 << row for row in range(64) if not row >> bit & 1) for bit in range(5)], np.uint64
)


def widest_for(traces: int) -> int:
    """The most bits whose table has no more cells than there are traces."""
    return min(WIDEST, traces.bit_length() - 1)


@dataclass(frozen=True, eq=False)
class Scores:
    """Per set, in standard deviations. Bit ``k`` of ``parity`` selects the set's ``k``-th row."""

    g: Floats
    bias: Floats
    parity: Ints

    @property
    def best(self) -> Floats:
        return np.maximum(self.g, self.bias)


def screen(sets: Sets, first: Words, second: Words) -> Scores:
    r"""Score each set of rows. The groups ``first`` and ``second`` are equally large.

    .. math:: G = 2 \sum_{cells} a \ln(2a / n) + b \ln(2b / n), \quad n = a + b

    The usual chi-square law overstates G where cells hold few traces. Here each cell's term is
    centred and scaled by its exact moments given ``n``: a cell of one trace counts for nothing.
    """
    widest = int(sets.sizes.max(initial=0))
    if widest > WIDEST or first.shape != second.shape:
        raise ValueError(f"sets of up to {WIDEST} bits and groups of one size are needed")
    sums, parity = _screen(sets.start, sets.items, first, second, widest, _cell_moments())
    g, mean, variance, peak = sums.T
    # Wilson and Hilferty's cube root, on the scaled chi-square that has G's mean and variance.
    spread = np.sqrt(variance) / np.maximum(3 * mean, 1e-9)
    root = np.cbrt(np.maximum(g, 0) / np.maximum(mean, 1e-9))
    g_score = np.where(variance > 1e-9, (root - 1 + spread**2) / np.maximum(spread, 1e-9), 0)
    # The largest of 2**width biases has had that many chances.
    excess = peak**2 / (128 * first.shape[1]) - 2 * math.log(2) * sets.sizes
    return Scores(g_score, np.sqrt(np.maximum(excess, 0)), parity)


def add_to_tables(sets: Sets, values: Words, counts: Ints) -> None:
    """``counts`` has the tables of these sets of rows one after another, as 32-bit numbers."""
    _add_to_tables(sets.start, sets.items, values, counts)


def walsh(table: Ints) -> Ints:
    """For each XOR of a table's bits, the traces in which it is 0 less those in which it is 1."""
    sums = table.astype(np.int64)
    _walsh(sums, np.empty(_CELLS_IN_CACHE, np.int64))
    return sums


def threshold(tests: int, false_alarm: float) -> float:
    """A level that any of so many confirmation scores passes by chance at most this often."""
    return math.sqrt(2 * math.log(2 * max(tests, 1) / false_alarm))


def confirm_parity(first: Words, second: Words, rows: Ints) -> float:
    """How much the XOR of these rows differs between the groups.

    Traces are paired across the groups. If these do not differ, each pair's difference is
    symmetric, so by Hoeffding's bound a score passes ``z`` with a probability under
    ``2 exp(-z**2 / 2)``.
    """
    ours, theirs = np.zeros((2, first.shape[1]), np.uint64)
    for row in rows:
        ours ^= first[row]
        theirs ^= second[row]
    up, down = (int(np.bitwise_count(word).sum()) for word in (ours & ~theirs, theirs & ~ours))
    return abs(up - down) / math.sqrt(max(up + down, 1))


def confirm_table(first: Words, second: Words, rows: Ints) -> float:
    """Learn a weight per cell on half of the traces, and score the rest as above."""
    words, every = first.shape[1], np.arange(len(rows), dtype=np.int32)

    def codes(start: int, stop: int) -> Iterator[list[Ints]]:
        for begin in range(start, stop, _WORDS_AT_ONCE):
            span = slice(begin, min(begin + _WORDS_AT_ONCE, stop))
            yield [_codes(group[rows, span], every) for group in (first, second)]

    a, b = np.zeros((2, 1 << len(rows)), np.int32)
    for ours, theirs in codes(0, words // 2):
        np.add.at(a, ours, np.int32(1))
        np.add.at(b, theirs, np.int32(1))
    # In place, since a wide table takes tens of megabytes.
    weights = np.subtract(a, b, dtype=np.int64)
    a += b
    a += 4
    weights *= 1024
    weights //= a
    total = squares = 0
    for ours, theirs in codes(words // 2, words):
        difference = weights[ours] - weights[theirs]
        total, squares = total + int(difference.sum()), squares + int((difference**2).sum())
    return total / math.sqrt(max(squares, 1))


@cache
def _cell_moments() -> Floats:
    """For each count n: n ln n, and the mean and variance of the term of a cell with n traces."""
    counts = np.arange(_TABULATED)
    entropy = np.array([n * math.log(n) if n else 0.0 for n in range(_TABULATED)])
    table = np.zeros((_TABULATED, 3))
    for n in counts.tolist():
        a = counts[: n + 1]
        chance = np.array([math.comb(n, k) / 2**n for k in range(n + 1)])
        term = 2 * (entropy[a] + entropy[n - a] - entropy[n] + n * math.log(2))
        mean = math.fsum(chance * term)
        table[n] = entropy[n], mean, math.fsum(chance * (term - mean) ** 2)
    return table


@njit(cache=True, nogil=True)
def _transpose(values: Any, rows: Any, begin: int, size: int, block: Any) -> int:
    """Turn up to ``_BLOCK`` words of each row into one ``size``-bit code per trace."""
    words = min(_BLOCK, values.shape[1] - begin)
    for row in range(size):
        line = block[row * words : (row + 1) * words]
        if row < len(rows):
            origin = values[rows[row], begin : begin + words]
            for word in range(words):
                line[word] = origin[word]
        else:
            for word in range(words):
                line[word] = 0
    for stage in range(4 if size == 16 else 5):
        step, mask = 1 << stage, _ROWS_WITHOUT_BIT[stage]
        shift, span = np.uint64(step), step * words
        for row in range(0, size, 2 * step):
            low = block[row * words : row * words + span]
            high = block[row * words + span : row * words + 2 * span]
            for word in range(span):
                swap = (low[word] >> shift ^ high[word]) & mask
                high[word] ^= swap
                low[word] ^= swap << shift
    return 64 * words


@njit(cache=True, nogil=True)
def _codes(values: Any, rows: Any) -> Any:
    block, codes = np.zeros(32 * _BLOCK, np.uint64), np.empty(64 * values.shape[1], np.uint32)
    wide = block.view(np.uint32)
    for begin in range(0, values.shape[1], _BLOCK):
        for trace in range(_transpose(values, rows, begin, np.int64(32), block)):
            codes[64 * begin + trace] = wide[trace]
    return codes


@njit(cache=True, nogil=True)
def _count(values: Any, rows: Any, block: Any, counts: Any) -> None:
    size = 16 if len(rows) <= 16 else 32
    wide = block.view(np.uint32)
    for begin in range(0, values.shape[1], _BLOCK):
        traces = _transpose(values, rows, begin, size, block)
        if size == 16:
            # A CPU may hold each load back until the addresses of all earlier stores are known,
            # which makes one load for each trace three times as slow.
            for pair in range(traces // 8):
                for word in (block[2 * pair], block[2 * pair + 1]):
                    for shift in range(0, 64, 16):
                        counts[np.uint16(word >> np.uint64(shift))] += 1
        else:
            for trace in range(traces):
                counts[wide[trace]] += 1


@njit(cache=True, nogil=True)
def _add_to_tables(start: Any, items: Any, values: Any, counts: Any) -> None:
    block, first = np.zeros(32 * _BLOCK, np.uint64), 0
    for index in range(len(start) - 1):
        rows = items[start[index] : start[index + 1]]
        _count(values, rows, block, counts[first:])
        first += 1 << len(rows)


@njit(cache=True, nogil=True)
def _walsh(table: Any, spare: Any) -> None:
    """Transform in place: the low bits block by block in the cache, the high ones two at a time."""
    size = min(len(table), _CELLS_IN_CACHE)
    for start in range(0, len(table), size):
        block = table[start : start + size]
        source, target, done = block, spare[:size], 1
        while done < size:
            # In this form every stage has the same strides, so it vectorises.
            low, high = target[: size // 2], target[size // 2 :]
            for cell in range(size // 2):
                even, odd = source[2 * cell], source[2 * cell + 1]
                low[cell], high[cell] = even + odd, even - odd
            source, target, done = target, source, 2 * done
        for cell in range(size):
            block[cell] = source[cell]
    while 4 * size <= len(table):
        for rows in table.reshape(-1, 4, size):
            a, b, c, d = rows[0], rows[1], rows[2], rows[3]
            for cell in range(size):
                p, q, r, s = (
                    a[cell] + b[cell],
                    a[cell] - b[cell],
                    c[cell] + d[cell],
                    c[cell] - d[cell],
                )
                a[cell], b[cell], c[cell], d[cell] = p + r, q + s, p - r, q - s
        size *= 4
    a, b = table[:size], table[size:]
    for cell in range(len(b)):
        a[cell], b[cell] = a[cell] + b[cell], a[cell] - b[cell]


@njit(cache=True, nogil=True, inline="always")
def _term(a: int, b: int, moments: Any) -> tuple[float, float, float]:
    """Half of what a cell adds to G, and the mean and variance of the whole of it."""
    n = a + b
    if n < _TABULATED:
        g = moments[a, 0] + moments[b, 0] - moments[n, 0] + n * math.log(2)
        return g, moments[n, 1], moments[n, 2]
    g = a * math.log(2 * max(a, 1) / n) + b * math.log(2 * max(b, 1) / n)
    return g, 1 + 0.5 / n, 2 + 2 / n


@njit(cache=True, nogil=True)
def _g_sums(ours: Any, theirs: Any, moments: Any) -> tuple[float, float, float]:
    """Most cells of a wide table hold few traces. Those are tallied, and summed kind by kind."""
    tally = np.zeros(4 * _FEW * _FEW, np.int32)
    g = mean = variance = 0.0
    for cell in range(len(ours)):
        a, b = np.uint32(ours[cell]), np.uint32(theirs[cell])
        if a | b < _FEW:
            # Four tallies, so that equal neighbours do not wait for one another.
            tally[np.uint32(4 * (a * _FEW + b) + (cell & 3))] += 1
        else:
            term = _term(a, b, moments)
            g, mean, variance = g + term[0], mean + term[1], variance + term[2]
    for kind in range(_FEW * _FEW):
        times = tally[4 * kind] + tally[4 * kind + 1] + tally[4 * kind + 2] + tally[4 * kind + 3]
        term = _term(kind // _FEW, kind % _FEW, moments)
        g, mean, variance = g + times * term[0], mean + times * term[1], variance + times * term[2]
    return 2 * g, mean, variance


@njit(cache=True, nogil=True)
def _largest(table: Any) -> int:
    """The first cell of the largest magnitude."""
    peak = start = 0
    for begin in range(0, len(table), _CELLS_IN_CACHE):
        block, largest = table[begin : begin + _CELLS_IN_CACHE], np.int32(0)
        for cell in range(len(block)):
            largest = max(largest, np.int32(abs(block[cell])))
        if largest > peak:
            peak, start = int(largest), begin
    while abs(table[start]) < peak:
        start += 1
    return start


@njit(cache=True, nogil=True)
def _screen(start: Any, items: Any, first: Any, second: Any, widest: int, moments: Any) -> Any:
    sums, parity = np.zeros((len(start) - 1, 4)), np.zeros(len(start) - 1, np.int64)
    block, spare = np.zeros(32 * _BLOCK, np.uint64), np.zeros(_CELLS_IN_CACHE, np.int32)
    room_a, room_b = np.zeros(1 << widest, np.int32), np.zeros(1 << widest, np.int32)
    for index in range(len(parity)):
        rows = items[start[index] : start[index + 1]]
        ours, theirs = room_a[: 1 << len(rows)], room_b[: 1 << len(rows)]
        for cell in range(len(ours)):
            ours[cell] = theirs[cell] = 0
        _count(first, rows, block, ours)
        _count(second, rows, block, theirs)
        sums[index, 0], sums[index, 1], sums[index, 2] = _g_sums(ours, theirs, moments)
        for cell in range(len(ours)):
            ours[cell] -= theirs[cell]
        _walsh(ours, spare)
        parity[index] = _largest(ours)
        sums[index, 3] = abs(ours[parity[index]])
    return sums, parity
