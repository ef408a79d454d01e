"""ISAP v2.0 on Keccak-p[400], with any rates and rounds."""

import struct
from dataclasses import dataclass
from typing import Self

from togglescope.hdl.aead.blocks import add_at, padded_blocks, rotate_left, split, xor

_ROTATIONS = [int(digit, 16) for digit in "01ecb4c6743ab979df5822d8e"]
# For each lane: its column, how far ρ rotates it and where π puts it; and the three that χ reads.
_MOVES = [
    (x, _ROTATIONS[x + 5 * y], y + 5 * ((2 * x + 3 * y) % 5)) for y in range(5) for x in range(5)
]
_NEIGHBOURS = [[5 * y + (x + step) % 5 for step in range(3)] for y in range(5) for x in range(5)]
_CONSTANTS = struct.unpack(
    ">20H",
    bytes.fromhex(
        "0001 8082 808a 8000 808b 0001 8081 8009 008a 0088"
        "8009 000a 808b 008b 8089 8003 8002 0080 800a 000a"
    ),
)
_MAC, _MAC_KEY, _STREAM_KEY = 1, 2, 3


def keccak400(state: bytes, rounds: int) -> bytes:
    """The last `rounds` of the twenty rounds of Keccak-f[400]."""
    lanes = list(struct.unpack("<25H", state))
    for constant in _CONSTANTS[20 - rounds :]:
        parity = [a ^ b ^ c ^ d ^ e for a, b, c, d, e in (lanes[x::5] for x in range(5))]
        added = [parity[x - 1] ^ rotate_left(parity[x - 4], 1, 16) for x in range(5)]
        moved = [0] * 25
        for lane, (x, rotation, target) in zip(lanes, _MOVES, strict=True):
            mixed = lane ^ added[x]
            moved[target] = (mixed << rotation | mixed >> 16 - rotation) & 0xFFFF
        lanes = [moved[own] ^ ~moved[first] & moved[second] for own, first, second in _NEIGHBOURS]
        lanes[0] ^= constant
    return struct.pack("<25H", *lanes)


@dataclass(frozen=True)
class Isap:
    """An instance: its rounds sH, sB, sE and sK, and its rates. The defaults are ISAP-K-128a."""

    hash_rounds: int = 16
    bit_rounds: int = 1
    stream_rounds: int = 8
    key_rounds: int = 8
    rate_bytes: int = 18
    rekey_bits: int = 1

    @classmethod
    def of_instruction(cls, instruction: int) -> Self:
        """The instance that an instruction's low 28 bits select."""
        if not instruction % (1 << 28):
            return cls()
        fields = [instruction >> shift & 31 for shift in (15, 10, 5, 0, 20)]
        fields.append(1 << (instruction >> 25 & 7))
        return cls(*fields)

    @property
    def settings(self) -> int:
        """The low 28 bits of the instruction that selects this instance in the cores."""
        word = self.rekey_bits.bit_length() - 1
        for field in (self.rate_bytes, *self._rounds):
            word = word << 5 | field
        return word

    def stream(self, key: bytes, nonce: bytes, data: bytes) -> bytes:
        """Encrypt or decrypt, without the MAC."""
        state, result = self._rekey(key, _STREAM_KEY, nonce)[:34] + nonce, b""
        for block in split(data, self.rate_bytes):
            state = keccak400(state, self.stream_rounds)
            result += xor(block, state)
        return result

    def encrypt(self, key: bytes, nonce: bytes, ad: bytes, plaintext: bytes) -> dict[str, bytes]:
        """The ciphertext and the tag."""
        ciphertext = self.stream(key, nonce, plaintext)
        state = keccak400(self._initial_state(nonce, _MAC), self.hash_rounds)
        state = self._hash(add_at(self._hash(state, ad), 49, b"\x01"), ciphertext)
        state = self._rekey(key, _MAC_KEY, state[:16])[:16] + state[16:]
        return {"ciphertext": ciphertext, "tag": keccak400(state, self.hash_rounds)[:16]}

    @property
    def _rounds(self) -> tuple[int, ...]:
        return self.hash_rounds, self.bit_rounds, self.stream_rounds, self.key_rounds

    def _initial_state(self, first: bytes, purpose: int) -> bytes:
        identity = [purpose, 128, 8 * self.rate_bytes, self.rekey_bits, *self._rounds]
        return first + bytes(identity) + bytes(26)

    def _hash(self, state: bytes, data: bytes) -> bytes:
        for block in padded_blocks(data, self.rate_bytes):
            state = keccak400(add_at(state, 0, block), self.hash_rounds)
        return state

    def _rekey(self, key: bytes, purpose: int, public: bytes) -> bytes:
        state = keccak400(self._initial_state(key, purpose), self.key_rounds)
        spare = 128 - self.rekey_bits
        for shift in range(spare, -1, -self.rekey_bits):
            chunk = (int.from_bytes(public) >> shift) % (1 << self.rekey_bits)
            state = add_at(state, 0, (chunk << spare).to_bytes(16))
            state = keccak400(state, self.bit_rounds if shift else self.key_rounds)
        return state
