"""Decide what placements of probes learn of the secrets, from the real inputs of the run."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .budget import Budget, ends_first
from .exact import enumerate_sets
from .findings import CERTAIN, Examination, Leak, Method
from .parts import Tests, tests_for
from .placements import Placements
from .probes import ProbedCircuit
from .protocols import Group
from .sampling import (
    Differences,
    Effort,
    compare_groups,
    confirm_nominees,
    plan_effort,
    screen_scenarios,
)
from .sets import Flags, Ints, Sets, Words
from .survey import survey, values_to_survey
from .uniformity import biased_variables
from .unrolling import SECRET

EFFORT_AFTER_A_FAILURE = 0.1
"""The verdict stands then, and whatever follows a flaw is mostly its echo."""

_WIDEST_ELIMINATION = 4000
_MOST_LEAKS = 400
_SETS_PER_TASK = 512
_MOST_CROSSINGS = 8000
_LEAST_PROOF_EFFORT = 20_000
# A search that finds its proof ends early, and has spent about this part of what it was allowed.
_COST_OF_A_SUCCESS = 0.1
_MOST_OF_THE_REST = 0.9
_SHARE_OF_THE_BIASED = 0.75
_ALARMS_OF_THE_SURVEY = 0.1


class _Witness(NamedTuple):
    variables: Ints
    score: float
    complete: bool
    scenario: int = 0


@dataclass
class _Ledger:
    """Placement ``i`` stands at ``sites[i]`` and sees ``sets[entry[i]]``. The rest is by set."""

    sites: Ints
    entry: Ints
    sets: Sets
    method: Ints
    leaking: Flags
    witnesses: dict[int, _Witness] = field(default_factory=dict)

    @classmethod
    def of(cls, sites: Ints, which: Ints, sets: Sets) -> "_Ledger":
        first, entry = sets.distinct()
        method = np.full(len(first), Method.UNTESTED, np.int64)
        return cls(sites, entry[which], sets.take(first), method, np.zeros(len(first), np.bool_))

    @property
    def open(self) -> Ints:
        return np.flatnonzero(self.method == Method.UNTESTED)

    def remainder(self) -> "_Ledger":
        """The placements that are still open."""
        placements = np.flatnonzero(self.method[self.entry] == Method.UNTESTED)
        which = np.searchsorted(self.open, self.entry[placements])
        return _Ledger.of(self.sites[placements], which, self.sets.take(self.open))

    def report(self, examination: Examination, *, with_open: bool) -> None:
        method = self.method[self.entry]
        chosen = with_open | (method != Method.UNTESTED)
        examination.record(self.sites[chosen], method[chosen], self.leaking[self.entry][chosen])
        first = np.zeros(len(self.sets), np.int64)
        first[self.entry[::-1]] = np.arange(len(self.entry))[::-1]
        examination.leaks += [
            Leak(tuple(self.sites[first[index]].tolist()), *witness)
            for index, witness in sorted(self.witnesses.items())
        ]


def check_completeness(
    circuit: ProbedCircuit, chunks: Iterable[Placements], examination: Examination
) -> None:
    """Look for placements that see every share of some value, up to the first chunk with one."""
    circuit.workers.start("Looking for complete sharings")
    for chunk in chunks:
        ledger = _Ledger.of(chunk.sites, chunk.which, chunk.sets)
        tainted = circuit.variables.taint[ledger.sets.items] & SECRET != 0
        ledger.method[ledger.sets.totals(tainted) == 0] = Method.PROVED
        ledger.method[_eliminate(circuit, ledger)] = Method.ELIMINATED
        ledger.report(examination, with_open=True)
        if examination.leaks:
            return


def check_probes(
    circuit: ProbedCircuit, chunks: Iterable[Placements], examination: Examination, budget: Budget
) -> None:
    """Decide each placement by the cheapest means that is conclusive.

    The search for complete sharings is made in every chunk, whatever the budget. What stays open
    is sampled at the end, or sooner, on its share of the budget, when it fills the memory.
    """
    circuit.workers.start("Deciding cones exactly", 1)
    waiting: list[_Ledger] = []
    room, share, unspent = budget.entries, 0.0, 1.0
    for chunk in chunks:
        own = budget.scaled(chunk.share)
        ledger = _Ledger.of(chunk.sites, chunk.which, _shrink(circuit, chunk.sets, own))
        ledger.method[ledger.sets.sizes == 0] = Method.PROVED
        _prove(circuit, ledger, own)
        _eliminate(circuit, ledger)
        _enumerate(circuit, ledger, own)
        waiting.append(ledger.remainder())
        room -= len(waiting[-1].sets.items) // 2 + waiting[-1].sites.size // 4
        ledger.report(examination, with_open=False)
        circuit.workers.advance(chunk.share)
        share += chunk.share
        if room < 0 and not examination.leaks:
            # Shares are estimates, so a little is kept back for whatever may follow.
            share = min(share, _MOST_OF_THE_REST * unspent)
            _sample_waiting(circuit, waiting, examination, budget, share)
            room, share, unspent = budget.entries, 0.0, unspent - share
            circuit.workers.start("Deciding cones exactly", 1)
            circuit.workers.advance(1 - unspent)
        if examination.leaks:
            budget = budget.scaled(EFFORT_AFTER_A_FAILURE)
            break
    if waiting:
        _sample_waiting(circuit, waiting, examination, budget, unspent)


def _sample_waiting(
    circuit: ProbedCircuit,
    waiting: list[_Ledger],
    examination: Examination,
    budget: Budget,
    share: float,
) -> None:
    """Empties the list. ``share`` is of the budget, and of the chance of a false alarm."""
    ledger = _joined(waiting)
    waiting.clear()
    if len(ledger.sets):
        effort = _sample(circuit, ledger, budget.scaled(share), examination.order, share)
        examination.effort = effort.least(examination.effort or effort)
        ledger.report(examination, with_open=True)


def _joined(ledgers: list[_Ledger]) -> _Ledger:
    offsets = np.cumsum([0, *(len(it.sets) for it in ledgers[:-1])])
    which = np.concatenate([it.entry + offset for it, offset in zip(ledgers, offsets, strict=True)])
    sites = np.concatenate([it.sites for it in ledgers])
    return _Ledger.of(sites, which, Sets.chain([it.sets for it in ledgers]))


def _in_tasks(indices: Ints, size: int) -> list[Ints]:
    return np.split(indices, range(size, len(indices), size))


def _shrink(circuit: ProbedCircuit, sets: Sets, budget: Budget) -> Sets:
    """What remains of each set; nothing, where it is plainly harmless."""
    dependencies = circuit.dependencies
    chosen = ends_first(sets.totals(dependencies.lists.sizes[sets.items]), 10 * budget.proofs)
    tasks = _in_tasks(chosen, 8 * _SETS_PER_TASK)
    shrunk = circuit.workers.map(lambda task: dependencies.shrink(sets.take(task), 0), tasks)
    rest = np.setdiff1d(np.arange(len(sets)), chosen, assume_unique=True)
    return Sets.chain([*shrunk, sets.take(rest)]).take(np.argsort(np.append(chosen, rest)))


def _prove(circuit: ProbedCircuit, ledger: _Ledger, budget: Budget) -> None:
    """Search for proofs, oldest set first, until too much has been spent on failures."""
    indices, dependencies, allowance = ledger.open, circuit.dependencies, budget.proofs
    effort = int(np.clip(allowance / max(len(indices), 1), _LEAST_PROOF_EFFORT, allowance / 16 + 1))
    tasks = _in_tasks(indices, _SETS_PER_TASK)
    remains = circuit.workers.map(
        lambda task: dependencies.shrink(ledger.sets.take(task), effort), tasks
    )
    for task, left in zip(tasks, remains, strict=True):
        proved = task[left.sizes == 0]
        ledger.method[proved] = Method.PROVED
        allowance -= effort * (len(task) - len(proved) + _COST_OF_A_SUCCESS * len(proved))
        if allowance < 0:
            remains.close()
            break


def _eliminate(circuit: ProbedCircuit, ledger: _Ledger) -> Ints:
    """Record the open sets that hold a whole sharing. Returns all that were searched."""
    indices = ledger.open[ledger.sets.sizes[ledger.open] <= _WIDEST_ELIMINATION]
    if not len(indices):
        return indices
    runs, rows, variables = circuit.twin_runs(ledger.sets.take(indices))
    tasks = _in_tasks(np.arange(len(rows)), 8 * _SETS_PER_TASK)
    parts = circuit.workers.map(lambda task: runs.complete(rows.take(task)), tasks)
    found = Sets.chain(list(parts)).mapped(variables)
    hits = np.flatnonzero(found.sizes)
    ledger.method[indices[hits]], ledger.leaking[indices[hits]] = Method.ELIMINATED, True
    for hit in hits[:_MOST_LEAKS].tolist():
        ledger.witnesses[int(indices[hit])] = _Witness(found[hit], CERTAIN, complete=True)
    return indices


def _enumerate(circuit: ProbedCircuit, ledger: _Ledger, budget: Budget) -> None:
    indices = ledger.open
    sets = ledger.sets.take(indices)
    for position, witness in enumerate_sets(circuit.dependencies, sets, budget.assignments):
        index = int(indices[position])
        ledger.method[index] = Method.ENUMERATED
        if len(witness):
            ledger.leaking[index] = True
            ledger.witnesses[index] = _Witness(witness, CERTAIN, complete=False)


def _sample(
    circuit: ProbedCircuit, ledger: _Ledger, budget: Budget, order: int, share: float
) -> Effort:
    """G-test the sets, or their parts where they are too wide."""
    tests, effort = _plan_tests(circuit, ledger.sets, budget)
    chosen = _afforded(circuit, ledger, tests.sets, effort, budget)
    label, share = f"Probing at order {order}", share * 0.5 ** (order - 1)
    sets, spare = tests.sets.take(chosen), _ALARMS_OF_THE_SURVEY * share
    draw = _fixed_and_random
    found = compare_groups(circuit, sets, draw, effort, 10 + order, label, share - spare)
    # Where the effort did not pay for these tests, it is spent, and the run has a gap.
    afforded = effort.has_power and len(chosen) == len(tests.sets)
    if afforded and not found.confirmed and (count := values_to_survey(circuit, budget, sets)):
        further = range(effort.scenarios, effort.scenarios + count)
        found = survey(circuit, sets, draw, further, 100 + order, spare)
        effort = replace(effort, surveyed=count)
    reached = tests.reached(chosen)
    whole = Method.SAMPLED if effort.has_power else Method.UNDERPOWERED
    wide = ledger.sets.sizes[reached] > effort.widest
    ledger.method[reached] = np.where(wide, Method.IN_PARTS, whole)
    _record(ledger, tests.origin[chosen], found)
    if found.confirmed:
        scenarios = list(dict.fromkeys(found.scenario[sorted(found.confirmed)].tolist()))
        covered = tests.reached(chosen[found.flagged])
        _test_alone(circuit, ledger, covered, effort, scenarios[: effort.scenarios], 200 + order)
    return effort


def _test_alone(
    circuit: ProbedCircuit,
    ledger: _Ledger,
    covered: Ints,
    effort: Effort,
    scenarios: list[int],
    stage: int,
) -> None:
    """Sets that were tested only within a larger one that leaks. The earliest leak may be theirs.

    The verdict stands by now, so these tests take nothing of the chance of a false alarm.
    """
    covered = covered[~ledger.leaking[covered] & (ledger.sets.sizes[covered] <= effort.widest)]
    costs = effort.costs(ledger.sets.take(covered))
    chosen = covered[ends_first(costs, EFFORT_AFTER_A_FAILURE * effort.work)]
    ledger.method[np.setdiff1d(covered, chosen)] = Method.UNTESTED
    if len(chosen):
        circuit.workers.start("Narrowing the leaks down", len(chosen) * len(scenarios))
        sets, draw = ledger.sets.take(chosen), _fixed_and_random
        best = screen_scenarios(circuit, sets, draw, effort.traces, scenarios, stage)
        _record(
            ledger, chosen, confirm_nominees(circuit, sets, draw, best, effort.traces, stage, 1)
        )


def _record(ledger: _Ledger, origin: Ints, found: Differences) -> None:
    """Test ``i`` was of the set ``origin[i]``."""
    flagged = origin[found.flagged]
    ledger.leaking[flagged], ledger.method[flagged] = True, Method.SAMPLED
    for position, (witness, score) in found.confirmed.items():
        seen = _Witness(witness, score, complete=False, scenario=int(found.scenario[position]))
        ledger.witnesses.setdefault(int(origin[position]), seen)


def _afforded(
    circuit: ProbedCircuit, ledger: _Ledger, tests: Sets, effort: Effort, budget: Budget
) -> Ints:
    """The tests that the effort pays for. Those that see a biased sharing come first."""
    costs = effort.costs(tests)
    if costs.sum() <= effort.work:
        return np.arange(len(tests))
    steps = np.unique(circuit.step_of(ledger.sites)).tolist()
    biased = np.flatnonzero(tests.totals(biased_variables(circuit, steps, budget)[tests.items]))
    first = biased[ends_first(costs[biased], _SHARE_OF_THE_BIASED * effort.work)]
    rest = np.delete(np.arange(len(tests)), first)
    return np.union1d(first, rest[ends_first(costs[rest], effort.work - costs[first].sum())])


def _fixed_and_random(
    circuit: ProbedCircuit, rows: Ints, count: int, scenario: int, seed: tuple[int, ...]
) -> tuple[Words, Words]:
    fixed, random = (Group(scenario, seed, fixed) for fixed in (True, False))
    return circuit.sample(rows, count, fixed), circuit.sample(rows, count, random)


def _plan_tests(circuit: ProbedCircuit, sets: Sets, budget: Budget) -> tuple[Tests, Effort]:
    traces, born = circuit.settings.traces, circuit.variables.step
    effort = plan_effort(circuit, budget, sets, traces)
    crossings = ((2 * sets.sizes // effort.widest) ** 2).sum()
    crossed = bool(crossings < _MOST_CROSSINGS * budget.effort)
    return tests_for(sets, born, effort.widest, crossed=crossed), effort
