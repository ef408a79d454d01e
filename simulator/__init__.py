"""A netlist, its delays and a stimulus into batches of traces and toggle counts."""
