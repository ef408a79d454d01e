"""One cycle of a circuit as truth tables, and its cones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .sets import Flags, Ints, Sets, Words

MAX_PINS = 6
LOW, HIGH = 0, 1
"""The nodes of the two constants."""
NO_NODE = -1


@dataclass(frozen=True, eq=False)
class Gates:
    """Nodes are the ``sources`` (0, 1, inputs and stored bits), then gates after what they read.

    Gate ``g`` is node ``sources + g``. It reads ``pins[g]``, which is padded with ``NO_NODE``. Its
    table has 64 rows, and pin ``k`` is bit ``k`` of a row's number.
    """

    sources: int
    pins: NDArray[np.int32]
    tables: Words

    @property
    def nodes(self) -> int:
        return self.sources + len(self.tables)

    def cones(self, roots: Ints) -> Sets:
        """For each root, the nodes that it reads through gates, each after those that it reads."""
        return self._walk(roots, self.nodes)

    def supports(self, roots: Ints) -> Sets:
        """The sources in each root's cone. Those that meet early stand close together."""
        return self._walk(roots, self.sources)

    def gate(self, node: int) -> tuple[int, list[int]]:
        """A gate's table, and the nodes that it reads."""
        pins = self.pins[node - self.sources].tolist()
        return int(self.tables[node - self.sources]), [pin for pin in pins if pin != NO_NODE]

    def _walk(self, roots: Ints, below: int) -> Sets:
        return Sets(*_depth_first(self.sources, self.pins, roots.astype(np.int64), below))


@dataclass(frozen=True, eq=False)
class Logic(Gates):
    """A circuit in which every source but an input takes the value of a node once per cycle.

    ``clocking.synchronous`` brings latches, gated clocks and asynchronous resets into this form.

    Attributes
    ----------
    next, first
        By source, the node whose value it has in the next cycle, or ``NO_NODE`` for an input.
        ``first`` holds for the very first cycle, and is evaluated on the ``initial`` values.
    data
        By source, the node at its data pin, or ``NO_NODE``. Only for a plain flip-flop is that
        ``next``.
    upcoming
        Pairs of a source and an input: the source shows what the input will be in the next cycle.
    simulated
        By source, whether a simulator can show it. The others are computed.
    shown
        For each half of a cycle and by source, the sources that hold the values it has then.
    clock, latches, enables
        The clock's source or ``NO_NODE``; the latches' sources, and the node that opens each.
    while_open, always_through
        By source, the nodes whose glitches pass through it: the data and enable of a latch, and
        an asynchronous clear or preset.
    watched
        The sources that show, one cycle late, the nodes that the caller asked to follow.
    original
        By node, the node of the circuit as given to which it belongs.
    position
        By node of the circuit as given, its number here.
    """

    next: NDArray[np.int32]
    first: NDArray[np.int32]
    data: NDArray[np.int32]
    initial: NDArray[np.int32]
    upcoming: Ints
    simulated: Flags
    shown: tuple[Sets, Sets]
    clock: int
    latches: Ints
    enables: Ints
    while_open: Sets
    always_through: Sets
    watched: Ints
    original: Ints
    position: Ints

    def update(self, step: int) -> NDArray[np.int32]:
        """By source, the node that gives its value in this step."""
        return self.next if step else self.first

    @cached_property
    def update_cones(self) -> Sets:
        """The cones of ``next``, followed by those of ``first``."""
        return self.cones(np.maximum(np.concatenate([self.next, self.first]), 0))


@cache
def folded(table: int, pattern: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
    """A table whose pins are tied as in ``pattern``, and the signals on which it still depends.

    An entry of ``pattern`` is 0 or 1 for a constant, and ``2 + k`` for signal ``k``.
    """

    def result(ones: set[int]) -> int:
        row = sum((it == HIGH or it - 2 in ones) << pin for pin, it in enumerate(pattern))
        return table >> row & 1

    def rows(signals: Sequence[int]) -> list[set[int]]:
        return [
            {signal for bit, signal in enumerate(signals) if row >> bit & 1}
            for row in range(1 << len(signals))
        ]

    signals = sorted({it - 2 for it in pattern if it > HIGH})
    cases = rows(signals)
    kept = tuple(it for it in signals if any(result(row) != result(row | {it}) for row in cases))
    results = [result(row) for row in rows(kept)]
    return sum(results[row % len(results)] << row for row in range(64)), kept


@njit(cache=True, nogil=True)
def _depth_first(sources: int, pins: Ints, roots: Ints, below: int) -> tuple[Ints, Ints]:
    nodes = sources + len(pins)
    seen_in, next_pin = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    path, start = np.zeros(nodes, np.int64), np.zeros(len(roots) + 1, np.int64)
    found, visit = np.empty(0, np.int32), 0
    # The first round only counts.
    for filling in range(2):
        count = 0
        for index in range(len(roots)):
            visit += 1
            depth, path[0], next_pin[0] = 0, roots[index], 0
            while depth >= 0:
                node, pin = path[depth], next_pin[depth]
                if node >= sources and pin < MAX_PINS and pins[node - sources, pin] >= 0:
                    child = pins[node - sources, pin]
                    next_pin[depth] += 1
                    if seen_in[child] != visit:
                        seen_in[child] = visit
                        depth += 1
                        path[depth], next_pin[depth] = child, 0
                else:
                    if node < below:
                        if filling:
                            found[count] = node
                        count += 1
                    depth -= 1
            start[index + 1] = count
        if not filling:
            found = np.empty(count, np.int32)
    return start, found
