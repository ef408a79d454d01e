"""Run TVLA on stored traces, measured or simulated."""

from ..outcome import Outcome
from ..progress import Progress
from ..traces.options import TvlaOptions

SUBJECT = "TRACES"
Options = TvlaOptions


def run(traces: str, *, options: TvlaOptions, progress: Progress) -> Outcome:
    from ..traces.tvla_job import run_tests
    from ..traces.tvla_outcome import tvla_outcome

    return tvla_outcome(run_tests(traces, options, progress), options)
