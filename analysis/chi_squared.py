"""Pearson's χ² test on each sample's histogram, which sees a difference in any moment.

After Moradi, Richter, Schneider and Standaert, *Leakage Detection with the χ²-Test* (TCHES 2018).
"""

import math

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from .batches import as_traces, group_rows, require_finite
from .tvla import FALSE_ALARM_RATE
from .welch import Floats

BINS = 32
CUSTOMARY_EVIDENCE = 5.0  # p = 1e-5, about |t| = 4.5
MOST_EVIDENCE = 300.0
_LEAST_EXPECTED = 8  # traces of the smaller group in a bin; emptier bins join their neighbours
_SIGMAS = 4.0


def evidence_needed(tests: int, share: float = 1.0) -> float:
    """The −log10 p at which ``tests`` tests raise a false alarm under ``share`` × 1e-4."""
    needed = math.log10(tests / (share * FALSE_ALARM_RATE))
    return max(CUSTOMARY_EVIDENCE, math.ceil(needed * 100) / 100)


@njit(cache=True, nogil=True)
def _count(traces: NDArray, rows: NDArray, low: Floats, scale: Floats, counts: NDArray) -> None:
    for start in range(0, traces.shape[1], 128):
        for row in rows:
            for j in range(start, min(start + 128, traces.shape[1])):
                position = (traces[row, j] - low[j]) * scale[j]
                counts[j, int(min(max(position, 0.0), BINS - 1.0))] += 1


@njit(cache=True, nogil=True)
def _statistic(counts: NDArray, sizes: Floats) -> tuple[Floats, Floats]:
    """χ² and its degrees of freedom per sample."""
    total = sizes[0] + sizes[1]
    least = _LEAST_EXPECTED * total / min(sizes[0], sizes[1])
    chi2, freedom = np.zeros(counts.shape[1]), np.full(counts.shape[1], -1.0)
    for j in range(counts.shape[1]):
        fixed, both, left = 0.0, 0.0, total
        for index in range(BINS):
            fixed += counts[0, j, index]
            both += counts[0, j, index] + counts[1, j, index]
            if both and (both == left or (both >= least and left - both >= least)):
                excess = fixed - both * sizes[0] / total
                chi2[j] += excess * excess * total * total / (both * sizes[0] * sizes[1])
                freedom[j] += 1
                fixed, both, left = 0.0, 0.0, left - both
    return chi2, freedom


class Histograms:
    """32 bins per sample and group, spread over the range of the first batch.

    The outer bins are open. A sample that is constant in the first batch is split into below,
    at and above that value.
    """

    def __init__(self, samples: int) -> None:
        self.samples = samples
        self.counts = np.zeros((2, samples, BINS), np.int64)
        self._low, self._scale = np.zeros((2, samples))

    def update(self, traces: ArrayLike, groups: ArrayLike) -> None:
        """Add ``traces[n, samples]``, labelled 0 (fixed) or 1 (random) by ``groups[n]``."""
        batch = as_traces(traces, self.samples)
        members = group_rows(groups, len(batch))
        require_finite(batch)
        if len(batch) and not self._scale.any():
            mean, sigma = batch.mean(axis=0, dtype=np.float64), batch.std(axis=0, dtype=np.float64)
            low = np.maximum(batch.min(axis=0), mean - _SIGMAS * sigma)
            high = np.minimum(batch.max(axis=0), mean + _SIGMAS * sigma)
            width = np.where(high > low, (high - low) / (BINS - 3), 1e-9 * abs(low) + 1e-30)
            self._low, self._scale = low - 1.5 * width, 1 / width
        for counts, rows in zip(self.counts, members, strict=True):
            _count(batch, rows, self._low, self._scale, counts)

    def evidence(self) -> Floats:
        """−log10 p per sample, up to 300."""
        from scipy.special import chdtrc

        sizes = self.counts[:, 0].sum(axis=1).astype(np.float64)
        if not sizes.all():
            return np.zeros(self.samples)
        chi2, freedom = _statistic(self.counts, sizes)
        p = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), chi2), 1)
        return abs(np.log10(np.maximum(p, 10**-MOST_EVIDENCE))).round(9).astype(np.float64)
