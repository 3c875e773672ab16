"""The Python API that the user docs show. The command line is a thin layer over it."""
