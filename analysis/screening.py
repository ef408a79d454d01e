"""Find the traces of a capture that were not measured properly.

A few of them decide a verdict: blank or wild traces swell the variance and hide a leak, and copies
make chance look like one. Nothing here looks at a trace's group.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .batches import as_traces
from .trace_summary import Mask, Summary, summarise
from .welch import Floats

_FEWEST_TO_JUDGE = 16  # traces, to say what is usual
_BULK = (0.1, 0.9)  # The quantiles between which a sample's usual values lie,
_BULK_SIGMAS = 2.563  # and how far apart they are in normal noise.
# One value 12 sigma off about halves a second-order t-test's information in 10,000 traces.
_SPIKE_SIGMAS = 12
_RMS_SIGMAS = 3
_BEYOND_USUAL = 2.5  # times what nine traces in ten stay under, since real noise has long tails
_OUT_OF_RANGE = 2  # times the whole waveform's usual range, beyond either end of it
_FEWEST_LEVELS = 16  # With fewer, the highest may be common without any clipping.
_MOST_CLIPPED = 0.05  # Leaving out a larger share would select traces by their value.
_MOST_BLANK = 0.1  # of traces without noise; more are a circuit at rest
_SHORTEST_UNWRITTEN_END = 8
_CHANCE = 1e-3  # of calling honest traces copies


class Blemish(StrEnum):
    BLANK = "blank"
    TIMED_OUT = "timed-out"
    REPEATED = "repeated"
    CLIPPED = "clipped"
    OUTLYING = "outlying"


@dataclass(frozen=True)
class Screening:
    """``found`` has each blemished trace's number under one kind.

    ``saturated`` counts the traces that reach the end of the range, where they are too many to
    leave out. ``varies`` is False if the other traces are all the same.
    """

    found: dict[Blemish, NDArray[np.intp]]
    saturated: int
    varies: bool


class _Peaks(NamedTuple):
    """Values, such as each trace's furthest in one direction, and how many samples have each."""

    value: Floats
    samples: NDArray[np.integer]


class _Usual:
    """What the samples usually are, by quantiles that a few blemishes do not move."""

    def __init__(self, pilot: NDArray, tested: slice) -> None:
        recorded = pilot[(pilot != pilot[:, :1]).any(axis=1)]
        recorded = recorded if len(recorded) else pilot
        fresh = np.append(True, (recorded[1:] != recorded[:-1]).any(axis=1))
        values = recorded[fresh, tested]
        self.values = values = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
        low, self.centre, high = np.quantile(values, [_BULK[0], 0.5, _BULK[1]], axis=0)
        sigma = (high - low) / _BULK_SIGMAS
        self.varying = sigma > 0
        typical = np.median(sigma[self.varying]) if self.varying.any() else 1.0
        self.per_sigma = 1 / np.where(self.varying, sigma, typical)
        self.unsigned = pilot.dtype.kind == "u"
        self.lowest, self.highest = low.min(), high.max()


