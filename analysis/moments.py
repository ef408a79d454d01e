"""One-pass central moments of two groups of traces, mergeable across threads and machines."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from .batches import as_traces, group_rows, require_finite
from .errors import TraceError
from .welch import Floats, Test, moment_test

MAX_ORDER = 3
_TILE = 512  # samples whose running sums stay in the first-level cache
_RUN = 4096  # traces summed about one origin; it bounds the cancellation in centring
_BINOMIAL = np.array(
    [
        [1, 0, 0, 0, 0, 0, 0],
        [1, 1, 0, 0, 0, 0, 0],
        [1, 2, 1, 0, 0, 0, 0],
        [1, 3, 3, 1, 0, 0, 0],
        [1, 4, 6, 4, 1, 0, 0],
        [1, 5, 10, 10, 5, 1, 0],
        [1, 6, 15, 20, 15, 6, 1],
    ],
    np.float64,
)


@njit(cache=True, nogil=True)
def _power_sums(traces: NDArray, rows: NDArray, origin: Floats, sums: Floats) -> None:
    """``sums[p]`` = Σ (x − origin)^p over ``rows``, where ``origin`` is the first of them.

    Vectors run across samples and traces are added in a fixed order, so the vector width of the
    CPU cannot change a bit.
    """
    powers, samples = sums.shape[0] - 1, sums.shape[1]
    padded = np.full((len(rows) + 3) // 4 * 4, rows[0])  # the origin's own row adds zeros
    for k in range(len(rows)):
        padded[k] = rows[k]
    for start in range(0, samples, _TILE):
        stop = min(start + _TILE, samples)
        tile = np.zeros(6 * _TILE)
        centre = origin[start:stop]
        for k in range(0, len(padded), 4):
            row_a, row_b = traces[padded[k], start:stop], traces[padded[k + 1], start:stop]
            row_c, row_d = traces[padded[k + 2], start:stop], traces[padded[k + 3], start:stop]
            for j in range(len(centre)):
                a, b = row_a[j] - centre[j], row_b[j] - centre[j]
                c, d = row_c[j] - centre[j], row_d[j] - centre[j]
                a2, b2, c2, d2 = a * a, b * b, c * c, d * d
                tile[j] += (a + b) + (c + d)
                tile[j + _TILE] += (a2 + b2) + (c2 + d2)
                if powers > 2:
                    a3, b3, c3, d3 = a2 * a, b2 * b, c2 * c, d2 * d
                    tile[j + 2 * _TILE] += (a3 + b3) + (c3 + d3)
                    tile[j + 3 * _TILE] += (a2 * a2 + b2 * b2) + (c2 * c2 + d2 * d2)
                    if powers > 4:
                        tile[j + 4 * _TILE] += (a3 * a2 + b3 * b2) + (c3 * c2 + d3 * d2)
                        tile[j + 5 * _TILE] += (a3 * a3 + b3 * b3) + (c3 * c3 + d3 * d3)
        for j in range(stop - start):
            sums[0, start + j] = len(rows)
            for p in range(powers):
                sums[p + 1, start + j] = tile[p * _TILE + j]


@njit(cache=True, nogil=True)
def shifted(sums: Floats, shift: Floats) -> Floats:
    """From ``sums[p]`` = Σ d^p, the sums Σ (d + shift)^p, by the binomial theorem."""
    result = np.empty_like(sums)
    for p in range(sums.shape[0]):
        for j in range(sums.shape[1]):
            result[p, j] = sums[0, j]
        for k in range(1, p + 1):
            for j in range(sums.shape[1]):
                result[p, j] = result[p, j] * shift[j] + _BINOMIAL[p, k] * sums[k, j]
    return result


class Moments:
    """Central moments up to ``2 * order`` of each sample, for groups 0 (fixed) and 1 (random).

    Batches are combined as in Pébay, *Formulas for Robust, One-Pass Parallel Computation of
    Covariances and Arbitrary-Order Statistical Moments* (2008). A mean is kept as the group's
    first trace plus an offset: a large mean costs no accuracy, and a constant sample has a
    variance of exactly zero however it is split and merged.

    Examples
    --------
    >>> moments = Moments(samples=1, order=1)
    >>> moments.update([[1], [2], [3], [5], [6], [7]], [0, 0, 0, 1, 1, 1])
    >>> moments.test(1).t.round(3)
    array([-4.899])
    """

    def __init__(self, samples: int, order: int = 1) -> None:
        if not 1 <= order <= MAX_ORDER:
            raise TraceError(f"the order must be 1 to {MAX_ORDER}, got {order}")
        self.samples = samples
        self.order = order
        self.counts = np.zeros(2, np.int64)
        self._origin = np.zeros((2, samples))
        self._offset = np.zeros((2, samples))
        self._sums = np.zeros((2, 2 * order + 1, samples))

    @property
    def means(self) -> Floats:
        """Shape ``(2, samples)``."""
        return self._origin + self._offset

    @property
    def variances(self) -> Floats:
        """Population variances, shape ``(2, samples)``."""
        return self._sums[:, 2] / np.maximum(self.counts, 1)[:, None]

    def update(self, traces: ArrayLike, groups: ArrayLike) -> None:
        """Add ``traces[n, samples]`` of any real type, labelled by ``groups[n]``.

        Raises `TraceError`, and adds nothing, for a wrong shape, a label other than 0 and 1, or
        a sample that is not finite.
        """
        batch = as_traces(traces, self.samples)
        runs = []
        for group, rows in enumerate(group_rows(groups, len(batch))):
            for start in range(0, len(rows), _RUN):
                origin = batch[rows[start]].astype(np.float64)
                sums = np.empty(self._sums.shape[1:])
                _power_sums(batch, rows[start : start + _RUN], origin, sums)
                if not np.isfinite(sums[-1]).all():
                    require_finite(batch, int(self.counts.sum()))
                runs.append((group, origin, sums))
        for group, origin, sums in runs:
            offset = sums[1] / sums[0]
            self._add(group, origin, offset, shifted(sums, -offset))

    def merge(self, other: "Moments") -> None:
        """Add the traces that ``other`` has seen."""
        if (other.samples, other.order) != (self.samples, self.order):
            raise TraceError(
                f"cannot merge moments of {other.samples} samples at order {other.order} "
                f"into those of {self.samples} samples at order {self.order}"
            )
        for group in (0, 1):
            if other.counts[group]:
                self._add(group, other._origin[group], other._offset[group], other._sums[group])

    def _add(self, group: int, origin: Floats, offset: Floats, sums: Floats) -> None:
        old, new = int(self.counts[group]), int(sums[0, 0])
        if old:
            gap = (origin - self._origin[group]) + (offset - self._offset[group])
            step = gap * (new / (old + new))
            self._sums[group] = shifted(self._sums[group], -step) + shifted(sums, gap - step)
            self._offset[group] += step
        else:
            self._origin[group], self._offset[group], self._sums[group] = origin, offset, sums
        self._sums[group, 1] = 0
        self.counts[group] += new

    def test(self, order: int) -> Test:
        """Welch's t of ``order`` per sample, and the score that decides.

        Both are zero until each group has two traces.
        """
        if not 1 <= order <= self.order:
            raise TraceError(f"these moments serve orders 1 to {self.order}, not {order}")
        if self.counts.min() < 2:
            return Test(np.zeros(self.samples), np.zeros(self.samples))
        counts = self.counts.astype(np.float64)
        gap = (self._origin[0] - self._origin[1]) + (self._offset[0] - self._offset[1])
        shifts = gap * (counts[1] / counts.sum()), gap * (-counts[0] / counts.sum())
        # Both arrays are indexed [power, group, sample].
        central = self._sums.swapaxes(0, 1) / counts[:, None]
        pooled = np.stack([shifted(self._sums[g], shifts[g]) / counts[g] for g in (0, 1)], axis=1)
        return moment_test(order, counts, gap, central, pooled)
