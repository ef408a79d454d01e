"""AES-128: full width, byte-serial, and as a threshold implementation."""
