"""t-tests and CPA on int16 traces, on one thread, beside SCALib where it is installed.

    ./run python -m pip install --target .venv/scalib --no-deps scalib py-cpuinfo
    PYTHONPATH=.venv/scalib ./run python benchmarks/trace_statistics.py

SCALib is under the AGPL, and is no dependency of togglescope. Times are CPU time, best of three.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from togglescope.analysis import Cpa, Moments, Tvla
from togglescope.experiments.traces.cipher_models import AES_SBOX, MODELS

BATCH = 10_000
SHAPES = ((400_000, 250), (40_000, 5_000), (4_000, 50_000))
CPA_SHAPES = ((400_000, 250), (100_000, 2_000))


def batches(*arrays: NDArray) -> list[list[NDArray]]:
    return [[it[at : at + BATCH] for it in arrays] for at in range(0, len(arrays[0]), BATCH)]


def our_moments(traces: NDArray, groups: NDArray, order: int) -> NDArray:
    moments = Moments(traces.shape[1], order)
    for batch in batches(traces, groups):
        moments.update(*batch)
    return np.array([moments.test(each).t for each in range(1, order + 1)])


def our_tvla(traces: NDArray, groups: NDArray, order: int) -> NDArray:
    tvla = Tvla(traces.shape[1], range(1, order + 1))
    for batch in batches(traces, groups):
        tvla.update(*batch)
    return np.array([result.t for result in tvla.results().values()])


def their_t(traces: NDArray, groups: NDArray, order: int) -> NDArray:
    from scalib.metrics import Ttest

    test = Ttest(d=order)
    for batch in batches(traces, groups):
        test.fit_u(*batch)
    return test.get_ttest()


def our_cpa(traces: NDArray, plaintext: NDArray) -> NDArray:
    cpa = Cpa(traces.shape[1], MODELS["aes-sbox-hw"])
    for batch, data in batches(traces, plaintext):
        cpa.update(batch, plaintext=data)
    return np.array([cpa.correlations(part) for part in range(16)])


def their_cpa(traces: NDArray, plaintext: NDArray) -> NDArray:
    from scalib.attacks import Cpa as TheirCpa

    cpa = TheirCpa(256, TheirCpa.Xor)
    for batch in batches(traces, plaintext):
        cpa.fit_u(*batch)
    weights = np.bitwise_count(AES_SBOX).astype(np.float64)
    return cpa.get_correlation(np.tile(weights[None, :, None], (16, 1, traces.shape[1])))


def measure(work: Callable[[], NDArray], samples: int) -> tuple[float, NDArray]:
    """Millions of samples a second, and the result."""
    times = []
    for _ in range(3):
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
    return samples / min(times) / 1e6, result


def report(name: str, traces: NDArray, ours: list[Callable], theirs: Callable) -> None:
    runs = [measure(work, traces.size) for work in ours]
    line = f"{name:9}{traces.shape!s:16}" + "".join(f"{rate:12.0f}" for rate, _ in runs).rjust(24)
    if find_spec("scalib"):
        rate, result = measure(theirs, traces.size)
        line += f"{rate:9.0f}{abs(result - runs[0][1]).max():12.1e}"
    print(line, flush=True)


def main() -> None:
    os.environ["SCALIB_NUM_THREADS"] = "1"
    rng = np.random.default_rng(0)
    print(f"{'million samples/s':25}{'final only':>12}{'with looks':>12}{'SCALib':>9}  difference")
    for shape in SHAPES:
        traces = rng.integers(-2048, 2048, shape, np.int16)
        groups = rng.integers(0, 2, shape[0], np.uint16)
        for order in (1, 2, 3):
            *ours, theirs = (
                partial(work, traces, groups, order) for work in (our_moments, our_tvla, their_t)
            )
            report(f"order {order}", traces, ours, theirs)
    for shape in CPA_SHAPES:
        traces = rng.integers(-2048, 2048, shape, np.int16)
        data = rng.integers(0, 256, (shape[0], 16), np.uint16)
        report("CPA", traces, [partial(our_cpa, traces, data)], partial(their_cpa, traces, data))


if __name__ == "__main__":
    main()
