"""Are the sharings that registers hold uniform, and does any probe profit where they are not?"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from .budget import Budget, ends_first
from .findings import Leak
from .probes import ProbedCircuit
from .protocols import Group
from .sampling import ENOUGH_TRACES, compare_groups, plan_effort
from .sets import Flags, Ints, Sets, Words, scramble
from .sharings import Sharings

_WIDEST = 12
_STAGE = 20
_SHARE_OF_EFFORT = 0.1
# These show the bias of a shared product, and reach many more sharings than probes can be sampled.
_TRACES_OF_A_GLANCE = 4096


@dataclass
class Uniformity:
    """``skewed`` lists variables that are not jointly uniform for a fixed secret, oldest first.

    ``exploited`` are the leaks that a uniform sharing would not have. ``proved_steps``
    counts the steps that needed no test. ``biased`` has the variables of every test that showed a
    clear bias, of which only the first are confirmed and listed.
    """

    sharings: int = 0
    proved_steps: int = 0
    whole: bool = True
    skewed: list[Ints] = field(default_factory=list)
    exploited: list[Leak] = field(default_factory=list)
    biased: Ints = field(default_factory=lambda: np.zeros(0, np.int32))


def check_uniformity(
    circuit: ProbedCircuit,
    steps: Sequence[int],
    sharings: Sharings,
    leaks: list[Leak],
    budget: Budget,
    *,
    glance: bool = False,
) -> Uniformity:
    """All shares but one must be uniform, jointly for the sharings that one cone combines.

    A bias only warns, so it gets no more traces than decide a probe. A ``glance`` takes each
    sharing alone, on few traces.
    """
    circuit.workers.start("Finding inner sharings")
    leak_steps = [max(leak.sites) // len(circuit.probes) for leak in leaks if not leak.complete]
    found = sharings.in_steps(list(dict.fromkeys([*leak_steps[:8], *steps])))
    result = Uniformity(whole=len(found) >= len(steps))
    result.exploited = [leak for leak in leaks if _misses_a_share(circuit, leak, found)]
    shares: dict[tuple[int, ...], int] = {}
    tests: dict[tuple[int, ...], None] = {}
    counted: set[tuple[int, ...]] = set()
    for step in sorted(found):
        free = _free_shares(circuit, step, found[step], shares)
        counted.update(rows for rows in free.rows if rows)
        result.whole &= all(len(rows) <= _WIDEST for rows in free.rows)
        tests.update(dict.fromkeys(free.alone if glance else free.alone + free.together))
    result.sharings = len(counted)
    if not tests:
        return result
    members, sets = Sets.of(shares), Sets.of(tests)
    sets = sets.take(np.unique(sets.covers()))
    effort = plan_effort(circuit, budget.scaled(_SHARE_OF_EFFORT), sets, None)
    most_traces = _TRACES_OF_A_GLANCE if glance else ENOUGH_TRACES
    effort = replace(effort, traces=min(effort.traces, most_traces))
    chosen = ends_first(effort.costs(sets), effort.work)
    result.whole &= len(chosen) == len(sets)
    sets, draw = sets.take(chosen), partial(_shares_and_noise, members)
    differences = compare_groups(circuit, sets, draw, effort, _STAGE, "Testing uniformity")
    result.biased = members.take(sets.take(np.flatnonzero(differences.flagged)).items).items
    skewed = [members.take(rows).items for rows, _ in differences.confirmed.values()]
    result.skewed = sorted(skewed, key=lambda it: (circuit.variables.step[it].max(), len(it)))
    return result


def biased_variables(circuit: ProbedCircuit, steps: Sequence[int], budget: Budget) -> Flags:
    """By variable, whether it is a share of a biased sharing that one of these steps holds."""
    sharings = Sharings(circuit)
    biased = np.zeros(len(circuit.variables), np.bool_)
    biased[check_uniformity(circuit, steps, sharings, [], budget, glance=True).biased] = True
    # The test leaves out one share of each sharing.
    for found in sharings.in_steps(steps).values():
        biased[found.take(np.flatnonzero(found.totals(biased[found.items]))).items] = True
    return biased


def _shares_and_noise(
    members: Sets,
    circuit: ProbedCircuit,
    rows: Ints,
    count: int,
    number: int,
    seed: tuple[int, ...],
) -> tuple[Words, Words]:
    """Row ``i`` is the XOR of the variables ``members[i]``."""
    variables, local = members.take(rows).renumbered()
    values = circuit.sample(variables, count, Group(number, seed, fixed=True))
    merged = values[local.items[local.start[:-1]]]
    for row in np.flatnonzero(local.sizes > 1):
        merged[row] = np.bitwise_xor.reduce(values[local[row]])
    return merged, np.random.SFC64([circuit.settings.seed, *seed]).random_raw(merged.shape)


@dataclass
class _FreeShares:
    """Per sharing, the shares that should be uniform; and the tests of one and of several."""

    rows: list[tuple[int, ...]]
    alone: list[tuple[int, ...]]
    together: list[tuple[int, ...]]


def _free_shares(
    circuit: ProbedCircuit, step: int, found: Sets, numbers: dict[tuple[int, ...], int]
) -> _FreeShares:
    """Registers that the same cones read, as before a compression, count as one share."""
    sites = circuit.sites(step)
    seen = circuit.observe(sites, transitions=False)
    # The multiplexer that lets a register keep its value is no reader.
    held, fed = np.full(circuit.logic.nodes, -1), circuit.logic.data >= 0
    held[circuit.logic.data[fed]] = circuit.variables.literals[step, fed] >> 1
    reading = seen.items != held[circuit.probes.nodes[sites % len(circuit.probes)]][seen.owners]
    readers = np.zeros(len(circuit.variables), np.uint64)
    np.add.at(readers, seen.items[reading], scramble(seen.owners[reading] + 1))
    rows = []
    for index in range(len(found)):
        together: dict[int, list[int]] = {}
        for variable in found[index].tolist():
            together.setdefault(int(readers[variable]) or -variable, []).append(variable)
        groups = [tuple(sorted(group)) for group in together.values()][:-1]
        rows.append(tuple(numbers.setdefault(group, len(numbers)) for group in groups))
    sharing_of = np.full(len(circuit.variables), -1)
    sharing_of[found.items] = found.owners
    touched = _combined(circuit, step, sites, seen).mapped(sharing_of).merged()
    read = np.unique(sharing_of[seen.items]).tolist()
    alone = [tuple(sorted(rows[it][:_WIDEST])) for it in read if it >= 0 and rows[it]]
    tests = []
    for index in touched.distinct()[0].tolist():
        test: tuple[int, ...] = ()
        for sharing in touched[index].tolist():
            if test and len(test) + len(rows[sharing]) > _WIDEST:
                tests.append(tuple(sorted(test)))
                test = ()
            test += rows[sharing][:_WIDEST]
        if test:
            tests.append(tuple(sorted(test)))
    return _FreeShares(rows, alone, tests)


def _combined(circuit: ProbedCircuit, step: int, sites: Ints, seen: Sets) -> Sets:
    """What each probe sees; before a register, only what its next value is computed from.

    A multiplexer reads both a stage's result and the inputs that gave it. Those are never jointly
    uniform, and need not be.
    """
    logic, variables = circuit.logic, circuit.variables
    stored, fed = np.full(logic.nodes, -1), logic.data >= 0
    stored[logic.data[fed]] = variables.literals[min(step + 1, variables.steps - 1), fed] >> 1
    result = stored[circuit.probes.nodes[sites % len(circuit.probes)]].astype(np.int64)
    parents = variables.parents.take(np.maximum(result, 0))
    owners, count = seen.owners.astype(np.int64), len(variables)
    operands = parents.owners.astype(np.int64) * count + (parents.items >> 1)
    is_operand = np.isin(owners * count + seen.items, operands)
    return seen.filtered(is_operand | (result[owners] < 0))


def _misses_a_share(circuit: ProbedCircuit, leak: Leak, found: dict[int, Sets]) -> bool:
    """Whether a leak is made of shares of one step alone, and of no whole sharing."""
    last = max(leak.sites) // len(circuit.probes)
    for step in (last, last - 1):
        if not leak.complete and step in found:
            inside = found[step].totals(np.isin(found[step].items, leak.witness))
            whole = (inside == found[step].sizes).any()
            if inside.sum() == len(leak.witness) and not whole:
                return True
    return False
