"""One command line, from its words to what it prints."""

import sys
from contextlib import redirect_stdout, suppress

from ..experiments.core.errors import InputError
from ..experiments.core.exit_codes import error_data, explain_or_raise
from ..experiments.core.outcome import to_json
from ..experiments.core.precompiling import precompiling
from ..experiments.core.runner import execute
from .arguments import HelpShown, overview, parse
from .display import printable, progress_display, show


def run_program(arguments: list[str], as_json: bool) -> int:
    """The exit code. Raises only where the output itself fails, or the user interrupts."""
    try:
        code = _run(arguments, as_json)
    except HelpShown:
        code = 0
    except BrokenPipeError:
        raise
    except Exception as error:
        code, message = explain_or_raise(error)
        with suppress(OSError):
            print(f"togglescope: error: {printable(message)}", file=sys.stderr)
        if as_json:
            sys.stdout.write(to_json(error_data(code, message)))
    # A verdict that nobody could read must not count as given.
    if sys.stdout:
        sys.stdout.flush()
    return code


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
    with (
        progress_display() as progress,
        redirect_stdout(sys.stderr),
        precompiling(request.command, request.options.threads),
    ):
        outcome = execute(request.command, request.subjects, request.options, progress)
    if as_json:
        sys.stdout.write(to_json(outcome.data))
    else:
        show(outcome)
    return outcome.exit_code
