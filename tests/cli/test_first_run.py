"""Compiling ahead, and saying so, while numba's cache is empty."""

import contextlib
import fcntl
import os
import pty
import signal
import subprocess
import sys

import psutil
import pytest

from benchmarks.first_run import kernels_called
from togglescope.experiments.core import precompiling as module
from togglescope.experiments.core.kernel_list import describe, listed_kernels
from togglescope.experiments.core.precompiling import precompiling

RENEW = "renew the list with: ./run python -m benchmarks.first_run --write"


def number_of(name):
    return [kernel.name for kernel in listed_kernels()].index(name)


def test_the_list_has_what_check_calls_and_nothing_is_started_once_that_is_cached():
    listed = [(it.name, it.arguments) for it in listed_kernels() if "check" in it.commands]
    assert [it for it in kernels_called("check") if it not in listed] == [], RENEW
    for kernel in listed_kernels():
        assert list(map(describe, kernel.signature)) == kernel.arguments
        assert kernel.is_compiled or "check" not in kernel.commands, RENEW
    with precompiling("check", threads=2) as helpers:
        assert helpers == []


def test_a_helper_fills_the_cache_but_leaves_a_kernel_that_is_taken(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    free, taken = number_of("analysis.moments:_shift"), number_of("analysis.moments:_power_sums")
    with (tmp_path / "locks").open("w") as locks:
        fcntl.lockf(locks, fcntl.LOCK_EX, 1, taken)
        with module._helper(locks.fileno(), [taken, free]) as helper:
            assert helper.wait(timeout=300) == 0
    assert [path.name.split("-")[0] for path in tmp_path.rglob("*.nbc")] == ["moments._shift"]


def test_one_thread_starts_no_helper_and_one_that_cannot_start_is_no_error(monkeypatch):
    monkeypatch.setattr(module, "_missing", lambda command: [0, 1, 2])
    with precompiling("check", threads=1) as helpers:
        assert helpers == []
    with precompiling("check", threads=2) as (helper,):
        pass
    assert helper.returncode is not None
    monkeypatch.setattr(sys, "executable", "absent")
    with precompiling("check", threads=2) as helpers:
        assert helpers == []


@pytest.mark.parametrize(
    ("channel", "stop", "code"), [(pty.openpty, signal.SIGINT, 130), (os.pipe, signal.SIGKILL, -9)]
)
def test_a_first_run_says_that_it_compiles_and_leaves_no_helper(tmp_path, channel, stop, code):
    screen, stderr = channel()
    command = [sys.executable, "-m", "togglescope.cli", "check", "dom-and", "-j", "2"]
    environment = os.environ | {"TERM": "xterm", "NUMBA_CACHE_DIR": str(tmp_path)}
    with subprocess.Popen(command, stderr=stderr, env=environment) as process:
        os.close(stderr)
        shown = b""
        while b"Compiling for this CPU" not in shown:
            chunk = os.read(screen, 4096)
            assert chunk, shown
            shown += chunk
        (helper,) = psutil.Process(process.pid).children()
        process.send_signal(stop)
        assert process.wait(timeout=60) == code
    os.close(screen)
    if stop == signal.SIGKILL:
        psutil.wait_procs([helper], timeout=2)
    with contextlib.suppress(psutil.NoSuchProcess):
        assert helper.status() == psutil.STATUS_ZOMBIE
