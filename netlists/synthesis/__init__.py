"""Elaborated modules into a flat netlist of library cells."""
