"""The ``togglescope`` program: run one command, and turn what comes of it into an exit code."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from ..experiments.endings import NO_VERDICT, ending_of, error_data
from ..experiments.errors import InputError
from ..experiments.runner import execute, to_json
from .arguments import overview, parse
from .display import printable, progress_display, show

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # Importing numba makes so many objects that collecting among them slows start and exit.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    arguments = list(sys.argv[1:] if argv is None else argv)
    as_json = "--json" in arguments
    try:
        return _run([word for word in arguments if word != "--json"], as_json)
    except SystemExit as help_printed:
        return int(help_printed.code or 0)
    except BrokenPipeError:
        # Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return NO_VERDICT
    except KeyboardInterrupt:
        return _fail(INTERRUPTED, "interrupted", as_json)
    except Exception as error:
        return _fail(*ending_of(error), as_json)


def _run(arguments: list[str], as_json: bool) -> int:
    if not arguments:
        raise InputError(f"no command given\n\n{overview()}")
    if arguments[0] in ("-h", "--help", "help"):
        print(overview())
        return 0
    if arguments[0] == "--version":
        from importlib.metadata import version

        print(f"togglescope {version('togglescope')}")
        return 0
    request = parse(arguments[0], arguments[1:])
    # A print in a user's model or stimulus must not spoil the JSON.
    with progress_display() as progress, redirect_stdout(sys.stderr):
        outcome = execute(request.command, request.subjects, request.options, progress)
    if as_json:
        sys.stdout.write(to_json(outcome.data))
    else:
        show(outcome)
    return outcome.exit_code


def _fail(code: int, message: str, as_json: bool) -> int:
    print(f"togglescope: error: {printable(message)}", file=sys.stderr)
    if as_json:
        sys.stdout.write(to_json(error_data(code, message)))
    return code
