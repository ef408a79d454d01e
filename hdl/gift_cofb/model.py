"""GIFT-COFB v1, on GIFT-128 in bit-sliced order."""

from togglescope.hdl.aead.blocks import pad, rotate_left, split, substitute_columns, xor

_SBOX = [int(digit, 16) for digit in "1a4c6f392db7508e"]


def gift128(key: bytes, block: bytes) -> bytes:
    """Encrypt one block."""
    rows = [int.from_bytes(row) for row in split(block, 4)]
    words = [int.from_bytes(word) for word in split(key, 2)]
    constant = 0
    for _ in range(40):
        constant = constant << 1 & 0x3F | (constant >> 5 ^ constant >> 4 ^ 1) & 1
        rows = [
            sum((row >> bit & 1) << bit // 4 + 8 * ((index - bit) % 4) for bit in range(32))
            for index, row in enumerate(substitute_columns(rows, _SBOX, 32))
        ]
        rows[1] ^= words[6] << 16 | words[7]
        rows[2] ^= words[2] << 16 | words[3]
        rows[3] ^= 1 << 31 | constant
        words = [rotate_left(words[6], -2, 16), rotate_left(words[7], -12, 16), *words[:6]]
    return b"".join(row.to_bytes(4) for row in rows)


def _next_offset(offset: int, triplings: int) -> int:
    """The offset tripled that often, or else doubled."""
    for _ in range(triplings or 1):
        doubled = offset << 1 ^ (1 << 64 | 0x1B) * (offset >> 63)
        offset = doubled ^ offset if triplings else doubled
    return offset


def _feed(key: bytes, state: bytes, offset: int, block: bytes) -> bytes:
    low, high = int.from_bytes(state[:8]), int.from_bytes(state[8:])
    feedback = (high ^ offset).to_bytes(8) + rotate_left(low, 1, 64).to_bytes(8)
    return gift128(key, xor(pad(block, 16), feedback))


def encrypt(key: bytes, nonce: bytes, ad: bytes, plaintext: bytes) -> dict[str, bytes]:
    """The ciphertext and the tag."""
    state = gift128(key, nonce)
    offset = int.from_bytes(state[:8])
    blocks = split(ad, 16) or [b""]
    for number, block in enumerate(blocks, start=1):
        triplings = 1 + (len(block) < 16) + 2 * (not plaintext)
        offset = _next_offset(offset, triplings if number == len(blocks) else 0)
        state = _feed(key, state, offset, block)
    ciphertext = b""
    for block in split(plaintext, 16):
        ciphertext += xor(block, state)
        last = len(ciphertext) == len(plaintext)
        offset = _next_offset(offset, 1 + (len(block) < 16) if last else 0)
        state = _feed(key, state, offset, block)
    return {"ciphertext": ciphertext, "tag": state}
