"""Unroll one clock cycle in time: an operation for each gate and each tick at which it may change.

The work goes gate by gate, not tick by tick. A gate's whole waveform is computed from those of its
operands, so that a cone is finished while it is still in the cache.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...netlists.errors import InputError
from .assumptions import Assumptions
from .circuit import Circuit
from .filters import CHANGE_COLUMNS, INPUTS, TABLE, VALUE, WHEN, swallow_pulses
from .gates import CLEAR, CLOCK, DATA, FLIP_FLOP, LOGIC, PRESET
from .instructions import COPY, READS
from .jit import kernel, subroutine
from .operations import CHUNK, END, ONE, ZERO, Ints, emit, emit_logic, new_list, simplify
from .ticks import Ticks

MAX_EVENTS = 50_000_000
"""The limit on (gate, tick) pairs in one cycle. Compiling takes about 200 bytes for each."""

SIGNAL, PHASE, TICK, NEW, OLD, EVENT_CHUNK = range(6)
"""The columns of an event: a moment at which a signal may change."""

_INPUT, _INPUT_TICK, _INPUT_VALUE, _INPUT_PHASE = range(4)
"""The columns of an arrival: a change of an input."""

_OPERANDS = 4  # of every gate: three for logic, and four for a flip-flop or latch
_EVENTS_PER_CHUNK = 512
_WORDS_PER_EVENT = 32  # of the list of operations, at most, for an event without its filter
_EVENTS_PER_SIGNAL = 16  # a first guess at the room, which grows if it is too small
_NEVER = np.iinfo(np.int32).max
_AND_NOT, _MULTIPLEXER, _SET_THEN_CLEAR = 0b00100010, 0b11001010, 0b00001110


@dataclass(frozen=True, eq=False)
class Expansion:
    """A cycle's operations and events, and each signal's value at its start and at its end."""

    operations: Ints
    events: Ints
    start: Ints
    final: Ints
    inertia: Ints


def expand_first_cycle(circuit: Circuit, ticks: Ticks) -> Expansion:
    """Unroll the very first cycle: it has no opening edge, and no gate has a value yet."""
    start = circuit.home.copy()
    if circuit.clock >= 0:
        start[circuit.clock] = ONE
    nothing = Assumptions(start, circuit.inbox, np.zeros(len(circuit.gates.kind), bool))
    return expand(circuit, replace(ticks, arrival=0 * ticks.arrival), nothing, settle=True)


def expand(circuit: Circuit, ticks: Ticks, assumed: Assumptions, settle: bool = False) -> Expansion:
    """Unroll a cycle. With ``settle``, every gate is evaluated at its start."""
    gates, start = circuit.gates, assumed.start
    delay = np.append(ticks.transport, 0)[gates.arcs] + np.append(ticks.wire, 0)[gates.pins]
    inertia = np.zeros(len(circuit.home), np.int32)
    inertia[: circuit.net_count] = ticks.inertia
    arrivals = _arrivals(circuit, ticks, assumed)

    capacity = min(_EVENTS_PER_SIGNAL * len(circuit.home) + 4096, MAX_EVENTS)
    while True:
        operations = new_list(capacity * _WORDS_PER_EVENT, circuit.home_count + len(circuit.inputs))
        events, final = np.empty((capacity, EVENT_CHUNK + 1), np.int32), start.copy()
        count = _expand(
            (gates.kind, gates.table, gates.operands, gates.output, assumed.resting),
            (circuit.order, circuit.live, circuit.clock, circuit.home_count),
            (delay.astype(np.int32), inertia, arrivals),
            _room(len(start), capacity),
            settle,
            operations,
            events,
            final,
        )
        if count >= 0:
            return Expansion(operations[: operations[END]], events[:count], start, final, inertia)
        if capacity == MAX_EVENTS:
            raise InputError(
                f"the design can change at more than {MAX_EVENTS:,} (gate, time) pairs in one "
                "cycle, which is the limit. Use --delays unit, or simulate a part of it."
            )
        capacity = min(capacity * 8, MAX_EVENTS)


def _arrivals(circuit: Circuit, ticks: Ticks, assumed: Assumptions) -> Ints:
    """A row for each change of an input: its net, tick, value and phase."""
    inputs, late = circuit.inputs, circuit.input_phase == 1
    tick = np.zeros(len(circuit.home), np.int32)
    tick[inputs[: len(ticks.arrival)]] = ticks.arrival
    # Facts compare with the start of the cycle, so they say nothing of a second change.
    value = np.where(late, circuit.inbox, assumed.arriving)
    moving = (value != assumed.start[inputs]) & (inputs != circuit.clock)
    rows = np.stack([inputs, tick[inputs], value, circuit.input_phase], axis=1)
    return rows[moving].astype(np.int32)


def _room(signals: int, events: int) -> tuple[Ints, Ints, Ints, Ints]:
    """The arrays in which ``_expand`` works on one gate after the other."""
    by_signal, by_operand = np.zeros((3, signals), np.int32), np.empty((3, _OPERANDS), np.int32)
    changes = np.empty((events, CHANGE_COLUMNS), np.int32)
    return by_signal, by_operand, np.empty(READS.max(), np.int32), changes


@kernel
def _expand(
    gates: tuple[Ints, Ints, Ints, Ints, NDArray[np.bool_]],
    circuit: tuple[Ints, NDArray[np.bool_], int, int],
    timing: tuple[Ints, Ints, Ints],
    room: tuple[Ints, Ints, Ints, Ints],
    settle: bool,
    operations: Ints,
    events: Ints,
    current: Ints,
) -> int:
    """Fill ``operations`` and ``events``. Returns the number of events, or -1 if they don't fit.

    Each half of the cycle, or phase, is one pass over the gates, each after those that it reads.
    A signal's events in this phase are the rows ``first[signal]`` up to ``last[signal]``. A gate
    merges those of its operands by time, with a ``cursor`` into each, and evaluates its function
    at every such tick. Its filter then swallows the pulses that are shorter than its inertia.
    """
    kind, table, operands, output, resting = gates
    order, live, clock, home_count = circuit
    delay, inertia, arrivals = timing
    by_signal, by_operand, scratch, waveform = room
    first, last, start = by_signal[0], by_signal[1], by_signal[2]
    cursor, now, before = by_operand[0], by_operand[1], by_operand[2]
    count = chunk_start = 0
    for phase in range(2):
        for signal in range(len(current)):
            start[signal], last[signal] = current[signal], first[signal]
        if clock >= 0 and current[clock] != ONE - phase:
            first[clock], last[clock] = count, count + 1
            count = _record(events, count, clock, phase, 0, ONE - phase, current, operations)
        for index in range(len(arrivals)):
            if arrivals[index, _INPUT_PHASE] != phase:
                continue
            signal, tick = arrivals[index, _INPUT], arrivals[index, _INPUT_TICK]
            value = arrivals[index, _INPUT_VALUE]
            first[signal], last[signal] = count, count + 1
            count = _record(events, count, signal, phase, tick, value, current, operations)

        forced = settle and phase == 0
        for gate in order[phase]:
            pending, shortest_pulse = int(forced), 0
            for position in range(_OPERANDS):
                source = operands[gate, position]
                now[position] = start[source]
                cursor[position] = first[source] if live[phase, gate, position] else last[source]
                if cursor[position] < last[source]:
                    # With one moving operand, no pulse is shorter than those its driver lets pass.
                    shortest_pulse = 0 if pending else inertia[source]
                    pending += last[source] - cursor[position]
            if pending == 0:
                continue
            signal = output[gate]
            if resting[gate] and phase == 0:
                now[DATA] = start[signal]
            # A filter takes at most 8 words for each 3 ticks of its window.
            words = pending * (_WORDS_PER_EVENT + 3 * min(pending, inertia[signal]))
            if count + pending > len(events) or operations[END] + words > len(operations):
                return -1

            # The function's waveform, at each tick at which a delayed operand changes.
            changes = 0
            value = current[signal]
            logic = simplify(table[gate], now[0], now[1], now[2])
            unset = forced
            while True:
                tick = 0 if unset else _NEVER
                for position in range(_OPERANDS):
                    if cursor[position] < last[operands[gate, position]]:
                        tick = min(tick, events[cursor[position], TICK] + delay[gate, position])
                if tick == _NEVER:
                    break
                for position in range(_OPERANDS):
                    before[position] = now[position]
                    at = cursor[position]
                    waiting = at < last[operands[gate, position]]
                    if waiting and events[at, TICK] + delay[gate, position] == tick:
                        now[position] = events[at, NEW]
                        cursor[position] += 1
                previous = value
                if kind[gate] == LOGIC:
                    earlier, logic = logic, simplify(table[gate], now[0], now[1], now[2])
                    if unset or logic != earlier:
                        value = emit_logic(operations, logic, scratch)
                else:
                    value = _store(operations, kind[gate], value, now, before, forced, scratch)
                unset = False
                if value != previous:
                    if ONE < value < home_count:
                        # A home is overwritten during the cycle, so a waveform may not point to it.
                        scratch[0] = value
                        value = emit(operations, COPY, scratch)
                    waveform[changes, WHEN], waveform[changes, VALUE] = tick, value
                    waveform[changes, TABLE] = logic[0] if kind[gate] == LOGIC else 0
                    for position in range(3):
                        waveform[changes, INPUTS + position] = logic[1 + position]
                    changes += 1

            # A change reaches the output one inertia later, if the function has kept it till then.
            first[signal] = count
            if inertia[signal] > shortest_pulse:
                changed = waveform[:changes]
                swallow_pulses(operations, current[signal], changed, inertia[signal], scratch)
            for change in range(changes):
                due, value = waveform[change, WHEN] + inertia[signal], waveform[change, VALUE]
                count = _record(events, count, signal, phase, due, value, current, operations)
            last[signal] = count
            if count - chunk_start >= _EVENTS_PER_CHUNK:
                chunk_start = count
                operations[CHUNK] += 1
    return count


@subroutine
def _record(
    events: Ints, row: int, signal: int, phase: int, tick: int, value: int, current: Ints, ops: Ints
) -> int:
    events[row, SIGNAL], events[row, PHASE], events[row, TICK] = signal, phase, tick
    events[row, NEW], events[row, OLD] = value, current[signal]
    events[row, EVENT_CHUNK] = ops[CHUNK]
    current[signal] = value
    return row + 1


@subroutine
def _store(
    operations: Ints, kind: int, held: int, now: Ints, before: Ints, forced: bool, scratch: Ints
) -> int:
    """The next value of a flip-flop or latch."""
    load = now[CLOCK]
    if kind == FLIP_FLOP:
        edge = simplify(_AND_NOT, load, load if forced else before[CLOCK], ZERO)
        load = emit_logic(operations, edge, scratch)
    value = emit_logic(operations, simplify(_MULTIPLEXER, held, now[DATA], load), scratch)
    if (
        value == held
        and now[CLEAR] == before[CLEAR]
        and now[PRESET] == before[PRESET]
        and not forced
    ):
        return held
    return emit_logic(
        operations, simplify(_SET_THEN_CLEAR, value, now[PRESET], now[CLEAR]), scratch
    )
