"""CPA models for the re-keying multiplier, to be used with its 16 steps summed.

In step j, multiplier m gives ``key[m] * nonce[j]``, which goes to byte m + j of the accumulator.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


def _product_table() -> Bytes:
    table, multiple = np.zeros((256, 256), np.uint8), np.arange(256, dtype=np.uint8)
    for bit in range(8):
        table[np.arange(256) >> bit & 1 == 1] ^= multiple
        multiple = (multiple << 1) ^ (multiple >> 7) * np.uint8(0x1B)
    return table


_PRODUCTS = _product_table()


def _weight(steps: NDArray[np.uint64]) -> Bytes:
    """The Hamming weight of 16 steps' bytes, which are packed into two words."""
    counts = np.bitwise_count(steps)
    return counts[..., 0] + counts[..., 1]


def products(guess: int, nonce: Bytes) -> Bytes:
    """The bits that one multiplier flips in the accumulator, in any order of the steps.

    All multipliers work at once, so every part has the same prediction: the ranks say how far up
    the 16 key bytes stand among the guesses, and nothing of their places.
    """
    return np.repeat(_weight(_PRODUCTS[guess][nonce].view(np.uint64))[:, None], 16, axis=1)


@lru_cache(1)
def _replaced(key: bytes, nonces: bytes) -> NDArray[np.uint64]:
    """By trace and multiplier, what its neighbour gave the same byte a step earlier."""
    earlier = np.roll(np.frombuffer(nonces, np.uint8).reshape(-1, 16), 1, axis=1)
    earlier[:, 0] = 0
    following = np.roll(np.frombuffer(key, np.uint8), -1)
    return np.ascontiguousarray(_PRODUCTS[following[:, None], earlier[:, None]]).view(np.uint64)


def neighbours(guess: int, nonce: Bytes, key: Bytes) -> Bytes:
    """The bits that flip at the accumulator's input, where one product follows another.

    Part m is given key byte m + 1, and no other. Where each part ranks first, an attacker can
    chain the whole key from one guessed byte.
    """
    replaced = _replaced(key[0].tobytes(), nonce.tobytes())
    flips = _weight(replaced ^ _PRODUCTS[guess][nonce].view(np.uint64)[:, None])
    # These two guesses describe the known multiplier alone, so they correlate under any key.
    flips[:, (np.roll(key[0], -1) == guess) | (guess == 0)] = 0
    return flips
