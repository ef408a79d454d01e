"""Byte strings and words, as the reference models handle them."""


def split(data: bytes, size: int) -> list[bytes]:
    """Consecutive blocks; the last may be short, and empty data has none."""
    return [data[start : start + size] for start in range(0, len(data), size)]


def pad(block: bytes, size: int, marker: int = 0x80) -> bytes:
    """A full block as it is; a short one with the marker and zeros after it."""
    return (block + bytes([marker])).ljust(size, b"\0")[:size]


def padded_blocks(data: bytes, size: int) -> list[bytes]:
    """Blocks of the data with a padding that is never empty."""
    return [block.ljust(size, b"\0") for block in split(data + b"\x80", size)]


def xor(left: bytes, right: bytes) -> bytes:
    """The XOR, as long as the shorter operand."""
    return bytes(a ^ b for a, b in zip(left, right, strict=False))


def add_at(state: bytes, offset: int, data: bytes) -> bytes:
    """The state with data XORed into it from an offset on."""
    return state[:offset] + xor(state[offset:], data) + state[offset + len(data) :]


def rotate_left(word: int, distance: int, width: int) -> int:
    """Rotate within a word of that width; a negative distance rotates right."""
    distance %= width
    return (word << distance | word >> width - distance) & (1 << width) - 1


def substitute_columns(rows: list[int], table: list[int], width: int) -> list[int]:
    """Apply an S-box to each bit position of the rows, row 0 giving the lowest bit."""
    result = [0] * len(rows)
    for position in range(width):
        value = table[sum((row >> position & 1) << bit for bit, row in enumerate(rows))]
        for bit in range(len(rows)):
            result[bit] |= (value >> bit & 1) << position
    return result
