"""What the physical models hand to the engine: a delay per arc and an energy per toggle."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Delays:
    """One chip's delays, in seconds. Each is the mean of rise and fall.

    ``arc`` is laid out by ``Netlist.arc_start``: from each input, and from the stored state, to
    each output. ``wire`` has an entry per pin, from the net's driver to that pin. ``arrival`` has
    one per entry of ``Netlist.input_nets``, counted from the clock edge. The engine zeroes the
    delays of the clock network unless ``clock_skew`` is set.
    """

    arc: NDArray[np.float64]
    wire: NDArray[np.float64]
    arrival: NDArray[np.float64]
    clock_skew: bool = False


@dataclass(frozen=True, eq=False)
class ToggleEnergies:
    """Femtojoules drawn from the supply when each net rises or falls. None is negative.

    An entry covers the net's load, its driver's internal energy, and that of the pins it feeds.
    The clock port's net is included, and other inputs cost nothing to drive.
    """

    rise: NDArray[np.float64]
    fall: NDArray[np.float64]
