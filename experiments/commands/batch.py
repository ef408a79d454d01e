"""Run an experiment file or a built-in study; the same command resumes it."""

from ..batch.options import BatchOptions
from ..outcome import Outcome
from ..progress import Progress

SUBJECT = "EXPERIMENT"
Options = BatchOptions


def run(experiment: str, *, options: BatchOptions, progress: Progress) -> Outcome:
    from ..batch.job import run_batch

    return run_batch(experiment, options, progress)
