"""Models that turn images and texts into embeddings, and the cache of those embeddings."""
