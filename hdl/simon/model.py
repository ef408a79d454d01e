"""SIMON 96/96, after Beaulieu et al., "The SIMON and SPECK Families of Lightweight Block Ciphers".

A block is x || y and a key k[1] || k[0], in words of 48 bits.
"""

WORD = 2**48
Z = "1010111101110000001101001001100010100001000111111001"


def _left(word: int, places: int) -> int:
    return (word << places | word >> 48 - places) % WORD


def simon96(plaintext: int, key: int) -> dict[str, int]:
    """Encrypt one block."""
    x, y = divmod(plaintext, WORD)
    following, current = divmod(key, WORD)
    for z in Z:
        x, y = y ^ _left(x, 1) & _left(x, 8) ^ _left(x, 2) ^ current, x
        mixed = _left(following, 45) ^ _left(following, 44) ^ WORD - 4 ^ int(z)
        current, following = following, current ^ mixed
    return {"ciphertext": x * WORD + y}
