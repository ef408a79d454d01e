"""Try many fixed values on few traces each, for leaks that only some values of the secrets show.

Random secrets give the mean of all values. A probe that tells much of one value in sixteen hardly
differs from that mean for the other fifteen, so long tests of a few fixed values can miss it.
"""

import math

import numpy as np

from .budget import Budget
from .probes import ProbedCircuit
from .protocols import TRACES_PER_VECTOR
from .sampling import Differences, Draw, Effort, confirm_nominees, screen_scenarios
from .sets import Sets

SURVEY_TRACES = 2 * TRACES_PER_VECTOR
"""Of each value. An XOR whose bias differs by 0.25 scores 8 on them."""

_MOST_VALUES = 128
"""So many miss a sixteenth of all values with a chance of 3e-4."""

_SHARE_OF_THE_BUDGET = 0.5
_TIMES_TO_CONFIRM = 8


def values_to_survey(circuit: ProbedCircuit, budget: Budget, sets: Sets) -> int:
    each = Effort(SURVEY_TRACES, 1, 0).costs(sets).sum() + SURVEY_TRACES * circuit.sampler.cost
    wanted = _MOST_VALUES * math.sqrt(circuit.settings.budget.effort)
    return int(min(wanted, _SHARE_OF_THE_BUDGET * budget.statistics / each))


def survey(
    circuit: ProbedCircuit, sets: Sets, draw: Draw, scenarios: range, stage: int, share: float
) -> Differences:
    """``share`` is as in ``compare_groups``."""
    circuit.workers.start("Trying more fixed values", len(sets) * len(scenarios))
    best = screen_scenarios(circuit, sets, draw, SURVEY_TRACES, scenarios, stage)
    # The best score of each set has had that many chances.
    score = np.sqrt(np.maximum(best.score**2 - 2 * math.log(len(scenarios)), 0))
    traces = _TIMES_TO_CONFIRM * SURVEY_TRACES
    return confirm_nominees(circuit, sets, draw, best._replace(score=score), traces, stage, share)
