import numpy as np
import pytest

from togglescope.analysis import Tvla
from togglescope.analysis.prediction import traces_needed


def shared_bit(rng, traces, shares, sigma):
    groups, bit = rng.integers(0, 2, (2, traces))
    masks = rng.integers(0, 2, (shares - 1, traces)).sum(axis=0)
    weight = masks + (groups * bit + masks) % 2
    tvla = Tvla(4, (shares,))
    tvla.update(np.outer(weight, [0, 1, 1, 0]) + sigma * rng.normal(size=(traces, 4)), groups)
    return tvla


@pytest.mark.parametrize(("shares", "sigma"), [(1, 3.0), (2, 1.2), (3, 0.6)])
def test_half_of_the_noisy_runs_detect_with_the_predicted_traces(shares, sigma):
    rng = np.random.default_rng(shares)
    clean = shared_bit(rng, 200_000, shares, 0)
    even, likely = traces_needed(clean.moments, clean.results()[shares], sigma)

    def detected(traces):
        runs = [shared_bit(rng, traces, shares, sigma).results()[shares] for _ in range(30)]
        return np.mean([run.leaks for run in runs])

    assert detected(even // 2) < 0.2 < detected(even) < 0.75 < detected(likely)


def test_without_a_leak_nothing_is_predicted():
    tvla = Tvla(3)
    tvla.update(np.ones((200, 3)), np.arange(200) % 2)
    assert traces_needed(tvla.moments, tvla.results()[1], 1.0) == [None, None]
