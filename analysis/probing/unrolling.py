"""Follow a circuit through its cycles symbolically, and name each value that it ever stores.

A *variable* is one bit as a function of the inputs of a whole run. A register that holds or copies
a value, or computes it again, shows the same variable. The *leaves* are the variables that inputs
bring. Control signals are constants here, so an idle register or a closed multiplexer carries no
dependence, although a probe still sees every source of its cone.

A *literal* is a variable or its complement: twice the variable's number, plus 1 if inverted.
Variable 0 is the constant, so the literals 0 and 1 mean what they say.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..jit import bare_kernel, subroutine
from .fingerprints import ALL_ONES, LINEAR, NONLINEAR, ONE, fingerprint_gates, mix
from .logic import MAX_PINS, NO_NODE, Logic
from .sets import Flags, Ints, Sets, Words

KNOWN, MASK, SECRET = 1, 2, 4
"""What a variable may depend on: public values, randomness, and shares of a secret."""
POWER_UP = -1
"""The step before the first. Its row of ``Variables.literals`` is the last."""


@dataclass(frozen=True, eq=False)
class Leaves:
    """The variables of the inputs: 0 is the constant, then known bits, shares, and masks by age.

    Attributes
    ----------
    inputs, literals
        Source ``inputs[i]`` shows ``literals[step, i]``.
    taint
        By leaf, ``KNOWN``, ``MASK`` or ``SECRET``.
    plain
        By leaf, whether it is uniform and independent of all others, but for its siblings.
        Nothing is assumed of the distribution of a leaf that is not plain.
    siblings, secret
        The shares of one secret bit are the leaves in ``range(*siblings[leaf])``, which is empty
        for other leaves. ``secret[leaf]`` is equal for all sharings of the same bit.
    later_masks
        By step, the first mask that arrives after it.
    """

    inputs: Ints
    literals: NDArray[np.int32]
    taint: NDArray[np.uint8]
    plain: Flags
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
    """Source ``s`` shows ``literals[step, s]``. The other arrays are by variable.

    Variable ``v`` first stands in ``source[v]``, in ``step[v]``. Its ``parents`` are the variables
    that it is computed from, each as twice its number, plus 1 unless it is only XORed in: for
    ``v = a ^ (b & c)`` they are ``2a``, ``2b + 1`` and ``2c + 1``. A variable that is not ``plain``
    has no known parents, and may depend on anything that came before it.
    """

    logic: Logic
    leaves: Leaves
    literals: NDArray[np.int32]
    step: NDArray[np.int32]
    source: NDArray[np.int32]
    taint: NDArray[np.uint8]
    plain: Flags
    parents: Sets

    def __len__(self) -> int:
        return len(self.taint)

    @property
    def steps(self) -> int:
        return len(self.leaves.literals)

    def evaluate(self, wanted: Ints, given: Ints, values: Words) -> Words:
        """The ``wanted`` variables from the ``values`` of the ``given``. Other leaves are 0."""
        is_given = np.zeros(len(self), np.bool_)
        is_given[given] = True
        order = self.ancestors(wanted, is_given)
        row = np.zeros(len(self), np.int32)
        row[order] = np.arange(1, len(order) + 1)
        rows = np.zeros((len(order) + 1, values.shape[1]), np.uint64)
        used = row[given] > 0
        rows[row[given[used]]] = values[used]
        derived = order[(order >= len(self.leaves)) & ~is_given[order]]
        _evaluate(
            _Circuit.of(self.logic), self.literals, self.step, self.source, derived, row, rows
        )
        return rows[row[wanted]]

    def ancestors(self, variables: Ints, stop: Flags) -> NDArray[np.int64]:
        """These variables and what they come from, oldest first, back to the first to ``stop``."""
        found = frontier = np.unique(variables).astype(np.int64)
        while len(frontier):
            parents = self.parents.take(frontier[~stop[frontier]]).items >> 1
            frontier = np.setdiff1d(parents, found).astype(np.int64)
            found = np.union1d(found, frontier)
        return found


class _Circuit(NamedTuple):
    """A ``Logic`` for the kernels. ``updates`` and the cones list ``next`` and then ``first``."""

    pins: Ints
    tables: Words
    updates: Ints
    cone_start: Ints
    cones: Ints
    simulated: Flags

    @classmethod
    def of(cls, logic: Logic) -> "_Circuit":
        updates, cones = np.concatenate([logic.next, logic.first]), logic.update_cones
        return cls(logic.pins, logic.tables, updates, cones.start, cones.items, logic.simulated)


class _Found(NamedTuple):
    """Room for the fields of ``Variables``, and a hash table from fingerprints to variables."""

    step: Ints
    source: Ints
    taint: Ints
    plain: Flags
    parent_start: Ints
    parents: Ints
    prints: Words
    by_print: Ints


class _Work(NamedTuple):
    """Room for the nodes of one step."""

    prints: Words
    values: Words
    roles: Ints
    marks: Ints
    nothing_public: Flags
    tree: Words


def unroll(logic: Logic, leaves: Leaves, simulation: Words) -> Variables:
    """Name the values of every source in every step.

    ``simulation[step, source]`` holds 64 simulated traces. Nothing is concluded from them but
    distrust: a stored bit that differs from what the logic gives, as after a race between a clock
    and its gate, becomes a variable that is not plain.
    """
    steps = len(leaves.literals)
    literals = np.full((steps + 1, logic.sources), -1, np.int32)
    literals[POWER_UP] = logic.initial
    literals[:steps, leaves.inputs] = leaves.literals
    ahead, inputs = logic.upcoming.T
    literals[:, ahead] = np.roll(literals[:, inputs], -1, axis=0)
    values = np.vstack([simulation, -logic.initial.astype(np.uint64)])
    values[:, ahead] = np.roll(values[:, inputs], -1, axis=0)

    # Pages of these arrays that stay unused take no memory.
    room = len(leaves) + steps * logic.sources
    reads = np.count_nonzero(logic.update_cones.items < logic.sources)
    found = _Found(
        step=np.zeros(room, np.int32),
        source=np.zeros(room, np.int32),
        taint=np.zeros(room, np.uint8),
        plain=np.ones(room, np.bool_),
        parent_start=np.zeros(room + 1, np.int64),
        parents=np.empty(steps * reads, np.int32),
        prints=np.zeros(room, np.uint64),
        by_print=np.zeros(1 << (2 * room).bit_length(), np.int32),
    )
    found.taint[: len(leaves)], found.plain[: len(leaves)] = leaves.taint, leaves.plain
    named, first = np.unique(leaves.literals >> 1, return_index=True)
    found.step[named], column = np.divmod(first, len(leaves.inputs))
    found.source[named] = leaves.inputs[column]
    circuit = _Circuit.of(logic)
    nodes = logic.sources + len(circuit.tables)
    work = _Work(
        prints=np.zeros(nodes, np.uint64),
        values=np.zeros(nodes, np.uint64),
        roles=np.zeros(circuit.pins.shape, np.uint8),
        marks=np.zeros(nodes + room, np.uint8),
        nothing_public=np.zeros(nodes, np.bool_),
        tree=np.zeros(64, np.uint64),
    )
    count = _unroll(circuit, values, len(leaves), literals, found, work)
    ends = found.parent_start[: count + 1].copy()
    return Variables(
        logic,
        leaves,
        literals,
        step=found.step[:count].astype(np.int32),
        source=found.source[:count].astype(np.int32),
        taint=found.taint[:count].astype(np.uint8),
        plain=found.plain[:count].copy(),
        parents=Sets(ends.astype(np.int64), found.parents[: ends[-1]].astype(np.int32)),
    )


@subroutine
def _gate_word(table: np.uint64, pins: Ints, gate: int, values: Words, tree: Words) -> np.uint64:
    """One gate on 64 traces, as a tree of multiplexers."""
    count = 0
    while count < MAX_PINS and pins[gate, count] >= 0:
        count += 1
    for row in range(1 << count):
        tree[row] = ALL_ONES if table >> np.uint64(row) & ONE else np.uint64(0)
    for pin in range(count - 1, -1, -1):
        select = values[pins[gate, pin]]
        for row in range(1 << pin):
            tree[row] ^= (tree[row] ^ tree[row + (1 << pin)]) & select
    return tree[0]


@subroutine
def _add_role(old: int, new: int) -> int:
    """Two linear paths from the same operand cancel."""
    return NONLINEAR if old == NONLINEAR or new == NONLINEAR else old ^ new


@subroutine
def _list_parents(
    cone: Ints, pins: Ints, roles: Ints, prints: Words, literals: Ints, marks: Ints, found: Ints
) -> int:
    """Walk a cone back from its root. ``marks``, per node and then per variable, is left clear."""
    sources, nodes, count = len(literals), len(prints), 0
    marks[cone[-1]] = LINEAR
    for node in cone[::-1]:
        mark, marks[node] = marks[node], 0
        if mark == 0 or prints[node] <= ONE:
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
                found[count] = 2 * variable + (marks[nodes + variable] == NONLINEAR)
                count += 1
            marks[nodes + variable] = 0
    return count


@subroutine
def _slot_of(table: Ints, prints: Words, wanted: np.uint64) -> int:
    """Where the variable with this fingerprint, or its complement, is or belongs."""
    slot = np.int64(wanted >> np.uint64(8)) & (len(table) - 1)
    while table[slot] and prints[table[slot]] ^ wanted > ONE:
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@bare_kernel
def _unroll(
    circuit: _Circuit, simulation: Words, count: int, literals: Ints, found: _Found, work: _Work
) -> int:
    """Fill in ``literals`` and ``found``, whose first ``count`` variables are the leaves."""
    pins, tables, named, table = circuit.pins, circuit.tables, found.prints, found.by_print
    steps, sources = len(literals) - 1, literals.shape[1]
    prints, values, roles, marks, nothing_public, tree = work
    for leaf in range(1, count):
        named[leaf] = mix(np.uint64(leaf))
        table[_slot_of(table, named, named[leaf])] = leaf
    for step in range(steps):
        before = literals[step - 1]
        for source in range(sources):
            prints[source] = named[before[source] >> 1] ^ np.uint64(before[source] & 1)
            values[source] = simulation[step - 1, source]
        # For a literal False, numba would compile it a second time.
        fingerprint_gates(pins, tables, prints, roles, nothing_public, bool(0))
        for gate in range(len(tables)):
            values[sources + gate] = _gate_word(tables[gate], pins, gate, values, tree)

        for source in range(sources):
            update = source if step else sources + source
            node = circuit.updates[update]
            if node == NO_NODE:
                continue
            if not circuit.simulated[source]:
                simulation[step, source] = values[node]
            trusted = simulation[step, source] == values[node]
            name = prints[node] if trusted else mix(np.uint64(count))
            slot = _slot_of(table, named, name)
            if name <= ONE or table[slot]:
                known = table[slot] if name > ONE else 0
                literals[step, source] = 2 * known + np.int32(named[known] ^ name)
                continue
            end = found.parent_start[count]
            if trusted:
                cone = circuit.cones[circuit.cone_start[update] : circuit.cone_start[update + 1]]
                end += _list_parents(cone, pins, roles, prints, before, marks, found.parents[end:])
                for entry in range(found.parent_start[count], end):
                    found.taint[count] |= found.taint[found.parents[entry] >> 1]
            else:
                found.taint[count], found.plain[count] = SECRET, False
            found.parent_start[count + 1] = end
            table[slot], named[count] = count, name
            found.step[count], found.source[count] = step, source
            literals[step, source] = 2 * count
            count += 1
    return count


@njit(cache=True, nogil=True)
def _evaluate(
    circuit: _Circuit, literals: Ints, born: Ints, home: Ints, order: Ints, row: Ints, rows: Words
) -> None:
    sources, tree = literals.shape[1], np.zeros(64, np.uint64)
    values = np.zeros(sources + len(circuit.tables), np.uint64)
    for variable in order:
        update = home[variable] if born[variable] else sources + home[variable]
        cone = circuit.cones[circuit.cone_start[update] : circuit.cone_start[update + 1]]
        for word in range(rows.shape[1]):
            for node in cone:
                if node < sources:
                    literal = literals[born[variable] - 1, node]
                    value = rows[row[literal >> 1], word]
                    values[node] = ~value if literal & 1 else value
                else:
                    gate = node - sources
                    table = circuit.tables[gate]
                    values[node] = _gate_word(table, circuit.pins, gate, values, tree)
            rows[row[variable], word] = values[cone[-1]]
