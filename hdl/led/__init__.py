"""LED-80: unprotected, and as three-share threshold implementations."""
