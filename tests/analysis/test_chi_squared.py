import numpy as np
import pytest
from scipy.stats import chi2_contingency

from togglescope.analysis.chi_squared import Histograms, evidence_needed


def test_p_equals_scipy():
    rng = np.random.default_rng(0)
    groups = (rng.random(3000) < 0.3).astype(int)
    values = rng.binomial(3, 0.5 + 0.03 * groups)
    histograms = Histograms(1)
    for rows in (slice(0, 1000), slice(1000, None)):
        histograms.update(values[rows, None], groups[rows])
    table = [np.bincount(values[groups == group]) for group in (0, 1)]
    assert histograms.evidence()[0] == pytest.approx(-np.log10(chi2_contingency(table).pvalue))


def test_it_sees_four_shares_and_is_silent_on_awkward_samples():
    rng = np.random.default_rng(1)
    groups = rng.integers(0, 2, 2000)
    traces = (rng.random((2000, 600)) < np.geomspace(1e-4, 0.5, 600)).astype(float)
    traces[:, 300:400] = rng.standard_cauchy((2000, 100))
    masks = rng.integers(0, 2, (3, 2000)).sum(axis=0)
    traces[:, 0] = masks + (masks + groups * rng.integers(0, 2, 2000)) % 2
    traces[:, 1], traces[:, 2] = 0.1, groups
    histograms = Histograms(600)
    histograms.update(traces, groups)
    assert np.flatnonzero(histograms.evidence() > evidence_needed(600)).tolist() == [0, 2]
