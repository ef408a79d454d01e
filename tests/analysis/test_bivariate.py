import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from tests.analysis.reference import noise
from togglescope.analysis import TraceError, Tvla, bivariate_tvla


@given(seed=st.integers(0, 2**32), cut=st.integers(0, 300), start=st.integers(0, 8))
def test_t_equals_scipy_on_the_centred_products(seed, cut, start):
    traces, groups = noise(seed, 300, 12)
    traces = np.exp(traces)
    test = bivariate_tvla(12, start, 11)
    test.update(traces[:cut] + 1e6, groups[:cut])
    test.update(traces[cut:] + 1e6, groups[cut:])
    x, y = test.moments.pairs.T
    centred = [traces[groups == g] - traces[groups == g].mean(axis=0) for g in (0, 1)]
    expected = ttest_ind(*(c[:, x] * c[:, y] for c in centred), equal_var=False).statistic
    np.testing.assert_allclose(test.results()[2].t, expected, atol=1e-7)


def test_shares_at_different_times_show_only_in_pairs():
    rng = np.random.default_rng(0)
    groups, secret = rng.integers(0, 2, (2, 4000))
    traces = rng.integers(0, 2, (4000, 40)).astype(np.float32)
    traces[:, 30] = traces[:, 5] != groups * secret
    traces[:, 10], traces[:, 11], traces[:, 12] = 0.1, traces[:, 0], rng.random(4000) < 0.002
    single, pairs = Tvla(40, (1, 2)), bivariate_tvla(40)
    single.update(traces, groups)
    pairs.update(traces, groups)
    assert not any(result.leaks for result in single.results().values())
    assert pairs.moments.pairs[pairs.results()[2].leaking].tolist() == [[5, 30]]


def test_a_window_that_is_too_wide_is_refused():
    with pytest.raises(TraceError, match="2 to 512 samples, not 5000"):
        bivariate_tvla(5000)
