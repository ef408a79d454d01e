"""Operations that add up the energy of each time bin.

Nets that weigh the same and move in the same bin form a *class*. Its rises and falls are counted
first, up to 15 nets in one operation, and only those counts are weighed.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .adders import MOST_WAITING, Tree, add, thin
from .expand import EVENT_CHUNK, NEW, OLD, SIGNAL
from .instructions import ONE_STEP, ONES, READS, SUM_SIZES, TWO_STEPS, ZEROS
from .jit import kernel, subroutine
from .operations import CHUNK, END, ONE, ZERO, Ints, emit, new_list
from .weights import PLANES, WEIGHT_BITS, Weights

_ODD_WEIGHTS = 1 << WEIGHT_BITS - 1
_WORDS_PER_PIECE, _WORDS_TO_FINISH_A_LEVEL = 24, 96  # of the list of operations, at most

_CLASS, _PIECE_CHUNK, _WAVEFORM = range(3)
"""The columns of a *piece*, which is one or two steps of a net. Three hold its waveform."""
_BIN, _FAMILY, _RISE, _FALL = range(4)
"""The columns of a class."""

_Trees = tuple[Ints, Ints, Ints]
"""The words and counts of a ``Tree`` for each bin and odd weight, and each bin's width.

A weight is an odd number times a power of two, ``(2 * odd + 1) << level``, and a count enters the
tree of that number at that level: one of weight 20 = 5 << 2 enters tree 2 at level 2.
"""


@dataclass(frozen=True, eq=False)
class EnergySums:
    """Bin ``b`` draws ``offsets[b]`` units, plus those in ``planes[b, :widths[b]]``."""

    operations: Ints
    planes: Ints
    widths: Ints
    offsets: Ints


def sum_energy(
    events: Ints, bins: Ints, bin_count: int, weights: Weights, value: int
) -> EnergySums:
    """Add the weighted toggles of each time bin. ``value`` is the first free value."""
    on_net = events[:, SIGNAL] < len(weights.rise)
    constant = (events[:, NEW] <= ONE) & (events[:, OLD] <= ONE)
    # What toggles in every trace needs no adder.
    certain = on_net & constant & (events[:, NEW] != events[:, OLD])
    nets = events[certain, SIGNAL]
    drawn = np.where(events[certain, NEW] == ONE, weights.rise[nets], weights.fall[nets])
    offsets = np.bincount(bins[certain], drawn, bin_count).astype(np.int32)

    counted, both_ways = on_net & ~constant, weights.rise + weights.fall
    counted[counted] = both_ways[events[counted, SIGNAL]] > 0
    events, bins = events[counted], bins[counted]
    most = np.bincount(bins, both_ways[events[:, SIGNAL]], bin_count)
    widths = np.frexp(most)[1].astype(np.int32)
    pieces, classes = _pieces(events, bins, weights)
    levels = bin_count * _ODD_WEIGHTS * PLANES
    operations = new_list(_WORDS_PER_PIECE * len(pieces) + _WORDS_TO_FINISH_A_LEVEL * levels, value)
    shape = bin_count, _ODD_WEIGHTS, PLANES
    trees = np.empty((*shape, MOST_WAITING), np.int32), np.zeros(shape, np.int32), widths
    operands = np.empty((len(classes), 3 * SUM_SIZES[-1]), np.int32)
    planes = np.zeros((bin_count, PLANES), np.int32)
    _count_classes(operations, pieces, classes, operands, np.zeros(len(classes), np.int32), trees)
    _weigh(operations, trees, planes)
    return EnergySums(operations[: operations[END]], planes, widths, offsets)


def _pieces(events: Ints, bins: Ints, weights: Weights) -> tuple[Ints, Ints]:
    """Cut each net's steps in a bin into pairs, and a last one. Returns those and their classes."""
    goes_on = np.zeros(len(events) + 1, bool)
    goes_on[1:-1] = (np.diff(events[:, SIGNAL]) == 0) & (np.diff(bins) == 0)
    goes_on[1:-1] &= events[1:, OLD] == events[:-1, NEW]
    index = np.arange(len(events))
    step = index - np.maximum.accumulate(np.where(goes_on[:-1], 0, index))
    first = index[step % 2 == 0]
    last = first + goes_on[first + 1]

    nets, old, new = events[first, SIGNAL], events[first, OLD], events[first, NEW]
    family = np.where(last > first, TWO_STEPS, ONE_STEP)
    rise, fall = weights.rise[nets], weights.fall[nets]
    # A step from or to a constant can go only one way, in the traces that its other end marks.
    half = (last == first) & (np.minimum(old, new) <= ONE)
    family[half] = np.where(np.minimum(old, new) == ZERO, ONES, ZEROS)[half]
    rise[half], fall[half] = np.where((old == ZERO) | (new == ONE), rise, fall)[half], 0
    old[half] = np.maximum(old, new)[half]

    classes = np.stack([bins[first], family, rise, fall], axis=1)
    places = [bins.max(initial=0) + 1, len(READS), *[(WEIGHT_BITS + PLANES) << WEIGHT_BITS] * 2]
    key = np.ravel_multi_index((bins[first], family, _code(rise), _code(fall)), places)
    _, example, number = np.unique(key, return_index=True, return_inverse=True)
    pieces = np.stack([number, events[last, EVENT_CHUNK], old, new, events[last, NEW]], axis=1)
    return pieces.astype(np.int32), classes[example].astype(np.int32)


