"""Undo a shift in time per trace, and combine samples."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .batches import as_traces
from .errors import TraceError
from .welch import Floats


@njit(cache=True, nogil=True)
def _best_shifts(traces: NDArray, pattern: Floats, start: int, most: int) -> NDArray[np.intp]:
    """``pattern`` has a mean of zero. Of equally good shifts, the smallest wins."""
    shifts = np.zeros(len(traces), np.intp)
    span = 2 * most + 1
    for row in range(len(traces)):
        trace = traces[row, start - most : start + len(pattern) + most].astype(np.float64)
        trace -= trace[most]
        products, sums, squares = np.zeros(span), np.zeros(span), np.zeros(span)
        for j in range(len(pattern)):
            stretch = trace[j : j + span]
            for k in range(span):
                products[k] += pattern[j] * stretch[k]
                sums[k] += stretch[k]
                squares[k] += stretch[k] * stretch[k]
        best = -np.inf
        for step in range(span):
            shift = (step + 1) // 2 * (1 if step % 2 else -1)
            k = most + shift
            spread = squares[k] - sums[k] * sums[k] / len(pattern)
            match = products[k] / np.sqrt(spread) if spread > 0 else 0.0
            if match > best:
                best, shifts[row] = match, shift
    return shifts


class Aligner:
    """Shifts each trace by up to ``most`` samples, to where it correlates best with a reference.

    The reference is the mean of the ``pilot`` traces, themselves aligned to the first of them.
    Only the samples of ``window`` are compared. ``most`` samples are cut from each end, so that
    none is invented.
    """

    def __init__(self, pilot: NDArray, most: int, window: range | None = None) -> None:
        self.most, self._samples = most, pilot.shape[1]
        window = window or range(self._samples)
        self._start, stop = max(window.start, most), min(window.stop, self._samples - most)
        if stop - self._start < 2:
            raise TraceError(
                f"shifts of up to {most} samples leave nothing of {self._samples} to compare; "
                "lower --align, or widen the window"
            )
        self._set_pattern(pilot[0, self._start : stop])
        self._set_pattern(
            self.apply(pilot)[:, self._start - most : stop - most].mean(0, np.float64)
        )

    def _set_pattern(self, reference: NDArray) -> None:
        self._pattern = reference.astype(np.float64) - reference.mean(dtype=np.float64)

    def shifts(self, traces: NDArray) -> NDArray[np.intp]:
        """By how many samples each trace is late."""
        return _best_shifts(as_traces(traces, self._samples), self._pattern, self._start, self.most)

    def apply(self, traces: NDArray) -> NDArray:
        kept = self._samples - 2 * self.most
        windows = np.lib.stride_tricks.sliding_window_view(traces, kept, axis=1)
        return windows[np.arange(len(traces)), self.most + self.shifts(traces)]


def sum_between(traces: NDArray, edges: NDArray[np.intp]) -> Floats:
    """Column ``k`` is the sum of the samples from ``edges[k]`` up to ``edges[k + 1]``."""
    return np.add.reduceat(traces[:, : edges[-1]], edges[:-1], axis=1, dtype=np.float64)


def sum_slots(traces: NDArray, slots: int, stride: int) -> Floats:
    """Add to each sample those ``stride``, 2 ``stride``, ... later: the answer to shuffling."""
    total = np.zeros((len(traces), traces.shape[1] - (slots - 1) * stride))
    for slot in range(slots):
        total += traces[:, slot * stride : slot * stride + total.shape[1]]
    return total
