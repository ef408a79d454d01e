"""Welch's t, and the score that decides whether it is a leak.

The usual t is normal only for many traces of a well-spread sample. Noise-free samples are
constant, two-valued or nearly always zero, and there it raises false alarms. The score is never
above |t|, approaches it where t can be trusted, and is the smaller of two guarded statistics:

- the *pooled* one asks whether the groups differ at all. It compares a function of the sample
  that ignores the labels against its variance over both groups, as a permutation test does;
- the *specific* one asks whether they differ in this moment. It is t with a variance that allows
  for the estimated mean and scale, and for rare values that a small group has not shown yet.

docs/concepts/statistics.md has the formulas and the measured false-alarm rates.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

CERTAIN = 1e9  # |t| of constant groups that differ
_UNSEEN = 64.0  # weight, in traces, of values that one group shows and the other may yet show
_ROUNDING = 1e-13  # a variance this far below the terms it was subtracted from is zero
_SAME = 1e-9  # and then a difference this far below its terms is zero too


class Test(NamedTuple):
    """``t`` is the usual Welch t, fixed minus random. ``score`` is held against the threshold."""

    t: Floats
    score: Floats


def _ratio(difference: Floats, variance: Floats) -> Floats:
    spread = variance > 0
    if np.all(spread):
        return np.clip(difference / np.sqrt(variance), -CERTAIN, CERTAIN)
    ratio = difference / np.sqrt(np.where(spread, variance, 1))
    return np.where(spread, np.clip(ratio, -CERTAIN, CERTAIN), np.sign(difference) * CERTAIN)


def variance_of(mean: Floats, mean_square: Floats) -> Floats:
    """E[y²] − E[y]², and zero where only rounding is left."""
    variance = mean_square - mean * mean
    return np.where(variance > _ROUNDING * mean_square, variance, 0)


def difference_of(means: Floats, variances: Floats) -> Floats:
    """Group 0 minus group 1, and zero where constant groups differ by rounding alone."""
    difference = means[0] - means[1]
    same = (variances.max(axis=0) == 0) & (abs(difference) <= _SAME * abs(means).max(axis=0))
    return np.where(same, 0, difference)


def mixture(counts: Floats, fixed: Floats, random: Floats) -> Floats:
    """The mean over all traces, from the means over each group."""
    return (counts[0] * fixed + counts[1] * random) / (counts[0] + counts[1])


def pooled_score(counts: Floats, difference: Floats, variance: Floats) -> Floats:
    """|difference of the groups' means| over its deviation when the labels are shuffled."""
    score = abs(_ratio(difference, variance * (1 / counts[0] + 1 / counts[1])))
    return np.where(variance > 0, score, 0)


def guarded_test(
    counts: Floats, difference: Floats, usual: Floats, allowed: Floats, pooled: Floats
) -> Test:
    """``usual`` and ``allowed`` are each group's variance per trace, for t and for the score."""
    t = _ratio(difference, usual[0] / (counts[0] - 1) + usual[1] / (counts[1] - 1))
    unseen = _UNSEEN * abs(allowed[0] - allowed[1])
    variance = difference * difference / (counts[0] + counts[1])
    for group in (0, 1):
        variance = variance + (allowed[group] + unseen / counts[group]) / (counts[group] - 1)
    return Test(t, np.minimum(abs(_ratio(difference, variance)), pooled))


def mean_test(counts: Floats, gap: Floats, variances: Floats) -> Test:
    """The first-order test, from the difference of the means and population variances."""
    share = counts[0] / (counts[0] + counts[1])
    overall = share * variances[0] + (1 - share) * (variances[1] + share * gap * gap)
    return guarded_test(counts, gap, variances, variances, pooled_score(counts, gap, overall))


def standardised(moments: Floats, variance: Floats) -> Floats:
    """Moments of the sample over its deviation; a constant sample counts as all zeros."""
    scale = np.where(variance > 0, 1 / np.sqrt(np.where(variance > 0, variance, 1)), 0)
    result = moments.copy()
    for power in range(1, len(moments)):
        result[power:] *= scale
    return result


