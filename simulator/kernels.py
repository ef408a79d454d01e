"""The loops that run a program over the vectors of a batch, cycle after cycle.

Each vector's homes are kept in ``state`` between calls, with shape ``(vectors, homes * WORDS)``.
"""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel
from .machine import count_common, execute, move, unslice
from .operations import ONE, Ints
from .program import Addresses
from .stimulus import LANES, WORDS, Words

Code = tuple[Addresses, Ints, Addresses, Addresses, Ints, NDArray[np.float64]]
"""A program's code, inputs, inbox, taps, index and offsets."""

TOGGLES, SQUARES, RISES, ONES, CHANGES = range(5)
_BUFFERED_SAMPLES = 32


@kernel
def run_cycles(
    program: Code,
    memory: Words,
    state: Words,
    rows: Words,
    select: Ints,
    watch: Addresses,
    watched: Words,
    traces: NDArray[np.float32],
    first_sample: int,
    unit: float,
    groups: Words,
    activity: NDArray[np.int64],
) -> None:
    """Run the cycles of ``select``, and fill those of the three outputs that are not empty.

    ``watched[cycle, i]`` gets the slot ``watch[i]``, ``traces`` the samples from ``first_sample``
    on, and ``activity[cycle]`` the sums of ``_add_activity``.
    """
    code, inputs, inbox, taps, index, offsets = program
    words, homes = rows.shape[1], state.shape[1]
    counts = np.empty((_BUFFERED_SAMPLES, LANES), np.int32)
    for vector in range(len(state)):
        lane_word = vector * WORDS
        for word in range(0, homes, WORDS):
            move(memory, word, state, vector * homes + word)
        sample = buffered = 0
        for cycle in range(len(select)):
            for entry in range(len(inputs)):
                move(memory, inbox[entry], rows, select[cycle, inputs[entry]] * words + lane_word)
            execute(code, memory)
            for entry in range(len(watch)):
                move(
                    watched, (cycle * len(watch) + entry) * words + lane_word, memory, watch[entry]
                )
            if len(activity):
                _add_activity(activity[cycle], memory, taps, index, groups, lane_word)
            for time_bin in range(len(offsets)):
                unslice(counts, buffered, memory, taps[index[time_bin] : index[time_bin + 1]])
                buffered += 1
                if buffered == _BUFFERED_SAMPLES or sample + buffered == len(select) * len(offsets):
                    lanes = traces[vector * LANES : (vector + 1) * LANES]
                    _write_samples(lanes, first_sample + sample, counts[:buffered], offsets, unit)
                    sample += buffered
                    buffered = 0
        for word in range(0, homes, WORDS):
            move(state, vector * homes + word, memory, word)


@kernel
def _write_samples(
    traces: NDArray[np.float32], first: int, counts: Ints, offsets: NDArray[np.float64], unit: float
) -> None:
    """Transposing a few samples at a time keeps both sides in the first-level cache."""
    constant = np.empty(len(counts), np.float32)
    for sample in range(len(counts)):
        constant[sample] = offsets[(first + sample) % len(offsets)]
    scale = np.float32(unit)
    for lane in range(LANES):
        row = traces[lane, first:]
        for sample in range(len(counts)):
            row[sample] = np.float32(counts[sample, lane]) * scale + constant[sample]


@kernel
def _add_activity(
    sums: NDArray[np.int64], memory: Words, taps: Addresses, index: Ints, groups: Words, word: int
) -> None:
    """``sums[quantity, net]`` gets two sums: over all traces, and over the random group."""
    nets = sums.shape[1]
    for net in range(nets):
        first, last = taps[net], taps[nets + net]
        ones = count_common(memory, last, ONE * WORDS, groups, word)
        for side in range(2):
            sums[ONES, net, side] += ones[side]
        planes = taps[index[net] : index[net + 1]]
        if len(planes) == 0:
            continue
        before = count_common(memory, first, ONE * WORDS, groups, word)
        for side in range(2):
            sums[RISES, net, side] += ones[side] - before[side]
        for high in range(len(planes)):
            bit = count_common(memory, planes[high], ONE * WORDS, groups, word)
            for side in range(2):
                sums[TOGGLES, net, side] += bit[side] << high
                sums[SQUARES, net, side] += bit[side] << 2 * high
                if high == 0:
                    sums[CHANGES, net, side] += bit[side]
            for low in range(high):
                both = count_common(memory, planes[high], planes[low], groups, word)
                for side in range(2):
                    sums[SQUARES, net, side] += both[side] << high + low + 1
