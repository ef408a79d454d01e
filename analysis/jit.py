"""Kinds of kernel that numba compiles faster than its usual ones, for those of a first run.

Each array constructor in a kernel is compiled too, and reference counts swell its code. So the
caller allocates.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])


def bare_kernel(function: _Function) -> _Function:
    """Kept on disk for this CPU, and run without the GIL. It can neither make nor return arrays."""
    compiled = njit(cache=True, nogil=True, _nrt=False, no_cfunc_wrapper=True)(function)
    return cast(_Function, compiled)


def subroutine(function: _Function) -> _Function:
    """For kernels alone to call. LLVM inlines it, which costs less than numba's inlining."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(_Function, njit(_nrt=False, error_model="numpy", **options)(function))
