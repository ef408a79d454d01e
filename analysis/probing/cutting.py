"""Cut the history: write the values of one cycle in new masks, and forget where they came from.

Each rule is a change of variables under which the new masks are uniform and independent again.

1. If a mask ``r`` is only ever XORed in, ``r ^ f`` is as good a mask as ``r``, whatever ``f`` is.
   This takes in fresh masks, and the untouched half of a Feistel round.
2. Masks may cancel out of a sum of products. The XOR of all output shares of a correct gadget is
   a function of the secrets alone.
3. A small block of values whose masks occur nowhere else is tried on all its inputs. If it is
   uniform for every secret, as the shares of a threshold implementation are, its values are masks.

What remains of the old secrets is then given new names. That overstates, because new secrets may
take any values, but it makes every round look like the one before.
"""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

import numpy as np

from .algebra import NOTHING, ONE, ONE_TERM, ZERO, Algebra, Term, Value, eliminate, sum_of
from .derivatives import HIGHEST_DEGREE, Derivatives

_BLOCK_VARIABLES = 20
_MOST_PRODUCTS = 512

Factors = frozenset[Value]


class State(NamedTuple):
    """Values with a table of their own terms, numbered by first use so that states can be equal."""

    terms: tuple[Term, ...]
    values: tuple[Value, ...]


def cut(algebra: Algebra, values: Sequence[Value]) -> list[Value]:
    """Values with the same joint distribution, of which as many as possible are plain masks.

    Earlier values are served first.
    """
    values, old = list(values), set(algebra.masks_of(NOTHING.union(*values)))
    derivatives, simplest = Derivatives(algebra, NOTHING.union(*values)), set[Value]()
    while True:
        nonlinear = algebra.nonlinear_masks(values)
        if free := (NOTHING.union(*values) & old) - nonlinear:
            values = eliminate(algebra, values, free, lambda value: algebra.mask())
        elif not nonlinear:
            return values
        elif (simpler := _cancel_masks(derivatives, values, simplest)) != values:
            values = simpler
        elif masks := _replace_uniform_blocks(algebra, values, old):
            old |= masks
        else:
            return values


def _cancel_masks(derivatives: Derivatives, values: list[Value], tried: set[Value]) -> list[Value]:
    """Rule 2. The products keep their factors, because proofs for probes need them."""
    simpler = {it: derivatives.simplified(it) for it in dict.fromkeys(values) if it not in tried}
    tried.update(simpler.values())
    return [simpler.get(value, value) for value in values]


def _replace_uniform_blocks(algebra: Algebra, values: list[Value], old: set[int]) -> set[int]:
    """Rule 3, in place. Returns the masks that stand for the blocks now."""
    holding = _terms_holding(algebra, values, old)
    expanded = {it: algebra.expanded(it) for it in dict.fromkeys(values) if it & holding}
    holding = _terms_holding(algebra, expanded.values(), old)
    masked = {value: terms & holding for value, terms in expanded.items()}
    basis = _reduced_basis(algebra, list(masked.values()))
    renamed: dict[Value, Value] = {}
    for block in algebra.independent_parts(list(basis.values())):
        if _is_uniform(algebra, block):
            renamed |= {member: algebra.mask() for member in block}
    gone = _terms_holding(algebra, masked, algebra.masks_of(NOTHING.union(*renamed)))
    for index, value in enumerate(values):
        if value in masked and value & gone:
            members = [basis[it] for it in masked[value] if basis.get(it) in renamed]
            values[index] = sum_of([expanded[value], *members, *map(renamed.__getitem__, members)])
    return set().union(*renamed.values())


def _terms_holding(algebra: Algebra, values: Iterable[Value], masks: Set[int]) -> frozenset[int]:
    """The terms of these values that depend on any of the masks."""
    terms = NOTHING.union(*values)
    algebra.work += len(terms)
    return frozenset(it for it in terms if not masks.isdisjoint(algebra.terms[it].masks))


def _reduced_basis(algebra: Algebra, values: list[Value]) -> dict[int, Value]:
    """The reduced row echelon form, by pivot. It undoes any linear layer that mixes blocks."""
    basis: dict[int, Value] = {}
    for value in values:
        value = sum_of([value, *(basis[it] for it in value if it in basis)])
        algebra.work += len(value) + len(basis) // 8
        if value:
            pivot = max(value)
            basis |= {it: other ^ value for it, other in basis.items() if pivot in other}
            basis[pivot] = value
    return basis


def _is_uniform(algebra: Algebra, block: list[Value]) -> bool:
    terms = NOTHING.union(*block)
    masks = algebra.masks_of(terms)
    if not len(block) <= len(masks) <= _BLOCK_VARIABLES or terms <= masks:
        return False
    variables = algebra.variables_of(terms)
    if len(variables) > _BLOCK_VARIABLES or any(map(algebra.is_opaque, variables)):
        return False
    codes = algebra.table(block, [*sorted(masks), *sorted(variables - masks)])
    by_secret = np.sort(codes.reshape(-1, 1 << len(masks)), axis=1)
    return bool((by_secret == np.arange(1 << len(masks)) >> len(masks) - len(block)).all())


