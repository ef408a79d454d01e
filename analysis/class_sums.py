"""Sums of traces by class, which serve the SNR and fast CPA."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from .batches import as_traces
from .errors import TraceError
from .moments import Moments
from .welch import Floats

_TILE = 256  # samples whose sums, for one part's classes, stay in the second-level cache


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
        by_part = np.array(known.T, np.intp, order="C")
        _add_by_class(batch, by_part, self.origin, self.sums)
        for counts, row in zip(self.counts, by_part, strict=True):
            counts += np.bincount(row, minlength=classes)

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
