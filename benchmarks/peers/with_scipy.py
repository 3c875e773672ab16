"""A paired permutation test of per-query values that rprec has exported."""

import json

import numpy as np
from scipy.stats import permutation_test

base, run = np.load("paired.npy")
result = permutation_test(
    (run, base),
    lambda a, b, axis: a.mean(axis) - b.mean(axis),
    permutation_type="samples",
    vectorized=True,
    n_resamples=10_000,
    batch=100,
    rng=0,
)
print(json.dumps({"t2i/MRR": result.statistic}))
