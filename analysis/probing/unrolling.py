"""Follow a circuit through its cycles symbolically, and name each value that it ever stores.

A *variable* is one bit as a function of the inputs of a whole run. A register that holds or copies
a value, or computes it again, shows the same variable. The *leaves* are the variables that inputs
bring. Control signals are constants here, so an idle register or a closed multiplexer carries no
dependence, although a probe still sees every source of its cone.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .logic import MAX_PINS, UNKNOWN, Logic
from .sets import Ints, Sets, Words

KNOWN, MASK, SECRET = 1, 2, 4
"""What a variable may depend on: public values, randomness, and shares of a secret."""

_LINEAR, _NONLINEAR = 1, 2
_ONE, _ALL = np.uint64(1), ~np.uint64(0)
_ROWS_WITH_PIN = np.array(
    [sum(1 << row for row in range(64) if row >> pin & 1) for pin in range(MAX_PINS)], np.uint64
)


@dataclass(frozen=True, eq=False)
class Leaves:
    """The variables of the inputs: 0 is the constant, then known bits, shares, and masks by age.

    ``literals[cycle, i]`` is what source ``inputs[i]`` shows: twice a variable, plus 1 if inverted.
    The shares of one secret bit are the leaves in ``range(*siblings[leaf])``, which is empty for
    others, and ``secret[leaf]`` names that bit. A leaf that is not ``plain`` has a distribution
    that nothing may be assumed of. ``later_masks[cycle]`` is the first mask of a later cycle.
    """

    inputs: Ints
    literals: NDArray[np.int32]
    taint: NDArray[np.uint8]
    plain: NDArray[np.bool_]
    siblings: NDArray[np.int32]
    secret: Ints
    later_masks: Ints

    def __len__(self) -> int:
        return len(self.taint)

    @property
    def known(self) -> int:
        """The number of leaves before the first share or mask."""
        return int(np.count_nonzero(self.taint <= KNOWN))


@dataclass(frozen=True, eq=False)
class Variables:
    """``literals[cycle, source]`` is as in ``Leaves``.

    Variable ``v`` is what ``source[v]`` holds in ``cycle[v]``. Its ``parents`` are variables of the
    cycle before, each doubled, plus 1 unless it is merely XORed in. A variable that is not
    ``plain`` has no known parents.
    """

    logic: Logic
    leaves: Leaves
    literals: NDArray[np.int32]
    cycle: NDArray[np.int32]
    source: NDArray[np.int32]
    taint: NDArray[np.uint8]
    plain: NDArray[np.bool_]
    parents: Sets

    def __len__(self) -> int:
        return len(self.taint)

    def evaluate(self, wanted: Ints, leaves: Ints, values: Words) -> Words:
        """The ``wanted`` variables, given the ``values`` of ``leaves``. Other leaves are 0."""
        order = self.ancestors(wanted)
        row = np.zeros(len(self), np.int32)
        row[order] = np.arange(1, len(order) + 1)
        rows = np.zeros((len(order) + 1, values.shape[1]), np.uint64)
        used = row[leaves] > 0
        rows[row[leaves[used]]] = values[used]
        logic, cones = self.logic, self.logic.next_cones
        derived = order[order >= len(self.leaves)]
        _evaluate(
            (logic.pins, logic.tables, cones.start, cones.items),
            (self.literals, self.cycle, self.source),
            derived,
            row,
            rows,
        )
        return rows[row[wanted]]

    def ancestors(self, variables: Ints) -> NDArray[np.int64]:
        """These variables and all that they are computed from, oldest first."""
        found = frontier = np.unique(variables).astype(np.int64)
        while len(frontier):
            frontier = np.setdiff1d(self.parents.take(frontier).items >> 1, found).astype(np.int64)
            found = np.union1d(found, frontier)
        return found


def unroll(logic: Logic, leaves: Leaves, pilot: Words) -> Variables:
    """Name the values of every source in every cycle.

    ``pilot[cycle, source]`` holds simulated values with all inputs random. It settles what the
    tables cannot: initial values, gated clocks, latches and asynchronous resets.
    """
    cycles, cones = len(pilot), logic.next_cones
    room = len(leaves) + cycles * logic.sources
    literals = np.full((cycles, logic.sources), -1, np.int32)
    literals[:, leaves.inputs] = leaves.literals
    cycle, source = np.zeros(room, np.int32), np.zeros(room, np.int32)
    taint, plain = np.zeros(room, np.uint8), np.ones(room, np.bool_)
    taint[: len(leaves)], plain[: len(leaves)] = leaves.taint, leaves.plain
    positive = np.flatnonzero(leaves.literals.ravel() & 1 == 0)
    named, first = np.unique(leaves.literals.ravel()[positive] >> 1, return_index=True)
    cycle[named], column = np.divmod(positive[first], max(1, len(leaves.inputs)))
    source[named] = leaves.inputs[column]
    start = np.zeros(room + 1, np.int64)
    parents = np.empty(cycles * np.count_nonzero(cones.items < logic.sources), np.int32)
    count = _unroll(
        (logic.pins, logic.tables, cones.start, cones.items),
        (logic.next, logic.controls, logic.clock),
        np.ascontiguousarray(pilot),
        len(leaves),
        literals,
        (cycle, source, taint, plain, start, parents),
        np.zeros(1 << (2 * room).bit_length(), np.int32),
    )
    fields = (array[:count].copy() for array in (cycle, source, taint, plain))
    family = Sets(start[: count + 1].copy(), parents[: start[count]].copy())
    return Variables(logic, leaves, literals, *fields, family)  # type: ignore[arg-type, call-arg]


@njit(cache=True, nogil=True)
def _mix(value: Any) -> Any:
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)


@njit(cache=True, nogil=True)
def _fix_pin(table: Any, pin: int, value: Any) -> Any:
    shift = np.uint64(1 << pin)
    half = (table >> shift if value else table) & ~_ROWS_WITH_PIN[pin]
    return half | half << shift


@njit(cache=True, nogil=True)
def _gate_word(table: Any, pins: Any, gate: int, values: Any, tree: Any) -> Any:
    """One gate on 64 traces, as a tree of multiplexers."""
    count = 0
    while count < MAX_PINS and pins[gate, count] >= 0:
        count += 1
    for row in range(1 << count):
        tree[row] = _ALL if table >> np.uint64(row) & _ONE else np.uint64(0)
    for pin in range(count - 1, -1, -1):
        select = values[pins[gate, pin]]
        for row in range(1 << pin):
            tree[row] ^= (tree[row] ^ tree[row + (1 << pin)]) & select
    return tree[0]


@njit(cache=True, nogil=True)
def _fingerprint_gates(pins: Any, tables: Any, prints: Any, roles: Any, values: Any) -> None:
    """Fingerprints 0 and 1 are the constants, and that of a XOR is the XOR of its operands'."""
    sources, tree = len(prints) - len(tables), np.zeros(64, np.uint64)
    for gate in range(len(tables)):
        table, count = tables[gate], 0
        values[sources + gate] = _gate_word(table, pins, gate, values, tree)
        while count < MAX_PINS and pins[gate, count] >= 0:
            if prints[pins[gate, count]] <= _ONE:
                table = _fix_pin(table, count, prints[pins[gate, count]])
            count += 1
        linear = product = np.uint64(0)
        for pin in range(count):
            low = _fix_pin(table, pin, np.uint64(0))
            change = low ^ _fix_pin(table, pin, _ONE)
            roles[gate, pin] = 0
            if change == _ALL:
                roles[gate, pin], table = _LINEAR, low
                linear ^= prints[pins[gate, pin]]
            elif change:
                roles[gate, pin] = _NONLINEAR
                product = _mix(product + prints[pins[gate, pin]])
        prints[sources + gate] = linear ^ (_mix(product ^ table) if product else table & _ONE)


