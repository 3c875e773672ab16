"""Retrieval metrics. Each is a query in `sql/metrics/` over the ranks of the relevant items."""
