"""PRESENT-80, after Bogdanov et al., "PRESENT: An Ultra-Lightweight Block Cipher"."""

SBOX = [int(digit, 16) for digit in "C56B90AD3EF84712"]


def present80(plaintext: int, key: int) -> dict[str, int]:
    """Encrypt one 64-bit block under an 80-bit key."""
    state = plaintext
    for number in range(1, 32):
        state ^= key >> 16
        state = sum(SBOX[state >> shift & 15] << shift for shift in range(0, 64, 4))
        state = sum((state >> bit & 1) << (bit % 4 * 16 + bit // 4) for bit in range(64))
        key = (key << 61 | key >> 19) % 2**80
        key = (SBOX[key >> 76] << 76 | key % 2**76) ^ number << 15
    return {"ciphertext": state ^ key >> 16}
