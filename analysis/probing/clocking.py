"""Turn latches, gated clocks and asynchronous resets into logic that is clocked once per cycle.

A cycle has four instants. At each clock edge, inputs and stored bits still have their old values;
after it, everything settles. What a stored bit is at each instant is written out as gates that
read the end of the cycle before and the new inputs. For a plain flip-flop these gates fold away,
and its data pin is left.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .logic import HIGH, LOW, MAX_PINS, NO_NODE, Gates, Logic, folded
from .sets import Sets

_ALL_ROWS = (1 << 64) - 1
_ROWS_WITH_PIN = [sum(1 << row for row in range(64) if row >> pin & 1) for pin in range(MAX_PINS)]
_A, _B, _C = _ROWS_WITH_PIN[:3]
AND, OR, DIFFERS = _A & _B, _A | _B, _A ^ _B
_AND_NOT = _A & ~_B
_MULTIPLEXER = _A & ~_C | _B & _C
_SET_THEN_CLEAR = (_A | _B) & ~_C


class Instant(IntEnum):
    BEFORE = 0
    RISING = 1
    CLOCK_HIGH = 2
    FALLING = 3
    CLOCK_LOW = 4


_EDGES = Instant.RISING, Instant.FALLING
_HALVES = (Instant.RISING, Instant.CLOCK_HIGH), (Instant.FALLING, Instant.CLOCK_LOW)


class Storage(NamedTuple):
    """A flip-flop or latch, by its nodes. ``clear`` wins over ``preset``."""

    source: int
    is_latch: int
    clock: int
    data: int
    clear: int
    preset: int
    initial: int


@dataclass(frozen=True, eq=False)
class ClockedCircuit:
    """``clock`` is a source or ``NO_NODE``. ``hidden`` are the sources that no net shows."""

    gates: Gates
    storage: Sequence[Storage]
    clock: int
    hidden: Sequence[int] = ()


def synchronous(circuit: ClockedCircuit, watched: Sequence[int] = ()) -> Logic:
    """The same circuit as a ``Logic``, with one more source for each of the ``watched`` nodes."""
    added = Additions(circuit.gates)
    usual, first = _Cycle(circuit, added, first=False), _Cycle(circuit, added, first=True)
    updates = dict.fromkeys(range(circuit.gates.sources), (NO_NODE, NO_NODE))

    def nodes_at(instant: Instant, node: int, *, stored: bool) -> tuple[int, int]:
        return usual.node_at(instant, node, stored), first.node_at(instant, node, stored)

    def source_for(nodes: tuple[int, int], owner: int, known: dict[tuple[int, int], int]) -> int:
        if nodes not in known:
            known[nodes] = added.source(owner)
            updates[known[nodes]] = nodes
        return known[nodes]

    shown: list[dict[int, list[int]]] = [{}, {}]
    for cell in circuit.storage:
        updates[cell.source] = nodes_at(Instant.CLOCK_LOW, cell.source, stored=True)
        own = {updates[cell.source]: cell.source}
        for half, instants in enumerate(_HALVES):
            # What an open latch shows at an edge is a glitch, which a probe sees through it.
            visible = instants[1:] if cell.is_latch else instants
            values = (nodes_at(it, cell.source, stored=True) for it in visible)
            shown[half][cell.source] = [source_for(it, cell.source, own) for it in values]
    followers = [source_for((node, LOW), node, {}) for node in watched]
    return _assemble(circuit, added, updates, shown, followers)


class Additions:
    """New sources and gates. They are numbered after the circuit's own nodes until the end."""

    def __init__(self, gates: Gates) -> None:
        self.count = gates.nodes
        self.sources: list[int] = []
        self.gates: dict[tuple[int, tuple[int, ...]], int] = {}
        self.owners: list[int] = []
        self.upcoming: dict[int, int] = {}

    def source(self, owner: int) -> int:
        self.sources.append(self._new(owner))
        return self.sources[-1]

    def next_input(self, source: int) -> int:
        if source not in self.upcoming:
            self.upcoming[source] = self.source(source)
        return self.upcoming[source]

    def gate(self, table: int, pins: Sequence[int], owner: int) -> int:
        """A node with this function. Constants are folded, and no gate is made twice."""
        distinct = tuple(dict.fromkeys(pin for pin in pins if pin > HIGH))
        pattern = tuple(2 + distinct.index(pin) if pin > HIGH else pin for pin in pins)
        table, kept = folded(table & _ALL_ROWS, pattern)
        if not kept:
            return table & 1
        if table == _A:
            return distinct[kept[0]]
        key = table, tuple(distinct[position] for position in kept)
        if key not in self.gates:
            self.gates[key] = self._new(owner)
        return self.gates[key]

    def _new(self, owner: int) -> int:
        self.owners.append(owner)
        self.count += 1
        return self.count - 1