def skewness_variance(z: Floats) -> Floats:
    """Variance of z³ − 3z − 1.5 γ z², the influence of one trace on the skewness γ."""
    skew = z[3]
    variance = z[6] - 3 * skew * z[5] - 6 * z[4] + 9 * z[2] + skew * skew * (2.25 * z[4] + 8.75)
    return np.where(variance > _SAME * z[6], variance, 0)


def moment_test(order: int, counts: Floats, central: Floats, pooled: Floats) -> Test:
    """Orders 2 and 3 of Schneider and Moradi, *Leakage Assessment Methodology* (CHES 2015).

    They compare (x − μ)² or ((x − μ)/σ)³, with each group's own μ and σ.
    ``central[power, group]`` are moments about each group's mean, and ``pooled[power, group]``
    about the mean of all traces.
    """
    overall, gaps = mixture(counts, pooled[:, 0], pooled[:, 1]), pooled[:, 0] - pooled[:, 1]
    differ = np.maximum(
        pooled_score(counts, gaps[1], overall[2]),
        pooled_score(counts, gaps[2], variance_of(overall[2], overall[4])),
    )
    if order == 2:
        means, usual = central[2], variance_of(central[2], central[4])
        allowed = usual + 2 * means * means / counts[:, None]
    else:
        z, z_gaps = standardised(overall, overall[2]), standardised(gaps, overall[2])
        influence = z_gaps[3] - 3 * z_gaps[1] - 1.5 * z[3] * z_gaps[2]
        differ = np.maximum(differ, pooled_score(counts, influence, skewness_variance(z)))
        z = standardised(central, central[2])
        means, usual = z[3], variance_of(z[3], z[6])
        allowed = np.maximum(usual, skewness_variance(z))
    return guarded_test(counts, difference_of(means, usual), usual, allowed, differ)


def welch_from_sums(counts: ArrayLike, sums: ArrayLike, squares: ArrayLike) -> Test:
    """The first-order test from integer Σx and Σx², each of shape ``(..., 2 groups)``.

    ``counts`` holds the two groups' sizes. For a 0/1 quantity, ``squares`` is ``sums``.
    """
    sizes = np.asarray(counts, np.int64)
    first, second = np.asarray(sums, np.int64), np.asarray(squares, np.int64)
    if sizes.min() < 2:
        return Test(np.zeros(first.shape[:-1]), np.zeros(first.shape[:-1]))
    # Centring on the mean's whole part is exact in integers, so constants stay constant.
    whole, rest = np.divmod(first, sizes)
    fraction = rest / sizes
    variances = (second - whole * (first + rest)) / sizes - fraction * fraction
    gap = (whole[..., 0] - whole[..., 1]) + (fraction[..., 0] - fraction[..., 1])
    return mean_test(sizes.astype(np.float64), gap, np.moveaxis(variances, -1, 0))


def welch_over(
    threshold: float, counts: NDArray[np.int64], sums: NDArray[np.int64], squares: NDArray[np.int64]
) -> Test:
    """``welch_from_sums`` for rows of small numbers, but a score under ``threshold`` may be 0.

    A score is never above |t|, and t costs far less, so most rows need no score.
    """
    test = Test(np.zeros(len(sums)), np.zeros(len(sums)))
    if counts.min() < 2:
        return test
    fixed, random = counts.astype(np.float64)
    gap = sums[:, 0] / fixed - sums[:, 1] / random
    variance = np.zeros(len(sums))
    for group, size in enumerate((fixed, random)):
        total = sums[:, group].astype(np.float64)
        variance += (size * squares[:, group] - total * total) / (size * size * (size - 1))
    test.t[:] = _ratio(gap, variance)
    high = np.flatnonzero(abs(test.t) > threshold * (1 - _SAME))
    if len(high):
        test.t[high], test.score[high] = welch_from_sums(counts, sums[high], squares[high])
    return test
