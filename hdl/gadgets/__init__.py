"""Masking gadgets and control logic that the cores share."""