@njit(cache=True, nogil=True)
def _add_role(old: Any, new: Any) -> int:
    return _NONLINEAR if old == _NONLINEAR or new == _NONLINEAR else old ^ new


@njit(cache=True, nogil=True)
def _list_parents(
    cone: Any, pins: Any, roles: Any, prints: Any, literals: Any, marks: Any, found: Any
) -> int:
    """Walk a cone back from its root. ``marks``, per node and then per variable, is left clear."""
    sources, nodes, count = len(literals), len(prints), 0
    marks[cone[-1]] = _LINEAR
    for node in cone[::-1]:
        mark, marks[node] = marks[node], 0
        if mark == 0 or prints[node] <= _ONE:
            continue
        if node < sources:
            slot = nodes + (literals[node] >> 1)
            marks[slot] = _add_role(marks[slot], mark)
            continue
        for pin in range(MAX_PINS):
            role = roles[node - sources, pin]
            if role:
                child = pins[node - sources, pin]
                marks[child] = _add_role(marks[child], max(role, mark))
    for node in cone:
        if node < sources:
            variable = literals[node] >> 1
            if marks[nodes + variable] and variable:
                found[count] = 2 * variable + (marks[nodes + variable] == _NONLINEAR)
                count += 1
            marks[nodes + variable] = 0
    return count


