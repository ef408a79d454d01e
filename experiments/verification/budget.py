"""How much work and memory each stage may take.

Work is counted in operations, never in seconds, so that a seed's result is the same everywhere.
One operation is about a nanosecond.
"""

from dataclasses import dataclass

import numpy as np

from ...analysis.probing.logic import Logic
from ...analysis.probing.sets import Ints

_BYTES_PER_STORED_BIT = 160
_BYTES_PER_ENTRY = 64


@dataclass(frozen=True)
class Budget:
    effort: float
    memory: int

    def scaled(self, factor: float) -> "Budget":
        return Budget(self.effort * factor, self.memory)

    @property
    def statistics(self) -> float:
        return 3e9 * self.effort

    @property
    def elimination(self) -> float:
        return 3e9 * self.effort

    @property
    def proofs(self) -> float:
        return 1e8 * self.effort

    @property
    def assignments(self) -> float:
        return 4e7 * self.effort

    @property
    def entries(self) -> int:
        """Members of all the sets of variables that one stage examines."""
        return int(min(8e6 * self.effort, self.memory / 2 / _BYTES_PER_ENTRY))

    @property
    def sample_bits(self) -> int:
        return 8 * self.memory // 3

    def steps_to_follow(self, logic: Logic, lead_in: int) -> int:
        by_work = 1e8 * self.effort / (logic.nodes + len(logic.next_cones.items))
        by_memory = self.memory / 2 / (_BYTES_PER_STORED_BIT * logic.sources)
        return max(lead_in + 1, int(min(max(by_work, lead_in + 16), by_memory)))

    def list_length(self, variables: int) -> int:
        """How many leaves are remembered for each variable."""
        return int(np.clip(min(2e7 * self.effort, self.memory / 16) / variables, 24, 1024))


def ends_first(costs: Ints, budget: float) -> Ints:
    """The entries that a budget pays for: three quarters from the start, the rest from the end.

    An iterative design repeats its rounds, so the first and last cycles hold what differs.
    """
    spent = np.cumsum(costs, dtype=np.float64)
    if not len(costs) or spent[-1] <= budget:
        return np.arange(len(costs))
    return np.flatnonzero(
        (spent - costs <= 0.75 * budget) | (spent[-1] - spent + costs <= budget / 4)
    )
