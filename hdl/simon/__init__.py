"""SIMON 96/96: unprotected, and as a three-share threshold implementation."""
