"""Make the values of gates into variables, for probes that see less than their cone's sources.

Every method of proof and test works on what sources hold. A *tap* is one more source, which no net
shows. It holds some function of how the wires stood at the start of its step and at the end.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .clocking import Additions, Instant
from .logic import HIGH, LOW, MAX_PINS, NO_NODE, Logic
from .sets import Ints, Sets


class Signal(NamedTuple):
    """Nodes that give a value from the step before, as ``Logic.next`` and ``Logic.first`` do."""

    next: int
    first: int


ZERO, ONE = Signal(LOW, LOW), Signal(HIGH, HIGH)


class Tapped(NamedTuple):
    """``number`` is by node of the old logic and by tap. ``owner`` is by node of the new logic."""

    logic: Logic
    number: Ints
    owner: Ints
    old_sources: int


class Taps:
    """Collects the taps of one logic. The ``owner`` of a gate or tap is the node that names it."""

    def __init__(self, logic: Logic) -> None:
        self._logic, self._added = logic, Additions(logic)
        self._added.upcoming = {given: ahead for ahead, given in logic.upcoming.tolist()}
        self._values: dict[Instant, dict[int, Signal]] = {it: {} for it in Instant}
        self._taps: dict[Signal, int] = {}

    def tap(self, signal: Signal, owner: int) -> int:
        if signal not in self._taps:
            self._taps[signal] = self._added.source(owner)
        return self._taps[signal]

    def gate(self, table: int, pins: Sequence[Signal], owner: int) -> Signal:
        usual = self._added.gate(table, [it.next for it in pins], owner)
        return Signal(usual, self._added.gate(table, [it.first for it in pins], owner))

    def value(self, root: int, instant: Instant) -> Signal:
        """What a node has settled to ``BEFORE`` a step, at ``CLOCK_HIGH`` or at ``CLOCK_LOW``."""
        if instant == Instant.BEFORE:
            return Signal(root, root)
        known, waiting = self._values[instant], [root]
        while waiting:
            node = waiting.pop()
            if node in known:
                continue
            if node < self._logic.sources:
                known[node] = self._source(node, instant)
                continue
            table, pins = self._logic.gate(node)
            if missing := [it for it in pins if it not in known]:
                waiting += [node, *missing]
            else:
                known[node] = self.gate(table, [known[it] for it in pins], node)
        return known[root]

    def tapped(self) -> Tapped:
        """The logic with its taps. Old sources keep their numbers, and old gates their order."""
        logic, added = self._logic, self._added
        sources, new = logic.sources + len(added.sources), len(added.sources)
        gates = [*range(logic.sources, logic.nodes), *added.gates.values()]
        order = np.array([*range(logic.sources), *added.sources, *gates])
        # The extra last entry maps NO_NODE to itself.
        number = np.full(len(order) + 1, NO_NODE, np.int32)
        number[order] = np.arange(len(order))
        owner = np.array([*range(logic.nodes), *added.owners])[order]

        signals = {tap: signal for signal, tap in self._taps.items()}
        updates = np.array([signals.get(it, (NO_NODE, NO_NODE)) for it in added.sources], np.int64)
        following, first = updates.reshape(-1, 2).T
        padded = [[*pins, *[NO_NODE] * (MAX_PINS - len(pins))] for _, pins in added.gates]
        pins = np.vstack([logic.pins, np.array(padded, np.int32).reshape(-1, MAX_PINS)])
        tables = np.array([table for table, _ in added.gates], np.uint64)
        upcoming = np.array([it[::-1] for it in added.upcoming.items()], np.int64).reshape(-1, 2)
        itself = Sets.of_sizes(np.ones(new, np.int64), np.arange(logic.sources, sources))
        nothing = Sets.of([[]] * new)
        high, low = (Sets.chain([half, itself]) for half in logic.shown)
        tapped = replace(
            logic,
            sources=sources,
            pins=np.ascontiguousarray(number[pins]),
            tables=np.append(logic.tables, tables),
            next=number[np.append(logic.next, following)],
            first=number[np.append(logic.first, first)],
            data=number[np.append(logic.data, following)],
            initial=np.append(logic.initial, np.zeros(new, np.int32)),
            upcoming=number[upcoming],
            simulated=np.append(logic.simulated, np.zeros(new, np.bool_)),
            shown=(high, low),
            enables=number[logic.enables],
            while_open=Sets.chain([logic.while_open.mapped(number), nothing]),
            always_through=Sets.chain([logic.always_through.mapped(number), nothing]),
            original=logic.original[owner],
            position=number[logic.position],
        )
        return Tapped(tapped, number, owner, logic.sources)

    def _source(self, source: int, instant: Instant) -> Signal:
        logic = self._logic
        if source == logic.clock:
            return ONE if instant == Instant.CLOCK_HIGH else ZERO
        if source <= HIGH:
            return Signal(source, source)
        if instant == Instant.CLOCK_HIGH:
            source = int(logic.shown[0][source][-1])
        if logic.next[source] == NO_NODE:
            ahead = self._added.next_input(source)
            return Signal(ahead, ahead)
        return Signal(int(logic.next[source]), int(logic.first[source]))
