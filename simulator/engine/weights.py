"""Energies as whole numbers, which bit slices can add."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...models.annotations import ToggleEnergies
from .expand import SIGNAL
from .operations import Ints

WEIGHT_BITS = 5
"""A toggle's energy keeps this many significant bits, so it is within 3.2% of the model's."""
PLANES = 31
"""The bits of a sum, which must fit an int32."""

_UNITS_PER_TYPICAL_TOGGLE = 256


@dataclass(frozen=True, eq=False)
class Weights:
    """Each net's energy as a whole number of ``unit`` femtojoules, for a rise and for a fall.

    The clock port's is 0: it is the same in every trace, and is added without rounding.
    """

    unit: float
    rise: NDArray[np.int64]
    fall: NDArray[np.int64]


def round_weights(energies: ToggleEnergies, events: Ints, clock: int | None) -> Weights:
    """Few distinct weights make for few adders, and whole numbers for the same sum on any CPU."""
    both = np.stack([energies.rise, energies.fall])
    if clock is not None:
        both[:, clock] = 0
    drawn = both.sum(axis=0)[events[:, SIGNAL]]
    drawn = drawn[drawn > 0]
    # The unit resolves a typical toggle finely, and no bin's sum outgrows the planes.
    finest = 1.0
    if len(drawn):
        finest = max(np.median(drawn) / _UNITS_PER_TYPICAL_TOGGLE, drawn.sum() / 2 ** (PLANES - 2))
    unit = float(np.ldexp(1.0, np.frexp(finest)[1]))
    step = np.ldexp(1.0, np.maximum(np.frexp(both / unit)[1] - WEIGHT_BITS, 0))
    rise, fall = (np.rint(both / unit / step) * step).astype(np.int64)
    return Weights(unit, rise, fall)
