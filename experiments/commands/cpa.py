"""Recover a key by correlation, from stored traces or straight from a design."""

from ..outcome import Outcome
from ..progress import Progress
from ..traces.options import CpaOptions

SUBJECT = "TRACES_OR_DESIGN"
Options = CpaOptions


def run(subject: str, *, options: CpaOptions, progress: Progress) -> Outcome:
    from ..traces.cpa_job import attack
    from ..traces.cpa_outcome import cpa_outcome

    return cpa_outcome(attack(subject, options, progress))
