"""Helpers that tests of several folders share."""

import contextlib
import io
import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
OSU018 = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")


def shared(relative):
    """A file of the reference material beside the checkout; skips the test where it is absent."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(
            f"../shared/{relative} is absent: it is third-party data, not part of the clone"
        )
    return path


def cli(*arguments):
    """Run a command line in this process. Returns the exit code, standard output and error."""
    from togglescope.cli.main import main

    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main([str(argument) for argument in arguments])
    return code, out.getvalue(), err.getvalue()


def cli_json(*arguments):
    """Run a command line with --json. Returns the exit code and the object."""
    code, out, _ = cli(*arguments, "--json")
    return code, json.loads(out)
