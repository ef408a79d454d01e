"""Text files as people save them, and the lists of labels and hex values that they hold."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice, pairwise, product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import TraceError
from .npy import MAGIC, Place, open_array, open_binary
from .rows import Rows
from .trace_set import canonical

MAX_LINE = 1 << 28
_HEADING_LINES = 30
GROUP_WORDS = {"0": 0, "1": 1, "fixed": 0, "random": 1, "f": 0, "r": 1, "false": 0, "true": 1}


def lines_of(place: Place) -> Iterator[tuple[int, str]]:
    """Numbered lines that are not blank, from UTF-8, UTF-16 or Latin-1 with any line ends."""
    with ExitStack() as stack:
        start = open_binary(place, stack).read(1 << 16)
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding = "utf-16"
        elif start[1::2].count(0) > len(start) / 4 or start[::2].count(0) > len(start) / 4:
            encoding = "utf-16-le" if start[0] else "utf-16-be"
        else:
            try:
                codecs.getincrementaldecoder("utf-8")().decode(start)
                encoding = "utf-8-sig"
            except UnicodeDecodeError:
                encoding = "latin-1"
        file = io.TextIOWrapper(open_binary(place, stack), encoding, errors="replace")
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if "\0" in line or len(line) == MAX_LINE:
                raise TraceError(f"{place} is not a text file, nor in a format that is read")
            if line.strip(" \t\n\x1a\xa0,;"):
                yield number, line.rstrip("\n\x1a")


def group_of(text: str) -> int | None:
    """0 or 1 for ``0``, ``1.0``, ``fixed``, ``random`` and the like."""
    word = text.strip().lower()
    if word in GROUP_WORDS:
        return GROUP_WORDS[word]
    return int(word[0]) if re.fullmatch(r"[01]([.,]0*)?(e[+-]?0+)?", word) else None


def _words(line: str) -> list[str]:
    return re.findall(r"[^\s,;\"'\[\]]+", line.partition("#")[0])


def _is_numbered(path: Path) -> bool:
    """Whether a column of row numbers comes first, as pandas writes it."""
    rows = [_words(line[:200]) for _, line in islice(lines_of(path), 5)][-3:]
    firsts = [int(row[0]) for row in rows if len(row) == 2 and re.fullmatch("[0-9]{1,3}", row[0])]
    return len(firsts) == 3 and firsts[0] + 2 == firsts[1] + 1 == firsts[2]


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return line.split(separator)


def _label_column(path: Path) -> tuple[int, str, int] | None:
    """In a table of several columns: the header's line, the separator, and the groups' column."""
    head = [(number, line[:2000]) for number, line in islice(lines_of(path), _HEADING_LINES)]
    for ((number, line), (_, below)), separator in product(pairwise(head), ";\t|,"):
        names = [canonical(cell) for cell in _cells(line, separator)]
        if sum(map(bool, names)) > 1 and len(_cells(below, separator)) == len(names):
            for name in (name for name in ("groups", "labels") if name in names):
                return number, separator, names.index(name)
    return None


def _not_a_label(path: Path, number: int, text: str) -> TraceError:
    return TraceError(
        f"{path}:{number}: {text[:40]!r} is not a group label; "
        "write one label per trace, 0 for fixed and 1 for random"
    )


def _labels_in_table(path: Path, header: int, separator: str, column: int) -> Iterator[int]:
    rows = ((n, line) for n, line in lines_of(path) if n > header and not line.startswith("#"))
    for index, (number, line) in enumerate(rows):
        cell = "".join(_cells(line, separator)[column : column + 1])
        if (group := group_of(cell)) is not None:
            yield group
        elif index or re.search(r"\d", line):  # a row of units may come first
            raise _not_a_label(path, number, cell)


def read_labels(path: Path) -> NDArray[np.uint8]:
    """A table's column of groups, or labels with any separators or none, below a heading or not."""
    if table := _label_column(path):
        return np.fromiter(_labels_in_table(path, *table), np.uint8)[:, None]
    labels, numbered = bytearray(), _is_numbered(path)
    for number, line in lines_of(path):
        text = line.partition("#")[0].strip()
        if re.fullmatch("[01]*", text):
            labels += bytes(character == "1" for character in text)
            continue
        words = _words(text)[numbered:]
        values = [group_of(word) for word in words]
        if None not in values:
            labels += bytes(value == 1 for value in values)
        elif labels or words[0].isdigit() or not re.search("[a-zA-Z]{2}", text):
            raise _not_a_label(path, number, words[values.index(None)])
    return np.frombuffer(labels, np.uint8)[:, None]


def hex_bytes(text: str) -> bytes:
    """Bytes from hex, with or without spaces and ``0x``. Raises ValueError."""
    return bytes.fromhex(re.sub(r"0[xX]|[\s,;:_\"']", "", text))


def stack_bytes(values: Iterable[tuple[int, bytes]], name: str) -> NDArray[np.uint8]:
    """One row from each numbered line's bytes."""
    data, width = bytearray(), None
    for number, value in values:
        width = len(value) if width is None else width
        if len(value) != width:
            raise TraceError(
                f"{name}:{number}: {len(value)} bytes, but the lines above have {width}; "
                "is the file truncated?"
            )
        data += value
    return np.frombuffer(data, np.uint8).reshape(-1, width or 1)


def hex_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    for number, line in lines_of(path):
        if line.lstrip().startswith("#"):
            continue
        try:
            yield number, hex_bytes(line)
        except ValueError:
            raise TraceError(f"{path}:{number}: {line[:40]!r} is not whole bytes in hex") from None


def open_column_file(path: Path, stack: ExitStack, labels: bool) -> Rows:
    """A ``.npy`` file, or else text: group labels, or a hex value per line."""
    with path.open("rb") as file:
        binary = file.read(len(MAGIC)) == MAGIC
    if binary:
        return open_array(path, stack)
    return read_labels(path) if labels else stack_bytes(hex_lines(path), str(path))
