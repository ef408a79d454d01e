"""Trace files: `reading.open_traces` and `writing.write_traces`, and one module per format."""
