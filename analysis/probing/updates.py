"""How each step's registers and inputs come from the step before, as formulas for the algebra.

Control signals are constants in a step, and are folded in. Steps that do the same to all bits that
depend on a mask or a share get the same ``Update``, however their counters and public bits differ.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .algebra import NOTHING, Polynomial, bytes_of, multiply, polynomial_of_gate
from .fingerprints import UNUSED, fingerprint_gates
from .logic import HIGH, NO_NODE
from .reach import taint_of_nodes
from .sets import Flags, Ints, scramble
from .unrolling import KNOWN, POWER_UP, SECRET, Variables

Sum = frozenset[int]
"""The XOR of some nodes in the step before. ``HIGH`` stands for the constant 1."""

_LARGEST_PRODUCT = 1 << 14
_DEEPEST_BRIDGE = 3
_MOST_BRIDGED_INPUTS = 8


class Formula(NamedTuple):
    """``linear``, XOR the product of each entry of ``products``.

    One that is not ``exact`` was too large: it is some function of the sums in its one product.
    """

    linear: Sum
    products: tuple[tuple[Sum, ...], ...]
    exact: bool = True


class Arrivals(NamedTuple):
    """The leaves at hand in a step: those kept from the step before, and then the new ones.

    ``new`` gives the number of shares of each new secret, and 0 for each new mask. ``shown`` has a
    row for each input: its source, its leaf's place among those at hand, and 1 if it is inverted.
    ``kept`` are the places of the leaves that some later step will show.
    """

    new: tuple[int, ...]
    shown: tuple[tuple[int, int, int], ...]
    kept: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Update:
    """``formulas`` are by source, for the stored bits that are neither constant nor public.

    ``steered`` says that some public bit does more than to be XORed onto a share or a mask.
    """

    formulas: dict[int, Formula]
    arrivals: Arrivals
    steered: bool

    @cached_property
    def sums(self) -> list[Sum]:
        """All that the formulas need of the step before. Factors come first."""
        formulas = self.formulas.values()
        factors = [factor for it in formulas for product in it.products for factor in product]
        return list(dict.fromkeys([*factors, *(it.linear for it in formulas)]))


class KnownUpdates(NamedTuple):
    """What was worked out for one logic, by the fingerprints of its nodes."""

    formulas: dict[int, tuple[Formula, bool]]
    updates: dict[tuple[bytes, ...], Update]


class Updates:
    """``work`` counts the terms that were multiplied. ``last`` is the last step with an update.

    After it comes a variable of which nothing is known, so that no proof can go on. Only the
    sources ``needed`` get a formula. The gates' polynomials are kept within ``room`` bytes.
    """

    def __init__(
        self, variables: Variables, needed: Flags, known: KnownUpdates, room: float
    ) -> None:
        self._needed, self._room = needed, room
        self._variables, self._logic, leaves = variables, variables.logic, variables.leaves
        self.work = 0
        unknown = ~variables.plain & (variables.taint & SECRET != 0)
        self.last = int(variables.step[unknown].min(initial=variables.steps)) - 1
        if len(self._logic.upcoming) and unknown.any():
            self.last -= 1

        self._inputs = np.flatnonzero(self._logic.next == NO_NODE)
        shown = variables.literals[:, self._inputs] >> 1
        steps = np.broadcast_to(
            np.append(np.arange(variables.steps), POWER_UP)[:, None], shown.shape
        )
        sharing = np.where(leaves.siblings[:, 1] > 0, leaves.siblings[:, 0], np.arange(len(leaves)))
        first, self._last_shown = np.full(len(leaves), variables.steps), np.full(len(leaves), -2)
        np.minimum.at(first, sharing[shown], steps)
        np.maximum.at(self._last_shown, shown, steps)
        # Randomness that is not uniform is independent of all else, and so may count as public.
        self._followed = leaves.plain & (leaves.taint > KNOWN)
        self._first_shown = np.where(self._followed, first[sharing], variables.steps)

        self._ever_hidden = taint_of_nodes(variables) > KNOWN
        self._pins = self._logic.pins
        self._prints = np.zeros(self._logic.nodes, np.uint64)
        self._public = np.zeros(self._logic.nodes, np.bool_)
        self._roles = np.zeros(self._logic.pins.shape, np.uint8)
        self._formulas, self._updates = known
        self._forget_polynomials()

    def of_step(self, step: int) -> Update:
        variables, logic = self._variables, self._logic
        stored = np.zeros(0, np.int64)
        if step != POWER_UP:
            self._fold_constants(variables.literals[step - 1])
            hidden = variables.taint[variables.literals[step] >> 1] > KNOWN
            stored = np.flatnonzero(hidden & self._needed & (logic.next != NO_NODE))
        nodes, arrivals = logic.update(step)[stored], self._arrivals(step)
        key = tuple(it.tobytes() for it in (stored, self._prints[nodes], *arrivals))
        if key not in self._updates:
            found = [self._formula(node) for node in nodes.tolist()]
            new, shown, kept = (it.tolist() for it in arrivals)
            self._updates[key] = Update(
                {source: it for source, (it, _) in zip(stored.tolist(), found, strict=True)},
                Arrivals(tuple(new), tuple(map(tuple, shown)), tuple(kept)),
                any(steered for _, steered in found),
            )
        return self._updates[key]

    def _arrivals(self, step: int) -> tuple[Ints, Ints, Ints]:
        siblings = self._variables.leaves.siblings
        earlier = np.flatnonzero((self._first_shown < step) & (self._last_shown >= step))
        new = np.flatnonzero(self._first_shown == step)
        at_hand = np.append(earlier, new)
        literals = self._variables.literals[step, self._inputs]
        used = self._followed[literals >> 1]
        by_leaf = np.argsort(at_hand)
        places = by_leaf[np.searchsorted(at_hand[by_leaf], literals[used] >> 1)]
        first, end = siblings[new].T
        return (
            (end - first)[(new == first) | (first == end)],
            np.stack([self._inputs[used], places, literals[used] & 1], axis=1),
            by_leaf[self._last_shown[at_hand[by_leaf]] > step],
        )

    def _fold_constants(self, literals: Ints) -> None:
        """Fingerprint each node as a function of the sources, whatever variables those hold."""
        sources, constant = self._logic.sources, literals <= HIGH
        public = (self._variables.taint[literals >> 1] <= KNOWN) & ~constant
        names = scramble(2 * np.arange(sources) + public)
        self._prints[:sources] = np.where(constant, literals.astype(np.uint64), names)
        self._public[:sources] = public
        pins, rest = self._logic.pins, (self._logic.tables, self._prints, self._roles, self._public)
        fingerprint_gates(pins, *rest, False)
        # A share that happens to be constant is no round constant, and must keep its value.
        tied = (pins != NO_NODE) & self._ever_hidden[pins] & (self._prints[pins] <= HIGH)
        self._pins = np.where(tied, self._prints[pins].astype(np.int32), pins)
        fingerprint_gates(self._pins, *rest, True)

    def _formula(self, node: int) -> tuple[Formula, bool]:
        name = int(self._prints[node])
        if name not in self._formulas:
            if self._held > self._room:
                self._forget_polynomials()
            polynomial = self._polynomial(node)
            if polynomial is None:
                operands = tuple(frozenset({it}) for it in self._operands(node))
                formula = Formula(NOTHING, (operands,), exact=False)
            else:
                formula = _factored(polynomial)
            factors = {factor for product in formula.products for factor in product}
            self._formulas[name] = formula, any(self._public[list(it)].all() for it in factors)
        return self._formulas[name]

    def _forget_polynomials(self) -> None:
        self._polynomials: dict[int, Polynomial | None] = {0: set(), 1: {NOTHING}}
        self._held = 0

    def _reads(self, node: int) -> list[int]:
        """The nodes that a gate depends on in this step. A public gate counts as an operand."""
        gate = node - self._logic.sources
        if gate < 0 or self._public[node] or self._prints[node] <= HIGH:
            return []
        return list(self._pins[gate][self._roles[gate] != UNUSED].tolist())

    def _operands(self, root: int) -> list[int]:
        seen, waiting, operands = {root}, [root], []
        while waiting:
            node = waiting.pop()
            reads = self._reads(node)
            if not reads and self._prints[node] > HIGH:
                operands.append(node)
            waiting += set(reads) - seen
            seen.update(reads)
        return sorted(operands)

    def _polynomial(self, root: int) -> Polynomial | None:
        """The algebraic normal form, which is the same however synthesis built the function."""
        known, prints, waiting = self._polynomials, self._prints, [root]
        while waiting:
            node = waiting[-1]
            if int(prints[node]) in known:
                waiting.pop()
                continue
            reads = self._reads(node)
            if missing := [it for it in reads if int(prints[it]) not in known]:
                waiting += missing
            else:
                known[int(prints[node])] = self._gate(node) if reads else {frozenset({node})}
        return known[int(prints[root])]

    def _gate(self, node: int) -> Polynomial | None:
        """Synthesis builds an XOR from products that cancel, and those may be too large to keep.

        So the gate is first written in its nearest inputs that are known, each as one variable.
        """
        inputs: list[Polynomial] = []
        outline = self._outline(node, inputs, _DEEPEST_BRIDGE)
        if outline is None:
            return None
        total: Polynomial = set()
        for monomial in outline:
            product: Polynomial = {NOTHING}
            for factor in sorted((inputs[it] for it in monomial), key=len):
                if len(product) > 1 and len(product) * len(factor) > _LARGEST_PRODUCT:
                    return None
                self.work += 4 + len(product) * len(factor)
                product = multiply(product, factor)
            total ^= product
        self._held += bytes_of(total)
        return total

    def _outline(self, node: int, inputs: list[Polynomial], depth: int) -> Polynomial | None:
        """The gate as a polynomial in places of ``inputs``, which grows."""
        gate = node - self._logic.sources
        pins: list[Polynomial] = []
        for pin, role in zip(self._pins[gate].tolist(), self._roles[gate], strict=True):
            if pin == NO_NODE:
                continue
            name = int(self._prints[pin])
            if role == UNUSED:
                polynomial: Polynomial | None = {NOTHING} if name == HIGH else set()
            else:
                # A constant that is read is a round constant, which counts as public.
                polynomial = {frozenset({pin})} if name <= HIGH else self._polynomial(pin)
            if polynomial is None:
                polynomial = self._outline(pin, inputs, depth - 1) if depth else None
                if polynomial is None or len(inputs) > _MOST_BRIDGED_INPUTS:
                    return None
            elif varying := polynomial - {NOTHING}:
                inputs += [varying] * (varying not in inputs)
                polynomial = {frozenset({inputs.index(varying)})} | (polynomial - varying)
            pins.append(polynomial)
        return polynomial_of_gate(int(self._logic.tables[gate]), pins)


def _factored(polynomial: Polynomial) -> Formula:
    """Nodes that always enter the products together form one factor.

    In ``ac ^ bc`` the factors are ``a ^ b`` and ``c``. This finds the shares that are compressed
    from several registers, and never stored themselves.
    """
    derivatives: dict[int, set[frozenset[int]]] = defaultdict(set)
    for monomial in polynomial:
        for node in monomial if len(monomial) > 1 else ():
            derivatives[node].add(monomial - {node})
    twins = defaultdict(list)
    for node in sorted(derivatives):
        twins[frozenset(derivatives[node])].append(node)
    factor = {nodes[0]: frozenset(nodes) for nodes in twins.values()}
    products = sorted(sorted(it) for it in polynomial if len(it) > 1 and it <= factor.keys())
    linear = frozenset(min(it, default=HIGH) for it in polynomial if len(it) <= 1)
    return Formula(linear, tuple(tuple(factor[node] for node in it) for it in products))
