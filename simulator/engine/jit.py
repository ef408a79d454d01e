"""How the engine's kernels are compiled and cached."""

import logging
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit, types
from numba.core import event

_Function = TypeVar("_Function", bound=Callable[..., Any])

# numba notices a change in a kernel's own file only, not in the code and constants it takes in.
_TAKEN_IN = (
    "adders expand filters gates instructions machine meanings operations program ram_kernels "
    "samples stimulus vectors weights"
)
_FINGERPRINT = zlib.crc32(
    b"".join(Path(__file__).with_name(f"{name}.py").read_bytes() for name in _TAKEN_IN.split())
)


class _Announcer(event.Listener):
    """The first run would else seem to hang. A kernel that comes from the cache makes no event."""

    def on_start(self, started: event.Event) -> None:
        logging.getLogger("togglescope.compiling").debug("%s", started.data["dispatcher"])

    def on_end(self, _ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: _Function) -> _Function:
    """Compile on first use, keep the result on disk for this CPU, and run without the GIL.

    Its caller allocates all arrays. Each constructor would be compiled too, and reference counts
    would swell the code and make threads contend.
    """
    function.__qualname__ += f"_{_FINGERPRINT:08x}"
    compiled = njit(cache=True, nogil=True, no_cfunc_wrapper=True, _nrt=False)(function)
    return cast(_Function, compiled)


def subroutine(function: _Function) -> _Function:
    """A function that only kernels call. Its callers' caches hold it.

    numba would compile it again for each constant and each width of integer that it is given, which
    would double its callers' time to compile. So all its signed integers are 64 bits wide.
    """
    compiled: Any = njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)
    template_for = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: template_for(list(map(_widened, args)), kws)
    return cast(_Function, compiled)


def _widened(kind: Any) -> Any:
    if isinstance(kind, types.Tuple | types.UniTuple):
        return types.Tuple([_widened(member) for member in kind])
    return types.int64 if isinstance(kind, types.Integer) and kind.signed else types.unliteral(kind)
