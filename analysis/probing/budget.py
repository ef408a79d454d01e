"""How much work and memory each stage may take.

Work is counted in operations, never in seconds, so that a seed's result is the same everywhere.
``effort`` scales all work and no memory; ``memory`` only decides how much is done at a time.
"""

from dataclasses import dataclass

import numpy as np

from .logic import NO_NODE, Logic
from .sets import Ints
from .unrolling import Variables

_BYTES_PER_STORED_BIT, _BYTES_PER_INPUT_BIT, _BYTES_PER_PARENT = 80, 128, 4
_BYTES_KEPT_PER_STORED_BIT = 24
_BYTES_PER_ENTRY = 96
_LARGEST_CHUNK = 1 << 21


@dataclass(frozen=True)
class Budget:
    """``memory`` is in bytes."""

    effort: float
    memory: int

    def scaled(self, factor: float) -> "Budget":
        return Budget(self.effort * factor, self.memory)

    def beside(self, variables: Variables) -> "Budget":
        """What is left once these variables, and some flags for each of their sites, are held."""
        arrays = (
            variables.step,
            variables.source,
            variables.parents.start,
            variables.parents.items,
        )
        held = (
            sum(it.nbytes for it in arrays) + _BYTES_KEPT_PER_STORED_BIT * variables.literals.size
        )
        return Budget(self.effort, max(self.memory - held, self.memory // 4))

    @property
    def induction(self) -> float:
        """Terms handled by the algebra."""
        return 1.5e7 * self.effort

    @property
    def statistics(self) -> float:
        """Traces counted into tables, and cells of tables."""
        return 3e10 * self.effort

    @property
    def elimination(self) -> float:
        """Words XORed in the search for the sharings of a whole step."""
        return 3e9 * self.effort

    @property
    def proofs(self) -> float:
        """Entries read from the lists of ``shrinking``."""
        return 1e8 * self.effort

    @property
    def assignments(self) -> float:
        """Input values tried in enumeration."""
        return 4e7 * self.effort

    @property
    def combinations(self) -> float:
        """Variables seen by all the placements of one order, from two probes on."""
        return 2e7 * self.effort

    @property
    def faint(self) -> float:
        """Traces counted into tables and operations on words, in the search for faint leaks."""
        return 3e10 * self.effort

    @property
    def excerpt(self) -> float:
        """The most variables that may lie behind the probes of that search."""
        return min(8192 * self.effort**0.5, self.memory / 20_000)

    @property
    def entries(self) -> int:
        """Members of the sets of variables that are in memory at a time."""
        return self.memory // 2 // _BYTES_PER_ENTRY

    @property
    def chunk(self) -> int:
        """Members of the sets that go through the exact methods together."""
        return min(self.entries // 4, _LARGEST_CHUNK)

    @property
    def sample_bits(self) -> int:
        return 8 * self.memory // 4

    @property
    def twin_bits(self) -> int:
        return self.sample_bits // 3

    @property
    def for_threads(self) -> int:
        """Bytes that all threads together may take for themselves."""
        return self.memory // 4

    def most_traces(self, rows: int) -> int:
        """For one test of so many rows, which may take more than its share of the memory."""
        return 2 * self.sample_bits // rows

    def steps_to_follow(self, logic: Logic) -> int:
        return max(1, self.memory // memory_to_follow(logic, 1))

    def list_length(self, variables: int) -> int:
        """How many leaves are remembered for each variable."""
        return int(np.clip(min(2e7 * self.effort, self.memory / 32) / variables, 8, 1024))


def memory_to_follow(logic: Logic, steps: int) -> int:
    """The bytes that naming the variables of so many steps may take."""
    inputs = np.count_nonzero(logic.next == NO_NODE)
    parents = np.count_nonzero(logic.update_cones.items < logic.sources)
    per_step = _BYTES_PER_STORED_BIT * logic.sources + _BYTES_PER_INPUT_BIT * inputs
    return steps * int(per_step + _BYTES_PER_PARENT * parents)


def ends_first(costs: Ints, budget: float) -> Ints:
    """The entries that a budget pays for: three quarters from the start, the rest from the end.

    An iterative design repeats its rounds, so its first and last cycles differ most.
    """
    spent = np.cumsum(costs, dtype=np.float64)
    if not len(costs) or spent[-1] <= budget:
        return np.arange(len(costs))
    return np.flatnonzero(
        (spent - costs <= 0.75 * budget) | (spent[-1] - spent + costs <= budget / 4)
    )
