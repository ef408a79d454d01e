"""Run every property's test on a bench."""

from dataclasses import dataclass

from ..bench import Bench
from ..outcome import Outcome
from ..progress import Progress
from .correctness import Correctness, check_correctness
from .options import HIGHEST_ORDER, VerifyOptions
from .placements import choose_steps, pairs, singles
from .probing import Examination, check_completeness, check_probes
from .sharings import Sharings
from .subject import Subject
from .suspects import Suspect, find_suspects
from .uniformity import Uniformity, check_uniformity

_STEPS_AFTER_A_FAILURE = 8
_EFFORT_AFTER_A_FAILURE = 0.2


@dataclass
class Verification:
    """The examinations are listed by order. A higher order is skipped once a lower one fails."""

    subject: Subject
    order: int
    steps: list[int]
    correctness: Correctness
    completeness: list[Examination]
    probing: list[Examination]
    uniformity: Uniformity
    suspects: list[Suspect]


def verify(bench: Bench, options: VerifyOptions, progress: Progress) -> Verification:
    progress.start("Following the secrets")
    subject = Subject(bench, options, progress)
    order = max(options.order) if options.order else min(max(bench.design.order, 1), HIGHEST_ORDER)
    correctness = check_correctness(subject)
    budget, sharings = subject.budget, Sharings(subject)
    steps = choose_steps(subject, budget)
    glitches = singles(subject, steps, transitions=False)
    completeness = [check_completeness(subject, glitches, budget)]
    if leaks := completeness[0].leaks:
        # The verdict stands, and whatever follows such a flaw is mostly its echo.
        budget = budget.scaled(_EFFORT_AFTER_A_FAILURE)
        first = leaks[0].sites[0] // len(subject.probes)
        steps = choose_steps(subject, budget, first + _STEPS_AFTER_A_FAILURE)
    alone = singles(subject, steps, transitions=options.transitions)
    probing = [check_probes(subject, alone, budget)]
    if order == 2 and not leaks:
        both = pairs(subject, glitches, sharings, budget)
        completeness.append(check_completeness(subject, both, budget))
        del both
        if not probing[0].leaks:
            probing.append(check_probes(subject, pairs(subject, alone, sharings, budget), budget))
    found = [leak for it in (*completeness, *probing) for leak in it.leaks]
    lowest = min((len(leak.sites) for leak in found), default=1)
    found = [leak for leak in found if len(leak.sites) == lowest]
    uniformity = check_uniformity(subject, steps, sharings, found, budget)
    progress.start("Tracing leaks to their causes")
    suspects = find_suspects(subject, found, uniformity.exploited)
    return Verification(
        subject, order, steps, correctness, completeness, probing, uniformity, suspects
    )


def verify_bench(bench: Bench, options: VerifyOptions, progress: Progress) -> Outcome:
    """The exit code is 1 if a property fails, and 3 if ``strict`` meets a partial one."""
    from .report import outcome_of

    return outcome_of(verify(bench, options, progress))