def _code(weights: NDArray[np.int64]) -> NDArray[np.int64]:
    """A small number that stands for a weight: its exponent, then its significant bits."""
    fraction, exponent = np.frexp(weights)
    return exponent << WEIGHT_BITS | np.ldexp(fraction, WEIGHT_BITS).astype(np.int64)


@kernel
def _count_classes(
    operations: Ints, pieces: Ints, classes: Ints, operands: Ints, waiting: Ints, trees: _Trees
) -> None:
    """The pieces of a class wait in its row of ``operands`` until they fill the longest tally."""
    for piece in range(len(pieces)):
        operations[CHUNK] = pieces[piece, _PIECE_CHUNK]
        number = pieces[piece, _CLASS]
        values = READS[classes[number, _FAMILY]]
        for index in range(values):
            operands[number, waiting[number] * values + index] = pieces[piece, _WAVEFORM + index]
        waiting[number] += 1
        if waiting[number] == SUM_SIZES[-1]:
            _tally(operations, classes[number], operands[number], waiting[number], trees)
            waiting[number] = 0
    operations[CHUNK] += 1
    for number in range(len(classes)):
        _tally(operations, classes[number], operands[number], waiting[number], trees)


@subroutine
def _tally(operations: Ints, kind: Ints, operands: Ints, size: int, trees: _Trees) -> None:
    """Count ``size`` pieces of the class ``kind``, and add the counts to the trees."""
    choice = len(SUM_SIZES) - 1
    while size:
        while SUM_SIZES[choice] > size:
            choice -= 1
        size -= SUM_SIZES[choice]
        opcode = kind[_FAMILY] + choice
        items = operands[size * READS[kind[_FAMILY]] :]
        counted = items[0] if opcode == ONES else emit(operations, opcode, items)
        bits = choice + 1
        for falls in range(2):
            weight, level = kind[_RISE + falls], 0
            if weight:
                while not weight >> level & 1:
                    level += 1
                tree = _tree(trees, kind[_BIN], weight >> level + 1)
                add(operations, tree, level, counted + falls * bits, bits)


@kernel
def _weigh(operations: Ints, trees: _Trees, planes: Ints) -> None:
    """Multiply each tree by its odd number and add it to tree 0, which leaves a bin's planes."""
    for time_bin in range(len(planes)):
        total = _tree(trees, time_bin, 0)
        sums, _, width = total
        for odd in range(_ODD_WEIGHTS - 1, 0, -1):
            tree = _tree(trees, time_bin, odd)
            # A weight is its top bit plus a smaller odd number, whose tree is summed later.
            top = 1
            while odd >> top:
                top += 1
            rest = _tree(trees, time_bin, odd & ~(1 << top - 1))
            for level in range(width):
                for index in range(thin(operations, tree, level, 2)):
                    word = tree[0][level, index]
                    add(operations, total, level + top, word, 1)
                    add(operations, rest, level, word, 1)
        for level in range(width):
            if thin(operations, total, level, 1):
                planes[time_bin, level] = sums[level, 0]


@subroutine
def _tree(trees: _Trees, time_bin: int, odd: int) -> Tree:
    words, counts, widths = trees
    return words[time_bin, odd], counts[time_bin, odd], widths[time_bin]
