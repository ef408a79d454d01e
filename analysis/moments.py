"""One-pass central moments of two groups of traces, mergeable across threads and machines."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from .batches import as_traces, group_rows, require_finite
from .errors import TraceError
from .jit import bare_kernel
from .prefetch import CACHE_LINE, prefetch
from .welch import Floats, Test, mean_test, moment_test

MAX_ORDER = 3
_TILE = 512  # samples whose running sums stay in the first-level cache
_AHEAD = 8  # rows; a group's rows lie scattered, so the CPU must be told of them
_RUN = 4096  # traces summed about one origin; it bounds the cancellation in centring
_STRIPE = 2048  # samples tested at a time, which bounds the temporary arrays
_LIKELY = 16  # samples of large |t|, whose scores set the bar for the others
_SLACK = 1e-6  # far more than rounding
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


@bare_kernel
def _power_sums(
    traces: NDArray, rows: NDArray, origin: Floats, orders: tuple, tile: Floats, sums: Floats
) -> None:
    """``sums[p]`` = Σ (x − origin)^p over ``rows``, which come in fours, for p from 1.

    Vectors run across samples and traces are added in a fixed order, so the vector width of the
    CPU cannot change a bit. The number of ``orders`` is part of their type, and so is compiled in;
    given a variable, the compiler would compute all six powers and mask the stores.
    """
    for start in range(0, len(origin), _TILE):
        centre = origin[start : start + _TILE]
        for j in range(len(tile)):
            tile[j] = 0
        for k in range(0, len(rows), 4):
            for ahead in rows[k + _AHEAD : k + _AHEAD + 4]:
                address = traces.ctypes.data + ahead * traces.strides[0] + start * traces.itemsize
                for byte in range(0, len(centre) * traces.itemsize, CACHE_LINE):
                    prefetch(np.uintp(address) + np.uintp(byte))
            row_a, row_b = traces[rows[k], start:], traces[rows[k + 1], start:]
            row_c, row_d = traces[rows[k + 2], start:], traces[rows[k + 3], start:]
            for j in range(len(centre)):
                a, b = row_a[j] - centre[j], row_b[j] - centre[j]
                c, d = row_c[j] - centre[j], row_d[j] - centre[j]
                a2, b2, c2, d2 = a * a, b * b, c * c, d * d
                tile[j] += (a + b) + (c + d)
                tile[j + _TILE] += (a2 + b2) + (c2 + d2)
                if len(orders) > 1:
                    a3, b3, c3, d3 = a2 * a, b2 * b, c2 * c, d2 * d
                    tile[j + 2 * _TILE] += (a3 + b3) + (c3 + d3)
                    tile[j + 3 * _TILE] += (a2 * a2 + b2 * b2) + (c2 * c2 + d2 * d2)
                    if len(orders) > 2:
                        tile[j + 4 * _TILE] += (a3 * a2 + b3 * b2) + (c3 * c2 + d3 * d2)
                        tile[j + 5 * _TILE] += (a3 * a3 + b3 * b3) + (c3 * c3 + d3 * d3)
        for p in range(1, len(sums)):
            total, summed = sums[p, start:], tile[(p - 1) * _TILE :]
            for j in range(len(centre)):
                total[j] = summed[j]


@njit(cache=True, nogil=True)
def _integer_sums(traces: NDArray, groups: NDArray, origins: NDArray, sums: Floats) -> None:
    """``sums[group, p]`` as above for p of 1 and 2, exactly, from samples of 8 or 16 bits.

    Both groups take one pass, in the order of memory, which is what makes it faster.
    """
    samples = traces.shape[1]
    random = np.count_nonzero(groups)
    for start in range(0, samples, 2 * _TILE):
        stop = min(start + 2 * _TILE, samples)
        totals = np.zeros((2, stop - start), np.int32)
        squares = np.zeros((2, stop - start), np.int64)
        for k in range(len(traces)):
            address = traces.ctypes.data + (k + _AHEAD // 2) * traces.strides[0]
            for byte in range(start * traces.itemsize, stop * traces.itemsize, CACHE_LINE):
                prefetch(np.uintp(address) + np.uintp(byte))
            row, total, square = traces[k, start:stop], totals[groups[k]], squares[groups[k]]
            for j in range(len(row)):
                value = np.int32(row[j])
                total[j] += value
                square[j] += np.uint32(value * value)
        for group, count in enumerate((len(traces) - random, random)):
            for j in range(stop - start):
                origin, plain = np.int64(origins[group, start + j]), totals[group, j]
                centred = plain - count * origin
                sums[group, 0, start + j] = count
                sums[group, 1, start + j] = centred
                sums[group, 2, start + j] = squares[group, j] - origin * (plain + centred)


@bare_kernel
def _shift(sums: Floats, shift: Floats, row: Floats) -> None:
    for start in range(0, len(shift), len(row)):
        step = shift[start : start + len(row)]
        # From the highest power down, since each needs the lower ones as they were.
        for p in range(len(sums) - 1, 0, -1):
            lower = sums[0, start:]
            for j in range(len(step)):
                row[j] = lower[j]
            for k in range(1, p):
                lower, factor = sums[k, start:], _BINOMIAL[p, k]
                for j in range(len(step)):
                    row[j] = row[j] * step[j] + factor * lower[j]
            own = sums[p, start:]
            for j in range(len(step)):
                own[j] += row[j] * step[j]


def shifted(sums: Floats, shift: Floats) -> Floats:
    """Turn ``sums[p]`` = Σ d^p into Σ (d + shift)^p by the binomial theorem, and return them."""
    _shift(sums, shift, np.empty(_TILE))
    return sums


@njit(cache=True, nogil=True, error_model="numpy")
def _most_t(sums: Floats, order: int) -> Floats:
    """A bound on |t| of order 2 or 3 at each sample; infinite where rounding may decide."""
    most = np.empty(sums.shape[2])
    for j in range(len(most)):
        gap = size = variance = 0.0
        for group in range(2):
            count = sums[group, 0, j]
            mean, square = sums[group, order, j] / count, sums[group, 2 * order, j] / count
            if order == 3:
                cube = np.sqrt(sums[group, 2, j] / count) ** 3
                mean, square = mean / cube, square / cube**2
            spread = square - mean * mean
            gap, size = mean - gap, size + abs(mean)
            variance += spread / (count - 1) if spread > _SLACK * square else np.nan
        bound = (abs(gap) + _SLACK * size) / np.sqrt(variance)
        most[j] = np.inf if np.isnan(bound) else bound
    return most


class CentredSums(ABC):
    """Sums of products of centred samples, for groups 0 (fixed) and 1 (random).

    Batches are combined as in Pébay, *Formulas for Robust, One-Pass Parallel Computation of
    Covariances and Arbitrary-Order Statistical Moments* (2008). A mean is kept as the group's
    first trace plus an offset: a large mean costs no accuracy, and a constant sample has a
    variance of exactly zero however it is split and merged.
    """

    def __init__(self, samples: int, shape: tuple[int, ...]) -> None:
        self.samples = samples
        self.counts = np.zeros(2, np.int64)
        self._origin = np.zeros((2, samples))
        self._offset = np.zeros((2, samples))
        self._sums = np.zeros((2, *shape))

    @abstractmethod
    def _sum(self, batch: NDArray, rows: NDArray, origin: Floats) -> tuple[Floats, Floats]:
        """The mean of ``rows`` minus ``origin``, and their sums about ``origin``."""

    @abstractmethod
    def _shifted(self, sums: Floats, shift: Floats) -> Floats:
        """What ``sums`` would be had ``shift`` been added to every trace. It may reuse them."""

    @property
    def means(self) -> Floats:
        """Shape ``(2, samples)``."""
        return self._origin + self._offset

    @property
    def gap(self) -> Floats:
        """The fixed group's mean minus the random group's."""
        return (self._origin[0] - self._origin[1]) + (self._offset[0] - self._offset[1])

    def update(self, traces: ArrayLike, groups: ArrayLike) -> None:
        """Add ``traces[n, samples]`` of any real type, labelled by ``groups[n]``.

        Raises `TraceError`, and adds nothing, for a wrong shape, a label other than 0 and 1, or
        a sample that is not finite.
        """
        batch = as_traces(traces, self.samples)
        runs = []
        for group, members in enumerate(group_rows(groups, len(batch))):
            for start in range(0, len(members), _RUN):
                rows = members[start : start + _RUN]
                origin = batch[rows[0]].astype(np.float64)
                offset, sums = self._sum(batch, rows, origin)
                if not np.isfinite(sums[-1]).all():
                    require_finite(batch, int(self.counts.sum()))
                runs.append((group, len(rows), origin, offset, self._shifted(sums, -offset)))
        for run in runs:
            self._add(*run)

    def merge(self, other: Self) -> None:
        """Add the traces that ``other`` has seen."""
        if other._sums.shape != self._sums.shape:
            raise TraceError("cannot merge statistics that differ in samples or in order")
        for g in (0, 1):
            if other.counts[g]:
                sums = other._sums[g].copy()
                self._add(g, other.counts[g], other._origin[g], other._offset[g], sums)

    def _add(self, group: int, new: int, origin: Floats, offset: Floats, sums: Floats) -> None:
        old = self.counts[group]
        if old:
            gap = (origin - self._origin[group]) + (offset - self._offset[group])
            step = gap * (new / (old + new))
            self._sums[group] = self._shifted(self._sums[group], -step)
            self._sums[group] += self._shifted(sums, gap - step)
            self._offset[group] += step
        else:
            self._origin[group], self._offset[group], self._sums[group] = origin, offset, sums
        self.counts[group] += new

    def _pooling_shifts(self) -> Floats:
        """Each group's mean minus that of all traces."""
        return np.outer(self.counts[::-1] / self.counts.sum() * (1, -1), self.gap)


