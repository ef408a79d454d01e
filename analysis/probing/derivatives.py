"""Find the masks that cancel out of a value's products, without multiplying them out.

A value is affine in a mask if flipping the mask always flips it, or never does. That derivative is
a polynomial of known degree ``d``, and one that is not zero is 1 on at least ``2**-d`` of all
inputs. So trying ``45 * 2**d`` random inputs is wrong with a chance under 2**-64.
"""

import random
from collections.abc import Iterable
from functools import reduce
from operator import and_

from .algebra import ONE, ONE_TERM, Algebra, Value, sum_of

HIGHEST_DEGREE = 8
_INPUTS_AT_DEGREE_ZERO = 45
_MOST_MASKS = 96
_BYTES_BESIDE_A_COLUMN = 80

Column = int
"""A bit for each of the random inputs."""


class Derivatives:
    """Serves the ``terms`` given, and any others of no higher degree."""

    def __init__(self, algebra: Algebra, terms: Iterable[int]) -> None:
        self._algebra, self._random = algebra, random.Random(0)
        degree = max((algebra.terms[it].degree for it in terms), default=1)
        self._degree = int(min(max(degree, 1), HIGHEST_DEGREE))
        # A derivative has one degree less, unless the change of an opaque variable is a factor.
        opaque = any(map(algebra.is_opaque, range(len(algebra.terms))))
        self._inputs = _INPUTS_AT_DEGREE_ZERO << self._degree - (not opaque)
        self._ones = (1 << self._inputs) - 1
        self._terms: dict[int, tuple[Column, dict[int, Column]]] = {ONE_TERM: (self._ones, {})}
        self._factors: dict[Value, tuple[Column, dict[int, Column]]] = {}
        self._cleared: dict[tuple[int, frozenset[int]], Value] = {}

    def simplified(self, value: Value) -> Value:
        """The same function, with no mask in a product that it is affine in."""
        algebra = self._algebra
        products = value - algebra.masks
        if not algebra.masks_of(products):
            return value
        too_large = frozenset(filter(self._is_too_large, products))
        _, derivatives = self._of_sum(products - too_large)
        affine = frozenset(it for it, column in derivatives.items() if column in (0, self._ones))
        affine -= algebra.masks_of(too_large)
        if not affine:
            return value
        linear = frozenset(it for it in affine if derivatives[it])
        return sum_of([value - products, linear, self._without(products, affine)])

    def _is_too_large(self, number: int) -> bool:
        term = self._algebra.terms[number]
        return term.degree > self._degree or len(term.masks) > _MOST_MASKS

    def _of_sum(self, value: Value) -> tuple[Column, dict[int, Column]]:
        """The value on the random inputs, and by mask where flipping that mask changes it."""
        total, derivatives = 0, dict[int, Column]()
        for term in value:
            column, own = self._terms.get(term) or self._of_term(term)
            total ^= column
            for mask, change in own.items():
                derivatives[mask] = derivatives.get(mask, 0) ^ change
            self._algebra.work += 1 + len(own) // 2
        return total, derivatives

    def _of_term(self, number: int) -> tuple[Column, dict[int, Column]]:
        term = self._algebra.terms[number]
        if number in self._algebra.masks:
            column, derivatives = self._draw(), {number: self._ones}
        elif not term.factors:
            # Of an opaque variable nothing is known, so its changes are variables of their own.
            column, derivatives = self._draw(), {mask: self._draw() for mask in sorted(term.masks)}
        else:
            for factor in sorted(term.factors.difference(self._factors), key=sorted):
                self._factors[factor] = self._of_sum(factor)
            factors = [self._factors[it] for it in term.factors]
            column = reduce(and_, (it for it, _ in factors))
            derivatives = {
                mask: column ^ reduce(and_, (it ^ changes.get(mask, 0) for it, changes in factors))
                for mask in term.masks
            }
            self._algebra.work += len(factors) * len(derivatives)
        self._algebra.room.take(
            (1 + len(derivatives)) * (_BYTES_BESIDE_A_COLUMN + self._inputs // 8)
        )
        self._terms[number] = column, derivatives
        return column, derivatives

    def _draw(self) -> Column:
        return self._random.getrandbits(self._inputs)

    def _without(self, value: Value, masks: frozenset[int]) -> Value:
        """The value with these masks set to 0."""
        algebra, parts = self._algebra, []
        for number in sorted(value - masks):
            term = algebra.terms[number]
            key = number, term.masks & masks
            if key not in self._cleared:
                self._cleared[key] = self._cleared_term(number, key[1])
            parts.append(self._cleared[key])
        algebra.work += len(value)
        return sum_of(parts)

    def _cleared_term(self, number: int, masks: frozenset[int]) -> Value:
        algebra = self._algebra
        term = algebra.terms[number]
        if not masks:
            return ONE if number == ONE_TERM else frozenset({number})
        if not term.factors:
            left = term.masks - masks
            return algebra.variable(secret=term.secret, masks=left, blurred=term.blurred)
        factors = (self._without(it, masks) for it in sorted(term.factors, key=sorted))
        product = algebra.product(factors)
        # A function of the secrets alone must have one form, or it would get several names.
        return product if algebra.masks_of(product) else algebra.expanded(product)
