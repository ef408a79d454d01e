"""What each instruction computes, as LLVM code on vectors of any width."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, islice, pairwise, starmap

from llvmlite import ir

from . import instructions as op

Operands = Iterator[ir.Value]


def logic(builder: ir.IRBuilder, table: int, inputs: list[ir.Value]) -> ir.Value:
    """A short expression for a truth table, by splitting on the input that simplifies most."""
    rows = 1 << len(inputs)
    if len(inputs) == 1:
        zero = inputs[0].type(None)
        return [zero, builder.not_(inputs[0]), inputs[0], builder.not_(zero)][table & 3]
    full = (1 << rows // 2) - 1

    def cofactor(position: int, value: int) -> int:
        kept = [row for row in range(rows) if row >> position & 1 == value]
        return sum((table >> row & 1) << index for index, row in enumerate(kept))

    for position, select in enumerate(inputs):
        low, high = cofactor(position, 0), cofactor(position, 1)
        rest = inputs[:position] + inputs[position + 1 :]
        if low == high:
            return logic(builder, low, rest)
        if low ^ high == full:
            return builder.xor(select, logic(builder, low, rest))
        if low == 0:
            return builder.and_(select, logic(builder, high, rest))
        if high == full:
            return builder.or_(select, logic(builder, low, rest))
        if high == 0:
            return builder.and_(builder.not_(select), logic(builder, low, rest))
        if low == full:
            return builder.or_(builder.not_(select), logic(builder, high, rest))
    difference = builder.and_(select, logic(builder, low ^ high, rest))
    return builder.xor(logic(builder, low, rest), difference)


class _Counter:
    """Sums words into bit planes as they come, so that few of them wait in registers."""

    def __init__(self, builder: ir.IRBuilder) -> None:
        self._builder = builder
        self._levels = defaultdict[int, list[ir.Value]](list)

    def add(self, word: ir.Value, level: int = 0) -> None:
        builder, waiting = self._builder, self._levels[level]
        waiting.append(word)
        if len(waiting) == 3:
            a, b, c = waiting
            odd = builder.xor(a, b)
            carry = builder.or_(builder.and_(a, b), builder.and_(odd, c))
            waiting[:] = [builder.xor(odd, c)]
            self.add(carry, level + 1)

    @property
    def planes(self) -> list[ir.Value]:
        """The sum, once 1, 3, 7 or 15 words have come."""
        return [word for (word,) in self._levels.values()]


def filter_tick(builder: ir.IRBuilder, state: list[ir.Value], value: ir.Value) -> list[ir.Value]:
    """A filter's next state. It starts as the held value, and zeros for the rest of its window.

    ``state[0]`` is the output, and ``state[k]`` marks the traces whose last ``k`` inputs all differ
    from it. After a whole window of that, the output follows, and differs no more.
    """
    held, *runs = state
    differs = builder.and_(builder.xor(value, held), builder.not_(runs.pop()))
    return [builder.xor(value, differs), differs, *(builder.and_(run, differs) for run in runs)]


def _filter(builder: ir.IRBuilder, inputs: Operands, window: int) -> list[ir.Value]:
    held = next(inputs)
    first = [held, *[held.type(None)] * (window - 1)]
    states = accumulate(inputs, partial(filter_tick, builder), initial=first)
    return [state[0] for state in islice(states, window, None)]


def _tally(builder: ir.IRBuilder, inputs: Operands, steps: int) -> list[ir.Value]:
    """Of two steps in a row only one can rise, and only one can fall, so they share a word."""
    rises, falls = _Counter(builder), _Counter(builder)
    for first in inputs:
        second = next(inputs)
        rise = builder.and_(second, builder.not_(first))
        if steps == 1:
            fall = builder.and_(first, builder.not_(second))
        else:
            third = next(inputs)
            rise = builder.or_(rise, builder.and_(third, builder.not_(second)))
            fall = builder.xor(rise, builder.xor(first, third))
        rises.add(rise)
        falls.add(fall)
    return [*rises.planes, *falls.planes]


def results_of(builder: ir.IRBuilder, opcode: int, inputs: Operands) -> list[ir.Value]:
    """Of any instruction but a fused gate. ``inputs`` loads each operand when it is asked for."""
    if opcode < op.FILTER2:
        return [logic(builder, op.LOGIC_FUNCTIONS[opcode][1], list(inputs))]
    if opcode < op.FUSED:
        return _filter(builder, inputs, int(op.READS[opcode] - op.WRITES[opcode]))
    if op.ONE_STEP <= opcode < op.TOGGLES3:
        return _tally(builder, inputs, 1 if opcode < op.TWO_STEPS else 2)
    counter = _Counter(builder)
    for word in starmap(builder.xor, pairwise(inputs)) if opcode >= op.TOGGLES3 else inputs:
        counter.add(word)
    # A count that fills its planes has the complements of the opposite count's.
    zeros = op.ZEROS <= opcode < op.ONE_STEP
    return [builder.not_(plane) if zeros else plane for plane in counter.planes]
