"""On a first run, compile the kernels on the other cores while the command gets under way.

numba compiles under one lock per process, so threads cannot help. Helper processes fill its cache
on disk instead. They start with the kernel that the command needs last, until they meet it.
"""

import contextlib
import fcntl
import gc
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from typing import Any

from .kernel_list import Kernel, listed_kernels

_MOST_HELPERS = 3  # Each takes a second or two to start, and some 250 MB.
_SECONDS_TO_END = 3


@contextlib.contextmanager
def precompiling(command: str, threads: int) -> Iterator[list["subprocess.Popen[bytes]"]]:
    """Helpers for as long as the context lasts: none on one thread, or where little is missing."""
    with contextlib.ExitStack() as stack:
        helpers = []
        missing = _missing(command) if threads > 1 else []
        # Without helpers the command compiles all by itself.
        with contextlib.suppress(OSError):
            if len(missing) > 1:
                locks = stack.enter_context(tempfile.TemporaryFile()).fileno()
                for name in {listed_kernels()[number].name for number in missing}:
                    stack.enter_context(_taking_turns(locks, name))
                for _ in range(min(threads - 1, len(missing) - 1, _MOST_HELPERS)):
                    helpers.append(stack.enter_context(_helper(locks, missing[::-1])))
        yield helpers


def _missing(command: str) -> list[int]:
    missing = []
    for number, kernel in enumerate(listed_kernels()):
        # Whatever is wrong with a kernel or its cache is for its caller to report.
        with contextlib.suppress(Exception):
            if command in kernel.commands and not kernel.is_compiled:
                missing.append(number)
    return missing


@contextlib.contextmanager
def _locked(locks: int, name: str, *, wait: bool) -> Iterator[None]:
    """A byte of the file stands for a function, whose signatures all share one index in the cache.

    Raises ``OSError`` if another process has it and ``wait`` is false.
    """
    byte = [kernel.name for kernel in listed_kernels()].index(name)
    fcntl.lockf(locks, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB), 1, byte)
    try:
        yield
    finally:
        fcntl.lockf(locks, fcntl.LOCK_UN, 1, byte)


@contextlib.contextmanager
def _taking_turns(locks: int, name: str) -> Iterator[None]:
    """Let a kernel wait for the process that is compiling it, and then find it in the cache."""
    from numba.core.compiler_lock import global_compiler_lock

    dispatcher = next(kernel for kernel in listed_kernels() if kernel.name == name).dispatcher
    compile_at_once = dispatcher.compile

    def compile_in_turn(signature: Any) -> Any:
        with global_compiler_lock, contextlib.ExitStack() as turn:
            with contextlib.suppress(OSError):  # Some file systems have no locks.
                turn.enter_context(_locked(locks, name, wait=True))
            return compile_at_once(signature)

    dispatcher.compile = compile_in_turn
    try:
        yield
    finally:
        dispatcher.compile = compile_at_once


@contextlib.contextmanager
def _helper(locks: int, numbers: list[int]) -> Iterator["subprocess.Popen[bytes]"]:
    """It ends when its standard input does, and so also when this process is killed."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(locks), *map(str, numbers)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[locks],
        start_new_session=True,  # Ctrl-C could else stop it halfway through a write.
    )
    try:
        yield process
    finally:
        try:
            process.communicate(timeout=_SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _help(locks: int, kernels: list[Kernel]) -> None:
    # numba writes the index before the code. Cut in between, it would name an older version's.
    saving = threading.Lock()

    def end_with_the_command() -> None:
        os.read(sys.stdin.fileno(), 1)
        with saving:
            os._exit(0)

    def in_one_piece(save: Callable[..., None]) -> Callable[..., None]:
        def save_whole(*arguments: Any) -> None:
            with saving:
                save(*arguments)

        return save_whole

    threading.Thread(target=end_with_the_command, daemon=True).start()
    gc.set_threshold(100_000)
    from numba.core.caching import Cache

    Cache.save_overload = in_one_piece(Cache.save_overload)
    for kernel in kernels:
        with contextlib.suppress(Exception), _locked(locks, kernel.name, wait=False):
            if not kernel.is_compiled:
                kernel.dispatcher.compile(kernel.signature)
    os._exit(0)


if __name__ == "__main__":
    _help(int(sys.argv[1]), [listed_kernels()[int(number)] for number in sys.argv[2:]])
