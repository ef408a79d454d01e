"""Vectors that kernels keep in registers, where the compiler's own would go through memory.

Their width is fixed and no operation joins lanes by rounding, so every CPU gives the same bits.
No index is checked.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from .prefetch import CACHE_LINE

LANES = 8  # floats, which fill a cache line
WHOLE_LANES = 128  # numbers of 16 bits
_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_PAIRS = ir.VectorType(ir.IntType(32), WHOLE_LANES // 2)


class _Vector(types.Type):
    pass


_VECTOR = _Vector("togglescope.lanes")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _data(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


def _vector_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    first = builder.gep(_data(context, builder, signature.args[0], arguments[0]), [arguments[1]])
    return builder.bitcast(first, _FLOATS.as_pointer())


@intrinsic
def load(typing_context: Any, floats: Any, index: Any) -> Any:
    """``floats.flat[index : index + LANES]``"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_vector_at(context, builder, signature, arguments), align=8)

    return _VECTOR(floats, types.intp), emit


@intrinsic
def store(typing_context: Any, floats: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _vector_at(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.none(floats, types.intp, _VECTOR), emit


def _spread(builder: Any, value: Any) -> Any:
    if value.type == _FLOATS:
        return value
    first = builder.insert_element(_FLOATS(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


def _lane_by_lane(instruction: str) -> Any:
    """A function of a vector, and of a vector or a float."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(arguments[0], _spread(builder, arguments[1]))

    return intrinsic(lambda typing_context, left, right: (_VECTOR(_VECTOR, right), emit))


add, subtract, multiply = map(_lane_by_lane, ("fadd", "fsub", "fmul"))


@intrinsic
def exceeds(typing_context: Any, vector: Any, size: Any) -> Any:
    """Whether some lane is larger than ``size``, without its sign."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(_FLOATS, [_FLOATS])
        absolute = cgutils.get_or_insert_function(builder.module, shape, f"llvm.fabs.v{LANES}f64")
        sizes = builder.call(absolute, [arguments[0]])
        larger = builder.fcmp_ordered(">", sizes, _spread(builder, arguments[1]))
        return cgutils.is_true(builder, builder.bitcast(larger, ir.IntType(LANES)))

    return types.boolean(_VECTOR, types.float64), emit


@intrinsic
def sum_rows(typing_context: Any, table: Any, rows: Any, depth: Any, total: Any) -> Any:
    """``total[:] = table[rows].sum(axis=0)``, from ``uint16[:, WHOLE_LANES]`` into 32 bits.

    Widening each number is slow. So ``depth`` rows, whose sum must fit, are added in 16 bits. Pairs
    of such sums are added as one word, and the upper ones again by themselves, which tells the
    lower ones' sum.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs, numbers, out = (
            _data(context, builder, signature.args[it], arguments[it]) for it in (0, 1, 3)
        )
        count, step = context.make_array(rows)(context, builder, arguments[1]).nitems, arguments[2]
        both, upper, few = (cgutils.alloca_once_value(builder, _PAIRS(None)) for _ in range(3))

        def add_to(place: Any, words: Any) -> None:
            builder.store(builder.add(builder.load(place), words), place)

        with cgutils.for_range_slice(builder, cgutils.intp_t(0), count, step) as (begin, _):
            end = builder.add(begin, step)
            end = builder.select(builder.icmp_signed("<", end, count), end, count)
            builder.store(_PAIRS(None), few)
            with cgutils.for_range(builder, end, start=begin) as loop:
                row = builder.zext(builder.load(builder.gep(numbers, [loop.index])), end.type)
                first = builder.gep(pairs, [builder.mul(row, row.type(WHOLE_LANES))])
                add_to(few, builder.load(builder.bitcast(first, _PAIRS.as_pointer()), align=2))
            add_to(both, builder.load(few))
            add_to(upper, builder.lshr(builder.load(few), _PAIRS(16)))
        odd = builder.load(upper)
        even = builder.sub(builder.load(both), builder.shl(odd, _PAIRS(16)))
        wide = ir.VectorType(cgutils.int32_t, WHOLE_LANES)
        in_turn = wide([lane // 2 + lane % 2 * _PAIRS.count for lane in range(WHOLE_LANES)])
        sums = builder.shuffle_vector(even, odd, in_turn)
        builder.store(sums, builder.bitcast(out, wide.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.none(table, rows, types.intp, total), emit


def aligned_zeros(count: int, dtype: Any) -> Any:
    """A flat array that begins on a cache line."""
    room = np.zeros(count * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][: len(room) - CACHE_LINE].view(dtype)
