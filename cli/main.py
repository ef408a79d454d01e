"""The ``togglescope`` program: run one command, and turn what comes of it into an exit code."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from ..experiments.errors import InputError, NoVerdictError, TraceError
from ..experiments.runner import SCHEMA, execute, to_json
from .arguments import overview, parse
from .display import printable, progress_display, show

BAD_INPUT, NO_VERDICT, INTERRUPTED = 2, 3, 130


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
        return _fail("interrupted", INTERRUPTED, as_json)
    except (InputError, TraceError) as error:
        return _fail(str(error), BAD_INPUT, as_json)
    except NoVerdictError as error:
        return _fail(str(error), NO_VERDICT, as_json)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError) as error:
        return _fail(_describe(error), BAD_INPUT, as_json)
    except OSError as error:
        return _fail(_describe(error), NO_VERDICT, as_json)
    except MemoryError:
        return _fail("out of memory; use fewer threads, cycles or samples", NO_VERDICT, as_json)
    except Exception as error:
        # Python's own exit code for this is 1, which would read as a leak.
        if os.environ.get("TOGGLESCOPE_DEBUG"):
            raise
        advice = "This is a bug in togglescope; TOGGLESCOPE_DEBUG=1 shows where."
        return _fail(f"{type(error).__name__}: {error}. {advice}", NO_VERDICT, as_json)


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


def _describe(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else str(error)


def _fail(message: str, code: int, as_json: bool) -> int:
    print(f"togglescope: error: {printable(message)}", file=sys.stderr)
    if as_json:
        verdict = {"verdict": "inconclusive"} if code == NO_VERDICT else {}
        sys.stdout.write(to_json({"schema": SCHEMA, **verdict, "error": message}))
    return code
