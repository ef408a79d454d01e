"""Statistics on batches of traces, and trace files."""
