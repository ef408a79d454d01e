"""Users' text files, however they were saved."""

import codecs
import gzip
import io
import zlib
from pathlib import Path

from .errors import InputError

MAX_FILE_BYTES = 1 << 30


def read_bytes(path: Path, what: str) -> bytes:
    """A file's bytes as stored. ``what`` names its kind in an error."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: the {what} must be a regular file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: the {what} is larger than the limit of 1 GiB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot read the {what}: {error.strerror}") from None


def decode(data: bytes, path: Path) -> str:
    """Text with Unix line ends, from UTF-8, UTF-16 or Latin-1, gzipped or not."""
    if data[:2] == b"\x1f\x8b":
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path}: the gzip file is damaged: {error}") from None
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"{path}: unpacked, it is larger than the limit of 1 GiB")
    if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        text = data.decode("utf-16", "replace")
    else:
        data = data.removeprefix(codecs.BOM_UTF8)
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode("latin-1")
    if "\0" in text:
        raise InputError(f"{path}: this is not a text file")
    # Pasted code brings no-break spaces, and old Windows editors end a file with Ctrl-Z.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").rstrip("\x1a")


def read_text(path: Path, what: str) -> str:
    return decode(read_bytes(path, what), path)


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
