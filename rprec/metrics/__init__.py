"""Metric definitions. They know no files and no store."""
