"""Chips: seeded variations of the nominal delays, which stand for routing and process."""

from dataclasses import replace

import numpy as np

from .annotations import Delays

# At a spread of 1.
_ARC_RANGE = 0.4
_WIRE_GATES = 0.5
_ARRIVAL_GATES = 1.0
_STREAM = 0xC41B


def chip_delays(nominal: Delays, seed: int, chip: int, spread: float = 1.0) -> Delays:
    """Chip 0 is the nominal one.

    On the others each arc is scaled up or down, and each wire and input gains a delay of up to a
    few typical gates. Wires are mostly short, as after routing.
    """
    if chip == 0:
        return nominal
    rng = np.random.default_rng([seed, _STREAM, chip])
    arcs = nominal.arc[nominal.arc > 0]
    gate = spread * float(np.median(arcs)) if len(arcs) else 0.0
    stretch = 1 + spread * _ARC_RANGE * rng.random(len(nominal.arc))
    length = rng.random(len(nominal.wire))
    return replace(
        nominal,
        arc=np.where(rng.random(len(stretch)) < 0.5, nominal.arc * stretch, nominal.arc / stretch),
        wire=nominal.wire + gate * _WIRE_GATES * length * length,
        arrival=nominal.arrival + gate * _ARRIVAL_GATES * rng.random(len(nominal.arrival)),
    )