@njit(cache=True, nogil=True)
def _slot_of(table: Any, prints: Any, wanted: Any) -> int:
    slot = np.int64(wanted >> np.uint64(8)) & (len(table) - 1)
    while table[slot] and prints[table[slot]] ^ wanted > _ONE:
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@njit(cache=True, nogil=True)
def _unroll(
    gates: Any, flops: Any, pilot: Any, count: int, literals: Any, variables: Any, table: Any
) -> int:
    pins, tables, cone_start, cones = gates
    next_node, controls, clock = flops
    born, home, taint, plain, start, parents = variables
    cycles, sources, words = pilot.shape
    nodes = sources + len(tables)
    prints, values = np.zeros(nodes, np.uint64), np.zeros(nodes, np.uint64)
    roles, marks = np.zeros(pins.shape, np.uint8), np.zeros(nodes + len(born), np.uint8)
    named, clock_print = np.zeros(len(born), np.uint64), _mix(_ALL)
    for leaf in range(1, count):
        named[leaf] = _mix(np.uint64(leaf))
        table[_slot_of(table, named, named[leaf])] = leaf
    for cycle in range(cycles):
        for source in range(sources):
            if literals[cycle, source] >= 0:
                continue
            now = pilot[cycle, source]
            constant, held = now[0] == 0 or now[0] == _ALL, cycle > 0
            for word in range(words):
                constant &= now[word] == now[0]
                held &= now[word] == pilot[cycle - 1, source, word]
            node, edge = next_node[source], prints[controls[source, 0]]
            clocked = cycle > 0 and node != UNKNOWN and edge ^ clock_print <= _ONE
            clocked &= max(prints[controls[source, 1]], prints[controls[source, 2]]) <= _ONE
            start[count + 1] = start[count]
            if clocked and values[node] == now[0]:
                slot = _slot_of(table, named, prints[node])
                if prints[node] <= _ONE or table[slot]:
                    known = table[slot] if prints[node] > _ONE else 0
                    literals[cycle, source] = 2 * known + np.int32(named[known] ^ prints[node])
                    continue
                table[slot], named[count] = count, prints[node]
                cone, found = cones[cone_start[source] : cone_start[source + 1]], start[count]
                before = literals[cycle - 1]
                found += _list_parents(cone, pins, roles, prints, before, marks, parents[found:])
                start[count + 1] = found
                for parent in parents[start[count] : found]:
                    taint[count] |= taint[parent >> 1]
            elif held or constant:
                literals[cycle, source] = literals[cycle - 1, source] if held else now[0] != 0
                continue
            else:
                named[count], taint[count], plain[count] = _mix(np.uint64(count)), SECRET, False
                table[_slot_of(table, named, named[count])] = count
            born[count], home[count], literals[cycle, source] = cycle, source, 2 * count
            count += 1
        for source in range(sources):
            literal = literals[cycle, source]
            prints[source] = named[literal >> 1] ^ np.uint64(literal & 1)
            values[source] = pilot[cycle, source, 0]
        if clock >= 0:
            prints[clock] = clock_print
        _fingerprint_gates(pins, tables, prints, roles, values)
    return count


@njit(cache=True, nogil=True)
def _evaluate(gates: Any, variables: Any, order: Any, row: Any, rows: Any) -> None:
    pins, tables, cone_start, cones = gates
    literals, born, home = variables
    sources, tree = literals.shape[1], np.zeros(64, np.uint64)
    values = np.zeros(sources + len(tables), np.uint64)
    for variable in order:
        cone = cones[cone_start[home[variable]] : cone_start[home[variable] + 1]]
        for word in range(rows.shape[1]):
            for node in cone:
                if node < sources:
                    literal = literals[born[variable] - 1, node]
                    value = rows[row[literal >> 1], word]
                    values[node] = ~value if literal & 1 else value
                else:
                    gate = node - sources
                    values[node] = _gate_word(tables[gate], pins, gate, values, tree)
            rows[row[variable], word] = values[cone[-1]]
