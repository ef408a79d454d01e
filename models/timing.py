"""The delays that the engine simulates."""

from dataclasses import replace

import numpy as np
from numba import njit

from ..netlists.frontend.sdf import Sdf
from ..netlists.netlist import Netlist
from .annotations import Delays
from .electrical import LAUNCH, NO_PATH, SIDE, ArcTable, Electrical
from .reference import reference
from .tables import Floats


@njit(cache=True, nogil=True, _nrt=False, no_cfunc_wrapper=True)
def _mean_delays(arcs: ArcTable, edge_delay: Floats, mean: Floats) -> None:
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


def apply_sdf(electrical: Electrical, sdf: Sdf) -> Electrical:
    """Give the engine the file's mean delays, and static timing those of each edge."""
    given, own = sdf.timing.edge_delay, electrical.edge_delay
    # The library knows which edge causes which, unless it has no such arc at all.
    possible = (own != NO_PATH) | (own == NO_PATH).all(axis=(1, 2), keepdims=True)
    return replace(
        back_annotate(electrical, sdf.arc, sdf.wire),
        edge_delay=np.where(possible & ~np.isnan(given), given, own),
        given_timing=sdf.timing,
    )


def _lags_into_states(netlist: Netlist, given: Floats, arc: Floats) -> Floats:
    """Per pin, how much longer than the clock a latch's data or a reset takes to the output.

    The engine has one delay from a state to an output, so the pin itself must make up the rest.
    """
    lag = np.zeros(len(netlist.pin_net))
    for kind, cells in zip(netlist.types, netlist.cells_by_type, strict=True):
        width = len(kind.inputs) + 1
        clocks = {name for state in kind.states for name in state.clock.variables()}
        for row, output in enumerate(kind.outputs if kind.states else ()):
            first, direct = netlist.arc_start[cells] + row * width, {*clocks, *output.reads()}
            for position, pin in enumerate(kind.inputs):
                if pin.name not in direct:
                    pins = netlist.pin_start[cells] + position
                    lag[pins] = np.fmax(lag[pins], given[first + position] - arc[first + width - 1])
    return lag


def delays_of(electrical: Electrical) -> Delays:
    """One delay per arc: the mean over the edges that it can carry."""
    arc = np.full(len(electrical.edge_delay), reference(electrical.netlist.library).gate_delay)
    _mean_delays(electrical.arcs, electrical.edge_delay, arc)
    given, wire = electrical.given_delay, electrical.wires.delay
    if given is not None:
        arc = np.where(np.isnan(given), arc, given)
        wire = wire + _lags_into_states(electrical.netlist, given, arc)
    return Delays(arc, wire, electrical.arrival.mean(axis=1), electrical.clock_skew)
