"""Write a large int16 trace set, run ``tvla`` on it, and report the peak memory.

    ./run python benchmarks/large_trace_set.py [GIGABYTES] [SAMPLES]

The set is written to the temporary folder, and deleted afterwards.
"""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from togglescope.analysis import write_traces

LEAKING_SAMPLE = 1234


def blocks(traces: int, samples: int) -> Iterator[tuple[NDArray, dict[str, NDArray]]]:
    """One block of noise serves throughout; fresh labels keep it independent of the groups."""
    rng = np.random.default_rng(0)
    noise = rng.integers(-100, 100, (5_000_000 // samples, samples), np.int16)
    for start in range(0, traces, len(noise)):
        block = noise[: traces - start]
        groups = rng.integers(0, 2, len(block), np.uint8)
        block[:, LEAKING_SAMPLE] = rng.integers(-100, 100, len(block)) + 5 * groups
        yield block, {"groups": groups}


def main() -> None:
    gigabytes = float(sys.argv[1]) if len(sys.argv) > 1 else 10
    samples = int(sys.argv[2]) if len(sys.argv) > 2 else 5000
    traces = round(gigabytes * 1e9 / (2 * samples))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "traces.npy")
        write_traces(path, blocks(traces, samples), traces)
        command = ["tvla", str(path), "--order", "1,2,3", "--out", folder, "--json"]
        run = subprocess.run(
            [sys.executable, "-m", "togglescope.cli", *command], stdout=subprocess.PIPE
        )
        size = path.stat().st_size
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{size / 1e9:.1f} GB: {traces:,} traces of {samples:,} samples")
    print(
        f"peak memory {usage.ru_maxrss / 1024:.0f} MB, {usage.ru_utime + usage.ru_stime:.1f} CPU-s"
    )
    for order, result in json.loads(run.stdout)["orders"].items():
        peak = f"|t| {result['max_abs_t']:.1f} at {result['sample']}"
        print(f"order {order}: {result['verdict']}, {peak}")


if __name__ == "__main__":
    main()
