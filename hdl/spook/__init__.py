"""Spook[128,512,su], version 1."""
