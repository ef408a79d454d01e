"""Compare the joint distribution of a few bits between two groups of traces.

Screening scores each set of bits twice: by the G statistic of its contingency table, and by the
XOR of its bits whose bias differs most. Screening only nominates. A nominee is then put to fresh
traces, with a distinguisher fixed beforehand, and that test's bound holds for a table of any
sparseness. Values are bit-sliced: ``rows[bit, word]`` holds 64 traces.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .sets import Ints, Sets, Words

WIDEST = 22
_BLOCK = 64
_TABULATED = 256
_ROWS_WITHOUT_BIT = np.array(
    [sum(1 << row for row in range(64) if not row >> bit & 1) for bit in range(5)], np.uint64
)

Floats = NDArray[np.float64]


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


def threshold(tests: int, false_alarm: float) -> float:
    """A level that any of so many confirmation scores passes by chance at most this often."""
    return math.sqrt(2 * math.log(2 * max(tests, 1) / false_alarm))


def confirm_parity(first: Words, second: Words) -> float:
    """How much the XOR of all rows differs between the groups.

    Traces are paired across the groups. If these do not differ, each pair's difference is
    symmetric, so by Hoeffding's bound a score passes ``z`` with a probability under
    ``2 exp(-z**2 / 2)``.
    """
    ours, theirs = np.bitwise_xor.reduce(first), np.bitwise_xor.reduce(second)
    up, down = (int(np.bitwise_count(word).sum()) for word in (ours & ~theirs, theirs & ~ours))
    return abs(up - down) / math.sqrt(max(up + down, 1))


def confirm_table(first: Words, second: Words) -> float:
    """Learn a weight per cell on half of the traces, and score the rest as above."""
    rows = np.arange(len(first), dtype=np.int32)
    ours, theirs = (np.split(_codes(group, rows), 2) for group in (first, second))
    a, b = (np.bincount(codes[0], minlength=1 << len(rows)) for codes in (ours, theirs))
    weights = 1024 * (a - b) // (a + b + 4)
    difference = weights[ours[1]] - weights[theirs[1]]
    return int(difference.sum()) / math.sqrt(max(int((difference**2).sum()), 1))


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
    for cell in range(len(counts)):
        counts[cell] = 0
    size = 16 if len(rows) <= 16 else 32
    narrow, wide = block.view(np.uint16), block.view(np.uint32)
    for begin in range(0, values.shape[1], _BLOCK):
        traces = _transpose(values, rows, begin, size, block)
        if size == 16:
            for trace in range(traces):
                counts[narrow[trace]] += 1
        else:
            for trace in range(traces):
                counts[wide[trace]] += 1


@njit(cache=True, nogil=True)
def _walsh(table: Any, spare: Any) -> Any:
    """The transform, in the form whose every stage has the same strides, which vectorises."""
    half, done = len(table) // 2, 1
    while done < len(table):
        low, high = spare[:half], spare[half:]
        for cell in range(half):
            even, odd = table[2 * cell], table[2 * cell + 1]
            low[cell], high[cell] = even + odd, even - odd
        table, spare, done = spare, table, 2 * done
    return table


@njit(cache=True, nogil=True)
def _screen(start: Any, items: Any, first: Any, second: Any, widest: int, moments: Any) -> Any:
    sums, parity = np.zeros((len(start) - 1, 4)), np.zeros(len(start) - 1, np.int64)
    block = np.zeros(32 * _BLOCK, np.uint64)
    room_a, room_b = np.zeros(1 << widest, np.int32), np.zeros(1 << widest, np.int32)
    for index in range(len(parity)):
        rows = items[start[index] : start[index + 1]]
        ours, theirs = room_a[: 1 << len(rows)], room_b[: 1 << len(rows)]
        _count(first, rows, block, ours)
        _count(second, rows, block, theirs)
        g, mean, variance = 0.0, 0.0, 0.0
        for cell in range(len(ours)):
            a, b = np.uint32(ours[cell]), np.uint32(theirs[cell])
            n, ours[cell] = np.uint32(a + b), ours[cell] - theirs[cell]
            if n < _TABULATED:
                g += moments[a, 0] + moments[b, 0] - moments[n, 0] + n * math.log(2)
                mean, variance = mean + moments[n, 1], variance + moments[n, 2]
            else:
                g += a * math.log(2 * max(a, 1) / n) + b * math.log(2 * max(b, 1) / n)
                mean, variance = mean + 1 + 0.5 / n, variance + 2 + 2 / n
        biases, peak = _walsh(ours, theirs), 0
        for cell in range(len(biases)):
            if abs(biases[cell]) > peak:
                peak, parity[index] = abs(biases[cell]), cell
        sums[index, 0], sums[index, 1], sums[index, 2], sums[index, 3] = 2 * g, mean, variance, peak
    return sums, parity
