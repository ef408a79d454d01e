"""Small masked designs with textbook flaws, each beside its repaired twin."""
