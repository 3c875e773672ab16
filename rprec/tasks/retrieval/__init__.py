"""What the retrieval tasks share: array axes, ranked lists, exact ranks, and scoring from ranks."""
