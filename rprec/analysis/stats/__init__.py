"""Intervals and significance tests on arrays. Nothing here reads the store."""
