"""Bits as XORs of terms, over masks, secrets and known bits.

The *masks* are uniform, and independent of one another and of all else. The *secrets* and *known*
bits may have any distribution: what is shown here holds for all their values. A sharing of ``s``
is written ``m0, m1, s ^ m0 ^ m1``.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence, Sized
from functools import cache, lru_cache, reduce
from operator import and_, xor
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Value = frozenset[int]
"""The XOR of the terms with these numbers."""
Polynomial = set[frozenset[int]]
"""The XOR of products, each of the variables in one set."""
Item = TypeVar("Item")

NOTHING: frozenset[int] = frozenset()
ONE_TERM = 0
ZERO: Value = NOTHING
ONE: Value = frozenset({ONE_TERM})

_LARGEST_PRODUCT = 4096
_ROWS_PER_UNIT_OF_WORK = 32
_BYTES_PER_SET, _BYTES_PER_MEMBER = 280, 56
_COPIES_OF_AN_EXPANSION = 2
"""The search for uniform blocks keeps a value that was multiplied out in several forms."""


class Term(NamedTuple):
    """A product of ``factors``, or a variable if it has none.

    ``masks`` are those on which it depends, and ``secret`` says whether it may depend on a secret.
    A mask depends on itself alone. Any other variable with ``masks`` is *opaque*: it stands for
    some function of them whose form was given up. A secret is ``blurred`` if masks that were given
    up may have gone into it, so that it may be a random bit.
    """

    factors: frozenset[Value]
    masks: frozenset[int]
    secret: bool
    degree: int
    blurred: bool = False


class ExhaustedError(Exception):
    """An algebra has outgrown what a proof may hold."""


class Room:
    """The bytes ``left`` to the algebras of one step. They are estimated alike on all machines."""

    def __init__(self, left: float = math.inf) -> None:
        self.left = left

    def take(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise ExhaustedError


def bytes_of(sets: Collection[Sized]) -> int:
    """About what these Python sets take."""
    return _BYTES_PER_SET * len(sets) + _BYTES_PER_MEMBER * sum(map(len, sets))


class Algebra:
    """A table of at most ``capacity`` terms. ``work`` counts the terms that were handled.

    ``verdicts`` remembers, for groups of values, whether they were shown to be harmless.
    """

    def __init__(
        self, terms: Sequence[Term] = (), capacity: float = math.inf, room: Room | None = None
    ) -> None:
        self.capacity, self.room = capacity, room or Room()
        self.terms = list(terms) or [Term(frozenset(), NOTHING, False, 0)]
        self.masks = {number for number, term in enumerate(self.terms) if number in term.masks}
        self.secrets = {number for number, term in enumerate(self.terms) if term.secret}
        self.blurred = {number for number, term in enumerate(self.terms) if term.blurred}
        self.work = 0
        self.verdicts: dict[frozenset[Value], bool] = {}
        self._products = {term.factors: k for k, term in enumerate(self.terms) if term.factors}
        self._polynomials: dict[int, Polynomial] = {ONE_TERM: {NOTHING}}
        self._expansions: dict[int, Value] = {}
        self._summaries: dict[Value, Term] = {}

    def mask(self) -> Value:
        self.masks.add(len(self.terms))
        return self.variable(secret=False, masks=frozenset({len(self.terms)}))

    def variable(
        self, *, secret: bool, masks: frozenset[int] = NOTHING, blurred: bool = False
    ) -> Value:
        return frozenset({self._add(Term(frozenset(), masks, secret, 1, blurred))})

    def product(self, factors: Iterable[Value]) -> Value:
        distinct = frozenset(factors) - {ONE}
        if ZERO in distinct:
            return ZERO
        if len(distinct) <= 1:
            return next(iter(distinct), ONE)
        if distinct not in self._products:
            _, masks, secrets, degrees, blurred = zip(*map(self._summary, distinct), strict=True)
            term = Term(distinct, NOTHING.union(*masks), any(secrets), sum(degrees), any(blurred))
            self.work += len(distinct) + len(term.masks) // 4
            self._products[distinct] = self._add(term)
        return frozenset({self._products[distinct]})

    def has_secret(self, value: Value) -> bool:
        return not self.secrets.isdisjoint(value)

    def is_blurred(self, value: Value) -> bool:
        return not self.blurred.isdisjoint(value)

    def masks_of(self, terms: Iterable[int]) -> frozenset[int]:
        masks = [self.terms[term].masks for term in terms]
        self.work += len(masks)
        return NOTHING.union(*masks)

    def nonlinear_masks(self, values: Iterable[Value]) -> frozenset[int]:
        """The masks that enter these values in some other way than by XOR."""
        return self.masks_of(NOTHING.union(*values) - self.masks)

    def variables_of(self, terms: Iterable[int]) -> set[int]:
        """The variables in these terms, however deep."""
        seen, waiting = set(terms), list(terms)
        while waiting:
            for factor in self.terms[waiting.pop()].factors:
                waiting += factor - seen
                seen |= factor
        self.work += len(seen)
        return {term for term in seen if not self.terms[term].factors} - ONE

    def is_opaque(self, term: int) -> bool:
        return bool(self.terms[term].masks) and not (self.terms[term].factors or term in self.masks)

    def expanded(self, value: Value) -> Value:
        """The value multiplied out, so that equal terms cancel. Too large a product stays whole."""
        for term in sorted(value.difference(self._expansions)):
            monomials = sorted(self._polynomial(frozenset({term})), key=sorted)
            factors = (map(_alone, it) for it in monomials)
            self._expansions[term] = sum_of(map(self.product, factors))
            self.room.take(bytes_of([self._expansions[term]]))
        total = sum_of(self._expansions[term] for term in value)
        self.room.take(_COPIES_OF_AN_EXPANSION * bytes_of([total]))
        return total

    def table(self, values: Sequence[Value], variables: Sequence[int]) -> NDArray[np.uint64]:
        """For each assignment of the variables, up to 64 values as the bits of one number.

        The first variable is the lowest bit of an assignment's index.
        """
        rows = 1 << len(variables)
        columns = dict(zip(variables, _counting_columns(len(variables)), strict=True))
        columns[ONE_TERM] = (1 << rows) - 1
        codes = np.zeros(rows, np.uint64)
        for value in values:
            column = self._column(value, columns)
            packed = np.frombuffer(column.to_bytes(rows // 8 + 1, "little"), np.uint8)
            codes += codes
            codes += np.unpackbits(packed, count=rows, bitorder="little")
        self.work += len(columns) + rows * (len(values) + 8) // _ROWS_PER_UNIT_OF_WORK // 8
        return codes

    def independent_parts(self, values: Sequence[Value]) -> list[list[Value]]:
        """Split values into groups that have no mask in common."""
        self.work += len(values)
        return connected(values, lambda value: self._summary(value).masks)

    def _summary(self, value: Value) -> Term:
        """The masks, secrets and degree of a whole value, which is a factor of many products."""
        if value not in self._summaries:
            degree = max((self.terms[term].degree for term in value), default=0)
            secret, blurred = self.has_secret(value), self.is_blurred(value)
            summary = Term(frozenset(), self.masks_of(value), secret, degree, blurred)
            self.room.take(bytes_of([value, summary.masks]))
            self._summaries[value] = summary
        return self._summaries[value]

    def _column(self, value: Value, columns: dict[int, int]) -> int:
        for term in value.difference(columns):
            factors = (self._column(it, columns) for it in self.terms[term].factors)
            columns[term] = reduce(and_, factors)
        return reduce(xor, (columns[term] for term in value), 0)

    def _add(self, term: Term) -> int:
        if len(self.terms) >= self.capacity:
            raise ExhaustedError
        self.room.take(2 * _BYTES_PER_SET + _BYTES_PER_MEMBER * len(term.masks))
        if term.secret:
            self.secrets.add(len(self.terms))
        if term.blurred:
            self.blurred.add(len(self.terms))
        self.terms.append(term)
        self.work += 4
        return len(self.terms) - 1

    def _polynomial(self, value: Value) -> Polynomial:
        total: Polynomial = set()
        for term in value:
            if term not in self._polynomials:
                self._polynomials[term] = self._multiplied_out(term)
                self.room.take(bytes_of(self._polynomials[term]))
            total ^= self._polynomials[term]
        return total

    def _multiplied_out(self, term: int) -> Polynomial:
        whole = {frozenset({term})}
        result: Polynomial = {NOTHING}
        for factor in sorted(map(self._polynomial, self.terms[term].factors), key=len):
            if len(result) * len(factor) > _LARGEST_PRODUCT:
                return whole
            self.work += len(result) * len(factor)
            result = multiply(result, factor)
        return result if self.terms[term].factors else whole


@lru_cache(maxsize=1 << 14)
def _alone(term: int) -> Value:
    """One object for all the products in which a variable stands."""
    return frozenset({term})


def multiply(left: Polynomial, right: Polynomial) -> Polynomial:
    product: Polynomial = set()
    for first in left:
        for second in right:
            product ^= {first | second}
    return product


def connected(items: Iterable[Item], keys: Callable[[Item], Iterable[int]]) -> list[list[Item]]:
    """Split items into groups that have no key in common."""
    listed, owner = list(items), dict[int, int]()
    leader = list(range(len(listed)))

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    for index, item in enumerate(listed):
        for key in keys(item):
            leader[find(owner.setdefault(key, index))] = index
    groups = defaultdict(list)
    for index, item in enumerate(listed):
        groups[find(index)].append(item)
    return list(groups.values())


def polynomial_of_gate(
    table: int, pins: list[Polynomial], largest_product: float = math.inf
) -> Polynomial | None:
    """Expand by the last pin ``x``, as ``f(0) ^ x & (f(0) ^ f(1))``. None if that is too large."""
    table %= 1 << (1 << len(pins))
    if not table or not pins:
        return {NOTHING} if table else set()
    high, low = divmod(table, 1 << (1 << len(pins) - 1))
    if pins[-1] <= {NOTHING}:
        return polynomial_of_gate(high if pins[-1] else low, pins[:-1], largest_product)
    rest, change = (polynomial_of_gate(it, pins[:-1], largest_product) for it in (low, low ^ high))
    if rest is None or change is None or len(change) * len(pins[-1]) > largest_product:
        return None
    return rest ^ multiply(pins[-1], change)


def sum_of(values: Iterable[Value]) -> Value:
    total: set[int] = set()
    for value in values:
        total ^= value
    return frozenset(total)


def eliminate(
    algebra: Algebra,
    values: Sequence[Value],
    pivots: frozenset[int] | set[int],
    rename: Callable[[Value], Value],
) -> list[Value]:
    """Gaussian elimination of the terms ``pivots``, which no product may contain.

    A value that still holds one of them, after those before it were taken out, becomes
    ``rename(value)``. Later values are rewritten in those new names, and hold no pivot.
    """
    relations: dict[int, Value] = {}
    result = []
    for value in values:
        while hits := value & pivots:
            algebra.work += 1 + len(value) // 4
            if (pivot := max(hits)) in relations:
                value ^= relations[pivot]
            else:
                renamed = rename(value)
                value, relations[pivot] = renamed, value ^ renamed if renamed else value
        result.append(value)
    algebra.work += len(values)
    return result


@cache
def _counting_columns(variables: int) -> list[int]:
    """Bit ``row`` of entry ``k`` is bit ``k`` of ``row``."""
    rows = np.arange(1 << variables)
    bits = (np.packbits(rows >> k & 1, bitorder="little") for k in range(variables))
    return [int.from_bytes(column.tobytes(), "little") for column in bits]
