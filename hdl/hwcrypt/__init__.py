"""HWCRYPT: the 2PRG stream cipher, polynomial re-keying and ISAP."""
