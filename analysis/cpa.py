"""Correlation power analysis (Brier, Clavier and Olivier, CHES 2004) as the traces grow."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from .correlation import Correlation, XorCorrelation
from .errors import TraceError
from .leakage_models import Model, XorModel
from .state import State, restore_state, state_of
from .welch import Floats

MIN_TRACES = 4
_GRID = tuple(
    step * 10**decade for decade in range(12) for step in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)
)
_MOST_PREDICTIONS = 1 << 18  # guesses × traces evaluated at a time
_TIE = 1e-10  # guesses that a model cannot tell apart tie, and rounding must not break the tie
_CHANCE = 0.01  # that noise alone makes one part's best guess significant
_GHOST = 0.8  # a significant runner-up must stay under this share of the best correlation


@dataclass(frozen=True)
class CpaResult:
    """``peaks[look, part, guess]`` is the correlation of largest size after ``counts[look]``.

    ``positions[part, guess]`` is where the last look found it. Per part and sample,
    ``key_curve`` is the right guess's correlation, where it was given, and ``envelope`` the
    largest size of any other.
    """

    counts: tuple[int, ...]
    peaks: Floats
    positions: NDArray[np.intp]
    envelope: Floats
    key_curve: Floats | None

    @property
    def guess(self) -> NDArray[np.intp]:
        """The best guess for each part. Of those that tie, one whose correlation is positive."""
        sizes = abs(self.peaks[-1])
        best = sizes >= sizes.max(axis=1, keepdims=True) - _TIE
        return np.where(best, self.peaks[-1], -np.inf).argmax(axis=1)

    def ties(self, part: int) -> tuple[int, ...]:
        """The other guesses that correlate as well as the best, if that correlates at all."""
        sizes = abs(self.peaks[-1, part])
        tied = np.flatnonzero((sizes >= sizes.max() - _TIE) & (sizes > _TIE))
        return tuple(tied[tied != self.guess[part]].tolist())

    def ranks(self, key: ArrayLike) -> NDArray[np.intp]:
        """``[look, part]``: how many wrong guesses do at least as well as ``key``. 0 is best."""
        sizes = abs(self.peaks)
        right = sizes[:, np.arange(sizes.shape[1]), np.asarray(key)]
        return (sizes >= right[:, :, None] - _TIE).sum(axis=2) - 1

    def traces_to_disclosure(self, key: ArrayLike) -> list[int | None]:
        """Per part, the first look from which the right guess stays first."""
        wrong = self.ranks(key) > 0
        firsts = [np.flatnonzero(column).max(initial=-1) + 1 for column in wrong.T]
        return [self.counts[first] if first < len(self.counts) else None for first in firsts]

    @property
    def stands_out(self) -> NDArray[np.bool_]:
        """Per part, whether the best guess is beyond both chance and its runner-up.

        Noise must reach its correlation, at any guess and sample, with a probability under 1%.
        The runner-up must lie half a standard error lower, and be noise or a clear ghost: under
        80% of the best, and two standard errors lower.
        """
        second, best = np.sort(abs(self.peaks[-1]), axis=1)[:, -2:].T
        # Wallace's normal approximation to the t distribution of a correlation.
        unexplained = np.maximum(1 - np.array([second, best]) ** 2, 1e-300)
        z_second, z_best = np.sqrt(-(self.counts[-1] - 2.5) * np.log(unexplained))
        tests = self.peaks.shape[2] * self.envelope.shape[1]
        chance = -NormalDist().inv_cdf(_CHANCE / (2 * tests))
        ghost = (second < _GHOST * best) & (z_best - z_second > 2)
        return (z_best > chance) & (z_best - z_second > 0.5) & ((z_second < chance) | ghost)

    @classmethod
    def join(cls, stripes: Sequence["CpaResult"]) -> "CpaResult":
        """One result from those of consecutive windows of the same traces."""
        peaks = np.stack([stripe.peaks for stripe in stripes])
        winner = abs(peaks).argmax(axis=0)[None]
        starts = np.cumsum([0, *(stripe.envelope.shape[1] for stripe in stripes)])
        positions = np.stack([s.positions + at for s, at in zip(stripes, starts, strict=False)])
        curves = [stripe.key_curve for stripe in stripes if stripe.key_curve is not None]
        return cls(
            stripes[0].counts,
            np.take_along_axis(peaks, winner, axis=0)[0],
            np.take_along_axis(positions, winner[:, -1], axis=0)[0],
            np.hstack([stripe.envelope for stripe in stripes]),
            np.hstack(curves) if curves else None,
        )


class Cpa:
    """Correlates a stream of batches with ``model``, and looks at 10, 12, 15, 20, ... traces.

    It holds 8 bytes per part, guess and sample.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> table = rng.normal(size=256)
    >>> data = rng.integers(0, 256, (500, 1), np.uint8)
    >>> cpa = Cpa(samples=1, model=XorModel(lambda plaintext: plaintext, table))
    >>> cpa.update(table[data ^ 42] + rng.normal(size=(500, 1)), plaintext=data)
    >>> cpa.result().guess
    array([42])
    """

    def __init__(self, samples: int, model: Model | XorModel) -> None:
        self.samples = samples
        self.model = model
        self.traces = 0
        self._sums: Correlation | XorCorrelation | None = None
        self._parts = 0
        self._history: dict[int, Floats] = {}

    def update(self, traces: ArrayLike, /, **fields: ArrayLike) -> None:
        """Add ``traces[n, samples]`` and, by name, the data that the model needs."""
        batch = np.asarray(traces)
        data = {name: np.asarray(values) for name, values in fields.items()}
        for name in self.model.needs:
            if name not in data or data[name].shape[:1] != batch.shape[:1]:
                raise TraceError(f"the model needs {name}, with one row for each trace")
        general = isinstance(self.model, Model)
        most = _MOST_PREDICTIONS // self.model.guesses if general else len(batch)
        begin = 0
        while begin < len(batch):
            look = next(count for count in _GRID if count > self.traces)
            rows = slice(begin, min(len(batch), begin + most, begin + look - self.traces))
            known = self.model.evaluate({name: data[name][rows] for name in self.model.needs})
            self._sums_for(known.shape[-1]).update(batch[rows], known)
            self.traces += rows.stop - begin
            begin = rows.stop
            if self.traces == look:
                self._history[look] = self._look()

    def _look(self) -> Floats:
        if isinstance(self._sums, XorCorrelation):
            return self._sums.peaks()
        parts, guesses = range(self._parts), self.model.guesses
        return np.array([_peaks(self._tiles(part), guesses)[0] for part in parts])

    def _sums_for(self, parts: int) -> Correlation | XorCorrelation:
        if self._sums is None:
            self._parts = parts
            if isinstance(self.model, XorModel):
                self._sums = XorCorrelation(self.samples, parts, self.model.leakage)
            else:
                self._sums = Correlation(self.samples, parts, self.model.guesses)
        return self._sums

    def state(self) -> State:
        """All that the traces so far have left, as arrays."""
        looks = {"looks": np.array(list(self._history), np.int64)}
        peaks = {"peaks": np.array(list(self._history.values()))}
        return looks | peaks | (state_of(self._sums, "cpa") if self._sums else {})

    def restore(self, parts: int, state: Mapping[str, NDArray]) -> None:
        """Go on from a `state`. Raises ``KeyError`` or ``ValueError`` for another attack's."""
        sums = self._sums_for(parts)
        restore_state(sums, "cpa", state)
        self.traces = sums.traces
        self._history = dict(zip(state["looks"].tolist(), state["peaks"], strict=True))

    def correlations(self, part: int) -> Floats:
        """Pearson's r for one part of the key, shape ``(guesses, samples)``."""
        return np.hstack(list(self._tiles(part)))

    def _tiles(self, part: int) -> Iterator[Floats]:
        if self._sums is None or self.traces < MIN_TRACES:
            raise TraceError(f"CPA needs at least {MIN_TRACES} traces, got {self.traces}")
        return self._sums.correlations(part)

    def result(self, key: Sequence[int] | None = None) -> CpaResult:
        """Where ``key`` gives the right guess per part, its correlation over time is kept."""
        peaks, positions, envelope, curve = [], [], [], []
        for part in range(max(self._parts, 1)):
            tiles = list(self._tiles(part))
            peak, position = _peaks(tiles, self.model.guesses)
            peaks.append(peak)
            positions.append(position)
            if key is not None:
                curve.append(np.hstack([tile[key[part]] for tile in tiles]))
                for tile in tiles:
                    tile[key[part]] = 0
            envelope.append(np.hstack([abs(tile).max(axis=0) for tile in tiles]))
        history = {**self._history, self.traces: np.array(peaks)}
        return CpaResult(
            tuple(history),
            np.array(list(history.values())),
            np.array(positions),
            np.array(envelope),
            None if key is None else np.array(curve),
        )


def _peaks(tiles: Iterable[Floats], guesses: int) -> tuple[Floats, NDArray[np.intp]]:
    """Per guess, the correlation of largest size, and its sample."""
    peaks, positions, start = np.zeros(guesses), np.zeros(guesses, np.intp), 0
    for tile in tiles:
        _raise_peaks(tile, start, peaks, positions)
        start += tile.shape[1]
    return peaks, positions


@njit(cache=True, nogil=True)
def _raise_peaks(tile: Floats, start: int, peaks: Floats, positions: NDArray[np.intp]) -> None:
    for guess in range(len(tile)):
        # Counting takes vectors, and few tiles hold a new peak.
        size, larger = abs(peaks[guess]), 0
        for j in range(tile.shape[1]):
            larger += abs(tile[guess, j]) > size
        for j in range(tile.shape[1] if larger else 0):
            if abs(tile[guess, j]) > size:
                size = abs(tile[guess, j])
                peaks[guess], positions[guess] = tile[guess, j], start + j
