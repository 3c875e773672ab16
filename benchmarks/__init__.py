"""rprec beside its peers, whole process against whole process. Run `python -m benchmarks --help`."""
