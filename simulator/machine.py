"""The vector machine, written as LLVM code so that one source serves AVX-512, AVX2 and NEON.

Memory is a row of slots, each one bit of ``LANES`` traces. Code names a slot by its first word.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from . import instructions as op
from .stimulus import LANES, WORDS

TILE = 16
"""Samples are transposed in squares of this size."""
COUNTS_ROW = LANES + TILE
"""The padding keeps the rows of a tile out of each other's cache sets."""

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_SLOT = ir.VectorType(_I64, WORDS)


def _logic(builder: ir.IRBuilder, table: int, inputs: list[ir.Value]) -> ir.Value:
    """A short expression for a truth table, by splitting on the input that simplifies most."""
    rows = 1 << len(inputs)
    if len(inputs) == 1:
        zero = ir.Constant(_SLOT, None)
        return [zero, builder.not_(inputs[0]), inputs[0], builder.not_(zero)][table & 3]
    full = (1 << rows // 2) - 1

    def cofactor(position: int, value: int) -> int:
        kept = [row for row in range(rows) if row >> position & 1 == value]
        return sum((table >> row & 1) << index for index, row in enumerate(kept))

    for position, select in enumerate(inputs):
        low, high = cofactor(position, 0), cofactor(position, 1)
        rest = inputs[:position] + inputs[position + 1 :]
        if low == high:
            return _logic(builder, low, rest)
        if low ^ high == full:
            return builder.xor(select, _logic(builder, low, rest))
        if low == 0:
            return builder.and_(select, _logic(builder, high, rest))
        if high == full:
            return builder.or_(select, _logic(builder, low, rest))
        if high == 0:
            return builder.and_(builder.not_(select), _logic(builder, low, rest))
        if low == full:
            return builder.or_(builder.not_(select), _logic(builder, high, rest))
    difference = builder.and_(select, _logic(builder, low ^ high, rest))
    return builder.xor(_logic(builder, low, rest), difference)


def _full_adder(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, c: ir.Value) -> list[ir.Value]:
    odd = builder.xor(a, b)
    return [builder.xor(odd, c), builder.or_(builder.and_(a, b), builder.and_(odd, c))]


def _results(builder: ir.IRBuilder, opcode: int, inputs: list[ir.Value]) -> list[ir.Value]:
    if opcode < op.FILTER2:
        return [_logic(builder, op.LOGIC_FUNCTIONS[opcode][1], inputs)]
    if opcode <= op.FILTER4:
        held, window = inputs[0], inputs[1:]
        kept = builder.and_(held, reduce(builder.or_, window))
        return [builder.or_(kept, reduce(builder.and_, window))]
    if opcode == op.ADD3:
        return _full_adder(builder, *inputs)
    if opcode == op.TOGGLE7:
        pairs = zip(inputs[::2], inputs[1::2], strict=True)
        inputs = [builder.and_(a, builder.not_(b)) for a, b in pairs]
    first, first_carry = _full_adder(builder, *inputs[:3])
    second, second_carry = _full_adder(builder, *inputs[3:6])
    ones, third_carry = _full_adder(builder, first, second, inputs[6])
    return [ones, *_full_adder(builder, first_carry, second_carry, third_carry)]


def _data(context: Any, builder: ir.IRBuilder, array_type: Any, array: Any) -> ir.Value:
    return context.make_array(array_type)(context, builder, array).data


def _splat(builder: ir.IRBuilder, kind: ir.VectorType, value: ir.Value) -> ir.Value:
    first = builder.insert_element(kind(None), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, kind.count)(None))


def _slot_at(builder: ir.IRBuilder, words: ir.Value, index: ir.Value) -> ir.Value:
    return builder.bitcast(builder.gep(words, [index]), _SLOT.as_pointer())


@intrinsic
def execute(_typing: Any, code: Any, memory: Any) -> Any:
    """Run ``code`` (uint32) on ``memory`` (uint64)."""

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> None:
        words = _data(context, builder, memory, arguments[1])
        cursor = cgutils.alloca_once_value(builder, _data(context, builder, code, arguments[0]))
        dispatch, stop = builder.append_basic_block("run"), builder.append_basic_block("stop")
        builder.branch(dispatch)
        builder.position_at_end(dispatch)

        def field(base: ir.Value, index: int) -> ir.Value:
            return builder.zext(builder.load(builder.gep(base, [_I64(index)])), _I64)

        header = builder.load(cursor)
        opcode, count = field(header, 0), field(header, 1)
        first = builder.gep(header, [_I64(2)])
        builder.store(first, cursor)
        switch = builder.switch(opcode, stop)
        for case in range(1, len(op.READS)):
            reads, size = int(op.READS[case]), int(op.READS[case] + op.WRITES[case])
            loop = builder.append_basic_block(f"opcode{case}")
            switch.add_case(_I64(case), loop)
            builder.position_at_end(loop)
            here = builder.load(cursor)
            slots = [_slot_at(builder, words, field(here, index)) for index in range(size)]
            inputs = [builder.load(slot, align=8) for slot in slots[:reads]]
            for slot, value in zip(slots[reads:], _results(builder, case, inputs), strict=True):
                builder.store(value, slot, align=8)
            following = builder.gep(here, [_I64(size)])
            builder.store(following, cursor)
            end = builder.gep(first, [builder.mul(count, _I64(size))])
            builder.cbranch(builder.icmp_unsigned("<", following, end), loop, dispatch)
        builder.position_at_end(stop)

    return types.void(code, memory), generate


