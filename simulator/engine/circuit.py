"""What holds for a netlist whatever its delays: gates, their order, and where values live."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...netlists.arrays import follow
from ...netlists.errors import InputError
from ...netlists.netlist import HIGH, LOW, Netlist
from ...netlists.ram import Clock, Ram
from .gates import BUFFER, CLOCK, DATA, FLIP_FLOP, LATCH, LOGIC, Gates, lower, stored_names
from .jit import kernel
from .operations import Ints
from .ram_store import Layout

UNKNOWN = 2
_CLOCK_LEVELS = (HIGH, LOW)
"""A cycle has two phases: the clock is high, then low."""


@dataclass(frozen=True, eq=False)
class RamCell:
    """``signal`` is by the name of a pin, state or looked-up bit. ``phase_of`` says which phase
    each clock's active edge opens, and ``place`` begins a message."""

    number: int
    ram: Ram
    signal: dict[str, int]
    phase_of: dict[Clock, int]
    place: str

    def signals(self, names: Iterable[str]) -> NDArray[np.int32]:
        return np.array([self.signal[name] for name in names], np.int32)

    @property
    def changes_in_low_half(self) -> bool:
        return any(self.phase_of[port.clock] for port in self.ram.writes)

    def arriving(self, phase: int) -> list[int]:
        """The looked-up bits that change in a phase as inputs do."""
        return [
            self.signal[bit]
            for lookup in self.ram.lookups
            if (
                self.phase_of[lookup.clock] > phase
                if lookup.clock
                else phase == 0 or self.changes_in_low_half
            )
            for bit in lookup.bits
        ]


class Circuit:
    """Gates, and per phase their ``order`` and which operands are ``live``.

    An operand that is not live is read once, as it stood when the phase began. Each signal's
    settled value has a ``home`` slot in the machine's memory; slots 0 and 1 hold the constants.
    The inputs of the coming cycle wait in the slots that follow the homes. The input nets
    in ``late`` change in the second phase too, so they are among ``inputs`` once more. The
    stimulus drives those first ``driven`` inputs; any others are words that RAMs look up.
    """

    def __init__(self, netlist: Netlist, clock: int | None, late: tuple[int, ...] = ()) -> None:
        self.gates, signals, ones, first_state = lower(netlist)
        self.clock = -1 if clock is None else clock
        self.net_count = netlist.net_count
        gates = self.gates
        self._driver = np.full(signals, -1, np.int32)
        self._driver[gates.output] = np.arange(len(gates.output))

        is_logic = np.repeat((gates.kind == LOGIC)[:, None], 4, axis=1)
        self.logic_order = self._order(netlist, is_logic)
        known = np.tile(np.minimum(np.arange(signals, dtype=np.int32), np.int32(UNKNOWN)), (2, 1))
        acting = [self._settle_constants(*it) for it in zip(known, _CLOCK_LEVELS, strict=True)]

        self.rams = [self._ram(netlist, it, int(first_state[it]), known) for it in netlist.rams]
        looked_up = ([it for ram in self.rams for it in ram.arriving(phase)] for phase in (0, 1))
        parts = [np.array(it, np.int32) for it in (netlist.input_nets, late, *looked_up)]
        self.inputs = np.concatenate(parts)
        self.input_phase = np.repeat([0, 1, 0, 1], [len(part) for part in parts])
        self.driven = len(netlist.input_nets) + len(late)

        live = np.ones_like(is_logic)
        live[gates.kind == FLIP_FLOP, DATA] = False
        # Latches and clock gates close loops that a phase's clock level cuts.
        looped = _depth_first(gates.operands, live, self._driver)[1] >= 0
        self.live = np.stack([live & matters if looped else live for matters in acting])
        self.order = np.stack([self._order(netlist, live) for live in self.live])

        self.home = _assign_homes(gates, self.order[0], signals)
        self.home_count = int(self.home.max()) + 1
        self.inbox = self.home_count + np.arange(len(self.inputs), dtype=np.int32)
        self.homes_at_one = np.append(self.home[ones], HIGH)

    @cached_property
    def ram_layout(self) -> Layout:
        return Layout([cell.ram for cell in self.rams])

    def with_constants(self, values: NDArray[np.int32]) -> NDArray[np.int32]:
        """Each signal's value between two cycles, with all constants that follow from these."""
        known = np.minimum(values, np.int32(UNKNOWN))
        self._settle_constants(known, LOW)
        return np.where(known == UNKNOWN, values, known)

    def _settle_constants(self, known: NDArray[np.int32], level: int) -> NDArray[np.bool_]:
        """Complete ``known`` for a level of the clock. Returns which operands then matter."""
        if self.clock >= 0:
            known[self.clock] = level
        gates = self.gates
        matters = np.ones(gates.operands.shape, bool)
        _propagate(
            gates.kind, gates.table, gates.operands, gates.output, self.logic_order, known, matters
        )
        matters[(gates.kind == LATCH) & (known[gates.operands[:, CLOCK]] == LOW), DATA] = False
        return matters

    def _ram(self, netlist: Netlist, cell: int, first: int, known: NDArray[np.int32]) -> RamCell:
        """``known`` has the constants of each phase."""
        names, ram = stored_names(netlist.type_of(cell)), netlist.rams[cell]
        signal = netlist.pins_of(cell) | {name: first + index for index, name in enumerate(names)}
        phase_of = {}
        for clock in ram.clocks:
            high, low = known[:, self.gates.operands[self._driver[signal[clock.edges]], CLOCK]]
            phase_of[clock] = int(high == LOW or low == HIGH)
        place = f"{netlist.cell_sources[cell] or netlist.top}: {netlist.cell_names[cell]}"
        return RamCell(cell, ram, signal, phase_of, place)

    def _order(self, netlist: Netlist, live: NDArray[np.bool_]) -> NDArray[np.int32]:
        order, stuck = _depth_first(self.gates.operands, live, self._driver)
        if stuck >= 0:
            cell = self.gates.cell[stuck]
            raise InputError(
                f"{netlist.cell_sources[cell] or netlist.top}: cell {netlist.cell_names[cell]} is "
                "on a loop that no clock level cuts (through logic, an open latch, a clock, or an "
                "asynchronous set or reset). Put a flip-flop in the loop."
            )
        return order


