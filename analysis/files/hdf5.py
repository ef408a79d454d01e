"""HDF5 trace sets: eShard's ETS, ASCAD, and files with a plain ``traces`` dataset."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ..errors import TraceError
from .rows import Rows
from .trace_set import Sampling, TraceSet, canonical

ATTRIBUTE = "togglescope"


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """h5py has no error of its own: damage comes as any of these."""
    try:
        yield
    except TraceError:
        raise
    except (OSError, KeyError, RuntimeError, TypeError, ValueError, OverflowError) as error:
        raise TraceError(f"{name} is truncated or damaged: {error}") from None


class _Field:
    """A dataset, or one member of a compound dataset, with one row per trace."""

    def __init__(self, dataset: Any, member: str | None = None) -> None:
        self._source = dataset.fields(member) if member else dataset
        dtype = dataset.dtype[member] if member else dataset.dtype
        self.shape = (len(dataset), int(np.prod(dataset.shape[1:] + dtype.shape)))
        self.dtype, self._file = dtype.base, dataset.file.filename

    def __getitem__(self, index: tuple[slice, slice]) -> NDArray:
        with _reading(self._file):
            return self._source[index[0]].reshape(-1, self.shape[1])[:, index[1]]


def _members(group: Any, kind: type) -> dict[str, Any]:
    """Links to other files are not followed."""
    local = (name for name in group if isinstance(group.get(name, getlink=True), h5py.HardLink))
    return {name: group[name] for name in local if isinstance(group[name], kind)}


def _traces_in(group: Any) -> str | None:
    return next((n for n in _members(group, h5py.Dataset) if canonical(n) == "traces"), None)


def read_hdf5(path: Path, stack: ExitStack, subset: str | None) -> TraceSet:
    with _reading(str(path)):
        return _read(stack.enter_context(h5py.File(path, "r")), str(path), subset)


def _read(file: Any, name: str, subset: str | None) -> TraceSet:
    notes = []
    group = file
    sets = {key: value for key, value in _members(file, h5py.Group).items() if _traces_in(value)}
    if subset or not _traces_in(file):
        if not sets:
            raise TraceError(
                f"{name} has no {subset or 'dataset named traces'}; it holds {', '.join(file)}"
            )
        default = "Attack_traces" if len(sets) > 1 else next(iter(sets))
        chosen = [key for key in sets if key.lower().startswith((subset or default).lower())]
        if len(chosen) != 1 and subset not in sets:
            raise TraceError(f"{name} holds {', '.join(sets)}; choose one with --subset")
        group = sets[subset if subset in sets else chosen[0]]
        if len(sets) > 1 and not subset:
            notes.append(f"{chosen[0]} is read, of {', '.join(sets)}; --subset chooses another")

    datasets = _members(group, h5py.Dataset)
    rows = datasets.pop(str(_traces_in(group)))
    if rows.ndim != 2:
        raise TraceError(
            f"{name}: {rows.name} has shape {rows.shape}; expected (traces, samples), "
            "with all traces of one length"
        )
    if "metadata" in (groups := _members(group, h5py.Group)):
        datasets |= _members(groups["metadata"], h5py.Dataset)
    fields: dict[str, Rows] = {}
    for key, dataset in datasets.items():
        for member in (dataset.dtype.names or [None]) if dataset.ndim else []:
            fields[member or key] = _Field(dataset, member)
    sampling = Sampling.from_json(str(file.attrs.get(ATTRIBUTE, "")), name)
    return TraceSet(name, "hdf5", rows, fields, sampling, notes)
