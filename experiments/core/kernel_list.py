"""The kernels that a command is known to call, with the types of their arguments.

numba learns the types at the first call, which is too late to compile ahead. So ``kernels.json``
keeps them, in the order of those calls, and ``benchmarks/first_run.py --write`` renews it. A stale
entry costs time, and changes no result.
"""

import functools
import importlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LIST = Path(__file__).with_name("kernels.json")
_PACKAGE = "togglescope."


@dataclass(frozen=True)
class Kernel:
    """``name`` is ``module:function``, and ``arguments`` are as `describe` writes them."""

    name: str
    arguments: list[Any]
    commands: list[str]

    @property
    def dispatcher(self) -> Any:
        return _named(self.name)

    @property
    def signature(self) -> tuple[Any, ...]:
        return tuple(map(_type_of, self.arguments))

    @property
    def is_compiled(self) -> bool:
        """Whether this process or the cache on disk has it. It loads no code."""
        dispatcher, signature = self.dispatcher, self.signature
        if signature in dispatcher.overloads:
            return True
        cache = dispatcher._cache
        key = cache._index_key(signature, dispatcher.targetctx.codegen())
        return key in cache._cache_file._load_index()


@functools.cache
def listed_kernels() -> list[Kernel]:
    return [Kernel(**entry) for entry in json.loads(LIST.read_text(encoding="utf-8"))]


def name_of(thing: Any) -> str:
    return f"{thing.__module__.removeprefix(_PACKAGE)}:{thing.__name__}"


def _named(name: str) -> Any:
    module, attribute = name.split(":")
    return getattr(importlib.import_module(_PACKAGE + module), attribute)


def describe(kind: Any) -> Any:
    """A numba type as JSON: ``"int64"``, ``"const int32[2C]"``, a list, or ``{class: list}``."""
    from numba import types

    if isinstance(kind, types.Array):
        return f"{'' if kind.mutable else 'const '}{kind.dtype}[{kind.ndim}{kind.layout}]"
    if isinstance(kind, types.BaseNamedTuple):
        return {name_of(kind.instance_class): list(map(describe, kind))}
    return list(map(describe, kind)) if isinstance(kind, types.BaseTuple) else str(kind)


def _type_of(described: Any) -> Any:
    from numba import types

    if isinstance(described, dict):
        ((name, members),) = described.items()
        return types.BaseTuple.from_types(list(map(_type_of, members)), _named(name))
    if isinstance(described, list):
        return types.BaseTuple.from_types(list(map(_type_of, described)))
    if array := re.fullmatch(r"(const )?(\w+)\[(\d)(\w)\]", described):
        return types.Array(_type_of(array[2]), int(array[3]), array[4], readonly=bool(array[1]))
    return getattr(types, described)
