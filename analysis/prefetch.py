"""A hint to the CPU, for kernels that visit rows in an order that it cannot foresee."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from .jit import subroutine

CACHE_LINE = 64


@intrinsic
def prefetch(typing_context: Any, address: Any) -> Any:
    """In a numba kernel, start loading ``address``. It changes no result, and never faults."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [pointer.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        read, keep_close, data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [pointer, read, keep_close, data])
        return context.get_dummy_value()

    return types.none(types.uintp), emit


@subroutine
def prefetch_part(table: NDArray, row: int, start: int, count: int) -> None:
    """Start loading ``table[row, start : start + count]``, which need not exist."""
    address = np.intp(table.ctypes.data) + row * table.strides[0] + start * table.itemsize
    for byte in range(address & -CACHE_LINE, address + count * table.itemsize, CACHE_LINE):
        prefetch(np.uintp(byte))
