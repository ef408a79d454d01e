"""Sums of traces by class, which serve the SNR and fast CPA."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from .batches import as_traces
from .errors import TraceError
from .jit import bare_kernel
from .lanes import WHOLE_LANES, aligned_zeros, sum_rows
from .moments import Moments
from .prefetch import prefetch_part
from .welch import Floats

_TILE = 256  # samples whose sums, for one part's classes, stay in the second-level cache
_RUN = 1 << 14  # traces whose numbers fit in 16 bits, and whose sum fits in 31
_AHEAD = 16  # rows


@njit(cache=True, nogil=True)
def _add_by_class(traces: NDArray, classes: NDArray, origin: Floats, sums: Floats) -> None:
    for start in range(0, traces.shape[1], _TILE):
        stop = min(start + _TILE, traces.shape[1])
        centre = origin[start:stop]
        for part in range(len(classes)):
            for row in range(len(traces)):
                trace, total = traces[row, start:stop], sums[part, classes[part, row], start:stop]
                for j in range(len(centre)):
                    total[j] += trace[j] - centre[j]


@bare_kernel
def _sort_by_class(classes: NDArray, starts: NDArray, rows: NDArray) -> None:
    """``rows[part, starts[part, value] : starts[part, value + 1]]`` become those of that class."""
    for part in range(len(rows)):
        values, start, members = classes[part], starts[part], rows[part]
        for value in values:
            start[value] += 1
        for value in range(1, len(start)):
            start[value] += start[value - 1]
        for row in range(len(values) - 1, -1, -1):
            value = values[row]
            place = np.uint32(start[value] - 1)
            start[value], members[place] = place, row


@bare_kernel
def _add_whole_numbers(
    traces: NDArray,
    lowest: int,
    depth: int,
    starts: NDArray,
    rows: NDArray,
    origin: Floats,
    table: NDArray[np.uint16],
    total: NDArray[np.int32],
    sums: Floats,
) -> None:
    """The same for samples of 8 or 16 bits, which are summed exactly in 32, class by class.

    ``table`` takes a few samples of each trace, less the ``lowest``, so that they lie close
    together while each part gathers them. An ADC uses few of the 16 bits, so the sum of ``depth``
    samples fits in them.
    """
    for start in range(0, len(origin), WHOLE_LANES):
        centre = origin[start : start + WHOLE_LANES]
        for row in range(len(traces)):
            prefetch_part(traces, row + _AHEAD, start, WHOLE_LANES)
            trace, packed = traces[row, start:], table[row * WHOLE_LANES :]
            for j in range(len(centre)):
                packed[j] = trace[j] - lowest
        for part in range(len(rows)):
            for value in range(sums.shape[1]):
                members = rows[part, starts[part, value] : starts[part, value + 1]]
                count = len(members)
                if count:
                    prefetch_part(sums[part], value + 1, start, WHOLE_LANES)
                    sum_rows(table, members, depth, total)
                    target = sums[part, value, start:]
                    for j in range(len(centre)):
                        target[j] += np.int32(total[j] + count * lowest) - count * centre[j]


class TraceTotals:
    """The count, mean and spread of all traces, and an origin near the mean to sum about."""

    def __init__(self, samples: int) -> None:
        self.samples = samples
        self.origin = np.zeros(samples)
        self._moments = Moments(samples)

    @property
    def traces(self) -> int:
        return int(self._moments.counts[0])

    @property
    def offset(self) -> Floats:
        """The mean minus the origin."""
        return self._moments.means[0] - self.origin

    @property
    def variance(self) -> Floats:
        return self._moments.variances[0]

    def _count(self, batch: NDArray) -> None:
        first = not self.traces and len(batch)
        self._moments.update(batch, np.zeros(len(batch), np.uint8))
        if first:
            self.origin = batch[0].astype(np.float64)


class ClassSums(TraceTotals):
    """For each of ``parts`` ways to sort traces into ``classes``, each class's count and sum."""

    def __init__(self, samples: int, parts: int = 1, classes: int = 256) -> None:
        super().__init__(samples)
        self.counts = np.zeros((parts, classes), np.int64)
        self.sums = np.zeros((parts, classes, samples))

    def update(self, traces: ArrayLike, values: ArrayLike) -> None:
        """Add ``traces[n, samples]``, whose classes are ``values[n, parts]``."""
        batch, known = as_traces(traces, self.samples), np.asarray(values)
        parts, classes = self.counts.shape
        if known.shape != (len(batch), parts) or known.dtype.kind not in "biu":
            raise TraceError(
                f"expected whole numbers of shape ({len(batch)}, {parts}), one row per trace, "
                f"got {known.dtype} of shape {known.shape}"
            )
        if known.size and not 0 <= known.min() <= known.max() < classes:
            raise TraceError(
                f"values must lie from 0 to {classes - 1}, got {known.min()} to {known.max()}"
            )
        self._count(batch)
        for first in range(0, len(batch), _RUN):
            self._add(batch[first : first + _RUN], known[first : first + _RUN])

    def _add(self, run: NDArray, known: NDArray) -> None:
        parts, classes = self.counts.shape
        values = np.array(known.T, np.uint32, order="C")
        starts, rows = np.zeros((parts, classes + 1), np.int32), np.empty((parts, len(run)), "u2")
        _sort_by_class(values, starts, rows)
        self.counts += np.diff(starts)
        if run.dtype.kind == "f":
            _add_by_class(run, values, self.origin, self.sums)
            return
        table, total = aligned_zeros(len(run) * WHOLE_LANES, "u2"), aligned_zeros(WHOLE_LANES, "i4")
        lowest = int(run.min())
        depth = 0xFFFF // max(int(run.max()) - lowest, 1)
        _add_whole_numbers(run, lowest, depth, starts, rows, self.origin, table, total, self.sums)

    def snr(self, part: int = 0) -> Floats:
        """Per sample, the variance of the class means over the variance within the classes.

        This is Mangard's SNR (CT-RSA 2004), with classes weighted by size. Pure noise gives
        about (classes − 1) / traces, not zero. A sample with signal and no noise gives 1e9.
        """
        seen = self.counts[part] > 0
        counts = self.counts[part, seen, None]
        spread = self.sums[part, seen] / counts - self.offset
        signal = (counts * spread * spread).sum(axis=0) / max(self.traces, 1)
        noise = np.maximum(self.variance - signal, signal * 1e-9)
        return np.divide(signal, noise, out=np.zeros(self.samples), where=self.variance > 0)
