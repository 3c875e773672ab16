"""Exact ranks from embeddings or a similarity matrix, which is never held in memory whole.

`counting` ranks most queries from one float32 product that serves both directions, and rescores near ties in
float64. `sorting` ranks the queries with many relevant items or many ties. `gpu` does both on a torch device.
"""
