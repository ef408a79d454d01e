"""The built-in intermediate values and CPA models, for AES and PRESENT."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...analysis.errors import TraceError
from ...analysis.leakage_models import Model, XorModel

Bytes = NDArray[np.uint8]


def _double(value: int) -> int:
    return (value << 1) ^ (0x11B if value & 0x80 else 0)


def _aes_sbox() -> Bytes:
    """Inversion in GF(2⁸), through the powers of the generator 3, then the affine map."""
    powers = [1]
    for _ in range(254):
        powers.append(powers[-1] ^ _double(powers[-1]))
    inverse = np.zeros(256, np.uint8)
    inverse[powers] = [powers[-exponent] for exponent in range(255)]
    result = inverse ^ 0x63
    for turn in range(1, 5):
        result ^= (inverse << turn) | (inverse >> (8 - turn))
    return result.astype(np.uint8)


AES_SBOX = _aes_sbox()
AES_INVERSE_SBOX = np.argsort(AES_SBOX).astype(np.uint8)
PRESENT_SBOX = np.array([int(digit, 16) for digit in "C56B90AD3EF84712"], np.uint8)
# The state position from which ShiftRows brings each ciphertext byte.
_SHIFTED_FROM = np.array([(index + 4 * (index % 4)) % 16 for index in range(16)])


def _block(data: Bytes, size: int, name: str) -> Bytes:
    if data.shape[1] != size:
        raise TraceError(
            f"this model needs a {name} of {size} bytes, but it has {data.shape[1]}; "
            f"select them as in --{name} '{name}[0:{size}]'"
        )
    return data


def _nibbles(data: Bytes) -> Bytes:
    return np.stack([data >> 4, data & 15], axis=-1).reshape(len(data), -1)


def _aes_key(keys: Bytes) -> Bytes:
    if keys.shape[1] not in (16, 24, 32):
        raise TraceError(f"an AES key has 16, 24 or 32 bytes, not {keys.shape[1]}")
    return keys


def _aes_last_round_keys(keys: Bytes) -> Bytes:
    words = list(_aes_key(keys).reshape(len(keys), -1, 4).swapaxes(0, 1))
    length, constant = len(words), 1
    for index in range(length, 4 * (length + 7)):
        word = words[-1]
        if index % length == 0:
            word = AES_SBOX[np.roll(word, -1, axis=1)]
            word[:, 0] ^= constant
            constant = _double(constant)
        elif length == 8 and index % length == 4:
            word = AES_SBOX[word]
        words.append(words[-length] ^ word)
    return np.hstack(words[-4:])


def _aes_first_round_keys(keys: Bytes) -> Bytes:
    return _aes_key(keys)[:, :16]


def _present_first_round_keys(keys: Bytes) -> Bytes:
    if keys.shape[1] not in (10, 16):
        raise TraceError(f"a PRESENT key has 10 or 16 bytes, not {keys.shape[1]}")
    return _nibbles(keys[:, :8])


def _of_one_key(schedule: Callable[[Bytes], Bytes]) -> Callable[[bytes], list[int]]:
    return lambda key: schedule(np.frombuffer(key, np.uint8)[None])[0].tolist()


def _aes_plaintext(plaintext: Bytes) -> Bytes:
    return _block(plaintext, 16, "plaintext")


def _aes_ciphertext(ciphertext: Bytes) -> Bytes:
    return _block(ciphertext, 16, "ciphertext")


def _present_plaintext(plaintext: Bytes) -> Bytes:
    return _nibbles(_block(plaintext, 8, "plaintext"))


def _last_round_flips(guess: int | Bytes, ciphertext: Bytes) -> Bytes:
    """What changes in the state register when the ciphertext overwrites the last round's input."""
    return AES_INVERSE_SBOX[_aes_ciphertext(ciphertext) ^ guess] ^ ciphertext[:, _SHIFTED_FROM]


def _weights(sbox: Bytes) -> Bytes:
    return np.bitwise_count(sbox)


def _distances(sbox: Bytes) -> Bytes:
    return np.bitwise_count(sbox ^ np.arange(len(sbox), dtype=np.uint8))


_AES_FIRST = _of_one_key(_aes_first_round_keys)
_AES_LAST = _of_one_key(_aes_last_round_keys)
_PRESENT_FIRST = _of_one_key(_present_first_round_keys)

MODELS: dict[str, Model | XorModel] = {
    "aes-sbox-hw": XorModel(_aes_plaintext, _weights(AES_SBOX), _AES_FIRST),
    "aes-sbox-hd": XorModel(_aes_plaintext, _distances(AES_SBOX), _AES_FIRST),
    "aes-last-round-hw": XorModel(_aes_ciphertext, _weights(AES_INVERSE_SBOX), _AES_LAST),
    "aes-last-round-hd": Model(
        lambda guess, ciphertext: np.bitwise_count(_last_round_flips(guess, ciphertext)),
        round_key=_AES_LAST,
    ),
    "aes-last-sbox-hd": XorModel(_aes_ciphertext, _distances(AES_INVERSE_SBOX), _AES_LAST),
    "present-sbox-hw": XorModel(_present_plaintext, _weights(PRESENT_SBOX), _PRESENT_FIRST),
    "present-sbox-hd": XorModel(_present_plaintext, _distances(PRESENT_SBOX), _PRESENT_FIRST),
}

INTERMEDIATES: dict[str, Callable[..., Bytes]] = {
    "aes-sbox": lambda plaintext, key: AES_SBOX[
        _aes_plaintext(plaintext) ^ _aes_first_round_keys(key)
    ],
    "aes-last-round": lambda ciphertext, key: AES_INVERSE_SBOX[
        _aes_ciphertext(ciphertext) ^ _aes_last_round_keys(key)
    ],
    "aes-last-round-flips": lambda ciphertext, key: _last_round_flips(
        _aes_last_round_keys(key), ciphertext
    ),
    "present-sbox": lambda plaintext, key: PRESENT_SBOX[
        _present_plaintext(plaintext) ^ _present_first_round_keys(key)
    ],
}