def _depth_first(
    operands: NDArray[np.int32], live: NDArray[np.bool_], driver: NDArray[np.int32]
) -> tuple[NDArray[np.int32], int]:
    """Gates after their operands, and a gate on a loop or -1. Depth first keeps cones in cache."""
    order, stack, visited, finished = np.zeros((4, len(operands)), np.int32)
    stuck = _walk(operands, live, driver, order, stack, visited, finished)
    return order.copy(), stuck


@kernel
def _walk(
    operands: Ints,
    live: NDArray[np.bool_],
    driver: Ints,
    order: Ints,
    stack: Ints,
    visited: Ints,
    finished: Ints,
) -> int:
    done = 0
    for root in range(len(operands)):
        if finished[root]:
            continue
        stack[0], depth = root, 1
        while depth:
            gate = stack[depth - 1]
            position = visited[gate]
            if position == 4:
                finished[gate] = True
                order[done] = gate
                done += 1
                depth -= 1
                continue
            visited[gate] += 1
            source = driver[operands[gate, position]]
            if live[gate, position] and source >= 0 and not finished[source]:
                if visited[source]:
                    return source
                stack[depth] = source
                depth += 1
    return -1


@kernel
def _propagate(
    kind: NDArray[np.int32],
    table: NDArray[np.int32],
    operands: NDArray[np.int32],
    output: NDArray[np.int32],
    order: NDArray[np.int32],
    known: NDArray[np.int32],
    matters: NDArray[np.bool_],
) -> None:
    """Spread constants through the logic.

    ``matters`` keeps the operands that are constant, or that can still act.
    """
    for gate in order:
        if kind[gate] != LOGIC:
            continue
        fixed = values = 0
        for position in range(3):
            level = known[operands[gate, position]]
            if level != UNKNOWN:
                fixed |= 1 << position
                values |= level << position
        acting = fixed
        for row in range(8):
            if row & fixed == values:
                for position in range(3):
                    if (table[gate] >> row ^ table[gate] >> (row ^ 1 << position)) & 1:
                        acting |= 1 << position
        for position in range(3):
            matters[gate, position] = acting >> position & 1
        if acting == fixed:
            known[output[gate]] = table[gate] >> values & 1


def _assign_homes(gates: Gates, order: Ints, signals: int) -> Ints:
    """Number the homes in the order of use. A buffer settles to its input, so they share one."""
    buffers = (gates.kind == LOGIC) & (gates.table == BUFFER)
    undriven = np.setdiff1d(np.arange(signals), gates.output)
    owners = np.concatenate([undriven, gates.output[order[~buffers[order]]]])
    home, source = np.zeros(signals, np.int32), np.arange(signals)
    home[owners] = np.arange(len(owners))
    source[gates.output[buffers]] = gates.operands[buffers, 0]
    return home[follow(source)]
