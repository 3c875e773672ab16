"""One module a task: how its outputs are prepared, which queries it has, and what its metrics are given."""
