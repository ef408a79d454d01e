"""Streaming Pearson correlation between traces and what each key guess predicts."""

from collections.abc import Callable, Iterator

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from .batches import as_traces
from .class_sums import ClassSums, TraceTotals
from .errors import TraceError
from .walsh import convolve, peaks_of, spectrum_of
from .welch import Floats, variance_of

_TILE = 128
_ROWS = 32  # with _TILE, a patch of traces that stays in the first-level cache


@njit(cache=True, nogil=True)
def _add_products(centred: Floats, predicted: Floats, sums: Floats) -> None:
    """``sums += predicted @ centred``, in a fixed order. Rows come in multiples of eight."""
    for start in range(0, centred.shape[1], _TILE):
        stop = min(start + _TILE, centred.shape[1])
        for top in range(0, len(centred), _ROWS):
            x = centred[top : top + _ROWS, start:stop].copy()
            for guess in range(len(sums)):
                total = sums[guess, start:stop]
                for k in range(0, len(x), 8):
                    h = predicted[guess, top + k : top + k + 8]
                    h0, h1, h2, h3, h4, h5, h6, h7 = h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7]
                    for j in range(len(total)):
                        total[j] += (
                            (h0 * x[k, j] + h1 * x[k + 1, j])
                            + (h2 * x[k + 2, j] + h3 * x[k + 3, j])
                        ) + (
                            (h4 * x[k + 4, j] + h5 * x[k + 5, j])
                            + (h6 * x[k + 6, j] + h7 * x[k + 7, j])
                        )


def _reciprocal_root(variance: Floats) -> Floats:
    return np.divide(1, np.sqrt(variance), out=np.zeros_like(variance), where=variance > 0)


@njit(cache=True, nogil=True)
def _normalise(tile: Floats, first: Floats, scale: Floats, offset: Floats, spread: Floats) -> None:
    for guess in range(len(tile)):
        row, total, factor = tile[guess], first[guess], scale[guess]
        for j in range(len(row)):
            row[j] = min(max((row[j] - total * offset[j]) * factor * spread[j], -1.0), 1.0)


def _scale(totals: TraceTotals, first: Floats, second: Floats) -> Floats:
    count = max(totals.traces, 1)
    return _reciprocal_root(variance_of(first / count, second / count)) / count


def _pearson(
    totals: TraceTotals, products: Callable[[slice], Floats], first: Floats, second: Floats
) -> Iterator[Floats]:
    """From Σh·(x − origin), Σh and Σh², a few samples at a time. Constants give zero."""
    scale = _scale(totals, first, second)
    offset, spread = totals.offset, _reciprocal_root(totals.variance)
    for start in range(0, totals.samples, _TILE):
        samples = slice(start, start + _TILE)
        tile = products(samples)
        _normalise(tile, first, scale, offset[samples], spread[samples])
        yield tile


class XorCorrelation(ClassSums):
    """For predictions of the form ``leakage[value ^ guess]``. A trace costs one sum per part."""

    def __init__(self, samples: int, parts: int, leakage: ArrayLike) -> None:
        table = np.asarray(leakage, np.float64)
        super().__init__(samples, parts, len(table))
        table = table - table[0]
        self._spectra = np.stack([spectrum_of(table), spectrum_of(table * table)], axis=1)

    def _predicted(self, parts: slice | list[int]) -> list[Floats]:
        """Σh and Σh², each of shape ``(parts, guesses)``."""
        counts = np.array(self.counts[parts].T, np.float64, order="C")
        return [convolve(counts, spectrum).T.copy() for spectrum in self._spectra.T.copy()]

    def correlations(self, part: int) -> Iterator[Floats]:
        """Consecutive tiles of shape ``(guesses, samples)``."""
        first, second = self._predicted([part])
        sums, spectrum = self.sums[part], self._spectra[:, 0].copy()
        return _pearson(self, lambda tile: convolve(sums, spectrum, tile), first[0], second[0])

    def peaks(self) -> Floats:
        """Per part and guess, the largest in size of those correlations, at far less cost."""
        first, second = self._predicted(slice(None))
        by_guess = np.stack([first, _scale(self, first, second)], axis=1)
        by_sample = np.array([self.offset, _reciprocal_root(self.variance)])
        return peaks_of(self.sums, self._spectra[:, 0].copy(), by_guess, by_sample)


class Correlation(TraceTotals):
    """For any predictions. A trace costs one product per part and guess."""

    def __init__(self, samples: int, parts: int, guesses: int) -> None:
        super().__init__(samples)
        self._products = np.zeros((parts, guesses, samples))
        self._first, self._second, self._base = np.zeros((3, parts, guesses))

    def update(self, traces: ArrayLike, predicted: NDArray) -> None:
        """Add ``traces[n, samples]``, with ``predicted[guesses, n, parts]``."""
        batch = as_traces(traces, self.samples)
        parts, guesses, _ = self._products.shape
        count = len(batch)
        if predicted.shape != (guesses, count, parts):
            raise TraceError(
                f"expected predictions of shape {(guesses, count, parts)}, got {predicted.shape}"
            )
        if count and not self.traces:
            self._base = predicted[:, 0].T.astype(np.float64)
        self._count(batch)
        centred = np.zeros((-(-count // 8) * 8, self.samples))
        centred[:count] = batch - self.origin
        rows = np.zeros((guesses, len(centred)))
        for part in range(parts):
            np.subtract(predicted[:, :, part], self._base[part, :, None], out=rows[:, :count])
            _add_products(centred, rows, self._products[part])
            self._first[part] += rows.sum(axis=1)
            self._second[part] += (rows * rows).sum(axis=1)

    def correlations(self, part: int) -> Iterator[Floats]:
        """Consecutive tiles of shape ``(guesses, samples)``."""
        sums = self._products[part]
        return _pearson(
            self, lambda tile: sums[:, tile].copy(), self._first[part], self._second[part]
        )