def _earlier_twins(summary: Summary, among: Mask) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The numbers of the traces ``among``, and for each the first that has the same samples."""
    rows = np.flatnonzero(among)
    digests = summary.even_digest[rows] * np.uint64(3) + summary.odd_digest[rows]
    _, first, inverse = np.unique(digests, return_index=True, return_inverse=True)
    return rows, rows[first[inverse]]


def _equal_pairs(values: NDArray) -> float:
    counts = np.unique(values, return_counts=True)[1].astype(float)
    return float((counts * (counts - 1)).sum() / 2)


def _copied_stretches(twins: NDArray[np.intp], copies: Mask) -> Mask:
    """Copies in a stretch that follows an earlier one, in order, for longer than chance would.

    Two stretches of length L agree with chance p^L, where p is that of two traces.
    """
    pairs = len(twins) * (len(twins) - 1) / 2
    chance = _equal_pairs(twins) / pairs
    if chance == 1:
        return np.zeros_like(copies)
    shortest = max(2, math.ceil(math.log(_CHANCE / pairs) / math.log(chance)))
    if shortest > len(twins) // 2:
        return np.zeros_like(copies)
    digests = np.zeros(len(twins) - shortest + 1, np.uint64)
    changes = np.zeros(len(digests), np.intp)
    for step in range(shortest):
        part = twins[step : step + len(digests)]
        digests = digests * np.uint64(0x9E3779B97F4A7C15) + part.astype(np.uint64)
        changes += part != twins[: len(digests)]
    _, first, inverse = np.unique(digests, return_index=True, return_inverse=True)
    # One trace over and over is for `_stuck` to judge.
    again = (first[inverse] + shortest <= np.arange(len(digests))) & (changes > 0)
    covered = np.convolve(again, np.ones(shortest, int)) > 0
    # The two groups differ in how often their traces agree, so ask for twice the length.
    edges = np.flatnonzero(np.diff(covered, prepend=False, append=False)).reshape(-1, 2)
    for start, stop in edges[np.diff(edges)[:, 0] < 2 * shortest]:
        covered[start:stop] = False
    return covered & copies


def _stuck(twins: NDArray[np.intp]) -> Mask:
    """Repeats of the trace before, for twice as long as its share elsewhere would explain."""
    begins = np.diff(twins, prepend=-1) != 0
    starts = np.flatnonzero(begins)
    repeats = np.diff(starts, append=len(twins)) - 1
    share = (np.bincount(twins)[twins[starts]] - repeats) / (len(twins) - repeats)
    too_long = repeats * np.log(share) < 2 * math.log(_CHANCE / len(twins))
    return np.repeat(too_long, repeats + 1) & ~begins


def _repeats(summary: Summary, among: Mask) -> tuple[Mask, bool]:
    """The copies of earlier traces, and whether honest traces can be equal too.

    They can where there is little noise, or few samples. Then halves of different traces agree,
    or one trace turns up again and again at scattered places, and only long stretches are copies.
    """
    rows, twins = _earlier_twins(summary, among)
    copies, repeated = twins != rows, np.zeros_like(among)
    originals = rows[~copies]
    pairs = max(len(originals) * (len(originals) - 1) / 2, 1)
    halves = [_equal_pairs(it[originals]) for it in (summary.even_digest, summary.odd_digest)]
    discrete = halves[0] * halves[1] / pairs > _CHANCE
    if copies.any():
        stretches = _copied_stretches(twins, copies)
        scattered = copies & ~stretches & (twins != np.roll(twins, 1))
        discrete |= np.bincount(twins[scattered], minlength=1).max() > 2
        repeated[rows] = stretches | _stuck(twins) if discrete else copies
    return repeated, bool(discrete)


def _blank_without_noise(summary: Summary, usual: _Usual) -> Mask:
    """A flat trace may be honest here. Not so a few, or the last, where a clock always draws."""
    zero = summary.zero & usual.values.all(axis=0).any()
    if zero.mean() < _MOST_BLANK:
        return zero
    end = np.logical_and.accumulate(zero[::-1])[::-1]
    return end & (end.sum() >= _SHORTEST_UNWRITTEN_END)


def _far(distance: Floats, among: Mask, least: float) -> Mask:
    usual = np.quantile(np.nan_to_num(distance[among]), _BULK[1])
    return among & (distance > max(least, _BEYOND_USUAL * float(usual)))


def _outlying(summary: Summary, usual: _Usual, among: Mask, noiseless: bool) -> Mask:
    """Without noise a rare value may lie any number of sigmas off, but not far out of range."""
    reach = _OUT_OF_RANGE * (usual.highest - usual.lowest)
    wild = (summary.high > usual.highest + reach) | (summary.low < usual.lowest - reach)
    wild &= among & (summary.spike > _SPIKE_SIGMAS)
    if noiseless:
        return wild & _far(summary.spike, among, _SPIKE_SIGMAS)
    # The mean over a few samples is as unsteady as one of them.
    rms_sigmas = _RMS_SIGMAS + (_SPIKE_SIGMAS - _RMS_SIGMAS) / len(usual.centre)
    return wild | _far(summary.spike, among, _SPIKE_SIGMAS) | _far(summary.rms, among, rms_sigmas)


def _at_rail(peaks: _Peaks, pilot: _Peaks, pilot_traces: int, among: Mask) -> Mask:
    """The traces that reach the highest value, if samples pile up there instead of thinning out.

    ``pilot`` has all its values, in rising order.
    """
    levels = np.unique(peaks.value[among])
    if not len(levels):
        return np.zeros_like(among)
    reached = among & (peaks.value == levels[-1])
    # Where most traces reach the top, the level below it is no trace's peak; the pilot shows it.
    lower = pilot.samples[pilot.value < levels[-1]]
    below = lower[-1] * reached.sum() / pilot_traces if len(lower) else 0
    if len(levels) > 1:
        below = max(below, peaks.samples[among & (peaks.value == levels[-2])].sum())
    return reached & (peaks.samples[reached].sum() > 2 * below + 3 * math.sqrt(below) + 4)


def _clipped(summary: Summary, usual: _Usual, among: Mask, outlying: Mask) -> Mask:
    clipped, traces = np.zeros_like(among), len(usual.values)
    values, counts = np.unique(usual.values.compress(usual.varying, axis=1), return_counts=True)
    if len(values) < _FEWEST_LEVELS:
        return clipped
    highs = _Peaks(summary.high, summary.at_high), _Peaks(values, counts)
    lows = _Peaks(-summary.low, summary.at_low), _Peaks(-values[::-1], counts[::-1])
    # A wild value beyond the rail must not hide it, so look again without those.
    for judged in (among, among & ~outlying):
        clipped |= _at_rail(*highs, traces, judged)
        # Energies without noise pile up at zero, which is no rail.
        if summary.low[judged].min(initial=np.inf) != 0 or usual.unsigned:
            clipped |= _at_rail(*lows, traces, judged)
    return clipped


def screen(
    blocks: Iterable[NDArray],
    pilot: NDArray,
    tested: slice,
    simulated: bool = False,
    in_order: Callable[[Any, Any], Iterable[Any]] = map,
) -> Screening:
    """Judge all traces in one pass, with some 100 bytes of memory for each.

    ``pilot`` holds some hundred traces from all over the capture. Blank and repeated traces are
    told by all their samples, clipped and outlying ones by those that are ``tested``. In
    ``simulated`` traces a rare glitch is no blemish, so only values far out of range count.
    ``in_order`` may be a ``map`` that uses threads.
    """
    usual = _Usual(pilot, tested)

    def summary_of(block: NDArray) -> Summary:
        batch = as_traces(block, pilot.shape[1])
        return summarise(batch, tested.start, usual.centre, usual.per_sigma, usual.varying)

    summary = Summary._make(map(np.concatenate, zip(*in_order(summary_of, blocks), strict=True)))

    blank = summary.flat & ~summary.flat.all()
    repeated, discrete = _repeats(summary, ~blank)
    if (discrete or simulated) and blank.any():
        blank = _blank_without_noise(summary, usual)
    recorded = ~blank & ~repeated
    over_range = recorded & np.isinf(summary.spike)
    clipped, outlying, saturated = over_range, np.zeros_like(blank), 0
    if recorded.sum() >= _FEWEST_TO_JUDGE:
        noiseless = discrete or simulated
        outlying = _outlying(summary, usual, recorded, noiseless)
        if not noiseless:
            at_rail = _clipped(summary, usual, recorded & ~over_range, outlying)
            if at_rail.sum() > _MOST_CLIPPED * recorded.sum():
                saturated = int(at_rail.sum())
            else:
                clipped = over_range | at_rail
    masks = {
        Blemish.BLANK: blank,
        Blemish.REPEATED: repeated,
        Blemish.CLIPPED: clipped,
        Blemish.OUTLYING: outlying & ~clipped,
    }
    digests = (summary.even_digest[~blank], summary.odd_digest[~blank])
    return Screening(
        {kind: np.flatnonzero(mask) for kind, mask in masks.items() if mask.any()},
        saturated,
        any((half != half[0]).any() for half in digests),
    )
