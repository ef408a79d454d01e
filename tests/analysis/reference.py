"""The statistics in two passes of plain NumPy and SciPy."""

import numpy as np
from scipy.stats import ttest_ind


def welch(traces, groups, order=1):
    def prepared(x):
        x = x.astype(np.float64)
        centred = x - x.mean(axis=0)
        return x if order == 1 else centred**2 if order == 2 else (centred / x.std(axis=0)) ** 3

    fixed, random = prepared(traces[groups == 0]), prepared(traces[groups == 1])
    return ttest_ind(fixed, random, equal_var=False).statistic


def noise(seed, traces, samples):
    """Gaussian traces, and groups interleaved at random."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(traces, samples)), rng.integers(0, 2, traces).astype(np.uint8)
