"""Second-order TVLA on pairs of samples, for shares that are handled at different times."""

from functools import partial

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from .errors import TraceError
from .moments import CentredSums
from .tvla import Tvla
from .welch import Floats, Test, difference_of, guarded_test, mixture, pooled_score, variance_of

MAX_WINDOW = 512
_ROWS = 64  # traces whose centred window stays in cache while every pair is summed


@njit(cache=True, nogil=True)
def _product_sums(centred: Floats, sums: Floats) -> None:
    """Add Σxy, Σxy², Σx²y and Σx²y² of each pair. ``centred`` has a multiple of four rows."""
    width = centred.shape[1]
    for top in range(0, len(centred), _ROWS):
        first = 0
        for i in range(width - 1):
            last = first + width - 1 - i
            xy, xyy = sums[0, first:last], sums[1, first:last]
            xxy, xxyy = sums[2, first:last], sums[3, first:last]
            for k in range(top, min(top + _ROWS, len(centred)), 4):
                xa, xb, xc, xd = (
                    centred[k, i],
                    centred[k + 1, i],
                    centred[k + 2, i],
                    centred[k + 3, i],
                )
                ya, yb = centred[k, i + 1 :], centred[k + 1, i + 1 :]
                yc, yd = centred[k + 2, i + 1 :], centred[k + 3, i + 1 :]
                for j in range(len(xy)):
                    a, b, c, d = xa * ya[j], xb * yb[j], xc * yc[j], xd * yd[j]
                    xy[j] += (a + b) + (c + d)
                    xyy[j] += (a * ya[j] + b * yb[j]) + (c * yc[j] + d * yd[j])
                    xxy[j] += (a * xa + b * xb) + (c * xc + d * xd)
                    xxyy[j] += (a * a + b * b) + (c * c + d * d)
            first = last


class PairMoments(CentredSums):
    """The centred product (x − μx)(y − μy) of every two samples from ``start`` up to ``stop``.

    ``pairs`` lists them. Sums are indexed ``[power of x, power of y, pair]``.
    """

    def __init__(self, start: int, stop: int) -> None:
        width = stop - start
        if not 2 <= width <= MAX_WINDOW:
            raise TraceError(
                f"a bivariate test takes 2 to {MAX_WINDOW} samples, not {width}; "
                "choose a window, or use fewer samples per cycle"
            )
        self.start, self.stop = start, stop
        self._x, self._y = np.triu_indices(width, 1)
        super().__init__(width, (3, 3, len(self._x)))

    @property
    def pairs(self) -> NDArray[np.intp]:
        """Shape ``(pairs, 2)``: the earlier and the later sample."""
        return np.stack([self._x, self._y], axis=1) + self.start

    def update(self, traces: ArrayLike, groups: ArrayLike) -> None:
        """Add whole traces; the window is cut here."""
        super().update(np.asarray(traces)[..., self.start : self.stop], groups)

    def _sum(self, batch: NDArray, rows: NDArray, origin: Floats) -> tuple[Floats, Floats]:
        centred = np.zeros((-(-len(rows) // 4) * 4, self.samples))
        centred[: len(rows)] = batch[rows] - origin
        products = np.zeros((4, len(self._x)))
        _product_sums(centred, products)
        first, second = centred.sum(axis=0), (centred * centred).sum(axis=0)
        sums = np.empty(self._sums.shape[1:])
        sums[0, 0] = len(rows)
        sums[1:, 0] = first[self._x], second[self._x]
        sums[0, 1:] = first[self._y], second[self._y]
        sums[1:, 1:] = products.reshape(2, 2, -1)
        return first / len(rows), sums

    def _shifted(self, sums: Floats, shift: Floats) -> Floats:
        result = sums.copy()
        for view, step in ((result, shift[self._x]), (result.swapaxes(0, 1), shift[self._y])):
            view[2] += step * (2 * view[1] + step * view[0])
            view[1] += step * view[0]
        return result

    def test(self, order: int = 2) -> Test:
        """Welch's t of the centred product per pair, and the score that decides."""
        if order != 2:
            raise TraceError(f"a bivariate test is of order 2, not {order}")
        if self.counts.min() < 2:
            return Test(np.zeros(len(self._x)), np.zeros(len(self._x)))
        counts = self.counts.astype(np.float64)
        central = self._sums / counts[:, None, None, None]
        fixed, random = map(self._shifted, central, self._pooling_shifts())
        overall, gaps = mixture(counts, fixed, random), fixed - random
        differ = np.maximum.reduce(
            [
                pooled_score(counts, gaps[1, 0], overall[2, 0]),
                pooled_score(counts, gaps[0, 1], overall[0, 2]),
                pooled_score(counts, gaps[1, 1], variance_of(overall[1, 1], overall[2, 2])),
            ]
        )
        means = central[:, 1, 1]
        usual = variance_of(means, central[:, 2, 2])
        allowed = usual + 2 * central[:, 2, 0] * central[:, 0, 2] / counts[:, None]
        return guarded_test(counts, difference_of(means, usual), usual, allowed, differ)


def bivariate_tvla(samples: int, start: int = 0, stop: int | None = None) -> Tvla:
    """A `Tvla` of order 2 whose results run over ``.moments.pairs`` in place of samples."""
    stop = samples if stop is None else stop
    if not 0 <= start <= stop <= samples:
        raise TraceError(f"the window {start}:{stop} does not lie in traces of {samples} samples")
    return Tvla(samples, (2,), partial(PairMoments, start, stop))
