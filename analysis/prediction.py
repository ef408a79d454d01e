"""From traces with little noise, how many a noisier measurement will need."""

import math
from collections.abc import Sequence

import numpy as np

from .moments import Moments
from .tvla import OrderResult, looks, threshold_for
from .welch import Floats, skewness_variance, standardised, variance_of

MOST_TRACES = 10**15


def _with_noise(central: Floats, sigma: float) -> Floats:
    """Central moments after independent Gaussian noise is added."""
    noisy = np.zeros_like(central)
    for power in range(len(central)):
        gaussian = 1.0
        for k in range(0, power + 1, 2):
            noisy[power] += math.comb(power, k) * gaussian * central[power - k]
            gaussian *= (k + 1) * sigma * sigma
    return noisy


def _growth(moments: Moments, result: OrderResult, sigma: float) -> tuple[Floats, Floats]:
    """For each leaking sample: the expected |t| over √traces, and the deviation of t."""
    central = _with_noise(moments.central()[:, :, result.leaking], sigma)
    if result.order == 1:
        difference, usual = moments.gap[result.leaking], central[2]
    elif result.order == 2:
        difference, usual = central[2, 0] - central[2, 1], variance_of(central[2], central[4])
    else:
        z = standardised(central, central[2])
        difference, usual = z[3, 0] - z[3, 1], variance_of(z[3], z[6])
    actual = skewness_variance(z) if result.order == 3 else usual
    # An estimated t² is too large by one.
    unbiased = np.sqrt(np.maximum(1 - 1 / result.t[result.leaking] ** 2, 0))
    variance = np.maximum(2 * usual.sum(axis=0), 1e-300)
    rate = unbiased * abs(difference) / np.sqrt(variance + difference * difference)
    return rate, np.sqrt(np.maximum(2 * actual.sum(axis=0) / variance, 1e-6))


def traces_needed(
    moments: Moments,
    result: OrderResult,
    sigma: float,
    chances: Sequence[float] = (0.5, 0.9),
    tests: int | None = None,
) -> list[int | None]:
    """The traces with which ``result``'s leak is detected with each chance, under more noise.

    The noise is white and Gaussian, and adds to any in ``moments``. The groups are of one size.
    ``tests`` is the number of tests per look, which sets the threshold; by default, the samples.
    None stands for no leak to extrapolate from, or for more than 1e15 traces.
    """
    from scipy.special import ndtr

    rate, deviation = _growth(moments, result, sigma)

    def chance_with(traces: int) -> float:
        threshold = threshold_for((tests or moments.samples) * len(looks(traces)))
        return 1 - float(ndtr((threshold - rate * math.sqrt(traces)) / deviation).prod())

    def fewest(chance: float) -> int | None:
        low, high = 4, MOST_TRACES
        if chance_with(high) < chance:
            return None
        while high - low > 1 + low // 1000:
            middle = max(math.isqrt(low * high), low + 1)
            low, high = (middle, high) if chance_with(middle) < chance else (low, middle)
        return round(high, 3 - len(str(high)))

    return [fewest(chance) for chance in chances]
