"""SpoC-64, on the permutation sLiSCP-light-192."""

from togglescope.hdl.aead.blocks import add_at, pad, rotate_left, split, xor

_BOX_0 = bytes.fromhex("07 04 06 25 17 1c 12 3b 26 15 3f 20 30 28 3c 22 13 1a")
_BOX_1 = bytes.fromhex("27 34 2e 19 35 0f 08 0c 0a 2f 38 24 36 0d 2b 3e 01 21")
_STEP_0 = bytes.fromhex("08 0c 0a 2f 38 24 36 0d 2b 3e 01 21 11 39 05 27 34 2e")
_STEP_1 = bytes.fromhex("29 1d 33 2a 1f 10 18 14 1e 31 09 2d 1b 16 3d 03 02 23")
_ONES = 0xFFFFFFFFFF00


def _simeck_box(word: int, constant: int) -> int:
    upper, lower = divmod(word, 1 << 24)
    for number in range(6):
        mixed = upper & rotate_left(upper, 5, 24) ^ rotate_left(upper, 1, 24)
        upper, lower = lower ^ mixed ^ 0xFFFFFE ^ constant >> number & 1, upper
    return upper << 24 | lower


def permute(state: bytes) -> bytes:
    """All 18 steps."""
    x = [int.from_bytes(word) for word in split(state, 6)]
    for box_0, box_1, step_0, step_1 in zip(_BOX_0, _BOX_1, _STEP_0, _STEP_1, strict=True):
        a, b = _simeck_box(x[1], box_0), _simeck_box(x[3], box_1)
        x = [a, b ^ x[2] ^ _ONES ^ step_1, b, a ^ x[0] ^ _ONES ^ step_0]
    return b"".join(word.to_bytes(6) for word in x)


def _absorb(state: bytes, block: bytes, domain: int) -> bytes:
    padded = pad(block, 8)
    state = add_at(add_at(state, 6, padded[:4]), 18, padded[4:])
    return add_at(state, 0, bytes([domain | 0x10 * (len(block) < 8)]))


def encrypt(key: bytes, nonce: bytes, ad: bytes, plaintext: bytes) -> dict[str, bytes]:
    """The ciphertext and the 8-byte tag."""
    state = nonce[:4] + key[6:8] + key[:6] + nonce[4:8] + key[14:] + key[8:14]
    state = _absorb(permute(state), nonce[8:], 0)
    for block in split(ad, 8):
        state = _absorb(permute(state), block, 0x20)
    ciphertext = b""
    for block in split(plaintext, 8):
        state = permute(state)
        ciphertext += xor(block, state[:4] + state[12:16])
        state = _absorb(state, block, 0x40)
    state = permute(add_at(state, 0, b"\x80"))
    return {"ciphertext": ciphertext, "tag": state[6:10] + state[18:22]}
