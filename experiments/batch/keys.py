"""Finding a figure in a result by its dotted key, and writing it as text."""

import math
from collections.abc import Iterator, Mapping
from typing import Any


def look_up(value: Any, key: str) -> Any:
    """The value at ``key``, or None.

    In a list, a number picks an item, ``*`` takes all, and ``field=text`` the first that matches.
    """
    if not key:
        return value
    parts = key.split(".")
    # A name may hold dots itself, as an instance's path does, so the longest head is tried first.
    for length in range(len(parts), 0, -1):
        head, rest = ".".join(parts[:length]), ".".join(parts[length:])
        if isinstance(value, Mapping) and head in value:
            return look_up(value[head], rest)
        if not isinstance(value, list):
            continue
        field, equals, wanted = head.partition("=")
        if head == "*":
            return [look_up(item, rest) for item in value]
        if head.removeprefix("-").isdecimal() and len(head) < 10:
            return (
                look_up(value[int(head)], rest) if -len(value) <= int(head) < len(value) else None
            )
        for item in value if equals else ():
            if isinstance(item, Mapping) and is_written(item.get(field), wanted):
                return look_up(item, rest)
    return None


def leaves(value: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value that is not a table itself, with its dotted key."""
    for name, inner in value.items():
        if isinstance(inner, Mapping):
            yield from leaves(inner, f"{prefix}{name}.")
        else:
            yield prefix + name, inner


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_written(value: Any, text: str) -> bool:
    """Whether ``text`` is a way to write ``value``."""
    if not is_number(value):
        return value is not None and as_text(value).lower() == text.lower()
    try:
        return math.isclose(value, float(text), rel_tol=1e-9)
    except (ValueError, OverflowError):
        return False


def as_text(value: Any) -> str:
    """A value in full, as a selector or a CSV file has it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        return ",".join(f"{name}={as_text(inner)}" for name, inner in value.items())
    if isinstance(value, list | tuple):
        return ",".join(map(as_text, value))
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return "" if value is None else str(value)


def rounded(value: Any, digits: int = 3) -> str:
    """A value for reading. The whole part of a number keeps all its digits."""
    if not is_number(value):
        return as_text(value)
    if isinstance(value, int) or value == 0:
        return f"{int(value):,}"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    return f"{value:,.{max(digits - 1 - magnitude, 0)}f}"
