"""The vector machine: an interpreter of ``instructions``, and what else works on whole slots."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from . import instructions as op
from .meanings import Operands, filter_tick, logic, results_of
from .stimulus import WORDS
from .vectors import I64, SLOT, address_in, data_of, rolled_loop, vector_at

_MOST_IN_REGISTERS = 4
"""A tally with more planes works on a slot one register at a time, or it would spill."""


def _operate(
    builder: ir.IRBuilder, opcode: int, code: ir.Value, memory: ir.Value, width: int
) -> None:
    """One operation on ``width`` words of each slot."""
    kind, reads = ir.VectorType(I64, width), int(op.READS[opcode])
    carries = int(op.CARRIES[opcode])

    def slot(index: int) -> ir.Value:
        return vector_at(builder, memory, address_in(builder, code, I64(index)), kind)

    def inputs() -> Operands:
        for index in range(reads):
            value = builder.load(slot(index), align=8)
            item, rest = divmod((index + 1) * carries, reads)
            if carries and not rest:
                builder.store(value, slot(reads + int(op.WRITES[opcode]) + item - 1), align=8)
            yield value

    for index, value in enumerate(results_of(builder, opcode, inputs()), reads):
        builder.store(value, slot(index), align=8)


def _operate_fused(builder: ir.IRBuilder, opcode: int, code: ir.Value, memory: ir.Value) -> None:
    """The ticks are a loop, since LLVM would take seconds over all fused gates written out."""
    arity, table, window = op.FUSED_GATES[opcode - op.FUSED]

    def slot(index: ir.Value) -> ir.Value:
        return vector_at(builder, memory, address_in(builder, code, index))

    held, invert = (builder.load(slot(I64(index)), align=8) for index in (0, 1))
    state = [cgutils.alloca_once_value(builder, it) for it in [held, *[SLOT(None)] * (window - 1)]]

    def advance(tick: ir.Value, ahead: int) -> ir.Value:
        first = builder.mul(tick, I64(arity))
        places = (builder.add(first, I64(2 + ahead * arity + k)) for k in range(arity))
        gate = logic(builder, table, [builder.load(slot(it), align=8) for it in places])
        after = filter_tick(builder, list(map(builder.load, state)), builder.xor(gate, invert))
        for value, variable in zip(after, state, strict=True):
            builder.store(value, variable)
        return after[0]

    for tick in range(window - 1):
        advance(I64(0), tick)
    with rolled_loop(builder, op.FUSED_TICKS) as tick:
        output = advance(tick, window - 1)
        builder.store(output, slot(builder.add(tick, I64(int(op.READS[opcode])))), align=8)


def _register_words(context: Any) -> int:
    features = context.codegen().magic_tuple()[2].split(",")
    return 8 if "+avx512f" in features else 4 if "+avx" in features else 2


@intrinsic
def execute(_typing: Any, code: Any, memory: Any) -> Any:
    """Run ``code`` (uint32) on ``memory`` (uint64)."""

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> None:
        words = data_of(context, builder, memory, arguments[1])
        cursor = cgutils.alloca_once_value(builder, data_of(context, builder, code, arguments[0]))
        dispatch, stop = builder.append_basic_block("run"), builder.append_basic_block("stop")
        builder.branch(dispatch)
        builder.position_at_end(dispatch)

        def field(base: ir.Value, index: int) -> ir.Value:
            return address_in(builder, base, I64(index))

        header = builder.load(cursor)
        opcode, length = field(header, 0), field(header, 1)
        first = builder.gep(header, [I64(2)])
        builder.store(first, cursor)
        width = _register_words(context)
        switch = builder.switch(opcode, stop)
        for case in range(1, len(op.READS)):
            size = int(op.SIZES[case])
            loop = builder.append_basic_block(f"opcode{case}")
            switch.add_case(I64(case), loop)
            builder.position_at_end(loop)
            here = builder.load(cursor)
            if op.FUSED <= case < op.ONES:
                _operate_fused(builder, case, here, words)
            elif op.WRITES[case] > _MOST_IN_REGISTERS and width < WORDS:
                with rolled_loop(builder, WORDS // width) as part:
                    moved = builder.gep(words, [builder.mul(part, I64(width))])
                    _operate(builder, case, here, moved, width)
            else:
                _operate(builder, case, here, words, WORDS)
            following = builder.gep(here, [I64(size)])
            builder.store(following, cursor)
            end = builder.gep(first, [builder.mul(length, I64(size))])
            builder.cbranch(builder.icmp_unsigned("<", following, end), loop, dispatch)
        builder.position_at_end(stop)

    return types.void(code, memory), generate


@intrinsic
def move(_typing: Any, target: Any, target_word: Any, source: Any, source_word: Any) -> Any:
    """Copy one slot between contiguous uint64 arrays, which are indexed as if flat."""

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> None:
        into = vector_at(builder, data_of(context, builder, target, arguments[0]), arguments[1])
        origin = vector_at(builder, data_of(context, builder, source, arguments[2]), arguments[3])
        builder.store(builder.load(origin, align=8), into, align=8)

    return types.void(target, types.int64, source, types.int64), generate


@intrinsic
def differ(_typing: Any, memory: Any, pairs: Any) -> Any:
    """Whether, in any of the ``pairs`` of slots, the two differ in any trace."""

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> Any:
        words = data_of(context, builder, memory, arguments[0])
        table = context.make_array(pairs)(context, builder, arguments[1])
        found = cgutils.alloca_once_value(builder, SLOT(None))
        with cgutils.for_range_slice(builder, I64(0), table.nitems, I64(2)) as (index, _):
            places = (address_in(builder, table.data, builder.add(index, I64(k))) for k in (0, 1))
            a, b = (builder.load(vector_at(builder, words, place), align=8) for place in places)
            builder.store(builder.or_(builder.load(found), builder.xor(a, b)), found)
        flags = ir.IntType(WORDS)
        unequal = builder.icmp_unsigned("!=", builder.load(found), SLOT(None))
        return builder.icmp_unsigned("!=", builder.bitcast(unequal, flags), flags(0))

    return types.boolean(memory, pairs), generate


@intrinsic
def count_common(
    _typing: Any, memory: Any, first: Any, second: Any, groups: Any, group_word: Any
) -> Any:
    """In how many traces two slots are both 1: in all of them, and in the random group."""
    pair = types.UniTuple(types.int64, 2)

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> Any:
        words = data_of(context, builder, memory, arguments[0])
        slots = [builder.gep(words, [start]) for start in arguments[1:3]]
        slots.append(builder.gep(data_of(context, builder, groups, arguments[3]), [arguments[4]]))
        # Word by word: few CPUs count the bits of a vector as fast, and LLVM knows which do.
        whole = random = I64(0)
        for word in map(I64, range(WORDS)):
            a, b, mask = (builder.load(builder.gep(slot, [word])) for slot in slots)
            both = builder.and_(a, b)
            whole = builder.add(whole, builder.ctpop(both))
            random = builder.add(random, builder.ctpop(builder.and_(both, mask)))
        return context.make_tuple(builder, pair, [whole, random])

    return pair(memory, types.int64, types.int64, groups, types.int64), generate
