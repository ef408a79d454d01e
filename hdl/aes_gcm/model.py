"""AES-128-GCM with a 12-byte nonce."""

from togglescope.hdl.aead.blocks import split, xor
from togglescope.hdl.aes import model as aes


def _multiply(left: int, right: int) -> int:
    product = 0
    for bit in reversed(range(128)):
        product ^= right * (left >> bit & 1)
        right = right >> 1 ^ (0xE1 << 120) * (right & 1)
    return product


def encrypt(key: bytes, nonce: bytes, ad: bytes, plaintext: bytes) -> dict[str, bytes]:
    """The ciphertext and the tag."""
    secret, first_counter = int.from_bytes(key), int.from_bytes(nonce) << 32 | 1
    ciphertext = b"".join(
        xor(block, aes.encrypt(counter, secret).to_bytes(16))
        for counter, block in enumerate(split(plaintext, 16), start=first_counter + 1)
    )
    lengths = (8 * len(ad)).to_bytes(8) + (8 * len(ciphertext)).to_bytes(8)
    subkey, digest = aes.encrypt(0, secret), 0
    for block in (*split(ad, 16), *split(ciphertext, 16), lengths):
        digest = _multiply(digest ^ int.from_bytes(block.ljust(16, b"\0")), subkey)
    tag = digest ^ aes.encrypt(first_counter, secret)
    return {"ciphertext": ciphertext, "tag": tag.to_bytes(16)}
