"""Place probes, one or two at a time, and decide what each placement learns of the secrets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...analysis.probing.exact import enumerate_sets
from ...analysis.probing.sets import Flags, Ints, Sets, Words
from ...analysis.probing.unrolling import SECRET
from ..parallel import ordered_map
from .budget import Budget, ends_first
from .parts import Tests, tests_for
from .placements import Placements
from .sampling import Effort, compare_groups, plan_effort
from .subject import Subject

CERTAIN = 1e9
"""The score of a leak that was found by algebra or enumeration, not by sampling."""

METHODS = ("untested", "in_parts", "proved", "enumerated", "eliminated", "sampled")
_UNTESTED, _IN_PARTS, _PROVED, _ENUMERATED, _ELIMINATED, _SAMPLED = range(len(METHODS))
_WIDEST_ELIMINATION = 2000
_MOST_LEAKS = 400
_CHUNK = 512
_CROSSINGS = 8000
_LEAST_PROOF_EFFORT = 20_000


@dataclass(frozen=True, eq=False)
class Leak:
    """Probes at ``sites`` see the variables ``witness``, which depend on a secret together.

    They are ``complete`` if their XOR is a function of the secrets alone.
    """

    sites: tuple[int, ...]
    witness: Ints
    score: float
    complete: bool


@dataclass
class Examination:
    """``methods`` counts placements by how they were decided; ``leaking`` lists sites."""

    order: int
    total: int
    methods: Counter[str]
    leaks: list[Leak]
    leaking: Ints
    effort: Effort | None = None

    @property
    def tested(self) -> int:
        return self.total - self.methods["untested"] - self.methods["in_parts"]


@dataclass
class _Ledger:
    """What is known so far of each distinct set."""

    sets: Sets
    method: Ints
    flagged: Flags
    leaks: dict[int, tuple[Ints, float, bool]] = field(default_factory=dict)

    @classmethod
    def of(cls, sets: Sets) -> "_Ledger":
        return cls(sets, np.zeros(len(sets), np.int64), np.zeros(len(sets), np.bool_))

    @property
    def open(self) -> Ints:
        return np.flatnonzero(self.method == _UNTESTED)


def check_completeness(subject: Subject, placements: Placements, budget: Budget) -> Examination:
    """Look for placements that see every share of some secret-dependent value."""
    subject.progress.start("Looking for complete sharings")
    ledger = _Ledger.of(placements.sets)
    tainted = subject.variables.taint[ledger.sets.items] & SECRET != 0
    ledger.method[ledger.sets.totals(tainted) == 0] = _PROVED
    ledger.method[_eliminate(subject, ledger, budget)] = _ELIMINATED
    return _summarise(placements, ledger, np.arange(len(ledger.sets)), None)


def check_probes(subject: Subject, placements: Placements, budget: Budget) -> Examination:
    """Decide each placement by the cheapest means that is conclusive."""
    shrunk = _shrink(subject, placements.sets, budget)
    first, which = shrunk.distinct()
    ledger = _Ledger.of(shrunk.take(first))
    ledger.method[ledger.sets.sizes == 0] = _PROVED
    _prove(subject, ledger, budget)
    _eliminate(subject, ledger, budget)
    _enumerate(subject, ledger, budget)
    effort = _sample(subject, ledger, budget, placements.order)
    return _summarise(placements, ledger, which, effort)


def _shrink(subject: Subject, sets: Sets, budget: Budget) -> Sets:
    """What remains of each set; nothing, where it is plainly harmless."""
    subject.progress.start("Shrinking cones")
    dependencies = subject.dependencies
    chosen = ends_first(sets.totals(dependencies.lists.sizes[sets.items]), 3 * budget.proofs)
    chunks = np.split(chosen, range(8 * _CHUNK, len(chosen), 8 * _CHUNK))
    shrunk = ordered_map(
        lambda chunk: dependencies.shrink(sets.take(chunk), 0), chunks, subject.options.threads
    )
    rest = np.setdiff1d(np.arange(len(sets)), chosen, assume_unique=True)
    return Sets.chain([*shrunk, sets.take(rest)]).take(np.argsort(np.append(chosen, rest)))


def _prove(subject: Subject, ledger: _Ledger, budget: Budget) -> None:
    """Search for proofs, oldest set first, until too much has been spent on failures."""
    subject.progress.start("Proving cones harmless")
    indices, dependencies = ledger.open, subject.dependencies
    allowance = budget.proofs
    effort = int(np.clip(allowance / max(len(indices), 1), _LEAST_PROOF_EFFORT, allowance / 16 + 1))
    chunks = np.split(indices, range(_CHUNK, len(indices), _CHUNK))
    remains = ordered_map(
        lambda chunk: dependencies.shrink(ledger.sets.take(chunk), effort),
        chunks,
        subject.options.threads,
    )
    for chunk, left in zip(chunks, remains, strict=True):
        proved = left.sizes == 0
        ledger.method[chunk[proved]] = _PROVED
        allowance -= effort * (len(chunk) - 0.9 * np.count_nonzero(proved))
        if allowance < 0:
            remains.close()
            break


def _eliminate(subject: Subject, ledger: _Ledger, budget: Budget) -> Ints:
    """Record the open sets that hold a whole sharing. Returns all that were searched."""
    sizes = ledger.sets.sizes
    indices = ledger.open[sizes[ledger.open] <= _WIDEST_ELIMINATION]
    costs = sizes[indices] ** 2 * (sizes[indices] // 128 + 2) // 2 + 100
    indices = indices[ends_first(costs, budget.elimination)]
    if not len(indices):
        return indices
    runs, rows, variables = subject.twin_runs(ledger.sets.take(indices))
    found = runs.complete(rows).mapped(variables)
    hits = np.flatnonzero(found.sizes)
    ledger.method[indices[hits]], ledger.flagged[indices[hits]] = _ELIMINATED, True
    for hit in hits[:_MOST_LEAKS].tolist():
        ledger.leaks[int(indices[hit])] = found[hit], CERTAIN, True
    return indices


def _enumerate(subject: Subject, ledger: _Ledger, budget: Budget) -> None:
    subject.progress.start("Enumerating small cones")
    indices = ledger.open
    sets, pilot = ledger.sets.take(indices), subject.pilot_word
    for position, witness in enumerate_sets(subject.dependencies, sets, pilot, budget.assignments):
        index = int(indices[position])
        ledger.method[index] = _ENUMERATED
        if len(witness):
            ledger.flagged[index], ledger.leaks[index] = True, (witness, CERTAIN, False)


def _sample(subject: Subject, ledger: _Ledger, budget: Budget, order: int) -> Effort | None:
    """G-test the open sets, or their parts where they are too wide."""
    indices = ledger.open
    if not len(indices):
        return None
    sets = ledger.sets.take(indices)
    tests, effort = _plan_tests(subject, sets, budget)
    chosen = ends_first(effort.costs(tests.sets), effort.work)

    def draw(rows: Ints, count: int, number: int, seed: Sequence[int]) -> tuple[Words, Words]:
        fixed, random = (subject.group_of(number, seed, fixed=it) for it in (True, False))
        return subject.sample(rows, count, fixed), subject.sample(rows, count, random)

    label = f"Probing at order {order}"
    found = compare_groups(subject, tests.sets.take(chosen), draw, effort, 10 + order, label)
    reached, origin = tests.reached(chosen), indices[tests.origin[chosen]]
    wide = sets.sizes[reached] > effort.widest
    ledger.method[indices[reached]] = np.where(wide, _IN_PARTS, _SAMPLED)
    ledger.flagged[origin[found.flagged]], ledger.method[origin[found.flagged]] = True, _SAMPLED
    for position, (witness, score) in found.confirmed.items():
        ledger.leaks.setdefault(int(origin[position]), (witness, score, False))
    return effort


def _plan_tests(subject: Subject, sets: Sets, budget: Budget) -> tuple[Tests, Effort]:
    """More traces allow wider tables, but more parts leave fewer traces for each."""
    traces, born = subject.options.traces, subject.variables.cycle
    effort = plan_effort(subject, budget, len(sets), traces)
    crossed = (2 * sets.sizes // effort.widest) ** 2
    few = crossed.sum() < _CROSSINGS * budget.effort
    tests = tests_for(sets, born, effort.widest, crossed=bool(few))
    revised = plan_effort(subject, budget, len(tests.sets), traces)
    if revised.widest < effort.widest:
        tests = tests_for(sets, born, revised.widest, crossed=bool(few))
    return tests, revised if revised.widest <= effort.widest else effort


def _summarise(
    placements: Placements, ledger: _Ledger, which: Ints, effort: Effort | None
) -> Examination:
    """``which`` gives the ledger's entry for each of the placements' sets."""
    entry = which[placements.which]
    counts = np.bincount(ledger.method[entry], minlength=len(METHODS))
    counts[_UNTESTED] += placements.total - len(entry)
    first = np.zeros(len(ledger.sets), np.int64)
    first[entry[::-1]] = np.arange(len(entry))[::-1]
    leaks = [
        Leak(tuple(placements.sites[first[index]].tolist()), *found)
        for index, found in sorted(ledger.leaks.items())
    ]
    methods = Counter(dict(zip(METHODS, counts.tolist(), strict=True)))
    leaking = np.unique(placements.sites[ledger.flagged[entry]])
    return Examination(placements.order, placements.total, methods, leaks, leaking, effort)