def forget(algebra: Algebra, values: Sequence[Value]) -> State:
    """Give one new name to all in a value that holds no mask, or has grown too large to follow."""
    unmasked = _unmasked_factors(algebra, NOTHING.union(*values))
    split = [_by_masked_factors(algebra, value, unmasked) for value in values]
    coefficients = list(dict.fromkeys(it for _, scaled in split for it in scaled.values()))
    shells = [algebra.product(factors) for _, scaled in split for factors in scaled]
    renamed = _renamed(algebra, [*(rest for rest, _ in split), *coefficients], shells)
    name = dict(zip(coefficients, renamed[len(values) :], strict=True))
    joined = [
        rest ^ sum_of(algebra.product([*it, name[scaled[it]]]) for it in scaled) if scaled else rest
        for rest, (_, scaled) in zip(renamed, split, strict=False)
    ]
    return _compacted(algebra, joined)


def _unmasked_factors(algebra: Algebra, terms: frozenset[int]) -> dict[int, Factors]:
    """By product that holds a mask, its factors that hold none, if it has any."""
    found = {}
    for number in terms - algebra.masks:
        term = algebra.terms[number]
        if term.factors and term.masks and term.degree <= HIGHEST_DEGREE:
            found[number] = frozenset(it for it in term.factors if not algebra.masks_of(it))
    return {number: factors for number, factors in found.items() if factors}


def _by_masked_factors(
    algebra: Algebra, value: Value, unmasked: dict[int, Factors]
) -> tuple[Value, dict[Factors, Value]]:
    """Write ``a b m ^ c m`` as ``(a b ^ c) m``, so that ``a b`` gets the name it has elsewhere.

    Returns the other terms, and for each set of factors with masks what multiplies it.
    """
    scaled: dict[Factors, Value] = {}
    for number in (chosen := sorted(unmasked.keys() & value)):
        masked = algebra.terms[number].factors - unmasked[number]
        coefficient = algebra.expanded(algebra.product(unmasked[number]))
        scaled[masked] = scaled.get(masked, ZERO) ^ coefficient
    if not 0 < len(scaled) <= _MOST_PRODUCTS:
        return value, {}
    return value.difference(chosen), scaled


def _renamed(algebra: Algebra, values: list[Value], others: list[Value]) -> list[Value]:
    """The variables of the ``others`` keep their names."""
    terms = algebra.terms
    everything = NOTHING.union(*values)
    products = {it for it in everything if terms[it].factors and terms[it].masks}
    crowded = (value & products for value in values if len(value & products) > _MOST_PRODUCTS)
    followed = {it for it in products if terms[it].degree <= HIGHEST_DEGREE}.difference(*crowded)
    fixed = followed.union(*others)
    kept = (everything & algebra.masks) | followed | algebra.variables_of(fixed)
    forgotten = everything - kept - ONE
    # A mask that occurs only in forgotten terms is of no more use, and counts among the secrets.
    usable = algebra.masks_of(fixed) | (kept & algebra.masks)

    def rename(value: Value) -> Value:
        masks = algebra.masks_of(value & forgotten)
        blurred = algebra.is_blurred(value & forgotten) or not masks <= usable
        secret, masks = algebra.has_secret(value & forgotten) or bool(masks), masks & usable
        # The name also takes in earlier names that are no worse, so that values stay short.
        part = (value & forgotten) | {
            it
            for it in value - kept
            if terms[it].secret <= secret
            and terms[it].masks <= masks
            and terms[it].blurred <= blurred
        }
        return value - part | algebra.variable(secret=secret, masks=masks, blurred=blurred)

    # The worst terms go first. Else a known bit could come out as the XOR of two new secrets.
    opaque = {it for it in forgotten if terms[it].masks}
    for pivots in (opaque, forgotten & algebra.blurred, forgotten & algebra.secrets, forgotten):
        values = eliminate(algebra, values, pivots, rename)
    return values


def _compacted(algebra: Algebra, values: Sequence[Value]) -> State:
    numbers = _Numbers(algebra)
    renumbered = tuple(map(numbers.of, values))
    return State(tuple(numbers.terms), renumbered)


class _Numbers:
    """New numbers for an algebra's terms, in the order of their first use."""

    def __init__(self, algebra: Algebra) -> None:
        self._algebra, self._number = algebra, {ONE_TERM: ONE_TERM}
        self._values: dict[Value, Value] = {}
        self.terms = [algebra.terms[ONE_TERM]]

    def of(self, value: Value) -> Value:
        if (known := self._values.get(value)) is None:
            for old in sorted(value.difference(self._number)):
                if old not in self._number:
                    self._add(old)
            known = self._values[value] = frozenset(map(self._number.__getitem__, value))
        return known

    def _add(self, old: int) -> None:
        term = self._algebra.terms[old]
        factors = frozenset(map(self.of, sorted(term.factors, key=sorted)))
        masks = frozenset({len(self.terms)}) if old in self._algebra.masks else self.of(term.masks)
        self._number[old] = len(self.terms)
        self.terms.append(term._replace(factors=factors, masks=masks))
