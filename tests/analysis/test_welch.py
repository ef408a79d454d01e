import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from benchmarks.false_alarms import CASES, exact_tails, simulate
from tests.analysis.reference import noise
from togglescope.analysis import Moments
from togglescope.analysis.welch import welch_from_sums, welch_over


@pytest.mark.parametrize("case", CASES)
def test_the_score_raises_no_false_alarm_at_any_look(case):
    _, score = simulate(case, 1500, traces=1024)
    assert score.max() < 5


def test_the_usual_t_would():
    t, _ = simulate("two values, p = 1/2", 1500, traces=1024)
    assert t.max() > 6


@pytest.mark.parametrize("sizes", [(64, 64), (50, 78)])
def test_two_valued_samples_have_a_thinner_tail_than_the_normal(sizes):
    t, score = exact_tails(sizes, 6.0)
    assert score.max() < 2 * norm.sf(6) < t.max()


@pytest.mark.parametrize("shares", [1, 2, 3])
def test_a_shared_bit_leaks_at_the_order_of_its_shares_and_no_lower(shares):
    rng = np.random.default_rng(shares)
    groups = rng.integers(0, 2, 8000)
    masks = rng.integers(0, 2, (shares - 1, 8000))
    bit = groups * rng.integers(0, 2, 8000)
    weight = masks.sum(axis=0) + (bit + masks.sum(axis=0)) % 2
    moments = Moments(1, 3)
    moments.update(weight[:, None], groups)
    scores = [moments.test(order).score[0] for order in range(1, shares + 1)]
    assert scores[-1] > 10
    assert max(scores[:-1], default=0) < 4.5


def test_the_score_is_close_to_t_where_t_can_be_trusted():
    traces, groups = noise(3, 20_000, 3)
    traces[groups == 0, 0] += 0.08
    traces[groups == 0, 1] *= 1.06
    traces[groups == 0, 2] += 0.06 * (traces[groups == 0, 2] ** 2 - 1)
    moments = Moments(3, 3)
    moments.update(traces, groups)
    for order in (1, 2, 3):
        t, score = moments.test(order)
        assert 4 < 0.98 * abs(t[order - 1]) < score[order - 1]


@given(seed=st.integers(0, 2**32), base=st.sampled_from([0, 10**6]), spread=st.integers(1, 5))
def test_integer_sums_give_the_same_test(seed, base, spread):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, 2, 100)
    toggles = base + rng.integers(0, spread, (100, 6)) + np.outer(groups, np.arange(6) % 2)
    moments = Moments(6)
    moments.update(toggles, groups)
    sums, squares = (
        np.stack([x[groups == g].sum(axis=0) for g in (0, 1)], axis=-1)
        for x in (toggles, toggles**2)
    )
    result = welch_from_sums(moments.counts, sums, squares)
    np.testing.assert_allclose(result, moments.test(1), atol=1e-9)


@given(seed=st.integers(0, 2**32), threshold=st.floats(0.5, 6), spread=st.integers(1, 5))
def test_leaving_out_low_scores_keeps_every_t_and_every_high_score(seed, threshold, spread):
    rng = np.random.default_rng(seed)
    groups = np.arange(200) % 3 == 0
    rare = rng.random((200, 30)) < np.linspace(0, 1, 30)
    toggles = rng.integers(0, spread, (200, 30)) + (rare & groups[:, None]) + np.arange(30) % 4
    sums, squares = (
        np.stack([x[groups == g].sum(axis=0) for g in (0, 1)], axis=-1)
        for x in (toggles, toggles**2)
    )
    counts = np.bincount(groups)
    whole, part = (
        welch_from_sums(counts, sums, squares),
        welch_over(threshold, counts, sums, squares),
    )
    np.testing.assert_allclose(part.t, whole.t, atol=1e-9)
    high = whole.score > threshold
    assert high.any()
    assert (part.score[high] == whole.score[high]).all()
    assert (part.score[~high] <= threshold).all()
