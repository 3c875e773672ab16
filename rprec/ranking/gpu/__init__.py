"""Exact ranks on a torch device. Scores are float64, which neither autocast nor TF32 changes.

Items are put in tie order first, so of two tied scores the one with the lower index ranks first.
"""
