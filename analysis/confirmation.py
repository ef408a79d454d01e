"""TVLA's repetition rule: a leak counts where two independent sets show it alike."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import TraceError
from .welch import Test


def split_in_two(groups: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Labels for `Confirmed` that send every other trace of each group to the second set."""
    labels = groups.copy()
    for group in (0, 1):
        labels[np.flatnonzero(groups == group)[1::2]] += 2
    return labels


class Confirmed:
    """An accumulator for `Tvla`. Labels 0 and 1 go to the first set, 2 and 3 to the second.

    Its t and score are the weaker set's where both agree in sign, and zero elsewhere.
    """

    def __init__(self, accumulator: Callable[[], Any]) -> None:
        self.sets = accumulator(), accumulator()

    @property
    def counts(self) -> NDArray[np.int64]:
        return self.sets[0].counts + self.sets[1].counts

    def update(self, traces: ArrayLike, groups: ArrayLike) -> None:
        batch, labels = np.asarray(traces), np.asarray(groups)
        if not np.isin(labels, range(4)).all():
            raise TraceError("labels must be 0 or 1 in the first set, and 2 or 3 in the second")
        for index, part in enumerate(self.sets):
            rows = labels // 2 == index
            part.update(batch[rows], labels[rows] % 2)

    def merge(self, other: Self) -> None:
        for mine, theirs in zip(self.sets, other.sets, strict=True):
            mine.merge(theirs)

    def test(self, order: int) -> Test:
        first, second = (part.test(order) for part in self.sets)
        agree = first.t * second.t > 0
        weaker = np.where(abs(first.t) < abs(second.t), first.t, second.t)
        return Test(np.where(agree, weaker, 0), agree * np.minimum(first.score, second.score))