_Question = tuple[Instant, int, bool]
"""An instant, a node, and whether the stored bit is meant or the signal that gates read."""
_Answer = Generator[_Question, int, int]


class _Cycle:
    """The nodes of a circuit at each instant of one cycle. The ``first`` has no rising edge."""

    def __init__(self, circuit: ClockedCircuit, added: Additions, *, first: bool) -> None:
        self._gates, self._clock, self._added = circuit.gates, circuit.clock, added
        self._storage = {cell.source: cell for cell in circuit.storage}
        self._first = first
        self._answers: dict[_Question, int] = {}
        self._levels: dict[tuple[int, int], int] = {}

    def node_at(self, instant: Instant, node: int, stored: bool) -> int:
        """Cones may be deeper than Python's stack, so the recursion is driven from a list."""
        questions, workers = [(instant, node, stored)], [self._answer(instant, node, stored)]
        answer = None
        while workers:
            try:
                question = workers[-1].send(answer)  # type: ignore[arg-type]
            except StopIteration as finished:
                answer = self._answers[questions.pop()] = finished.value
                workers.pop()
                continue
            answer = self._answers.get(question)
            if answer is None:
                if len(workers) > len(Instant) * 2 * self._gates.nodes:
                    raise ValueError("the circuit has a loop that no level of the clock cuts")
                questions.append(question)
                workers.append(self._answer(*question))
        assert answer is not None
        return answer

    def _answer(self, instant: Instant, node: int, stored: bool) -> _Answer:
        if node <= HIGH or instant == Instant.BEFORE:
            return LOW if node == self._clock else node
        level = HIGH if instant <= Instant.CLOCK_HIGH else LOW
        if node == self._clock:
            return level
        if node >= self._gates.sources:
            return (yield from self._gate(instant, node, level))
        if node not in self._storage:
            return node if instant == Instant.RISING else self._added.next_input(node)
        if not stored:
            return (yield Instant(instant - (instant in _EDGES)), node, True)
        return (yield from self._stored(instant, self._storage[node]))

    def _gate(self, instant: Instant, node: int, level: int) -> _Answer:
        table, pins = self._gates.gate(node)
        # A pin that the clock's level shuts out is not followed: it may close a loop.
        levels = [self._level_of(pin, level) for pin in pins]
        pattern = tuple(2 + k if it == NO_NODE else it for k, it in enumerate(levels))
        values = [max(it, LOW) for it in levels]
        for position in folded(table, pattern)[1]:
            values[position] = yield instant, pins[position], False
        return self._added.gate(table, values, node)

    def _stored(self, instant: Instant, cell: Storage) -> _Answer:
        earlier, gate = Instant(instant - 1), self._added.gate
        held = yield earlier, cell.source, True
        if self._first and instant == Instant.RISING:
            return held
        load = yield instant, cell.clock, False
        data_from = instant
        if not cell.is_latch:
            no_edge = self._first and instant == Instant.CLOCK_HIGH
            was_high = load if no_edge else (yield earlier, cell.clock, False)
            load = gate(_AND_NOT, [load, was_high], cell.source)
            # A flip-flop takes what its data had settled to when the half cycle began.
            data_from = Instant.BEFORE if instant <= Instant.CLOCK_HIGH else Instant.CLOCK_HIGH
        data = LOW if load == LOW else (yield data_from, cell.data, False)
        value = gate(_MULTIPLEXER, [held, data, load], cell.source)
        controls = (yield instant, cell.preset, False), (yield instant, cell.clear, False)
        if value == held and earlier > (Instant.RISING if self._first else Instant.BEFORE):
            before = (yield earlier, cell.preset, False), (yield earlier, cell.clear, False)
            if controls == before:
                return held
        return gate(_SET_THEN_CLEAR, [value, *controls], cell.source)

    def _level_of(self, node: int, clock_level: int) -> int:
        """0 or 1 where the clock's level alone decides a node, and else ``NO_NODE``."""
        if (clock_level, LOW) not in self._levels:
            self._spread_level(clock_level)
        return self._levels.get((clock_level, node), NO_NODE)

    def _spread_level(self, level: int) -> None:
        known = {LOW: LOW, HIGH: HIGH} | ({self._clock: level} if self._clock != NO_NODE else {})
        newly = list(known)
        while newly:
            readers = np.flatnonzero(np.isin(self._gates.pins, newly).any(axis=1))
            newly = []
            for node in (readers + self._gates.sources).tolist():
                table, pins = self._gates.gate(node)
                pattern = tuple(known.get(pin, 2 + k) for k, pin in enumerate(pins))
                table, kept = folded(table, pattern)
                if not kept and node not in known:
                    known[node] = table & 1
                    newly.append(node)
        self._levels |= {(level, node): value for node, value in known.items()}


