"""The values of one step in an algebra, and what the probes of the next step see of them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .algebra import NOTHING, ONE, ZERO, Algebra, Value, sum_of
from .logic import HIGH
from .sets import Flags, Ints, Sets
from .updates import Update
from .views import View


class Moment(NamedTuple):
    """A step's ``values`` by source, and what the next step has ``needed`` of them."""

    algebra: Algebra
    values: dict[int, Value]
    needed: list[Value]

    @classmethod
    def of(
        cls, algebra: Algebra, update: Update, needed: Sequence[Value], following: Update
    ) -> "Moment":
        """The step that ``update`` makes of what it ``needed``."""
        values, leaves = _apply(algebra, update, needed)
        return cls(algebra, values, [*_sums(algebra, following, values), *leaves])

    @property
    def everything(self) -> list[Value]:
        return [*self.needed, *self.values.values()]

    def rewritten(self, algebra: Algebra, everything: Sequence[Value]) -> "Moment":
        values = dict(zip(self.values, everything[len(self.needed) :], strict=True))
        return Moment(algebra, values, list(everything[: len(self.needed)]))

    def seen(
        self, following: Update, view: View, probes: Ints
    ) -> tuple[list[frozenset[Value]], Flags]:
        """What these probes of the next step see, and whether that step alone shows it all."""
        now, _ = _apply(self.algebra, following, self.needed)
        earlier = _seen(view.before.take(probes), self.values)
        later = list(map(frozenset, _seen(view.now.take(probes), now)))
        seen = [new.union(old) for old, new in zip(earlier, later, strict=True)]
        alone = [len(both) == len(new) for both, new in zip(seen, later, strict=True)]
        return seen, np.array(alone, np.bool_)


def _seen(sources: Sets, values: dict[int, Value]) -> list[list[Value]]:
    """By probe, the values of its sources, without those that are constant or public."""
    hidden = sources.filtered(np.isin(sources.items, list(values)))
    everything = list(map(values.__getitem__, hidden.items.tolist()))
    return [everything[start:end] for start, end in pairwise(hidden.start.tolist())]


def _sums(algebra: Algebra, update: Update, sources: dict[int, Value]) -> list[Value]:
    nodes = {HIGH: ONE} | sources
    for public in sorted(NOTHING.union(*update.sums) - nodes.keys()):
        nodes[public] = algebra.variable(secret=False)
    return [sum_of(nodes[node] for node in members) for members in update.sums]


def _apply(
    algebra: Algebra, update: Update, needed: Sequence[Value]
) -> tuple[dict[int, Value], list[Value]]:
    """A step's values by source, and the leaves that it hands on.

    ``needed`` holds the values of the update's sums, and then the leaves that were handed to it.
    """
    sums, leaves = dict(zip(update.sums, needed, strict=False)), list(needed[len(update.sums) :])
    for shares in update.arrivals.new:
        masks = [algebra.mask() for _ in range(shares - 1 if shares else 1)]
        leaves += [*masks, sum_of([algebra.variable(secret=True), *masks])] if shares else masks
    values = {
        source: leaves[place] ^ (ONE if inverted else ZERO)
        for source, place, inverted in update.arrivals.shown
    }
    for source, formula in update.formulas.items():
        products = [[sums[factor] for factor in product] for product in formula.products]
        if formula.exact:
            values[source] = sum_of([sums[formula.linear], *map(algebra.product, products)])
        else:
            terms = NOTHING.union(*products[0])
            secret, masks_read = algebra.has_secret(terms), algebra.masks_of(terms)
            blurred = algebra.is_blurred(terms)
            values[source] = algebra.variable(secret=secret, masks=masks_read, blurred=blurred)
    return values, [leaves[place] for place in update.arrivals.kept]
