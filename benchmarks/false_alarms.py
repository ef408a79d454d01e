"""How often the usual t and the deciding score pass a threshold when nothing leaks.

    ./run python benchmarks/false_alarms.py [SAMPLES]

Each case is SAMPLES independent samples (default 100,000), followed over the looks from 128 to
4,096 traces. A two-valued sample is also enumerated exactly, down to the tails that matter.
"""

import sys
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom, norm

from togglescope.analysis.moments import Moments
from togglescope.analysis.tvla import looks
from togglescope.analysis.welch import mean_test, moment_test

Draw = Callable[[np.random.Generator, tuple[int, int]], NDArray]
TRACES = 4096
CHUNK = 5000


def discrete(values: list[float], weights: list[int]) -> Draw:
    table = np.repeat(np.float32(values), weights)
    return lambda rng, shape: table[rng.integers(0, len(table), shape, np.uint16)]


def gaussian(rng: np.random.Generator, shape: tuple[int, int]) -> NDArray:
    return rng.standard_normal(shape, np.float32)


def alike(draw: Draw) -> tuple[Draw, Draw, tuple[int, ...]]:
    return draw, draw, (1, 2, 3)


# The fixed group, the random group, and the orders at which their moments are equal.
CASES = {
    "Gaussian": alike(gaussian),
    "constant": alike(discrete([0.1], [1])),
    "two values, p = 1/2": alike(discrete([0.1, 7.3], [1, 1])),
    "two values, p = 1/16": alike(discrete([0.1, 7.3], [15, 1])),
    "rare event, p = 1/500": alike(discrete([0.1, 7.3], [499, 1])),
    "rare events of both signs": alike(discrete([-5, 0, 5], [1, 198, 1])),
    "two values and a rare large one": alike(discrete([0, 1, 40], [150, 150, 1])),
    "two shares: constant against 0, 1, 2": (
        discrete([1], [1]),
        discrete([0, 1, 2], [1, 2, 1]),
        (1, 3),
    ),
    "constant against skewed": (discrete([1], [1]), discrete([0, 4], [3, 1]), (1,)),
    "three shares": (discrete([0, 2], [1, 3]), discrete([0, 1, 2, 3], [1, 3, 3, 1]), (1, 2)),
    "four shares": (
        discrete([1, 3], [1, 1]),
        discrete([0, 1, 2, 3, 4], [1, 4, 6, 4, 1]),
        (1, 2, 3),
    ),
}


def simulate(case: str, samples: int, traces: int = TRACES) -> tuple[NDArray, NDArray]:
    """|t| and the score, each of shape ``(looks × orders, samples)``."""
    fixed, random, orders = CASES[case]
    rng, chunks = np.random.default_rng(0), []
    for start in range(0, samples, CHUNK):
        width = min(CHUNK, samples - start)
        moments, tests = Moments(width, 3), []
        for count in looks(traces):
            new = count - int(moments.counts.sum())
            ones = rng.binomial(new, 0.5)
            for group, draw, size in ((0, fixed, new - ones), (1, random, ones)):
                moments.update(draw(rng, (size, width)), np.full(size, group))
            tests += [moments.test(order) for order in orders]
        chunks.append(abs(np.array(tests)))
    t, score = np.concatenate(chunks, axis=2).swapaxes(0, 1)
    return t, score


def exact_tails(sizes: tuple[int, int], level: float) -> NDArray:
    """``[statistic, order]``: the chance that |t| and the score pass ``level``, at the worst p."""
    counts = np.array(sizes, float)
    ones = np.array(np.meshgrid(*(np.arange(n + 1) for n in sizes), indexing="ij")).reshape(2, -1)
    share = ones / counts[:, None]

    def about(mean: NDArray) -> NDArray:
        return np.array([share * (1 - mean) ** k + (1 - share) * (-mean) ** k for k in range(7)])

    central, pooled = about(share), about(ones.sum(axis=0) / counts.sum())
    tests = [mean_test(counts, share[0] - share[1], central[2])]
    tests += [moment_test(order, counts, central, pooled) for order in (2, 3)]
    over = (abs(np.array(tests)) > level).swapaxes(0, 1)
    chances = np.array([*np.geomspace(1e-4, 0.1, 30), *np.linspace(0.12, 0.5, 20)])[:, None]
    weights = binom.pmf(ones[0], sizes[0], chances) * binom.pmf(ones[1], sizes[1], chances)
    return (over @ weights.T).max(axis=2)


def main() -> None:
    samples = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    print(f"Tests over 4.5, per million; a normal statistic gives {2e6 * norm.sf(4.5):.1f}")
    print(f"{'case':40}{'|t|':>9}{'score':>8}{'max |t|':>10}{'max score':>11}")
    for case in CASES:
        t, score = simulate(case, samples)
        rates = f"{1e6 * (t > 4.5).mean():9.1f}{1e6 * (score > 4.5).mean():8.1f}"
        print(f"{case:40}{rates}{t.max():10.3g}{score.max():11.2f}", flush=True)
    print(f"\nTwo values, exactly: the chance of passing 6; a normal one has {2 * norm.sf(6):.0e}")
    print(f"{'groups':12}{'|t| at orders 1, 2, 3':30}score at orders 1, 2, 3")
    for sizes in ((64, 64), (50, 78), (256, 256), (40, 400)):
        t, score = (" ".join(f"{p:8.0e}" for p in row) for row in exact_tails(sizes, 6.0))
        print(f"{sizes!s:12}{t:30}{score}")


if __name__ == "__main__":
    main()
