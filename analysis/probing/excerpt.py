"""The logic behind some variables, as operations on the rows of a block.

The engine simulates a whole design. A few variables of its first cycles need so little of it that
their excerpt gives hundreds of times as many traces.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .freedoms import Freedoms
from .logic import HIGH, LOW, folded
from .programs import Operation, Program, in_few_rows, summing
from .sets import Ints, Sets
from .unrolling import Leaves, Variables


class Stage(NamedTuple):
    """One step, which fills the rows ``made``. It reads its own rows and earlier variables."""

    operations: Ints
    made: slice


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Variable ``variables[i]`` has row ``i + 1``.

    The first ``inputs`` of them are ``leaves``, and the others have ``parents``.
    """

    leaves: Leaves
    variables: Ints
    inputs: int
    parents: Sets
    stages: list[Stage]
    rows: int

    @classmethod
    def of(cls, variables: Variables, wanted: Ints) -> "Excerpt":
        """All that the ``wanted`` variables come from must be plain."""
        order = variables.ancestors(wanted, np.zeros(len(variables), np.bool_))
        inputs = int(np.searchsorted(order, len(variables.leaves)))
        writer, stages, first = _Writer(variables, order), [], inputs + 1
        steps, counts = np.unique(variables.step[order[inputs:]], return_counts=True)
        for step, count in zip(steps.tolist(), counts.tolist(), strict=True):
            made = slice(first, first + count)
            stages.append(Stage(writer.stage(step, made), made))
            first += count
        entries = variables.parents.take(order[inputs:])
        parents = Sets(entries.start, entries.items >> 1)
        return cls(variables.leaves, order, inputs, parents, stages, writer.rows)

    @cached_property
    def freedoms(self) -> Freedoms:
        return Freedoms.of(self.leaves, self.variables[: self.inputs])

    @property
    def operations(self) -> int:
        return sum(len(it.operations) for it in self.stages)

    def rows_of(self, variables: Ints) -> Ints:
        return np.searchsorted(self.variables, variables) + 1

    def program(self, xors: Sets) -> Program:
        """One whose results are these XORs of variables."""
        results = range(self.rows, self.rows + len(xors))
        sums = [summing(row, self.rows_of(xors[k]).tolist()) for k, row in enumerate(results)]
        everything = np.concatenate([*(it.operations for it in self.stages), *sums])
        operations, place, rows = in_few_rows(everything, results)
        read = np.array(sorted(place), np.int64)
        used = self.variables[read - 1]
        freedoms = Freedoms.of(self.leaves, used)
        row = [place[it] for it in read.tolist()]
        for last, others, secret in freedoms.sharings:
            operations[:0] = summing(row[last], [rows + secret, *map(row.__getitem__, others)])
        masks, known = ([row[it] for it in kind] for kind in (freedoms.masks, freedoms.known))
        inputs = np.array([*masks, *range(rows, rows + freedoms.secrets), *known], np.int64)
        rows += freedoms.secrets
        return Program(used, freedoms, inputs, np.array(operations, np.int32), rows)


class _Writer:
    """Turns gates into operations. A variable that is not in ``order`` cancels, and counts as 0."""

    def __init__(self, variables: Variables, order: Ints) -> None:
        self._variables, self._order = variables, order
        self._row = np.zeros(len(variables), np.int32)
        self._row[order] = np.arange(1, len(order) + 1)
        self.rows = len(order) + 1
        self._written: dict[tuple[int, int, int], int] = {}

    def stage(self, step: int, made: slice) -> Ints:
        variables, logic = self._variables, self._variables.logic
        roots = logic.update(step)[variables.source[self._order[made.start - 1 : made.stop - 1]]]
        before = variables.literals[step - 1]
        literal = dict(enumerate((2 * self._row[before >> 1] + (before & 1)).tolist()))
        self._written = {}
        cone = np.unique(logic.cones(roots).items)
        for node in cone[cone >= logic.sources].tolist():
            table, pins = logic.gate(node)
            literal[node] = self._gate(table, [literal[it] for it in pins])
        copies = [
            (row, HIGH, literal[it], LOW) for row, it in enumerate(roots.tolist(), made.start)
        ]
        needed, kept = set(range(made.start, made.stop)), list[Operation]()
        for operation in reversed([*((row, *it) for it, row in self._written.items()), *copies]):
            if operation[0] in needed:
                needed.update(it >> 1 for it in operation[1:])
                kept.append(operation)
        return np.array(kept[::-1], np.int32)

    def _gate(self, table: int, pins: list[int]) -> int:
        pattern = tuple(it if it <= HIGH else 2 + k for k, it in enumerate(pins))
        table, used = folded(table, pattern)
        return self._expanded(table, [pins[it] for it in used])

    def _expanded(self, table: int, pins: list[int]) -> int:
        """By the last pin ``x``, as ``x & (f(0) ^ f(1)) ^ f(0)``, or the same about ``f(1)``."""
        ones = (1 << (1 << len(pins))) - 1
        if (table := table & ones) in (0, ones):
            return table & 1
        high, low = divmod(table, 1 << (1 << len(pins) - 1))
        about_high = high in (0, ones >> (1 << len(pins) - 1))
        change = self._expanded(low ^ high, pins[:-1])
        rest = self._expanded(high if about_high else low, pins[:-1])
        return self._operation(pins[-1] ^ about_high, change, rest)

    def _operation(self, a: int, b: int, c: int) -> int:
        if b == LOW:
            return c
        if b == HIGH and c <= HIGH:
            return a ^ c
        if (key := (min(a, b), max(a, b), c & ~1)) not in self._written:
            self._written[key] = self.rows
            self.rows += 1
        return 2 * self._written[key] + (c & 1)
