"""When each net settles after a clock edge, at the latest: the first half of static timing."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..netlists.cells import CellType, State
from .constraints import VARIES
from .electrical import FALL, LAUNCH, LOGIC, NO_PATH, RISE, ArcTable, Electrical, pins_at
from .tables import Floats

MAX_LATCHES_ON_A_PATH = 8


class _Arrivals(NamedTuple):
    """Per net and edge: the latest time, and the ``2 * net + edge`` that causes it, or -1."""

    time: Floats
    cause: NDArray[np.int64]


@njit(cache=True, nogil=True, _nrt=False, no_cfunc_wrapper=True)
def _propagate(
    arcs: ArcTable,
    order: NDArray[np.int64],
    role: int,
    sources: NDArray[np.bool_],
    sinks: NDArray[np.bool_],
    scale: float,
    delay: Floats,
    wire: Floats,
    arrivals: _Arrivals,
) -> None:
    for output in order:
        cell = arcs.pin_cell[output]
        kind, pins = arcs.cell_type[cell], arcs.pin_start[cell]
        for index in range(arcs.first[kind], arcs.first[kind + 1]):
            row = arcs.rows[index]
            source, sink = arcs.pin_net[pins + row[0]], arcs.pin_net[pins + row[1]]
            if row[3] != role or pins + row[1] != output or not (sources[source] and sinks[sink]):
                continue
            for pair in range(4):
                seconds = delay[arcs.arc_start[cell] + row[2], pair >> 1, pair & 1]
                time = arrivals.time[source, pair >> 1] + scale * (
                    wire[pins + row[0], pair >> 1] + seconds
                )
                if seconds != NO_PATH and time > arrivals.time[sink, pair & 1]:
                    arrivals.time[sink, pair & 1] = time
                    arrivals.cause[sink, pair & 1] = 2 * source + (pair >> 1)


class Wave(NamedTuple):
    """Arrivals that belong to the clock's ``edge``, counted from ``halves`` half periods earlier.

    A wave that came through latches has the one before them as ``before``. There, a cause of
    ``-2 - place`` points to a place in that wave.
    """

    arrivals: _Arrivals
    edge: int
    halves: int = 0
    before: "Wave | None" = None

    def periods_until(self, capture: int) -> float:
        return (self.halves + (2 if capture == self.edge else 1)) / 2


def wire_delays(electrical: Electrical) -> Floats:
    """Seconds to each pin, as its net rises and falls."""
    ideal = electrical.on_clock[electrical.netlist.pin_net] & (not electrical.clock_skew)
    wire = np.repeat(np.where(ideal, 0.0, electrical.wires.delay)[:, None], 2, axis=1)
    given = electrical.given_timing
    return wire if given is None else np.where(np.isnan(given.wire), wire, given.wire)


def _no_arrivals(electrical: Electrical) -> _Arrivals:
    shape = (electrical.netlist.net_count, 2)
    return _Arrivals(np.full(shape, -np.inf), np.full(shape, -1, np.int64))


def _spread(electrical: Electrical, arrivals: _Arrivals, wire: Floats) -> None:
    """Carry arrivals along the clock network, through what it clocks, and through the logic."""
    on_clock, arcs, delay = electrical.on_clock, electrical.arcs, electrical.edge_delay
    varies = np.ones_like(on_clock)
    if electrical.constraints.constants:
        varies = electrical.constant == VARIES
        arrivals.time[~varies] = -np.inf
        delay = np.where(electrical.shut[:, None, None], NO_PATH, delay)
    for role, sources, sinks, scale in (
        (LOGIC, on_clock, on_clock, float(electrical.clock_skew)),
        (LAUNCH, varies, varies & ~on_clock, 1.0),
        (LOGIC, varies, varies & ~on_clock, 1.0),
    ):
        _propagate(arcs, electrical.order, role, sources, sinks, scale, delay, wire, arrivals)


def launched_by(electrical: Electrical, clock: int | None, edge: int, wire: Floats) -> Wave:
    """Everything that one edge of a clock sets off. The inputs go with the first clock."""
    arrivals = _no_arrivals(electrical)
    if edge == RISE and clock == electrical.clock:
        arrivals.time[electrical.netlist.input_nets] = electrical.arrival
    arrivals.time[list(electrical.clocks)] = -np.inf
    if clock is not None:
        arrivals.time[clock, edge] = 0.0
    _spread(electrical, arrivals, wire)
    return Wave(arrivals, edge)


class _LatchArcs(NamedTuple):
    """Per arc from a latch's data: its pin, its entry, its output's net, and the clock's edge that
    opens the latch, or -1 if the clock does not."""

    pin: NDArray[np.int64]
    entry: NDArray[np.int64]
    net: NDArray[np.int64]
    opens: NDArray[np.int64]


def _latch_arcs(electrical: Electrical, launched: list[Wave]) -> _LatchArcs:
    netlist, rows = electrical.netlist, [np.zeros((4, 0), np.int64)]
    for kind, cells in zip(netlist.types, netlist.cells_by_type, strict=True):
        width = len(kind.inputs) + 1
        for state in (state for state in kind.states if state.kind == "latch"):
            for (data, clock, closes), (row, output) in product(
                state_checks(kind, state), enumerate(kind.outputs)
            ):
                if state.name not in output.function.variables():
                    continue
                opens, clocks = np.full(len(cells), -1), pins_at(netlist, cells, clock)
                for wave in launched:
                    opens[np.isfinite(wave.arrivals.time[clocks, 1 - closes])] = wave.edge
                entry = netlist.arc_start[cells] + row * width + data
                nets = pins_at(netlist, cells, width - 1 + row)
                rows.append(np.stack([netlist.pin_start[cells] + data, entry, nets, opens]))
    arcs = _LatchArcs(*np.concatenate(rows, axis=1))
    return _LatchArcs(*(column[~electrical.on_clock[arcs.net]] for column in arcs))


def _through(
    electrical: Electrical, wave: Wave, arcs: _LatchArcs, later: bool, wire: Floats
) -> Wave | None:
    """What goes on through the latches that open at the next edge if ``later``, else the others."""
    edge = 1 - wave.edge if later else wave.edge
    chosen = (arcs.opens == 1 - wave.edge) == later
    pins, entries, nets, _ = (column[chosen] for column in arcs)
    sources, arrivals = electrical.netlist.pin_net[pins], _no_arrivals(electrical)
    for cause, effect in np.ndindex(2, 2):
        delay = electrical.edge_delay[entries, cause, effect]
        time = wave.arrivals.time[sources, cause] + wire[pins, cause] + delay
        time[(delay == NO_PATH) | electrical.on_clock[sources]] = -np.inf
        np.maximum.at(arrivals.time[:, effect], nets, time)
        latest = np.isfinite(time) & (time == arrivals.time[nets, effect])
        arrivals.cause[nets[latest], effect] = -2 - (2 * sources[latest] + cause)
    if not np.isfinite(arrivals.time).any():
        return None
    _spread(electrical, arrivals, wire)
    return Wave(arrivals, edge, wave.halves + later, wave)


def all_waves(electrical: Electrical, launched: list[Wave], wire: Floats) -> Iterator[Wave]:
    """What the edges launch, and what becomes of that behind one open latch after another."""
    arcs = _latch_arcs(electrical, launched)
    for first in launched:
        for wave in (first, _through(electrical, first, arcs, False, wire)):
            for _ in range(MAX_LATCHES_ON_A_PATH + 1):
                if wave is None:
                    break
                yield wave
                wave = _through(electrical, wave, arcs, True, wire)


def state_checks(kind: CellType, state: State) -> list[tuple[int, int, int]]:
    """Each data pin's position, with that of the clock pin and the edge that captures it."""
    inputs = {pin.name: position for position, pin in enumerate(kind.inputs)}
    clock = state.clock.variables()
    if not clock or clock[0] not in inputs:
        return []
    active_high = state.clock.evaluate(dict.fromkeys(clock, 1))
    edge = RISE if active_high == (state.kind == "flip-flop") else FALL
    return [(inputs[x], inputs[clock[0]], edge) for x in state.data.variables() if x in inputs]
