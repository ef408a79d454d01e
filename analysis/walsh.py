"""Sums over ``value ^ guess`` for all guesses at once, by the Walsh-Hadamard transform.

A *block* holds `LANES` samples of each value, so that it stays in the first-level cache.
"""

from typing import Any

import numpy as np

from .jit import bare_kernel, subroutine
from .lanes import LANES, add, aligned_zeros, exceeds, load, multiply, store, subtract
from .prefetch import prefetch_part
from .welch import Floats


@subroutine
def _two_steps(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any, Any, Any]:
    sum_ab, gap_ab, sum_cd, gap_cd = add(a, b), subtract(a, b), add(c, d), subtract(c, d)
    return (
        add(sum_ab, sum_cd),
        add(gap_ab, gap_cd),
        subtract(sum_ab, sum_cd),
        subtract(gap_ab, gap_cd),
    )


@subroutine
def _load_four(floats: Floats, at: int, span: int) -> tuple[Any, Any, Any, Any]:
    a, b = load(floats, at), load(floats, at + span)
    return a, b, load(floats, at + 2 * span), load(floats, at + 3 * span)


@subroutine
def _store_four(floats: Floats, at: int, span: int, four: tuple[Any, ...]) -> None:
    store(floats, at, four[0])
    store(floats, at + span, four[1])
    store(floats, at + 2 * span, four[2])
    store(floats, at + 3 * span, four[3])


@subroutine
def _later_steps(block: Floats, span: int) -> None:
    """The transform's steps between rows that lie ``span`` floats apart, or further."""
    while 4 * span <= len(block):
        for low in range(0, len(block), 4 * span):
            for j in range(low, low + span, LANES):
                _store_four(block, j, span, _two_steps(*_load_four(block, j, span)))
        span *= 4
    for j in range(0, len(block) - span, LANES):
        a, b = load(block, j), load(block, j + span)
        store(block, j, add(a, b))
        store(block, j + span, subtract(a, b))


@subroutine
def _convolve_block(rows: Floats, start: int, spectrum: Floats, block: Floats) -> None:
    """Each transform's first two steps go with the pass before them, where there are that many."""
    values, samples = rows.shape
    if values >= 4 and start + LANES <= samples:
        for value in range(0, values, 4):
            for row in range(value, value + 4):
                prefetch_part(rows, row, start + 2 * LANES, 1)
            four = _two_steps(*_load_four(rows, value * samples + start, samples))
            _store_four(block, value * LANES, LANES, four)
        span = 4 * LANES
    else:
        for value in range(values):
            for j in range(LANES):
                block[value * LANES + j] = rows[value, start + j] if start + j < samples else 0
        span = LANES
    _later_steps(block, span)
    if values >= 4:
        for value in range(0, values, 4):
            a, b, c, d = _load_four(block, value * LANES, LANES)
            a, b = multiply(a, spectrum[value]), multiply(b, spectrum[value + 1])
            c, d = multiply(c, spectrum[value + 2]), multiply(d, spectrum[value + 3])
            _store_four(block, value * LANES, LANES, _two_steps(a, b, c, d))
        span = 4 * LANES
    else:
        for value in range(values):
            store(block, value * LANES, multiply(load(block, value * LANES), spectrum[value]))
    _later_steps(block, span)


@bare_kernel
def _convolve(rows: Floats, first: int, spectrum: Floats, block: Floats, result: Floats) -> None:
    for start in range(0, result.shape[1], LANES):
        _convolve_block(rows, first + start, spectrum, block)
        for guess in range(len(rows)):
            row = result[guess, start : start + LANES]
            for j in range(len(row)):
                row[j] = block[guess * LANES + j]


@bare_kernel
def _raise_peaks(
    rows: Floats,
    spectrum: Floats,
    by_guess: Floats,
    by_sample: Floats,
    block: Floats,
    peaks: Floats,
) -> None:
    first, scale, offset, spread = by_guess[0], by_guess[1], by_sample[0], by_sample[1]
    for start in range(0, rows.shape[1], LANES):
        _convolve_block(rows, start, spectrum, block)
        offsets, spreads = load(offset, start), load(spread, start)
        for guess in range(len(rows)):
            centred = subtract(load(block, guess * LANES), multiply(offsets, first[guess]))
            correlations = multiply(multiply(centred, scale[guess]), spreads)
            if exceeds(correlations, abs(peaks[guess])):
                store(block, 0, correlations)
                peak = peaks[guess]
                for j in range(LANES):
                    bounded = min(max(block[j], -1.0), 1.0)
                    peak = bounded if abs(bounded) > abs(peak) else peak
                peaks[guess] = peak


def spectrum_of(table: Floats) -> Floats:
    """The transform of a table, scaled for `convolve`."""
    spectrum = table / len(table)
    for step in range(len(table).bit_length() - 1):
        low, high = spectrum.reshape(-1, 2, 1 << step).swapaxes(0, 1)
        spectrum = np.stack([low + high, low - high], axis=1).ravel()
    return spectrum


def convolve(rows: Floats, spectrum: Floats, samples: slice = slice(None)) -> Floats:
    """For each guess, Σ ``table[value ^ guess] * rows[value, samples]``. Rows are contiguous."""
    start, stop, _ = samples.indices(rows.shape[1])
    result = np.empty((len(rows), stop - start))
    _convolve(rows, start, spectrum, aligned_zeros(len(rows) * LANES, float), result)
    return result


def peaks_of(sums: Floats, spectrum: Floats, by_guess: Floats, by_sample: Floats) -> Floats:
    """Per part and guess, the (`convolve` − first · offset) · scale · spread of largest size.

    ``by_guess[part]`` holds first and scale, and ``by_sample`` offset and spread. A peak is ±1 at
    most.
    """
    padded = np.pad(by_sample, ((0, 0), (0, LANES)))
    block, peaks = aligned_zeros(sums.shape[1] * LANES, float), np.zeros(sums.shape[:2])
    for rows, own, found in zip(sums, by_guess, peaks, strict=True):
        _raise_peaks(rows, spectrum, own, padded, block, found)
    return peaks
