"""Prove that some values together are independent of the secrets.

The rules are those of maskVerif (Barthe et al., ESORICS 2019), with Gaussian elimination:

1. A mask that is only ever XORed in makes one value uniform and independent of the others, which
   can be dropped: of ``a0 & b1 ^ r`` and ``a0``, only ``a0`` is left.
2. Groups of values with no mask in common are independent given the secrets, so each is decided
   alone. A group in which no secret occurs is harmless.
3. A product may be replaced by its factors, which can only tell more.
4. Of ``a & x`` and ``~a & r``, a probe sees ``a`` and then either ``x`` or ``r``. If ``r`` is
   uniform and independent of all but ``x``, only ``a`` and ``x`` need be kept. HPC2 is built so.
5. A group of few variables is decided by trying all their values.

A failure proves nothing, since rules 3 and 4 overstate.
"""

from collections.abc import Collection, Iterable
from functools import reduce
from itertools import chain, permutations
from operator import or_

import numpy as np

from .algebra import NOTHING, ONE, ZERO, Algebra, Value, eliminate

_MOST_VARIABLES = 16
_MOST_VALUES = 64


def is_harmless(algebra: Algebra, values: Collection[Value]) -> bool:
    """Whether, for all known bits, the values' joint distribution is the same for all secrets."""
    if not any(map(algebra.has_secret, values)):
        return True
    left = without_masked(algebra, values)
    if not any(map(algebra.has_secret, left)):
        return True
    groups = algebra.independent_parts(left)
    doubtful = [group for group in groups if any(map(algebra.has_secret, group))]
    return all(_group_is_harmless(algebra, group) for group in sorted(doubtful, key=len))


def without_masked(algebra: Algebra, values: Iterable[Value]) -> list[Value]:
    """Rule 1, for as long as it applies and a secret is left. The rest tells exactly as much."""
    left = list(dict.fromkeys(values))
    terms = NOTHING.union(*left)
    while free := (terms & algebra.masks) - algebra.masks_of(terms - algebra.masks):
        reduced = eliminate(algebra, left, free, lambda value: ZERO)
        left = [value for value in dict.fromkeys(reduced) if value]
        if not algebra.has_secret(terms := NOTHING.union(*left)):
            break
    return left


def _group_is_harmless(algebra: Algebra, group: list[Value]) -> bool:
    if (key := frozenset(group)) not in algebra.verdicts:
        simpler = (rule(algebra, group) for rule in (_unfolded, _one_side_of_selections))
        shown = any(it is not None and is_harmless(algebra, it) for it in simpler)
        algebra.verdicts[key] = shown or _enumerated(algebra, group)
    return algebra.verdicts[key]


def _outermost_products(algebra: Algebra, values: list[Value]) -> set[int]:
    """The products of masks that are in no other product."""
    terms = algebra.terms
    products = {it for it in NOTHING.union(*values) if terms[it].factors and terms[it].masks}
    return products.difference(*(factor for it in products for factor in terms[it].factors))


def _unfolded(algebra: Algebra, values: list[Value]) -> list[Value] | None:
    """Rule 3. None if there is no product to unfold."""
    outermost = _outermost_products(algebra, values)
    if not outermost:
        return None
    factors = [factor for it in sorted(outermost) for factor in algebra.terms[it].factors]
    return [*(value - outermost for value in values), *factors]


def _one_side_of_selections(algebra: Algebra, values: list[Value]) -> list[Value] | None:
    """Rules 3 and 4 together. None if the fourth drops nothing."""
    outermost = _outermost_products(algebra, values)
    seen: list[Value] = []
    products: dict[tuple[Value, ...], None] = {}
    for value in values:
        rest = value - outermost
        for number in sorted(value & outermost):
            factors = sorted(algebra.terms[number].factors, key=sorted)
            # Multiplied out, ~a & r stands as (a & r) ^ r.
            for select, other in permutations(factors, 2) if len(factors) == 2 else ():
                if other <= rest:
                    factors, rest = [select ^ ONE, other], rest - other
                    break
            products[tuple(factors)] = None
        seen.append(rest)

    everywhere = {factor for factors in products for factor in factors}
    selects = sorted((it for it in everywhere if it ^ ONE in everywhere), key=sorted)
    sides: dict[Value, list[Value]] = {select: [] for select in selects}
    for product in products:
        gate = next((it for it in product if it in sides), None)
        (seen if gate is None else sides[gate]).extend(it for it in product if it != gate)
    seen += selects
    dropped, rows = False, _Rows(algebra)
    for select in sorted(selects, key=lambda it: len(sides[it])):
        if sides[select] and sides[select ^ ONE]:
            others = (sides[it] for it in selects if it not in (select, select ^ ONE))
            told = rows.told_by(sides[select], [*seen, *chain.from_iterable(others)])
            if told is not None:
                # What another side holds too may show here while that side is shut.
                sides[select], dropped = [], True
                seen += told
    return [*seen, *chain.from_iterable(sides.values())] if dropped else None


class _Rows(dict[Value, tuple[int, int]]):
    """By value, its terms and the masks in its products, each as the bits of a number.

    The same values are eliminated once for each selection, and numbers make that cheap.
    """

    def __init__(self, algebra: Algebra) -> None:
        self._algebra, self._masks = algebra, 0
        self._bits: dict[int, int] = {}

    def __missing__(self, value: Value) -> tuple[int, int]:
        nonlinear = self._algebra.nonlinear_masks([value])
        self._masks |= self._packed(value & self._algebra.masks)
        self[value] = self._packed(value - ONE), self._packed(nonlinear)
        return self[value]

    def told_by(self, values: list[Value], others: list[Value]) -> list[Value] | None:
        """The XORs of the others that the values give away. They are uniform but for those.

        None if some XOR of the values is neither uniform and independent of the others, nor one of
        theirs.
        """
        rows = [self[it] for it in (*others, *values)]
        free = self._masks & ~reduce(or_, (nonlinear for _, nonlinear in rows))
        self._algebra.work += len(rows)
        relations: dict[int, tuple[int, Value]] = {}
        told = []
        for index, (row, _) in enumerate(rows):
            own = values[index - len(others)] if index >= len(others) else ZERO
            while (pivot := (row & free).bit_length()) in relations:
                other_row, other = relations[pivot]
                row, own = row ^ other_row, own ^ other
            if pivot:
                relations[pivot] = row, own
            elif index >= len(others):
                if row:
                    return None
                told.append(own)
        return told

    def _packed(self, terms: frozenset[int]) -> int:
        return sum(self._bits.setdefault(term, 1 << len(self._bits)) for term in terms)


def _enumerated(algebra: Algebra, values: list[Value]) -> bool:
    masks = algebra.masks_of(NOTHING.union(*values))
    return 0 < len(masks) < _MOST_VARIABLES and bool(alike_for_all_secrets(algebra, values))


def alike_for_all_secrets(algebra: Algebra, values: list[Value]) -> bool | None:
    """Rule 5, which is exact. None if there are too many values to try."""
    if len(values) > _MOST_VALUES:
        return None
    variables = algebra.variables_of(NOTHING.union(*values))
    if len(variables) > _MOST_VARIABLES or any(map(algebra.is_opaque, variables)):
        return None
    masks, secrets = sorted(variables & algebra.masks), sorted(variables & algebra.secrets)
    known = sorted(variables.difference(masks, secrets))
    codes = algebra.table(values, [*masks, *secrets, *known])
    histograms = np.sort(codes.reshape(-1, 1 << len(secrets), 1 << len(masks)), axis=2)
    return bool((histograms == histograms[:, :1]).all())
