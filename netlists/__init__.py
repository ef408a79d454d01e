"""RTL or gates, and a cell library, into one immutable netlist."""
