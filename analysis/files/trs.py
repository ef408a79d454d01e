"""Riscure Inspector's TRS, versions 1 and 2."""

import struct
from collections.abc import Mapping
from contextlib import ExitStack
from enum import IntEnum
from pathlib import Path
from typing import IO

import numpy as np

from ..errors import TraceError
from .npy import open_binary
from .rows import RawRows, Rows
from .trace_set import Sampling, TraceSet, positive


class Tag(IntEnum):
    TRACES = 0x41
    SAMPLES = 0x42
    CODING = 0x43
    DATA_BYTES = 0x44
    TITLE_BYTES = 0x45
    DESCRIPTION = 0x47
    X_SCALE = 0x4B
    VERSION = 0x4F
    END = 0x5F
    INPUT_OFFSET = 0x6B
    INPUT_LENGTH = 0x6E
    DATA_LAYOUT = 0x77


CODINGS: dict[int, np.dtype] = {
    0x01: np.dtype("i1"),
    0x02: np.dtype("<i2"),
    0x04: np.dtype("<i4"),
    0x14: np.dtype("<f4"),
}
_BYTE = 0x01
_PARAMETER_TYPES = {_BYTE: "u1", 0x02: "<i2", 0x04: "<i4", 0x08: "<i8", 0x14: "<f4", 0x18: "<f8"}
_NAMES = {"plaintext": "INPUT", "ciphertext": "OUTPUT", "key": "KEY"}  # in the order of their tags


def _read_tags(file: IO[bytes], name: str, size: int) -> dict[int, bytes]:
    def take(count: int) -> bytes:
        if file.tell() + count > size:
            raise TraceError(f"{name} is truncated within its header, or is not a TRS file")
        return file.read(count)

    tags: dict[int, bytes] = {}
    while Tag.END not in tags:
        tag, length = take(2)
        if tag in tags:
            raise TraceError(f"{name} is not a TRS file: its header repeats the tag {tag:#x}")
        if length & 0x80:
            length = int.from_bytes(take(length & 0x7F), "little")
        tags[tag] = take(length)
    return tags


def _layout(value: bytes, name: str) -> dict[str, tuple[int, int, np.dtype]]:
    """Offset, count and type of each parameter."""
    entries, position = {}, 2
    try:
        for _ in range(struct.unpack_from("<H", value)[0]):
            (length,) = struct.unpack_from("<H", value, position)
            label, kind, count, offset = struct.unpack_from(f"<{length}sBHH", value, position + 2)
            position += length + 7
            dtype = np.dtype(_PARAMETER_TYPES.get(kind, "u1"))
            entries[label.decode(errors="replace")] = (offset, count, dtype)
    except struct.error:
        raise TraceError(f"{name}: the list of trace parameters is damaged") from None
    return entries


def read_trs(path: Path, stack: ExitStack) -> TraceSet:
    name, size = str(path), path.stat().st_size
    file = open_binary(path, stack)
    tags = _read_tags(file, name, size)
    start = file.tell()

    def number(tag: int) -> int:
        return int.from_bytes(tags.get(tag, b"")[:8], "little")

    if Tag.TRACES not in tags or not number(Tag.SAMPLES) or number(Tag.CODING) not in CODINGS:
        raise TraceError(
            f"{name} is not a TRS file: its header lacks the number of traces or of samples, "
            "or a known sample coding"
        )
    traces, samples, dtype = number(Tag.TRACES), number(Tag.SAMPLES), CODINGS[number(Tag.CODING)]
    title, data = number(Tag.TITLE_BYTES), number(Tag.DATA_BYTES)
    stride = title + data + samples * dtype.itemsize
    if size != start + traces * stride:
        cause = "truncated" if size < start + traces * stride else "longer than its header says"
        raise TraceError(
            f"{name} is {cause}: {traces:,} traces need {start + traces * stride:,} bytes, "
            f"but it has {size:,}"
        )

    byte = np.dtype(np.uint8)
    layout = {"data": (0, data, byte)}
    for index, field in enumerate(_NAMES):
        layout[field] = (number(Tag.INPUT_OFFSET + index), number(Tag.INPUT_LENGTH + index), byte)
    if Tag.DATA_LAYOUT in tags:
        layout |= _layout(tags[Tag.DATA_LAYOUT], name)
    fields: dict[str, Rows] = {}
    for field, (offset, count, kind) in layout.items():
        if offset + count * kind.itemsize > data and count:
            raise TraceError(f"{name}: {field} lies outside the {data} data bytes of a trace")
        if count:
            fields[field] = RawRows(
                file, name, start + title + offset, (traces, count), kind, stride
            )

    sampling = Sampling.from_json(tags.get(Tag.DESCRIPTION, b""), name)
    if sampling == Sampling() and len(tags.get(Tag.X_SCALE, b"")) == 4:
        sampling = Sampling(sample_period_s=positive(struct.unpack("<f", tags[Tag.X_SCALE])[0]))
    rows = RawRows(file, name, start + title + data, (traces, samples), dtype, stride)
    return TraceSet(name, "trs", rows, fields, sampling)


def trs_header(
    traces: int, samples: int, dtype: np.dtype, widths: Mapping[str, int], sampling: Sampling
) -> bytes:
    """A version 2 header. Each trace's data holds the fields of ``widths``, in that order."""
    if traces >= 1 << 31 or sum(widths.values()) >= 1 << 16:
        raise TraceError("TRS holds under 2^31 traces, each with under 65,536 bytes of data")
    tags: dict[int, bytes] = {
        Tag.TRACES: struct.pack("<I", traces),
        Tag.SAMPLES: struct.pack("<I", samples),
        Tag.CODING: bytes(code for code, known in CODINGS.items() if known == dtype),
        Tag.DATA_BYTES: struct.pack("<H", sum(widths.values())),
        Tag.TITLE_BYTES: b"\0",
        Tag.DESCRIPTION: sampling.to_json().encode(),
        Tag.VERSION: b"\2",
        Tag.DATA_LAYOUT: struct.pack("<H", len(widths)),
    }
    if sampling.sample_period_s:
        tags[Tag.X_SCALE] = struct.pack("<f", sampling.sample_period_s)
    offset = 0
    for field, width in widths.items():
        label = _NAMES.get(field, field).encode()
        tags[Tag.DATA_LAYOUT] += struct.pack(
            f"<H{len(label)}sBHH", len(label), label, _BYTE, width, offset
        )
        if field in _NAMES:
            index = list(_NAMES).index(field)
            tags[Tag.INPUT_OFFSET + index] = struct.pack("<I", offset)
            tags[Tag.INPUT_LENGTH + index] = struct.pack("<I", width)
        offset += width
    header = b""
    for tag, value in (*tags.items(), (Tag.END, b"")):
        length = (
            bytes([len(value)]) if len(value) < 0x80 else b"\x84" + struct.pack("<I", len(value))
        )
        header += bytes([tag]) + length + value
    return header
