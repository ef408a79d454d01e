"""What the machine checks before it runs a special program."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .assumptions import BECOMES_ONE, BECOMES_ZERO, IS_ONE, IS_ZERO, RESTS, Facts, fact_slots
from .circuit import Circuit
from .operations import Ints


@dataclass(frozen=True, eq=False)
class Guard:
    """Pairs of slots that must be equal.

    The ``inherited`` ones are so for certain if the cycle before ran its own special program, and
    the inputs marked ``steady`` are driven as they were then.
    """

    fresh: Ints
    inherited: Ints
    steady: NDArray[np.bool_]


def plan_guards(
    circuit: Circuit, groups: Sequence[Facts], written: Sequence[Ints], choice: Ints
) -> list[Guard]:
    """``written`` has the homes that each group's program changes, and ``choice`` the cycles'."""
    slots = fact_slots(circuit)
    lasting = []
    for facts, homes in zip(groups, written, strict=True):
        # A RAM's accesses also write to slots, between the programs.
        kept = np.full(circuit.home_count + len(circuit.inputs), not circuit.rams)
        kept[homes] = False
        lasting.append(facts & kept[slots].all(axis=2))

    guards = []
    for group, facts in enumerate(groups):
        needed = _without_implied(facts)
        # A program that follows no other never inherits, so any split is right for it.
        before = np.unique(choice[:-1][choice[1:] == group])
        inherited = np.logical_and.reduce([needed, *(lasting[it] for it in before)])
        steady = np.isin(circuit.inbox[: circuit.driven], slots[inherited])
        guards.append(Guard(slots[needed & ~inherited], slots[inherited], steady))
    return guards


def _without_implied(facts: Facts) -> Facts:
    """The facts that need checking: a source that is and stays one constant rests."""
    needed = facts.copy()
    stays = facts[:, [IS_ZERO, IS_ONE]] & facts[:, [BECOMES_ZERO, BECOMES_ONE]]
    needed[:, RESTS] &= ~stays.any(axis=1)
    return needed
