"""The delays that the engine simulates."""

from dataclasses import replace

import numpy as np
from numba import njit

from .annotations import Delays
from .electrical import LAUNCH, NO_PATH, SIDE, ArcTable, Electrical
from .reference import reference
from .tables import Floats


@njit(cache=True, nogil=True)
def _mean_delays(arcs: ArcTable, edge_delay: Floats, missing_delay: float) -> Floats:
    mean = np.full(len(edge_delay), missing_delay)
    for cell in range(len(arcs.cell_type)):
        kind = arcs.cell_type[cell]
        # A state's delay is that of its clock arc, or failing one, of another arc through it.
        for role in (SIDE, LAUNCH, -1):
            for index in range(arcs.first[kind], arcs.first[kind + 1]):
                row = arcs.rows[index]
                if role not in (row[3], -1):
                    continue
                entry = arcs.arc_start[cell] + row[2]
                total, count = 0.0, 0
                for pair in range(4):
                    if edge_delay[entry, pair >> 1, pair & 1] != NO_PATH:
                        total += edge_delay[entry, pair >> 1, pair & 1]
                        count += 1
                if count:
                    mean[entry if role < 0 else entry - row[0] + row[9]] = total / count
    return mean


@njit(cache=True, nogil=True)
def _given_edge_delays(arcs: ArcTable, edge_delay: Floats, given: Floats) -> Floats:
    result = edge_delay.copy()
    for cell in range(len(arcs.cell_type)):
        kind = arcs.cell_type[cell]
        for index in range(arcs.first[kind], arcs.first[kind + 1]):
            row = arcs.rows[index]
            entry = arcs.arc_start[cell] + row[2]
            seconds = given[entry - row[0] + row[9] if row[3] == LAUNCH else entry]
            for pair in range(4):
                if not np.isnan(seconds) and row[4] >> pair & 1:
                    result[entry, pair >> 1, pair & 1] = max(seconds, 0.0)
    return result


def back_annotate(electrical: Electrical, arc: Floats, wire: Floats) -> Electrical:
    """Put given delays, laid out as in ``Delays``, in place of the library's. NaN keeps those."""
    wires = electrical.wires
    return replace(
        electrical,
        wires=replace(wires, delay=np.where(np.isnan(wire), wires.delay, wire)),
        edge_delay=_given_edge_delays(electrical.arcs, electrical.edge_delay, arc),
        given_delay=arc,
    )


def delays_of(electrical: Electrical) -> Delays:
    """One delay per arc: the mean over the edges that it can carry."""
    missing = reference(electrical.netlist.library).gate_delay
    arc = _mean_delays(electrical.arcs, electrical.edge_delay, missing)
    given = electrical.given_delay
    return Delays(
        arc if given is None else np.where(np.isnan(given), arc, given),
        electrical.wires.delay,
        electrical.arrival.mean(axis=1),
        electrical.clock_skew,
    )
