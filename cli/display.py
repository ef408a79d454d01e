"""Show an outcome's summary, and the progress of long work, on the terminal."""

import logging
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from ..experiments.core.outcome import Heading, Outcome, Table, Text
from ..experiments.core.progress import Progress

_STYLES = {"plain": "", "good": "bold green", "warning": "yellow", "bad": "bold red"}
_SECONDS_BETWEEN_LINES = 15
_PIPE_WIDTH = 400
_COMPILING = "Compiling for this CPU, once"


def printable(text: str) -> str:
    """A name from a user's file must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def show(outcome: Outcome) -> None:
    import rich.table
    from rich import box
    from rich.console import Console

    class Terminal(Console):
        def on_broken_pipe(self) -> None:
            # Rich would exit with 1, which reads as a leak.
            raise BrokenPipeError

    width = None if sys.stdout.isatty() else _PIPE_WIDTH
    console = Terminal(markup=False, highlight=False, emoji=False, width=width)
    for index, block in enumerate(outcome.summary):
        if isinstance(block, Heading):
            console.print("\n" * (index > 0) + printable(block.text), style="bold underline")
        elif isinstance(block, Text):
            console.print(printable(block.text), style=_STYLES[block.tone], soft_wrap=True)
        elif isinstance(block, Table):
            if block.title:
                console.print(printable(block.title), style="italic")
            lines = box.SIMPLE_HEAD if block.columns else None
            table = rich.table.Table(box=lines, show_header=bool(block.columns), show_edge=False)
            for name in block.columns or [""] * max(map(len, block.rows), default=0):
                table.add_column(printable(name), overflow="fold")
            for row in block.rows:
                table.add_row(*map(printable, row))
            console.print(table)
    if "report" in outcome.data:
        console.print(f"\nReport: {printable(outcome.data['report'])}", soft_wrap=True)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar on standard error if that is a terminal, or else a line now and then."""
    shown = _Bar() if sys.stderr.isatty() else _Lines()
    compiling = logging.getLogger("togglescope.compiling")
    compiling.setLevel(logging.DEBUG)
    compiling.addFilter(shown.count_compiled)
    try:
        with shown.display if isinstance(shown, _Bar) else nullcontext():
            yield shown
    finally:
        compiling.removeFilter(shown.count_compiled)


class _Shown(Progress):
    def warn(self, message: str) -> None:
        print(f"togglescope: warning: {printable(message)}", file=sys.stderr)


class _Bar(_Shown):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self.display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self.display.add_task("Starting", total=None)
        self._compiling = self.display.add_task("", total=None, visible=False)
        self._compiled = 0

    def count_compiled(self, _record: logging.LogRecord) -> bool:
        """Show a line for the rest of this stage. The record goes no further."""
        self._compiled += 1
        label = f"{_COMPILING}: function {self._compiled}"
        self.display.update(self._compiling, description=label, visible=True)
        return False

    def start(self, label: str, total: float | None = None) -> None:
        ended, self._task = self._task, self.display.add_task(printable(label), total=total)
        self.display.remove_task(ended)
        self.display.update(self._compiling, visible=False)

    def advance(self, steps: float = 1) -> None:
        self.display.advance(self._task, steps)


class _Lines(_Shown):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._compiled = 0
        self.start("")

    def count_compiled(self, _record: logging.LogRecord) -> bool:
        """Say it at the first. The record goes no further."""
        self._compiled += 1
        if self._compiled == 1:
            with suppress(OSError):  # It would pass for a fault of the compiler.
                print(_COMPILING, file=sys.stderr)
        return False

    def start(self, label: str, total: float | None = None) -> None:
        self._label, self._total, self._done = printable(label), total, 0.0
        self._began = self._printed = time.monotonic()

    def advance(self, steps: float = 1) -> None:
        with self._lock:
            self._done += steps
            now = time.monotonic()
            if self._total and self._done and now - self._printed >= _SECONDS_BETWEEN_LINES:
                self._printed, share = now, self._done / self._total
                left = (now - self._began) * (1 / share - 1)
                print(f"{self._label}: {share:.0%}, about {left:.0f} s left", file=sys.stderr)
