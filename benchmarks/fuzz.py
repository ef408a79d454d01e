"""Fuzz every reader for some CPU-seconds each. The cases that go wrong are kept in FOLDER.

./run python -m benchmarks.fuzz FOLDER [SECONDS [SEED [TARGET ...]]]
"""

import sys
from pathlib import Path

from tests.fuzz.harness import fuzz
from tests.fuzz.targets import TARGETS


def main(folder: str, seconds: str = "15", seed: str = "1", *names: str) -> int:
    root, found = Path(folder).resolve(), 0
    for name in names or TARGETS:
        tally = fuzz(TARGETS[name], root / name, 10**7, int(seed), float(seconds))
        print(f"{name}: {dict(tally.outcomes)}", flush=True)
        for finding, kept in tally.findings.items():
            print(f"  {finding}: {kept}", flush=True)
        found += len(tally.findings)
    return int(found > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
