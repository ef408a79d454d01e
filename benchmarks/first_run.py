"""The first `check` after installing, with empty caches, and then the second.

    ./run python -m benchmarks.first_run present80-ti -j 2

With `--write` it renews the list of kernels that a first run compiles ahead. Do that after adding
a kernel that every design needs, or changing one's arguments.
"""

import contextlib
import io
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from typing import Any

from togglescope.experiments.core.kernel_list import LIST, describe, name_of

DESIGN = "present80-ti"  # It is proved in full, so it needs no kernel for sampling.
CACHES = ("NUMBA_CACHE_DIR", "TOGGLESCOPE_CACHE", "MPLCONFIGDIR")
SHORT = ["--traces", "512", "--chips", "1", "--fixed-values", "1"]
COMMANDS = {"check": SHORT, "leak": SHORT, "verify": [], "power": []}


def _call_kernels(command: str) -> list[tuple[str, list[Any]]]:
    from numba.core.dispatcher import Dispatcher

    from togglescope.cli.main import main

    called, for_arguments = [], Dispatcher._compile_for_args

    def noting(dispatcher: Any, *arguments: Any) -> Any:
        described = [describe(dispatcher.typeof_pyval(it)) for it in arguments]
        called.append((name_of(dispatcher.py_func), described))
        return for_arguments(dispatcher, *arguments)

    Dispatcher._compile_for_args = noting
    with contextlib.redirect_stdout(io.StringIO()):
        assert main([command, DESIGN, *COMMANDS[command], "-j", "1", "--no-report"]) == 0
    return called


def kernels_called(command: str) -> list[tuple[str, list[Any]]]:
    """In the order of their first calls, by a process that has called none yet."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_call_kernels, [command])


def write_list() -> None:
    entries: dict[str, dict[str, Any]] = {}
    kernels_called("check")  # Until all are cached, one that another has compiled goes unseen.
    for command in COMMANDS:
        for name, arguments in kernels_called(command):
            entry = {"name": name, "commands": [], "arguments": arguments}
            entries.setdefault(f"{name}{arguments}", entry)["commands"].append(command)
    LIST.write_text("[\n" + ",\n".join(map(json.dumps, entries.values())) + "\n]\n")


def time_runs(arguments: list[str]) -> None:
    command = [sys.executable, "-m", "togglescope.cli", "check", *arguments]
    with tempfile.TemporaryDirectory() as folder:
        caches = {name: f"{folder}/{name}" for name in CACHES}
        for run in ("first", "second"):
            began, before = time.monotonic(), sum(os.times()[2:4])
            done = subprocess.run(command, cwd=folder, env=os.environ | caches, capture_output=True)
            print(
                f"{run} run: {time.monotonic() - began:.1f} s, "
                f"{sum(os.times()[2:4]) - before:.1f} CPU seconds, exit code {done.returncode}"
            )


if __name__ == "__main__":
    if sys.argv[1:] == ["--write"]:
        write_list()
    else:
        time_runs(sys.argv[1:] or ["present80-ti"])