class Moments(CentredSums):
    """Central moments up to ``2 * order`` of each sample, for groups 0 (fixed) and 1 (random).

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
        super().__init__(samples, (2 * order + 1, samples))
        self.order = order

    def update(self, traces: ArrayLike, groups: ArrayLike) -> None:
        batch = as_traces(traces, self.samples)
        if self.order > 1 or batch.dtype.kind == "f":
            super().update(batch, groups)
            return
        labels = np.zeros(len(batch), np.uint8)
        labels[group_rows(groups, len(batch))[1]] = 1
        sums = np.empty_like(self._sums)
        for start in range(0, len(batch), 4 * _RUN):
            run, members = batch[start : start + 4 * _RUN], labels[start : start + 4 * _RUN]
            origins = run[[members.argmin(), members.argmax()]]
            _integer_sums(run, members, origins, sums)
            for group, own in enumerate(sums):
                if count := int(own[0, 0]):
                    offset = own[1] / count
                    origin = origins[group].astype(np.float64)
                    self._add(group, count, origin, offset, shifted(own, -offset))

    def _sum(self, batch: NDArray, rows: NDArray, origin: Floats) -> tuple[Floats, Floats]:
        sums = np.empty(self._sums.shape[1:])
        sums[0] = len(rows)
        padded = np.append(rows, rows[:1].repeat(-len(rows) % 4))  # The origin's row adds zeros.
        orders, tile = tuple(range(1, self.order + 1)), np.empty(2 * self.order * _TILE)
        _power_sums(batch, padded, origin, orders, tile, sums)
        return sums[1] / len(rows), sums

    def _shifted(self, sums: Floats, shift: Floats) -> Floats:
        return shifted(sums, shift)

    def central(self, samples: slice | NDArray[np.intp] = slice(None)) -> Floats:
        """Central moments, indexed ``[power, group, sample]``."""
        return self._sums[:, :, samples].swapaxes(0, 1) / np.maximum(self.counts, 1)[:, None]

    @property
    def variances(self) -> Floats:
        """Population variances, shape ``(2, samples)``."""
        return self._sums[:, 2] / np.maximum(self.counts, 1)[:, None]

    def test(self, order: int) -> Test:
        """Welch's t of ``order`` per sample, and the score that decides.

        Both are zero until each group has two traces.
        """
        if not 1 <= order <= self.order:
            raise TraceError(f"these moments serve orders 1 to {self.order}, not {order}")
        result = Test(np.zeros(self.samples), np.zeros(self.samples))
        if self.counts.min() < 2:
            return result
        if order == 1:
            return mean_test(self.counts.astype(np.float64), self.gap, self.variances)
        shifts = self._pooling_shifts()
        for start in range(0, self.samples, _STRIPE):
            stripe = slice(start, start + _STRIPE)
            result.t[stripe], result.score[stripe] = self._test_at(order, stripe, shifts)
        return result

    def test_of_peaks(self, order: int) -> Test:
        """`test` at some samples, among which are those of the largest |t| and score.

        The score is costly, and never above |t|. So a sample whose |t| is under the score of
        another needs no test.
        """
        if not 1 < order <= self.order or self.samples <= _STRIPE or self.counts.min() < 2:
            return self.test(order)
        most, shifts = _most_t(self._sums, order), self._pooling_shifts()
        likely = np.argpartition(np.where(np.isinf(most), 0, -most), _LIKELY)[:_LIKELY]
        rivals = np.flatnonzero(most >= self._test_at(order, likely, shifts).score.max())
        if not 0 < len(rivals) <= _STRIPE:
            return self.test(order)
        return self._test_at(order, rivals, shifts)

    def _test_at(self, order: int, samples: slice | NDArray[np.intp], shifts: Floats) -> Test:
        central = self.central(samples)
        pooled = [shifted(central[:, g].copy(), shifts[g, samples]) for g in (0, 1)]
        return moment_test(order, self.counts.astype(np.float64), central, np.stack(pooled, axis=1))
