"""CPA models for the re-keying multiplier: the bits that one multiplier flips in the accumulator.

In each step, all 16 multipliers take the same nonce byte. So every part has the same prediction:
the ranks say how far up the 16 key bytes stand among the guesses, and nothing of their places.
"""

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
_MULTIPLIERS = 16


def _product_weights() -> Bytes:
    table, multiple = np.zeros((256, 256), np.uint8), np.arange(256, dtype=np.uint8)
    for bit in range(8):
        table[np.arange(256) >> bit & 1 == 1] ^= multiple
        multiple = (multiple << 1) ^ (multiple >> 7) * np.uint8(0x1B)
    return np.bitwise_count(table)


_WEIGHTS = _product_weights()


def first_step(guess: int, nonce: Bytes) -> Bytes:
    """The step that takes the nonce's first byte, which comes first unless it is shuffled."""
    return np.repeat(_WEIGHTS[guess][nonce[:, :1]], _MULTIPLIERS, axis=1)


def all_steps(guess: int, nonce: Bytes) -> Bytes:
    """The sum over the 16 steps, which is the same in any order."""
    total = _WEIGHTS[guess][nonce].sum(axis=1, dtype=np.uint8, keepdims=True)
    return np.repeat(total, _MULTIPLIERS, axis=1)
