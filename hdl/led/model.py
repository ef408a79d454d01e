"""LED-80, after Guo, Peyrin, Poschmann and Robshaw, "The LED Block Cipher" (2012 revision)."""

from togglescope.hdl.present.model import SBOX


def _double(nibble: int) -> int:
    return nibble << 1 ^ (0x13 if nibble & 8 else 0)


def _round(state: int, constant: int) -> int:
    high, low = divmod(constant, 8)
    state ^= int(f"5{high}004{low}002{high}003{low}00", 16)
    cells = [SBOX[int(digit, 16)] for digit in f"{state:016x}"]
    rows = [[cells[4 * row + (column + row) % 4] for column in range(4)] for row in range(4)]
    for _ in range(4):
        mixed = [_double(_double(a) ^ c ^ d) ^ b for a, b, c, d in zip(*rows, strict=True)]
        rows = [*rows[1:], mixed]
    return int("".join(f"{cell:x}" for row in rows for cell in row), 16)


def led80(plaintext: int, key: int) -> dict[str, int]:
    """Encrypt one 64-bit block under an 80-bit key."""
    state, constant = plaintext, 0
    for _ in range(12):
        state ^= key >> 16
        key = (key << 64 | key >> 16) % 2**80
        for _ in range(4):
            constant = constant << 1 & 63 | (constant >> 5 ^ constant >> 4 ^ 1) & 1
            state = _round(state, constant)
    return {"ciphertext": state ^ key >> 16}
