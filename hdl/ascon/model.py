"""Ascon-128 v1.2, which is not the Ascon-AEAD128 of SP 800-232."""

from togglescope.hdl.aead.blocks import add_at, padded_blocks, rotate_left, split, xor

_INITIAL_VALUE = bytes.fromhex("80400c0600000000")
_ROTATIONS = ((19, 28), (61, 39), (1, 6), (10, 17), (7, 41))


def permute(state: bytes, rounds: int) -> bytes:
    """The last `rounds` of the twelve rounds."""
    x = [int.from_bytes(word) for word in split(state, 8)]
    for number in range(12 - rounds, 12):
        x = [x[0] ^ x[4], x[1], x[2] ^ x[1] ^ (15 - number << 4 | number), x[3], x[4] ^ x[3]]
        x = [x[i] ^ ~x[(i + 1) % 5] & x[(i + 2) % 5] for i in range(5)]
        x = [x[0] ^ x[4], x[1] ^ x[0], x[2] ^ 2**64 - 1, x[3] ^ x[2], x[4]]
        x = [
            word ^ rotate_left(word, -near, 64) ^ rotate_left(word, -far, 64)
            for word, (near, far) in zip(x, _ROTATIONS, strict=True)
        ]
    return b"".join(word.to_bytes(8) for word in x)


def encrypt(key: bytes, nonce: bytes, ad: bytes, plaintext: bytes) -> dict[str, bytes]:
    """The ciphertext and the tag."""
    state = add_at(permute(_INITIAL_VALUE + key + nonce, 12), 24, key)
    for block in padded_blocks(ad, 8) if ad else []:
        state = permute(add_at(state, 0, block), 6)
    state = add_at(state, 39, b"\x01")
    ciphertext = b""
    for index, block in enumerate(padded_blocks(plaintext, 8)):
        state = add_at(permute(state, 6) if index else state, 0, block)
        ciphertext += state[:8]
    state = permute(add_at(state, 8, key), 12)
    return {"ciphertext": ciphertext[: len(plaintext)], "tag": xor(state[24:], key)}