def _assemble(
    circuit: ClockedCircuit,
    added: Additions,
    updates: dict[int, tuple[int, int]],
    shown: list[dict[int, list[int]]],
    followers: list[int],
) -> Logic:
    """Renumber the nodes, so that the new sources come before all gates."""
    gates = circuit.gates
    sources = [*range(gates.sources), *added.sources]
    order = np.array([*sources, *range(gates.sources, gates.nodes), *added.gates.values()])
    # The extra last entry maps NO_NODE to itself.
    number = np.full(len(order) + 1, NO_NODE, np.int32)
    number[order] = np.arange(len(order))

    def by_source(lists: dict[int, list[int]], *, itself: bool = False) -> Sets:
        entries = (lists.get(source, [source] * itself) for source in sources)
        return Sets.of(entries).mapped(number).merged()

    padded = [[*pins, *[NO_NODE] * (MAX_PINS - len(pins))] for _, pins in added.gates]
    pins = np.vstack([gates.pins, np.array(padded, np.int32).reshape(-1, MAX_PINS)])
    tables = np.append(gates.tables, np.array([table for table, _ in added.gates], np.uint64))
    following, first = number[np.array([updates.get(it, (NO_NODE,) * 2) for it in sources]).T]
    initial = np.zeros(len(sources), np.int32)
    initial[[HIGH, *(cell.source for cell in circuit.storage if cell.initial)]] = HIGH
    simulated = np.arange(len(sources)) < gates.sources
    simulated[list(circuit.hidden)] = False
    upcoming = np.array([it[::-1] for it in added.upcoming.items()], np.int64).reshape(-1, 2)
    data = {cell.source: cell.data for cell in circuit.storage}
    latches = {cell.source: [cell.data, cell.clock] for cell in circuit.storage if cell.is_latch}
    controls = {
        cell.source: [node for node in (cell.clear, cell.preset) if node > HIGH]
        for cell in circuit.storage
    }
    return Logic(
        sources=len(sources),
        pins=np.ascontiguousarray(number[pins]),
        tables=tables,
        next=np.ascontiguousarray(following),
        first=np.ascontiguousarray(first),
        data=number[[data.get(source, NO_NODE) for source in sources]],
        initial=initial,
        upcoming=number[upcoming],
        simulated=simulated,
        shown=(by_source(shown[0], itself=True), by_source(shown[1], itself=True)),
        clock=circuit.clock,
        latches=np.array(list(latches), np.int64),
        enables=number[[cell.clock for cell in circuit.storage if cell.is_latch]],
        while_open=by_source(latches),
        always_through=by_source(controls),
        watched=number[np.array(followers, np.int64)],
        original=np.array([*range(gates.nodes), *added.owners])[order],
        position=number[: gates.nodes],
    )
