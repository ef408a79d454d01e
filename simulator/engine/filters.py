"""Operations that make a gate's delay inertial: they swallow the pulses that are too short."""

from .instructions import (
    FILTER2,
    FUSED_LOOKUP,
    FUSED_TICKS,
    LONGEST_FUSED,
    LONGEST_SLIDE,
    SLIDE2,
    SLIDE_TICKS,
    STOP,
)
from .jit import subroutine
from .operations import Ints, emit

WHEN, VALUE, TABLE, INPUTS = range(4)
CHANGE_COLUMNS = INPUTS + 3
"""A *change* of a gate's function has a tick, a value, and the simplified logic that makes it."""

# The fewest changes in its ticks for which a wide operation costs less than the narrower ones.
_LEAST_SLID, _LEAST_FUSED = 3, 6


@subroutine
def swallow_pulses(operations: Ints, held: int, changes: Ints, inertia: int, scratch: Ints) -> None:
    """Replace each change's value by that of the gate's output, which starts at ``held``."""
    count = len(changes)
    window_end = wide = wide_tick = wide_end = 0
    for change in range(count):
        tick = changes[change, WHEN]
        window_end = max(window_end, change + 1)
        while window_end < count and changes[window_end, WHEN] < tick + inertia:
            window_end += 1
        if window_end == change + 1:
            held = changes[change, VALUE]
        elif tick < wide_end:
            held = wide + tick - wide_tick
        else:
            scratch[0] = held
            opcode, ticks = _fuse(changes[change:], inertia, scratch), FUSED_TICKS
            if opcode == STOP:
                opcode, ticks = _slide(changes[change:], inertia, scratch), SLIDE_TICKS
            if opcode != STOP:
                held = wide = emit(operations, opcode, scratch)
                wide_tick, wide_end = tick, tick + ticks
            else:
                held = changes[change, VALUE]
                for begin in range(change + 1, window_end, 3):
                    taken = min(3, window_end - begin)
                    scratch[1] = held
                    for index in range(taken):
                        scratch[2 + index] = changes[begin + index, VALUE]
                    held = emit(operations, FILTER2 + taken - 1, scratch)
        changes[change, VALUE] = held


@subroutine
def _are_dense(changes: Ints, least: int, ticks: int) -> bool:
    return len(changes) > least and changes[least - 1, WHEN] < changes[0, WHEN] + ticks


@subroutine
def _slide(changes: Ints, inertia: int, operands: Ints) -> int:
    """The opcode of a slide from the first change on, with its operands; or else ``STOP``."""
    if inertia > LONGEST_SLIDE or not _are_dense(changes, _LEAST_SLID, SLIDE_TICKS):
        return STOP
    latest = 0
    for step in range(inertia + SLIDE_TICKS - 1):
        if latest + 1 < len(changes) and changes[latest + 1, WHEN] == changes[0, WHEN] + step:
            latest += 1
        operands[1 + step] = changes[latest, VALUE]
    return SLIDE2 + inertia - 2


@subroutine
def _fuse(changes: Ints, inertia: int, operands: Ints) -> int:
    """The same for a fused gate. The operations that it makes needless are dropped later."""
    table = changes[0, TABLE]
    opcode, arity = FUSED_LOOKUP[table, 0], FUSED_LOOKUP[table, 2]
    if (
        opcode == STOP
        or inertia > LONGEST_FUSED
        or not _are_dense(changes, _LEAST_FUSED, FUSED_TICKS)
    ):
        return STOP
    operands[1], latest = FUSED_LOOKUP[table, 1], 0
    for step in range(inertia + FUSED_TICKS - 1):
        if latest + 1 < len(changes) and changes[latest + 1, WHEN] == changes[0, WHEN] + step:
            latest += 1
        if changes[latest, TABLE] != table:
            return STOP
        for index in range(arity):
            source = INPUTS + FUSED_LOOKUP[table, 3 + index]
            operands[2 + step * arity + index] = changes[latest, source]
    return opcode + inertia - 2
