import hashlib
import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.reference import noise, welch
from togglescope.analysis import Moments, TraceError


@given(
    seed=st.integers(0, 2**32),
    samples=st.sampled_from([1, 7, 515]),
    cuts=st.lists(st.integers(0, 300), max_size=5),
    dtype=st.sampled_from(["f4", "f8", "i2", ">i4"]),
    top=st.integers(1, 3),
)
def test_t_equals_scipy_however_traces_are_split_and_merged(seed, samples, cuts, dtype, top):
    traces, groups = noise(seed, 300, samples)
    traces = (100 * np.exp(traces / 2)).astype(dtype)
    total = Moments(samples, top)
    for start, stop in pairwise([0, *sorted(cuts), 300]):
        part = Moments(samples, top)
        part.update(traces[start:stop], groups[start:stop])
        total.merge(pickle.loads(pickle.dumps(part)))
    for order in range(1, top + 1):
        t, score = total.test(order)
        np.testing.assert_allclose(t, welch(traces, groups, order), atol=1e-9)
        assert (score <= abs(t) + 1e-12).all()


@pytest.mark.parametrize("dtype", [np.int16, np.uint16, np.int8])
def test_first_order_sums_of_integers_hold_at_the_ends_of_their_range(dtype):
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    groups = np.append(np.ones(20_000, int), rng.integers(0, 2, 20_000))
    traces = rng.integers(limits.min, limits.max, (len(groups), 3), dtype, endpoint=True)
    traces[:, 0] = limits.max - (traces[:, 0] & 1)
    traces[:, 1] = limits.min + (traces[:, 1] & 1)
    for part in (traces, np.tile(traces[-200:], 400)):
        moments = Moments(part.shape[1])
        moments.update(part, groups[-len(part) :])
        exact = welch(part.astype(np.float64) - part[0], groups[-len(part) :])
        np.testing.assert_allclose(moments.test(1).t, exact, atol=1e-9)


def test_a_mean_of_a_million_costs_no_accuracy():
    small, groups = noise(1, 200_000, 4)
    large = small + 1e6
    moments = Moments(4, 3)
    for start in range(0, len(large), 30_000):
        moments.update(large[start : start + 30_000], groups[start : start + 30_000])
    for order in (1, 2, 3):
        exact = welch(large - 1e6, groups, order)
        np.testing.assert_allclose(moments.test(order).t, exact, atol=1e-10)


@given(value=st.floats(-1e9, 1e9), size=st.integers(1, 70))
def test_constant_samples_give_zero_if_equal_and_1e9_if_not(value, size):
    _, groups = noise(2, 200, 1)
    traces = np.stack([np.full(200, value), value + groups], axis=1)
    moments = Moments(2, 3)
    for start in range(0, 200, size):
        moments.update(traces[start : start + size], groups[start : start + size])
    assert moments.test(1).t.tolist() == [0, -1e9]
    assert moments.test(1).score.tolist() == [0, pytest.approx(200**0.5)]
    assert not np.any([moments.test(2), moments.test(3)])


def test_the_bits_are_those_of_every_other_cpu():
    """The digest was checked with AVX-512, AVX2 and plain SSE2 code."""
    numbers = np.arange(3000 * 37, dtype=np.int64).reshape(3000, 37)
    traces = (numbers * numbers % 10007 / 7).astype(np.float32)
    moments = Moments(37, 3)
    for start in (0, 1000, 2000):
        moments.update(traces[start : start + 1000], numbers[start : start + 1000, 0] % 11 % 2)
    results = np.array([moments.test(order) for order in (1, 2, 3)], "<f8")
    assert hashlib.sha256(results.tobytes()).hexdigest()[:16] == "91c87c3f7f75a909"


@pytest.mark.parametrize(
    ("traces", "groups", "message"),
    [
        ([[1.0, 2.0], [3.0, np.nan]], [0, 1], "trace 1, sample 1 is NaN"),
        ([[1.0, 2.0], [np.inf, 0]], [0, 1], "trace 1, sample 0 is inf"),
        ([[1.0, 2.0], [3.0, 4.0]], [0, 2], "trace 1 has the group label 2"),
        ([[1.0, 2.0], [3.0, 4.0]], [0], "2 traces need 2 group labels"),
        ([[1.0], [3.0]], [0, 1], r"shape \(traces, 2\)"),
    ],
)
def test_a_bad_batch_is_refused_whole(traces, groups, message):
    moments = Moments(2)
    with pytest.raises(TraceError, match=message):
        moments.update(traces, groups)
    assert not moments.counts.any()
