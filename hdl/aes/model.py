"""AES-128, after FIPS 197. A block is one big-endian number; byte 0 is its leftmost."""

ROUND_CONSTANTS = (0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0x1B, 0x36)


def _double(byte: int) -> int:
    return byte << 1 ^ (0x11B if byte & 0x80 else 0)


def _sbox() -> list[int]:
    # 3 generates the field's units, so inverting one negates its exponent.
    powers = [1]
    for _ in range(254):
        powers.append(_double(powers[-1]) ^ powers[-1])
    inverses = {0: 0} | {power: powers[-exponent] for exponent, power in enumerate(powers)}
    spread = [b ^ b << 1 ^ b << 2 ^ b << 3 ^ b << 4 for _, b in sorted(inverses.items())]
    return [value & 0xFF ^ value >> 8 ^ 0x63 for value in spread]


SBOX = _sbox()


def round_keys(key: int) -> list[int]:
    """The eleven round keys, of which the first is the key."""
    keys = [key]
    for constant in ROUND_CONSTANTS:
        old = keys[-1].to_bytes(16)
        new = [SBOX[old[13]] ^ constant, SBOX[old[14]], SBOX[old[15]], SBOX[old[12]]]
        for index, byte in enumerate(old):
            new.append(new[index] ^ byte)
        keys.append(int.from_bytes(new[4:]))
    return keys


def _mix_columns(state: list[int]) -> list[int]:
    mixed = []
    for start in range(0, 16, 4):
        a = state[start : start + 4] * 2
        mixed += [_double(a[i] ^ a[i + 1]) ^ a[i + 1] ^ a[i + 2] ^ a[i + 3] for i in range(4)]
    return mixed


def encrypt(plaintext: int, key: int) -> int:
    """Encrypt one block."""
    block = plaintext ^ key
    for number, round_key in enumerate(round_keys(key)[1:], start=1):
        old = block.to_bytes(16)
        state = [SBOX[old[5 * index % 16]] for index in range(16)]
        block = int.from_bytes(state if number == 10 else _mix_columns(state)) ^ round_key
    return block


def aes128(plaintext: int, key: int) -> dict[str, int]:
    """`encrypt`, in the form that design files take."""
    return {"ciphertext": encrypt(plaintext, key)}
