"""Slots as LLVM vectors, so that one source serves AVX-512, AVX2 and NEON.

Memory is a row of slots, each one bit of ``LANES`` traces. Code names a slot by its first word.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from .stimulus import WORDS

I32, I64 = ir.IntType(32), ir.IntType(64)
SLOT = ir.VectorType(I64, WORDS)


def data_of(context: Any, builder: ir.IRBuilder, array_type: Any, array: Any) -> ir.Value:
    return context.make_array(array_type)(context, builder, array).data


def splat(builder: ir.IRBuilder, kind: ir.VectorType, value: ir.Value) -> ir.Value:
    first = builder.insert_element(kind(None), value, I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, kind.count)(None))


def vector_at(
    builder: ir.IRBuilder, base: ir.Value, index: ir.Value, kind: ir.VectorType = SLOT
) -> ir.Value:
    return builder.bitcast(builder.gep(base, [index]), kind.as_pointer())


def address_in(builder: ir.IRBuilder, addresses: ir.Value, index: ir.Value) -> ir.Value:
    return builder.zext(builder.load(builder.gep(addresses, [index])), I64)


@contextmanager
def rolled_loop(builder: ir.IRBuilder, count: int) -> Iterator[ir.Value]:
    """The body of a loop that LLVM is told not to unroll. It gets the index."""
    with cgutils.for_range(builder, I64(count)) as loop:
        yield loop.index
        last_block = builder.block
    module = builder.module
    # LLVM knows a loop's options by their first entry, which is the list itself.
    options = ir.values.MDValue(module, [], name=str(len(module.metadata)))
    options.operands = options, module.add_metadata(["llvm.loop.unroll.disable"])
    last_block.terminator.set_metadata("llvm.loop", options)
