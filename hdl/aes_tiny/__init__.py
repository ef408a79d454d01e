"""Byte-serial AES-128 in distributed RAM: plain, shuffled, and shuffled by its own PRNG."""
