"""Run a command by name: check its options, do the work, and write its result and report."""

import difflib
import importlib
import json
import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import ValidationError

from ..netlists.errors import InputError
from . import commands
from .files import write_atomically
from .options import BaseOptions, ReportOptions
from .outcome import Outcome
from .progress import Progress

SCHEMA = 1
DEFAULT_FOLDER = Path("togglescope-out")


def command_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(commands.__path__)]


def load_command(name: str) -> ModuleType:
    """A command's module; see ``commands``."""
    if name not in command_names():
        raise InputError(f"unknown command {name!r}. {suggestion(name, command_names())}")
    return importlib.import_module(f"{commands.__name__}.{name}")


def subjects_of(command: ModuleType) -> tuple[str, ...]:
    return (command.SUBJECT,) if isinstance(command.SUBJECT, str) else tuple(command.SUBJECT)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or else all of them."""
    known = sorted(known)
    nearest = difflib.get_close_matches(word, known, 1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from {', '.join(known)}."


def parse_options(
    command: str, values: Mapping[str, Any], spell: Callable[[str], str] = str
) -> BaseOptions:
    """Check a command's options. ``spell`` writes an option's name as the user did."""
    model: type[BaseOptions] = load_command(command).Options
    try:
        return model.model_validate(dict(values))
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]) if problem["loc"] else ""
        if problem["type"] == "extra_forbidden":
            hint = suggestion(spell(name), map(spell, model.model_fields))
            raise InputError(f"{command} has no option {spell(name)}. {hint}") from None
        message = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if name and problem["type"] not in ("value_error", "missing"):
            message += f", got {problem['input']!r}"
        raise InputError(f"{spell(name)}: {message}" if name else message) from None


def run(command: str, *subjects: str | Path, **options: Any) -> Outcome:
    """Do what ``togglescope COMMAND SUBJECT --option VALUE`` does.

    The result's ``data`` is the object that ``--json`` prints, and ``exit_code`` is 0 or 1.

    Raises
    ------
    InputError, TraceError
        Where the command exits with 2. Both are ``ValueError``.
    NoVerdictError
        Where it exits with 3.
    """
    return execute(command, list(map(str, subjects)), parse_options(command, options), Progress())


def execute(
    command: str, subjects: Sequence[str], options: BaseOptions, progress: Progress
) -> Outcome:
    """``run``, with options that are already checked."""
    folder = None
    if isinstance(options, ReportOptions) and (options.report or options.out):
        folder = options.out or DEFAULT_FOLDER / _folder_name(command, subjects)
        _check_folder(folder)
        options = options.model_copy(update={"out": folder})
    outcome: Outcome = load_command(command).run(*subjects, options=options, progress=progress)
    outcome.data = {"schema": SCHEMA, **outcome.data}
    if folder and isinstance(options, ReportOptions):
        folder.mkdir(parents=True, exist_ok=True)
        if options.report:
            outcome.data["report"] = str(folder / "report.html")
        write_atomically(folder / "result.json", to_json(outcome.data))
        for name, content in outcome.files.items():
            write_atomically(folder / name, content())
        if options.report:
            from .report.page import render

            progress.start("Writing the report")
            write_atomically(folder / "report.html", render(outcome))
    return outcome


def to_json(data: Mapping[str, Any]) -> str:
    def plain(value: Any) -> Any:
        return str(value) if isinstance(value, Path) else value.tolist()

    return json.dumps(data, indent=2, allow_nan=False, default=plain) + "\n"


def _folder_name(command: str, subjects: Sequence[str]) -> str:
    stem = re.sub(r"[^\w.-]+", "_", Path(subjects[0]).stem).strip(".")[:100] if subjects else ""
    return f"{stem}-{command}" if stem else command


def _check_folder(folder: Path) -> None:
    """Refuse before the work starts, and never replace a file that is not ours."""
    blocker = next((path for path in (folder, *folder.parents) if path.exists()), None)
    if blocker and not blocker.is_dir():
        raise InputError(f"--out: {blocker} is a file; name a folder for the report")
    marks = {"result.json": b'"schema"', "report.html": b'content="togglescope"'}
    for name, mark in marks.items():
        if (folder / name).exists():
            with (folder / name).open("rb") as file:
                if mark not in file.read(400):
                    raise InputError(
                        f"--out: {folder / name} was not written by togglescope; "
                        "move it, or name another folder"
                    )
