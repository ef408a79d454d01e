"""Edits that Hypothesis chooses, applied to the files of a sound sample."""

import contextlib
import json
import random
import re

from hypothesis import strategies as st

EDITS = st.lists(st.integers(0, 2**64 - 1), min_size=1, max_size=3)
"""Each number seeds one edit, so that places are spread evenly over a file."""

_TOKEN = re.compile(rb'"[^"\n]{0,80}"|[-+]?\d[\d.]*(?:[eE][-+]?\d+)?|[A-Za-z_]\w*|\S')
_NUMBER = re.compile(rb"(?<![A-Za-z_])\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_SETTING = re.compile(rb'(\w+ = )("[^"\n]*"|\[[^][\n]*\]|[-\w.]+)')
_NUMBERS = b"0 1 2 -1 0.5 255 65536 99999999 4294967296 1e30 1e308 1e999 1e-30 1e-320 nan inf"
NUMBERS = [*_NUMBERS.split(), b"9" * 30, b"9" * 400, b"9" * 5000, "²".encode(), "٣".encode()]
_TEXT = [b'""', b'"\\u0000"', b"[]", b"{}", b"[[1]]", b"true", b"null", b'"x"', b'"*"', b'"@"']
_BYTES = [bytes([it]) for it in b"\0\xff\x80\n\r\t \"'\\()[]{}<>,;:=#*$.-/"]
_INTEGERS = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\x10", b"\1\0"]
_VALUES = [None, True, -1, 0, 10**400, 1e308, 1e-320, float("nan"), "", "x", "\ud800", [], {}, [1]]


def mutate(files, edits):
    """``files`` maps names to contents; so does the result."""
    files = dict(files)
    for edit in edits:
        choose = random.Random(edit)
        name = choose.choice(sorted(files))
        valid_toml = name.endswith(".toml") and choose.random() < 0.7
        files[name] = (_with_other_setting if valid_toml else _edited)(files[name], choose)
    return files


def _edited(data, choose):
    if not data:
        return choose.choice(_BYTES)
    if data.startswith(b"{") and choose.random() < 0.6:
        with contextlib.suppress(ValueError, RecursionError):
            return _with_other_value(json.loads(data), choose)
    at = choose.randrange(len(data))
    if b"\0" in data and choose.random() < 0.7:
        # Most of a binary file's structure is where it is not all zeros.
        at = choose.choice([index for index, byte in enumerate(data[:20_000]) if byte] or [at])
        new = choose.choice([choose.randbytes(1), choose.randbytes(1), choose.choice(_INTEGERS)])
        return data[:at] + new + data[at + len(new) :]
    tokens, numbers = (list(it.finditer(data[:20_000])) for it in (_TOKEN, _NUMBER))
    kind = choose.randrange(12)
    if kind < 3 and numbers:
        return _replaced(data, choose.choice(numbers), choose.choice(NUMBERS))
    if kind < 8 and tokens:
        token, other = choose.choice(tokens), choose.choice(tokens)[0]
        many = choose.choice([token[0], token[0] + other, token[0] + b" "])[:12]
        many *= choose.choice([5000, 5000, 40_000])
        return _replaced(
            data, token, choose.choice([b"", other, other, choose.choice(_TEXT), many])
        )
    if kind < 10:
        lines = data.splitlines(keepends=True)
        index, other = choose.randrange(len(lines)), choose.choice(lines)
        lines[index] = choose.choice([b"", other, lines[index] + other])
        return b"".join(lines)
    return data[:at] + (choose.choice(_BYTES) + data[at:] if kind == 10 else b"")


def _with_other_setting(data, choose):
    """Most blind edits of TOML end at its syntax. These reach what is made of the values."""
    settings = list(_SETTING.finditer(data[:20_000]))
    if not settings:
        return data
    setting, other = choose.choice(settings), choose.choice(settings)
    alike = [it[2] for it in settings if it[2][:1] == setting[2][:1]]
    near = choose.choice(NUMBERS[:14] if setting[2][:1].isdigit() else alike + _TEXT[:3])
    value = choose.choice([near, near, near, other[2], choose.choice(_TEXT)])
    return _replaced(data, setting, (other if choose.random() < 0.1 else setting)[1] + value)


def _replaced(data, match, new):
    return data[: match.start()] + new + data[match.end() :]


def _with_other_value(tree, choose):
    places, pending = [], [tree]
    for node in pending:
        for key in node if isinstance(node, dict) else range(len(node)):
            places.append((node, key))
            pending += [node[key]] * isinstance(node[key], dict | list)
    if places:
        node, key = choose.choice(places)
        if choose.random() < 0.2:
            del node[key]
        else:
            node[key] = choose.choice(_VALUES)
    return json.dumps(tree).encode()
