"""The tie rule: scores that differ by at most the tolerance are ordered by the items' tie numbers."""

import numpy as np

from rprec.utils.arrays import Array


def invert_permutation(permutation: Array) -> Array:
    """For tie numbers, this gives the items in tie order."""
    inverse = np.empty(len(permutation), np.int32)
    inverse[permutation] = np.arange(len(permutation))
    return inverse


def find_near_ties(is_near_next: Array) -> tuple[Array, Array]:
    """The indices in runs of near ties, and the number of each one's run. `is_near_next[i]` links i and i + 1."""
    is_linked = np.concatenate([[False], is_near_next, [False]])
    indices = np.flatnonzero(is_linked[:-1] | is_linked[1:])
    return indices, np.cumsum(~is_linked[indices])


def sort_runs(runs: Array, exact_scores: Array, ties: Array, tolerance: float) -> Array:
    """The permutation that puts each run in rank order. `runs` is ascending."""
    # Complex numbers sort by their real and then their imaginary part, faster than `lexsort` on nearly sorted input.
    keys = runs.astype(np.complex128)
    keys.imag = -exact_scores
    order = np.argsort(keys, kind="stable")
    sorted_scores = exact_scores[order]
    starts_group = np.ones(len(order), bool)
    starts_group[1:] = (runs[1:] != runs[:-1]) | (sorted_scores[1:] + tolerance < sorted_scores[:-1])
    # Nearly always sorted already, which a stable sort detects.
    return np.asarray(order[np.argsort(np.cumsum(starts_group) << 32 | ties[order], kind="stable")])


def to_ordered_integers(values: Array) -> Array:
    """Integers of 32 bits, as int64, in the order of the float32 `values`."""
    bits = (values + np.float32(0)).view(np.int32)
    return np.asarray((bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64))
