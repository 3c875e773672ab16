"""Loads two sets of vectors and multiplies them in blocks, keeping nothing. No ranker can do much less."""

import sys

import numpy as np

left, right = (np.load(name) for name in sys.argv[1:3])
scores = np.empty((1024, len(right)), np.float32)
for start in range(0, len(left), len(scores)):
    block = left[start : start + len(scores)]
    np.matmul(block, right.T, out=scores[: len(block)])
print("{}")
