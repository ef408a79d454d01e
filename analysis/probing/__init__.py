"""Tests of what a set of probed bits tells of a secret. They work on arrays alone."""
