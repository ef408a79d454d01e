"""Choose the XORs and the tables that are worth long tests, in cones too wide for a table."""

import math
from collections.abc import Iterator

import numpy as np

from .excerpt import Excerpt
from .freedoms import Scenario
from .probes import ProbedCircuit
from .protocols import Floats
from .sets import Ints, Sets
from .tangents import POINTS_PER_SEARCH, Tangents
from .unrolling import Variables

_SEED = 50
_MOST_POINTS, _MOST_FAMILIES = 1 << 16, 128
_LEAST_KINSHIP = 0.5


def stationary_xors(circuit: ProbedCircuit, excerpt: Excerpt, wide: Sets, work: float) -> Sets:
    """Each lies within one of the sets. The shortest are first.

    Half of the ``work`` goes to the families of those found first, whose excerpt is much smaller.
    """
    xors = _searched(circuit, excerpt, wide, work / 2, 0)
    if len(xors):
        families = _families(circuit.variables, wide, _shortest_first(xors)).maximal()
        own = Excerpt.of(circuit.variables, families.items)
        xors = Sets.chain([xors, _searched(circuit, own, families, work / 2, 1)])
    return _shortest_first(xors.take(xors.distinct()[0]))


def fullest_tables(variables: Variables, wide: Sets, xors: Sets, widest: int) -> Iterator[Ints]:
    """Parts of the sets, each holding as many as it can of the XORs that no earlier one holds.

    Where one XOR of a multiplier's outputs is biased, many are, and a table adds them up.
    """
    families = _families(variables, wide, xors)
    tables = [np.sort(families[it][:widest]) for it in range(len(families))]
    holds = np.array([xors.totals(np.isin(xors.items, it)) == xors.sizes for it in tables])
    while holds.any():
        best = int(holds.sum(axis=1).argmax())
        yield tables[best]
        holds &= ~holds[best]


def _searched(circuit: ProbedCircuit, excerpt: Excerpt, sets: Sets, work: float, turn: int) -> Sets:
    workers, settings, found = circuit.workers, circuit.settings, Sets.of([])
    tangents = Tangents(excerpt, sets, Scenario(excerpt.freedoms, settings.seed))
    count = math.ceil(settings.budget.effort * _MOST_POINTS / POINTS_PER_SEARCH)
    seeds = ((settings.seed, _SEED, turn, it) for it in range(count))
    workers.start("Searching wide cones", work)
    searches = workers.map(tangents.search, seeds, tangents.bytes)
    for xors, spent in searches:
        found = Sets.chain([found, xors])
        found = found.take(found.distinct()[0])
        workers.advance(min(spent, work))
        if (work := work - spent) < 0:
            searches.close()
            break
    return found


def _shortest_first(xors: Sets) -> Sets:
    return xors.take(np.argsort(xors.sizes, kind="stable"))


def _families(variables: Variables, wide: Sets, xors: Sets) -> Sets:
    """The bits of the first XORs, and then their kin in the same set, the nearest first.

    Bits are kin if they are made from much the same variables.
    """
    families = []
    for members in map(xors.__getitem__, range(min(len(xors), _MOST_FAMILIES))):
        others = np.setdiff1d(wide[wide.holding(members).argmax()], members)
        kinship = _kinship(variables, others, members)
        nearest = np.argsort(-kinship, kind="stable")
        families.append(np.append(members, others[nearest[kinship[nearest] >= _LEAST_KINSHIP]]))
    return Sets.of(families)


def _kinship(variables: Variables, others: Ints, members: Ints) -> Floats:
    """For each of the others, the largest share of parents that it has in common with a member."""
    theirs, best = variables.parents.take(others), np.zeros(len(others))
    for member in members.tolist():
        ours = variables.parents[member] >> 1
        common = theirs.totals(np.isin(theirs.items >> 1, ours))
        best = np.maximum(best, common / np.maximum(theirs.sizes + len(ours) - common, 1))
    return best
