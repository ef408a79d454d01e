"""Search the first cycles that no proof reached for leaks that are too faint for sampling.

Rounds repeat, so such a leak mostly shows in the first of them, where little logic lies behind a
probe. An excerpt of that logic gives over a hundred times the usual traces. A narrow cone is tested
whole, and of a wide one the bits that are nominated. This can find a leak, but never decides a
probe.
"""

import math
from collections.abc import Iterator
from itertools import chain, count, islice

import numpy as np

from .excerpt import Excerpt
from .findings import Examination, Leak, Method
from .long_tests import Tests, compare_scenarios
from .nominees import fullest_tables, stationary_xors
from .probes import ProbedCircuit
from .sampling import ENOUGH_TRACES
from .sets import Ints, Sets
from .stretches import stretches

_STAGE = 1000
_WIDEST = 16
_MOST_XORS, _MOST_TABLES = 1024, 3
# These show one XOR with a correlation of 2**-8, one of 2**-6, and thousands of 2**-12.
_TRACES_OF_A_CONE, _TRACES_OF_AN_XOR, _TRACES_OF_A_TABLE = 1 << 23, 1 << 20, 1 << 26
# A bias may change its sign for few values of the secrets only, so many are compared. One that is
# spread over a whole table drowns in the noise of that many.
_SCENARIOS, _SCENARIOS_OF_A_TABLE = 32, 8
_TIMES_TO_CONFIRM = 2
# The narrow cones of all stretches share one budget, and the wide ones of each get these parts.
_SHARE_OF_THE_POINTS, _SHARE_OF_THE_TABLES = 0.3, 0.4


def check_faint_leaks(circuit: ProbedCircuit, examination: Examination) -> None:
    """Add to an examination of single probes the leaks of the first tests that show any."""
    if examination.leaks:
        return
    search = _Search(circuit)
    for stretch in stretches(circuit, examination.by_site >= Method.SAMPLED):
        for witness, score, traces in search.leaks_in(stretch.seen.maximal()):
            sites = stretch.sites[stretch.seen.holding(witness)]
            leak = Leak((int(sites[0]),), witness, score, complete=False, faint_after=traces)
            examination.leaks.append(leak)
            examination.leaking.flat[sites] = True
        if examination.leaks:
            return


class _Search:
    """More effort buys more traces and more tests alike."""

    def __init__(self, circuit: ProbedCircuit) -> None:
        self._circuit, self._budget = circuit, circuit.settings.budget
        self._left_for_cones, self._numbers = self._budget.faint, count(1)
        self._most_traces = _power_of_two(self._budget.most_traces(_WIDEST))

    def leaks_in(self, seen: Sets) -> list[tuple[Ints, float, int]]:
        """Variables that leak together, each with its score and the traces that it took."""
        narrow, wide = (seen.take(np.flatnonzero((seen.sizes > _WIDEST) == it)) for it in (0, 1))
        for tests in chain(self._of_wide_cones(wide), self._of_narrow_cones(narrow)):
            if leaks := self._compare(tests):
                return leaks
        return []

    def _of_narrow_cones(self, narrow: Sets) -> Iterator[Tests]:
        """The oldest, for as long as the effort lasts."""
        if not len(narrow) or self._left_for_cones <= 0:
            return
        excerpt = Excerpt.of(self._circuit.variables, narrow.items)
        traces = self._traces(_TRACES_OF_A_CONE)
        each = traces * (1 + excerpt.operations / 64 / len(narrow))
        afforded = np.arange(min(math.ceil(self._left_for_cones / each), len(narrow)))
        self._left_for_cones -= each * len(afforded)
        yield Tests.of_variables(excerpt, narrow.take(afforded), traces, _SCENARIOS)

    def _of_wide_cones(self, wide: Sets) -> Iterator[Tests]:
        if not len(wide):
            return
        variables, work = self._circuit.variables, self._budget.faint
        excerpt = Excerpt.of(variables, wide.items)
        xors = stationary_xors(self._circuit, excerpt, wide, _SHARE_OF_THE_POINTS * work)
        if not len(xors):
            return
        alone = np.arange(min(len(xors), self._scaled(_MOST_XORS)))
        traces = self._traces(_TRACES_OF_AN_XOR)
        yield Tests(excerpt, xors.take(alone), Sets.of(alone[:, None]), traces, _SCENARIOS)

        left, traces = _SHARE_OF_THE_TABLES * work, self._traces(_TRACES_OF_A_TABLE)
        tables = fullest_tables(variables, wide, xors, _WIDEST)
        for table in islice(tables, self._scaled(_MOST_TABLES)):
            program = excerpt.program(Sets.of(table[:, None]))
            if (cost := traces * (1 + len(program.operations) / 64)) <= left:
                left -= cost
                yield Tests.of_variables(excerpt, Sets.of([table]), traces, _SCENARIOS_OF_A_TABLE)

    def _compare(self, tests: Tests) -> list[tuple[Ints, float, int]]:
        """Comparison ``n`` takes ``1 / n - 1 / (n + 1)`` of the chance of a false alarm."""
        number = next(self._numbers)
        confirming = min(_TIMES_TO_CONFIRM * tests.traces, self._most_traces)
        share = 1 / (number * (number + 1))
        found = compare_scenarios(self._circuit, tests, confirming, _STAGE + number, share)
        return [
            (np.unique(tests.xors.take(rows).items), score, confirming)
            for rows, score in found.confirmed.values()
        ]

    def _scaled(self, usual: int) -> int:
        return math.ceil(usual * math.sqrt(self._budget.effort))

    def _traces(self, usual: int) -> int:
        return min(_power_of_two(max(self._scaled(usual), ENOUGH_TRACES)), self._most_traces)


def _power_of_two(limit: int) -> int:
    return 1 << limit.bit_length() - 1
