"""One HTML page about some runs, which works offline."""