@intrinsic
def move(_typing: Any, target: Any, target_word: Any, source: Any, source_word: Any) -> Any:
    """Copy one slot between contiguous uint64 arrays, which are indexed as if flat."""

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> None:
        into = _slot_at(builder, _data(context, builder, target, arguments[0]), arguments[1])
        origin = _slot_at(builder, _data(context, builder, source, arguments[2]), arguments[3])
        builder.store(builder.load(origin, align=8), into, align=8)

    return types.void(target, types.int64, source, types.int64), generate


@intrinsic
def differ(_typing: Any, memory: Any, first: Any, second: Any) -> Any:
    """Whether two slots differ in any trace."""

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> Any:
        words = _data(context, builder, memory, arguments[0])
        a, b = (builder.load(_slot_at(builder, words, arguments[k]), align=8) for k in (1, 2))
        flags = ir.IntType(WORDS)
        unequal = builder.bitcast(builder.icmp_unsigned("!=", a, b), flags)
        return builder.icmp_unsigned("!=", unequal, flags(0))

    return types.boolean(memory, types.int64, types.int64), generate


@intrinsic
def unslice(_typing: Any, counts: Any, row: Any, memory: Any, planes: Any, offset: Any) -> Any:
    """Fill ``counts[row]`` with each trace's number in the bit ``planes``, plus ``offset``."""

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> None:
        numbers, flags = ir.VectorType(_I32, 64), ir.VectorType(ir.IntType(1), 64)
        start = builder.mul(arguments[1], _I64(COUNTS_ROW))
        out = builder.gep(_data(context, builder, counts, arguments[0]), [start])
        words = _data(context, builder, memory, arguments[2])
        slots = context.make_array(planes)(context, builder, arguments[3])
        total, weight = cgutils.alloca_once(builder, numbers), cgutils.alloca_once(builder, numbers)
        offsets = _splat(builder, numbers, arguments[4])
        with cgutils.for_range(builder, _I64(WORDS)) as word:
            builder.store(offsets, total)
            builder.store(ir.Constant(numbers, [1] * 64), weight)
            with cgutils.for_range(builder, slots.nitems) as plane:
                slot = builder.zext(builder.load(builder.gep(slots.data, [plane.index])), _I64)
                bits = builder.load(builder.gep(words, [builder.add(slot, word.index)]))
                before, value = builder.load(total), builder.load(weight)
                after = builder.select(
                    builder.bitcast(bits, flags), builder.add(before, value), before
                )
                builder.store(after, total)
                builder.store(builder.add(value, value), weight)
            target = builder.gep(out, [builder.mul(word.index, _I64(64))])
            builder.store(
                builder.load(total), builder.bitcast(target, numbers.as_pointer()), align=4
            )

    return types.void(counts, types.int64, memory, planes, types.int32), generate


@intrinsic
def write_tile(
    _typing: Any, traces: Any, sample: Any, counts: Any, lane: Any, unit: Any, offsets: Any
) -> Any:
    """Set ``traces[i, sample + j]`` to ``counts[j, lane + i] * unit + offsets[j]``, for a tile."""

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> None:
        numbers, floats = ir.VectorType(_I32, TILE), ir.VectorType(ir.FloatType(), TILE)

        def at(base: ir.Value, index: ir.Value, kind: ir.Type) -> ir.Value:
            return builder.bitcast(builder.gep(base, [index]), kind.as_pointer())

        source = builder.gep(_data(context, builder, counts, arguments[2]), [arguments[3]])
        rows = [
            builder.load(at(source, _I64(row * COUNTS_ROW), numbers), align=4)
            for row in range(TILE)
        ]
        half = TILE // 2
        zips = [
            numbers([start + k // 2 + k % 2 * TILE for k in range(TILE)]) for start in (0, half)
        ]
        for _ in range(TILE.bit_length() - 1):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(a, b, order) for a, b in pairs for order in zips]
        scale = _splat(builder, floats, arguments[4])
        offset = builder.load(
            at(_data(context, builder, offsets, arguments[5]), _I64(0), floats), align=4
        )
        target = context.make_array(traces)(context, builder, arguments[0])
        width = builder.extract_value(target.shape, 1)
        for index, row in enumerate(rows):
            energy = builder.fadd(builder.fmul(builder.sitofp(row, floats), scale), offset)
            place = builder.add(builder.mul(width, _I64(index)), arguments[1])
            builder.store(energy, at(target.data, place, floats), align=4)

    return types.void(traces, types.int64, counts, types.int64, types.float32, offsets), generate


@intrinsic
def count_common(
    _typing: Any, memory: Any, first: Any, second: Any, groups: Any, group_word: Any
) -> Any:
    """In how many traces two slots are both 1: in all of them, and in the random group."""
    pair = types.UniTuple(types.int64, 2)

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> Any:
        words = _data(context, builder, memory, arguments[0])
        a, b = (builder.load(_slot_at(builder, words, arguments[k]), align=8) for k in (1, 2))
        mask = _slot_at(builder, _data(context, builder, groups, arguments[3]), arguments[4])

        def call(name: str, result: ir.Type, value: ir.Value) -> ir.Value:
            signature = ir.FunctionType(result, [_SLOT])
            name = f"llvm.{name}.v{WORDS}i64"
            return builder.call(
                cgutils.get_or_insert_function(builder.module, signature, name), [value]
            )

        both = builder.and_(a, b)
        random = call("ctpop", _SLOT, builder.and_(both, builder.load(mask, align=8)))
        # Both counts ride through one reduction, in the two halves of a word.
        packed = builder.or_(call("ctpop", _SLOT, both), builder.shl(random, _SLOT([32] * WORDS)))
        total = call("vector.reduce.add", _I64, packed)
        halves = [builder.and_(total, _I64(2**32 - 1)), builder.lshr(total, _I64(32))]
        return context.make_tuple(builder, pair, halves)

    return pair(memory, types.int64, types.int64, groups, types.int64), generate
