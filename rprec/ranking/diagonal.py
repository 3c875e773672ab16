"""Ranks in a square matrix whose row i belongs with column i, without the ranker's fixed costs."""

import numpy as np

from rprec.core.fingerprints import hash_pairs, hash_texts
from rprec.ranking.rows import split_rows
from rprec.utils.arrays import Array, to_string_array


def rank_diagonal(values: Array) -> tuple[Array, Array]:
    """The rank of each diagonal element within its row, and within its column."""
    # The tie order of a stored dataset in which image `i` has one empty caption.
    row_ties = hash_texts(to_string_array(map(str, range(len(values)))))
    column_ties = hash_pairs(row_ties, hash_texts(to_string_array([""])))
    diagonal = values.diagonal().copy()
    row_ranks, column_ranks = np.ones((2, len(values)), np.int64)
    for rows in split_rows(*values.shape):
        block, targets = values[rows], diagonal[rows, None]
        row_ranks[rows] += _count_preceding(block, targets, column_ties, column_ties[rows, None], axis=1)
        column_ranks += _count_preceding(block, diagonal, row_ties[rows, None], row_ties, axis=0)
    return row_ranks, column_ranks


def _count_preceding(block: Array, targets: Array, ties: Array, target_ties: Array, axis: int) -> Array:
    is_preceding = (block > targets) | ((block == targets) & (ties < target_ties))
    return np.asarray(is_preceding.sum(axis=axis, dtype=np.int32))
