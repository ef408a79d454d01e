"""SPECK 96/96, after Beaulieu et al., "The SIMON and SPECK Families of Lightweight Block Ciphers".

A block is x || y and a key l || k, in words of 48 bits.
"""

WORD = 2**48


def _round(block: int, round_key: int) -> int:
    x, y = divmod(block, WORD)
    x = ((x >> 8 | x << 40) + y) % WORD ^ round_key
    return x * WORD + ((y << 3 | y >> 45) % WORD ^ x)


def speck96(plaintext: int, key: int) -> dict[str, int]:
    """Encrypt one block."""
    block = plaintext
    for number in range(28):
        block, key = _round(block, key % WORD), _round(key, number)
    return {"ciphertext": block}
