"""Which of a block's gates each mapped cell came from, found by simulating both."""

import random
from functools import cache

from .abc import Block
from .circuit import AND, MUX, NOT, OR, XOR

_PATTERNS = 1024
_ONES = (1 << _PATTERNS) - 1
# A signal that is nearly constant would match others by chance.
_RARE = 8


@cache
def _pattern(leaf: int) -> int:
    return random.Random(leaf).getrandbits(_PATTERNS)


def _look_up(table: int, operands: list[int]) -> int:
    if table in (0, (1 << (1 << len(operands))) - 1):
        return _ONES * (table & 1)
    *rest, last = operands
    half = 1 << len(rest)
    return _look_up(table >> half, rest) & last | _look_up(table & (1 << half) - 1, rest) & ~last


def trace_cells(block: Block) -> tuple[list[int], list[bool]]:
    """For each cell, the position of its gate, and whether the two have the same value.

    A cell whose value no gate has, even inverted, goes to the gate of a cell that reads it.
    """
    inputs = [0, _ONES, *map(_pattern, range(block.leaves))]
    values = list(inputs)
    gate_of: dict[int, int] = {}
    for position, (op, *operands, _) in enumerate(block.gates):
        a, b, select = (values[signal] for signal in operands)
        if op in (AND, OR):
            value = a & b if op == AND else a | b
        elif op == MUX:
            value = a & ~select | b & select
        else:
            value = a ^ _ONES if op == NOT else a ^ b ^ _ONES * (op != XOR)
        values.append(value)
        if _RARE <= value.bit_count() <= _PATTERNS - _RARE:
            gate_of.setdefault(value, position)

    values = inputs
    for _, (_, table), operands in block.cells:
        values.append(_look_up(table, [values[signal] for signal in operands]))
    exact = [value in gate_of for value in values]
    origins = [gate_of.get(value, gate_of.get(value ^ _ONES, -1)) for value in values]
    for position, signal in reversed(block.results.items()):
        origins[signal], exact[signal] = position, True
    for signal in reversed(range(block.first, len(values))):
        for operand in block.cells[signal - block.first][2]:
            if origins[operand] < 0:
                origins[operand] = origins[signal]
    return origins[block.first :], exact[block.first :]
