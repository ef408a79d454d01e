"""PRINCE in plain Python.

Borghoff et al., "PRINCE - A Low-latency Block Cipher for Pervasive Computing Applications".
Nibble 0 of a block is its most significant, and a key is k0 followed by k1.
"""

from collections.abc import Sequence

SBOX = [int(digit, 16) for digit in "BF32AC916780E5D4"]
INVERSE_SBOX = [SBOX.index(value) for value in range(16)]
SHIFT_ROWS = [5 * position % 16 for position in range(16)]
INVERSE_SHIFT_ROWS = [SHIFT_ROWS.index(position) for position in range(16)]
MIX_MASKS = (0x7, 0xB, 0xD, 0xE)
ALPHA = 0xC0AC29B7C97C50DD
# Constants 0 to 5. Constant 11 - i is constant i XOR alpha.
ROUND_CONSTANTS = (
    0x0000000000000000,
    0x13198A2E03707344,
    0xA4093822299F31D0,
    0x082EFA98EC4E6C89,
    0x452821E638D01377,
    0xBE5466CF34E90C6C,
)


def prince(plaintext: int, key: int, decrypt: int = 0) -> dict[str, int]:
    """Encrypt one block, or with `decrypt` undo that; the names follow the ports either way."""
    k0, k1 = divmod(key, 1 << 64)
    first, last = k0, (k0 >> 1 | (k0 & 1) << 63) ^ k0 >> 63
    if decrypt:
        first, last, k1 = last, first, k1 ^ ALPHA

    state = plaintext ^ first ^ k1
    for constant in ROUND_CONSTANTS[1:]:
        state = _permute(_mix(_substitute(state, SBOX)), SHIFT_ROWS) ^ constant ^ k1
    state = _substitute(_mix(_substitute(state, SBOX)), INVERSE_SBOX)
    for constant in reversed(ROUND_CONSTANTS[1:]):
        state = _permute(state ^ constant ^ ALPHA ^ k1, INVERSE_SHIFT_ROWS)
        state = _substitute(_mix(state), INVERSE_SBOX)
    return {"ciphertext": state ^ ALPHA ^ k1 ^ last}


def inverse_sbox(x: int) -> dict[str, int]:
    """The inverse S-box, which is what the cores share: the forward one is affine equivalent."""
    return {"y": INVERSE_SBOX[x]}


def _split(state: int) -> list[int]:
    return [state >> shift & 0xF for shift in range(60, -4, -4)]


def _join(nibbles: Sequence[int]) -> int:
    return sum(nibble << 4 * (15 - position) for position, nibble in enumerate(nibbles))


def _substitute(state: int, table: Sequence[int]) -> int:
    return _join([table[nibble] for nibble in _split(state)])


def _permute(state: int, sources: Sequence[int]) -> int:
    nibbles = _split(state)
    return _join([nibbles[source] for source in sources])


def _mix(state: int) -> int:
    """The involution M'."""
    nibbles = _split(state)
    mixed = [0] * 16
    for position in range(16):
        column, row = divmod(position, 4)
        inner = column in (1, 2)
        for other in range(4):
            mixed[position] ^= nibbles[4 * column + other] & MIX_MASKS[(row + other + inner) % 4]
    return _join(mixed)
