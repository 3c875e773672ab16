"""Rows for people and programs: the result object and its five formats."""
