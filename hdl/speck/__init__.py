"""SPECK 96/96: unprotected, and on three shares with a Kogge-Stone adder."""
