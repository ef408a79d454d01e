"""Ascon-128 v1.2: unprotected, and masked at first order."""
