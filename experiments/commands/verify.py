"""Check correctness, non-completeness, uniformity and probing, for any delays."""

from ..options import ReportOptions
from ..outcome import Outcome
from ..progress import Progress
from ..verification.options import VerifyOptions

SUBJECT = "DESIGN"


class Options(ReportOptions, VerifyOptions):
    """Options of ``verify``."""


def run(design: str, *, options: Options, progress: Progress) -> Outcome:
    from ..bench import open_bench
    from ..verification.job import verify_bench

    return verify_bench(open_bench(design, options, progress), options, progress)
