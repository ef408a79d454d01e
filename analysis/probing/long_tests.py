"""Compare a few values of the secrets with one another, on millions of traces of an excerpt.

Random secrets would average a faint bias away, and spend half of the traces on that. The traces
are too many to keep, so they are counted into tables as they come. That only nominates: the two
values that differ most are then compared on fresh traces, as in ``sampling``.
"""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from . import gtest
from .excerpt import Excerpt
from .freedoms import Scenario
from .placements import runs_of
from .probes import ProbedCircuit
from .programs import Program
from .protocols import Floats
from .sampling import Differences, Pass, Screening, confirm_nominees
from .sets import Ints, Sets, Words

_WORDS_AT_ONCE, _WORDS_PER_TASK = 1 << 9, 1 << 13
_MOST_CELLS, _MOST_SETS = 1 << 24, 2048
"""Of one pass, in all scenarios. With more, its tables and traces would take much memory."""


class Tests(NamedTuple):
    """Each of the ``sets`` is a table, whose bits are ``xors`` of the excerpt's variables.

    ``traces`` counts all ``scenarios``, and both are powers of two.
    """

    excerpt: Excerpt
    xors: Sets
    sets: Sets
    traces: int
    scenarios: int

    @classmethod
    def of_variables(cls, excerpt: Excerpt, sets: Sets, traces: int, scenarios: int) -> "Tests":
        variables, rows = sets.renumbered()
        xors = Sets.of_sizes(np.ones_like(variables), variables)
        return cls(excerpt, xors, rows, traces, scenarios)


def compare_scenarios(
    circuit: ProbedCircuit, tests: Tests, confirming: int, stage: int, share: float
) -> Differences:
    """A nominee gets the traces ``confirming``. ``share`` is as in ``compare_groups``."""
    sets, everything = tests.sets, np.arange(len(tests.sets))
    circuit.workers.start("Testing for faint leaks", len(sets))
    weights = np.maximum(tests.scenarios << sets.sizes, _MOST_CELLS // _MOST_SETS)
    passes = [
        Pass(everything[run], sets.take(everything[run]), tests.traces, 0, (stage, 0))
        for run in runs_of(weights, _MOST_CELLS)
    ]
    screen = partial(_screen, circuit, tests)
    results = circuit.workers.passes(screen, passes, len(sets) * tests.traces)
    score, parity, pair = np.concatenate(list(results)).T
    screening = Screening(score, parity.astype(np.int64), pair.astype(np.int64))
    draw = partial(_two_scenarios, tests)
    return confirm_nominees(circuit, sets, draw, screening, confirming, stage, share)


def _screen(circuit: ProbedCircuit, tests: Tests, own: Pass) -> Floats:
    """By set: its score, its most varying XOR, and the pair of scenarios that differ most."""
    rows, local = own.sets.renumbered()
    program = tests.excerpt.program(tests.xors.take(rows))
    start = np.append(0, np.cumsum(1 << local.sizes))

    def count(task: tuple[int, range]) -> Ints:
        counts = np.zeros(start[-1], np.int32)
        values = np.empty((len(rows), min(_WORDS_AT_ONCE, len(task[1]))), np.uint64)
        for begin in task[1][:: values.shape[1]]:
            _fill(circuit, program, task[0], (*own.seed, begin), values, range(values.shape[1]))
            gtest.add_to_tables(local, values, counts)
        return counts

    tables = np.zeros((tests.scenarios, start[-1]), np.int64)
    tasks = list(product(range(tests.scenarios), _spans(own.traces // tests.scenarios)))
    room = program.bytes + 8 * (_WORDS_AT_ONCE * len(rows) + int(start[-1]))
    for (scenario, _), counts in zip(tasks, circuit.workers.map(count, tasks, room), strict=True):
        tables[scenario] += counts
        circuit.workers.advance(len(local) / len(tasks))
    return np.array([_scored(it) for it in np.split(tables, start[1:-1], axis=1)])


def _scored(tables: Ints) -> tuple[float, int, int]:
    """By Pearson's test of the whole table, or by the XOR whose bias varies most."""
    from scipy.spatial.distance import pdist, squareform
    from scipy.special import chdtrc, ndtri

    scenarios, used = len(tables), tables[:, tables.any(axis=0)]
    cells = used / np.sqrt(used.mean(axis=0))
    freedom = (scenarios - 1) * max(used.shape[1] - 1, 1)
    of_table = chdtrc(freedom, scenarios * cells.var(axis=0).sum())

    biases = np.array([gtest.walsh(it) for it in tables]) / np.sqrt(tables[0].sum())
    parity = int(biases.var(axis=0).argmax())
    of_parity = tables.shape[1] * chdtrc(scenarios - 1, scenarios * biases[:, parity].var())

    evidence = cells if of_table < of_parity else biases[:, [parity]]
    pair = int(squareform(pdist(evidence)).argmax())
    return -ndtri(np.clip(min(of_table, of_parity), 1e-300, 0.5)), parity, pair


def _two_scenarios(
    tests: Tests,
    circuit: ProbedCircuit,
    rows: Ints,
    traces: int,
    pair: int,
    seed: tuple[int, ...],
) -> tuple[Words, Words]:
    program = tests.excerpt.program(tests.xors.take(rows))
    groups = np.empty((2, len(rows), traces // 64), np.uint64)

    def fill(task: tuple[int, range]) -> None:
        group, words = task
        scenario = divmod(pair, tests.scenarios)[group]
        _fill(circuit, program, scenario, (*seed, group, words.start), groups[group], words)

    list(circuit.workers.map(fill, product(range(2), _spans(traces)), program.bytes))
    return groups[0], groups[1]


def _spans(traces: int) -> Iterator[range]:
    words = range(traces // 64)
    return (words[it : it + _WORDS_PER_TASK] for it in words[::_WORDS_PER_TASK])


def _fill(
    circuit: ProbedCircuit,
    program: Program,
    number: int,
    seed: tuple[int, ...],
    values: Words,
    words: range,
) -> None:
    scenario = Scenario(program.freedoms, circuit.settings.seed, number)
    random = np.random.SFC64([circuit.settings.seed, number, *seed])
    program.fill(values, words, partial(scenario.draw, random))
