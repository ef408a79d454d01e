"""What an examination of probes found, and how far it got."""

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from .sampling import Effort
from .sets import Flags, Ints

CERTAIN = 1e9
"""The score of a leak that was found by algebra or enumeration, not by sampling."""


class Method(IntEnum):
    """How a placement of probes was dealt with, from the most certain to the least."""

    PROVED = 1
    ENUMERATED = 2
    ELIMINATED = 3
    SAMPLED = 4
    UNDERPOWERED = 5
    IN_PARTS = 6
    UNTESTED = 7

    @property
    def decides(self) -> bool:
        return self <= Method.SAMPLED


NO_PROBE = 0


@dataclass(frozen=True, eq=False)
class Leak:
    """Probes at ``sites`` see the variables ``witness``, which depend on a secret together.

    They are ``complete`` if their XOR is a function of the secrets alone. A sampled leak showed
    with the fixed values of ``scenario``, and a faint one took ``faint_after`` traces.
    """

    sites: tuple[int, ...]
    witness: Ints
    score: float
    complete: bool
    scenario: int = 0
    faint_after: int | None = None


@dataclass
class Examination:
    """The ``total`` placements of ``order`` probes.

    ``by_site`` holds, by step and probe, the least certain method of any placement that a site is
    part of, or ``NO_PROBE``. ``leaking`` marks the sites of leaking placements likewise. If the
    effort ran out, ``whole_within`` may give a distance within which it did not. The sites in
    ``telling`` were sampled, though the proof found that they depend on the secrets of a cut.
    """

    order: int
    total: int
    by_site: NDArray[np.int8]
    leaking: Flags
    telling: Flags
    counted: Counter[Method] = field(default_factory=Counter)
    leaks: list[Leak] = field(default_factory=list)
    effort: Effort | None = None
    whole_within: int | None = None

    @classmethod
    def of(cls, order: int, total: int, standing: Flags) -> "Examination":
        """Every site counts as proved, until ``record`` or ``leave_out`` says otherwise."""
        by_site = np.where(standing, Method.PROVED, NO_PROBE).astype(np.int8)
        return cls(order, total, by_site, np.zeros_like(standing), np.zeros_like(standing))

    @property
    def methods(self) -> dict[Method, int]:
        """The number of placements by method. Those that were never counted are untested."""
        counts = {method: self.counted[method] for method in Method}
        counts[Method.UNTESTED] += self.total - self.counted.total()
        return counts

    @property
    def tested(self) -> int:
        return sum(count for method, count in self.counted.items() if method.decides)

    def record(self, sites: Ints, methods: Ints, leaking: Flags) -> None:
        """Row ``i`` of ``sites`` is a placement that ``methods[i]`` dealt with."""
        counts = np.bincount(methods, minlength=max(Method) + 1)
        self.counted.update({method: int(counts[method]) for method in Method})
        for method in np.flatnonzero(counts):
            chosen = sites[methods == method].ravel()
            self.by_site.flat[chosen] = np.maximum(self.by_site.flat[chosen], method)
        self.leaking.flat[sites[leaking].ravel()] = True

    def leave_out(self, sites: Ints) -> None:
        """Say that some placements of these sites will not be recorded."""
        self.by_site.flat[sites] = Method.UNTESTED
