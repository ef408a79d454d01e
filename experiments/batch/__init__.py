"""Batches: an experiment file into runs, a result folder, and its reports."""
