"""Where a job's traces come from. This module has the stored ones; `simulated` has the others."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...analysis.files.reading import attach, open_traces
from ...analysis.files.text import hex_bytes
from ...analysis.files.trace_set import Sampling, block_size
from ..core.errors import InputError, NoVerdictError
from .blemishes import EXTREMES, describe, screen_capture
from .options import PreparationOptions, StoredOptions
from .values import Value, parse_value
from .windows import samples_read

_FIELD_ROWS = 1 << 16
NO_VARIATION = "all traces are identical, so nothing can be tested; is the probe connected?"
_MOST_THREADS = 4  # one thread reads; more than this only wait, each with blocks in memory


@dataclass(frozen=True)
class Block:
    """``start`` is the number of the first trace. Fields are ``uint8[traces, bytes]``."""

    start: int
    traces: NDArray
    fields: Mapping[str, NDArray[np.uint8]]


class Source(ABC):
    """``notes`` are for the user, and may grow while it is read."""

    name: str
    format: str
    traces: int
    samples: int
    sampling: Sampling
    field_names: list[str]
    notes: list[str]
    threads: int

    @abstractmethod
    def jobs(self, fields: Collection[str], window: range) -> Iterator[Callable[[], Block]]:
        """One function per block, in order. Any thread may call them."""

    def first_block(self, fields: Collection[str], window: range = range(1)) -> Block:
        return next(self.jobs(fields, window))()

    def require(self, fields: Collection[str], purpose: str) -> None:
        for name in fields:
            if name not in self.field_names:
                hint = (
                    f"; give it with --{name}" if name in ("plaintext", "ciphertext", "key") else ""
                )
                raise InputError(
                    f"{purpose} needs the {name}, but beside its traces {self.name} has "
                    f"{', '.join(self.field_names) or 'nothing'}{hint}"
                )

    def close(self) -> None:  # noqa: B027
        """Release any files."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class StoredSource(Source):
    """A trace set, with the fields that the options add, and without its blemished traces.

    Only the traces that are kept are counted, scanned and read. ``doubts`` say why finding no leak
    in them would mean little.
    """

    def __init__(self, path: str | Path, options: StoredOptions) -> None:
        self.stored = stored = open_traces(
            path,
            subset=options.subset,
            channel=options.channel,
            sample_type=options.sample_type,
            dataset=options.dataset,
            transpose=options.transpose,
        )
        self.name, self.format, self.notes = stored.name, stored.format, stored.notes
        self.threads = min(options.threads, _MOST_THREADS)
        self._derived: dict[str, Value] = {}
        self.doubts: list[str] = []
        self._labels: NDArray[np.uint8] | None = None
        try:
            self._apply(options)
            self._screen(options)
        except BaseException:
            self.close()
            raise

    def _apply(self, options: StoredOptions) -> None:
        stored = self.stored
        if options.traces and options.traces > stored.traces:
            self.notes.append(f"--traces asks for {options.traces:,}; there are {stored.traces:,}")
        self.traces = self._rows = min(stored.traces, options.traces or stored.traces)
        if options.trigger >= stored.samples:
            raise InputError(f"--trigger: {self.name} has only {stored.samples:,} samples a trace")
        self._trigger, self.samples = options.trigger, stored.samples - options.trigger
        per_cycle = options.samples_per_cycle or stored.sampling.samples_per_cycle
        period = 1 / options.sample_rate if options.sample_rate else stored.sampling.sample_period_s
        self.sampling = replace(
            stored.sampling, samples_per_cycle=per_cycle, sample_period_s=period
        )
        for name in ("plaintext", "ciphertext", "key"):
            if (text := getattr(options, name)) is not None:
                self._give(name, text)
        self.field_names = list({**stored.fields, **self._derived})

    def _screen(self, options: StoredOptions) -> None:
        used = range(self.samples)
        if isinstance(options, PreparationOptions):
            used = samples_read(self, options)
        window = range(self._trigger + used.start, self._trigger + used.stop)
        screening = screen_capture(self.stored, self._rows, window, self.threads)
        self.blemishes = dict(screening.found)
        self._kept, self._extreme = np.ones(self._rows, bool), np.zeros(self._rows, bool)
        self.keeps_blemished = options.keep_blemished
        for kind, traces in self.blemishes.items():
            self.notes.append(describe(self.stored, kind, traces, options.keep_blemished))
            if not options.keep_blemished:
                self._kept[traces], self._extreme[traces] = False, kind in EXTREMES
        if screening.saturated:
            remark = (
                f"{screening.saturated:,} traces of {self.name} are clipped, too many to leave "
                "out; record with less gain, or choose a --window without the peaks"
            )
            self.notes.append(remark)
            self.doubts += [remark] * (not options.keep_blemished)
        self.traces = int(self._kept.sum())
        if not screening.varies and self._rows > 1:
            raise NoVerdictError(f"{self.name}: {NO_VARIATION}")
        if not self.traces:
            raise NoVerdictError("; ".join([*self.notes, "so no trace is left"]))

    def _give(self, name: str, text: str) -> None:
        stored = self.stored
        if name == "key" and text not in stored.fields and (key := _hex(text)):
            row = np.frombuffer(key, np.uint8)
            stored.fields[name] = np.broadcast_to(row, (stored.traces, len(row)))
        elif _is_file(text):
            attach(stored, name, text)
        elif (
            text.partition("[")[0].lstrip("/") in stored.fields or "." not in text or ".py:" in text
        ):
            self._derived[name] = parse_value(text, stored.fields)
        else:
            raise InputError(f"--{name} {text}: no such file")

    def _fields(
        self, names: Collection[str], start: int, stop: int
    ) -> dict[str, NDArray[np.uint8]]:
        fields = {}
        for name in names:
            if name == "groups" and self._labels is not None:
                fields[name] = self._labels[start:stop, None]
            elif value := self._derived.get(name):
                fields[name] = value.compute(
                    {n: self.stored.field(n, start, stop) for n in value.needs}
                )
            else:
                fields[name] = self.stored.field(name, start, stop)
        return fields

    def scan(self, value: Value) -> Iterator[NDArray[np.uint8]]:
        """A value for each trace, without reading the samples."""
        self.require(value.needs, value.text)
        for start in range(0, self._rows, _FIELD_ROWS):
            stop = min(start + _FIELD_ROWS, self._rows)
            if (kept := self._kept[start:stop]).any():
                fields = self._fields(value.needs, start, stop)
                yield value.compute({name: it[kept] for name, it in fields.items()})

    def stored_number(self, trace: int) -> int:
        """Where a kept trace lies in the file."""
        return int(np.flatnonzero(self._kept)[trace])

    def label(self, labels: NDArray[np.uint8]) -> None:
        """Set the field ``groups``."""
        self._labels = np.zeros(self._rows, np.uint8)
        self._labels[self._kept] = labels

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Leave out more traces. ``kept`` has an entry for each that is kept so far."""
        self._kept[self._kept] = kept
        self.traces = int(self._kept.sum())

    def restore_extremes(self) -> None:
        """Take the clipped and outlying traces back, so that they get labels too."""
        self._kept |= self._extreme
        self.traces = int(self._kept.sum())

    def extremes(self) -> NDArray[np.bool_]:
        """Which of the kept traces are clipped or outlying."""
        return self._extreme[self._kept]

    def accept_extremes(self, accepted: NDArray[np.bool_]) -> None:
        """These of the kept traces are no blemishes after all."""
        rows = np.flatnonzero(self._kept)[accepted]
        self._extreme[rows] = False
        for kind in (kind for kind in EXTREMES if kind in self.blemishes):
            self.notes.remove(describe(self.stored, kind, self.blemishes[kind], False))
            if len(left := np.setdiff1d(self.blemishes.pop(kind), rows)):
                self.blemishes[kind] = left
                self.notes.append(describe(self.stored, kind, left, False))

    def jobs(self, fields: Collection[str], window: range) -> Iterator[Callable[[], Block]]:
        columns = slice(self._trigger + window.start, self._trigger + window.stop)
        step, count = block_size(len(window), self.stored.rows.dtype.itemsize), 0
        for start in range(0, self._rows, step):
            stop = min(start + step, self._rows)
            traces, rows = self.stored.unchecked(start, stop, columns), self._kept[start:stop]
            used = traces if rows.all() else np.where(rows[:, None], traces, 0)
            self.stored.require_finite(used, start, columns.start)
            data = self._fields(fields, start, stop)
            if not rows.all():
                traces, data = traces[rows], {name: it[rows] for name, it in data.items()}
            if len(traces):
                yield partial(Block, count, traces, data)
            count += len(traces)

    def close(self) -> None:
        self.stored.close()


def _hex(text: str) -> bytes:
    with suppress(ValueError):
        return hex_bytes(text)
    return b""


def _is_file(text: str) -> bool:
    with suppress(OSError):
        return Path(text).is_file()
    return False


def parse_hex(text: str, option: str) -> bytes:
    if not (value := _hex(text)):
        raise InputError(f"{option} {text[:80]!r} is not whole bytes in hex")
    return value
