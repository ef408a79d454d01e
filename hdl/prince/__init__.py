"""PRINCE: round-based, unrolled, and eight threshold implementations with their S-boxes."""
