"""TWINE-80, after Suzaki et al., "TWINE: A Lightweight Block Cipher for Multiple Platforms"."""

SBOX = [int(digit, 16) for digit in "C0FA2B9583D71E64"]
DESTINATIONS = (5, 0, 1, 4, 7, 12, 3, 8, 13, 6, 9, 2, 15, 10, 11, 14)
ROUND_KEY_NIBBLES = (1, 3, 4, 6, 13, 14, 15, 16)


def twine80(plaintext: int, key: int) -> dict[str, int]:
    """Encrypt one 64-bit block under an 80-bit key."""
    x = [int(digit, 16) for digit in f"{plaintext:016x}"]
    w = [int(digit, 16) for digit in f"{key:020x}"]
    constant = 1
    for number in range(36):
        if number:
            x = [x[DESTINATIONS.index(place)] for place in range(16)]
        for pair, nibble in enumerate(ROUND_KEY_NIBBLES):
            x[2 * pair + 1] ^= SBOX[x[2 * pair] ^ w[nibble]]
        w[1] ^= SBOX[w[0]]
        w[4] ^= SBOX[w[16]]
        w[7] ^= constant >> 3
        w[19] ^= constant & 7
        w = w[4:] + w[1:4] + w[:1]
        constant = constant << 1 ^ (0x43 if constant & 32 else 0)
    return {"ciphertext": int("".join(f"{nibble:x}" for nibble in x), 16)}
