"""The main job: leak, verify and power, in one run and one report."""

import time

from ..leakage.options import LeakOptions
from ..outcome import Outcome
from ..power.options import PowerOptions
from ..progress import Progress
from ..verification.options import ProbingOptions

SUBJECT = "DESIGN"


class Options(ProbingOptions, PowerOptions, LeakOptions):
    """``traces`` is for ``leak`` alone."""


def run(design: str, *, options: Options, progress: Progress) -> Outcome:
    from ..bench import open_bench
    from ..check import check_bench

    began = time.perf_counter()
    bench = open_bench(design, options, progress)
    return check_bench(bench, options, progress, time.perf_counter() - began)
