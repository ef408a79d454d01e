"""Spook[128,512,su], version 1: the block cipher Clyde and the permutation Shadow."""

import struct
from functools import reduce

from togglescope.hdl.aead.blocks import add_at, pad, rotate_left, split, xor

_CONSTANTS = [int(digit, 16) for digit in "124836cb5a7e"]


def _substitute(bundle: bytes) -> bytes:
    x0, x1, x2, x3 = struct.unpack("<4I", bundle)
    y1, y0 = x0 & x1 ^ x2, x0 & x3 ^ x1
    return struct.pack("<4I", y0, y1, y0 & y1 ^ x3, y1 & x3 ^ x0)


def _rotations(row: int, *distances: int) -> int:
    return reduce(int.__xor__, (rotate_left(row, -distance, 32) for distance in distances))


def _mix(bundle: bytes) -> bytes:
    rows = [_rotations(row, 0, 3, 12, 15, 17) for row in struct.unpack("<4I", bundle)]
    mixed = []
    for p, q in (rows[:2], rows[2:]):
        mixed.append(_rotations(p, 0, 14, 15) ^ _rotations(q, 25, 26))
        mixed.append(_rotations(q, 0, 14, 15) ^ _rotations(p, 24, 25))
    return struct.pack("<4I", *mixed)


def _add_constant(bundle: bytes, number: int, column: int) -> bytes:
    rows = [(_CONSTANTS[number] >> row & 1) << column for row in range(4)]
    return xor(bundle, struct.pack("<4I", *rows))


def clyde(key: bytes, tweak: bytes, block: bytes) -> bytes:
    """Encrypt one block under a tweak."""
    t0, t1 = tweak[:8], tweak[8:]
    tweakeys = [xor(key, part) for part in (tweak, xor(t0, t1) + t0, t1 + xor(t0, t1))]
    block = xor(block, tweakeys[0])
    for step in range(6):
        for number in (2 * step, 2 * step + 1):
            block = _add_constant(_mix(_substitute(block)), number, 0)
        block = xor(block, tweakeys[(step + 1) % 3])
    return block


def shadow(state: bytes) -> bytes:
    """The 512-bit permutation."""
    bundles = split(state, 16)
    for step in range(6):
        bundles = [
            _substitute(_add_constant(_mix(_substitute(bundle)), 2 * step, column))
            for column, bundle in enumerate(bundles)
        ]
        total = reduce(xor, bundles)
        bundles = [
            _add_constant(xor(bundle, total), 2 * step + 1, column)
            for column, bundle in enumerate(bundles)
        ]
    return b"".join(bundles)


def _absorb(state: bytes, block: bytes) -> bytes:
    return shadow(add_at(state, 0, pad(block, 32, 0x01) + bytes([2 * (len(block) < 32)])))


def encrypt(key: bytes, nonce: bytes, ad: bytes, plaintext: bytes) -> dict[str, bytes]:
    """The ciphertext and the tag."""
    zeros = bytes(16)
    state = shadow(zeros + nonce + zeros + clyde(key, zeros, nonce))
    for block in split(ad, 32):
        state = _absorb(state, block)
    if plaintext:
        state = add_at(state, 32, b"\x01")
    ciphertext = b""
    for block in split(plaintext, 32):
        ciphertext += xor(block, state)
        state = _absorb(state, block)
    tweak = state[16:31] + bytes([state[31] | 0x80])
    return {"ciphertext": ciphertext, "tag": clyde(key, tweak, state[:16])}
