"""The expected value of each retrieval metric under a random order of the gallery."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rprec.utils.arrays import Array


class ChanceInputs(NamedTuple):
    """One element a query. `depths` is the deepest rank that counts, and `k` the metric's cut-off."""

    gallery_sizes: Array
    present_counts: Array
    r: Array
    depths: Array
    k: int | None


type ChanceFunction = Callable[[ChanceInputs], Array | None]


def compute_recall(inputs: ChanceInputs) -> Array:
    return np.asarray(_compute_hits(inputs) / np.maximum(inputs.r, 1))


def compute_precision(inputs: ChanceInputs) -> Array:
    return np.asarray(_compute_hits(inputs) / (inputs.k or 1))


def compute_pool_precision(inputs: ChanceInputs) -> Array:
    return np.asarray(inputs.present_counts / np.maximum(inputs.r, 1) / (inputs.k or 1))


def compute_mean_rank(inputs: ChanceInputs) -> Array:
    return np.asarray((inputs.present_counts > 0) * (inputs.gallery_sizes + 1) / (inputs.present_counts + 1))


def compute_success(inputs: ChanceInputs) -> Array:
    return _map_cases(inputs, lambda size, present, depth: _compute_first_rank_chances(size, present, depth).sum())


def compute_reciprocal_rank(inputs: ChanceInputs) -> Array:
    def compute(size: int, present: int, depth: int) -> float:
        chances = _compute_first_rank_chances(size, present, depth)
        return float((chances / _make_ranks(len(chances))).sum())

    return _map_cases(inputs, compute)


def compute_average_precision(inputs: ChanceInputs) -> Array:
    def compute(size: int, present: int, depth: int) -> float:
        ranks = _make_ranks(depth)
        hits = 1 + (ranks - 1) * (present - 1) / max(size - 1, 1)
        return float((hits / ranks).sum()) * present / size

    return np.asarray(_map_cases(inputs, compute) / np.maximum(inputs.r, 1))


def compute_discount(inputs: ChanceInputs) -> Array:
    """The expected discount of one item, which the task multiplies by the query's gain over its ideal DCG."""
    return _map_cases(inputs, lambda size, _, depth: (1 / np.log2(_make_ranks(depth) + 1)).sum() / size)


def compute_median_rank(inputs: ChanceInputs) -> Array | None:
    """The median of the first relevant rank over all the queries, repeated for each."""
    if not inputs.present_counts.all():
        return None
    cases, case_indices = _find_distinct_rows(inputs.gallery_sizes, inputs.present_counts)
    chances = np.zeros(inputs.gallery_sizes.max())
    for (size, present), count in zip(cases, np.bincount(case_indices), strict=True):
        first = _compute_first_rank_chances(size, present, size)
        chances[: len(first)] += first * count / len(case_indices)
    # Where exactly half is reached, the median lies between two ranks.
    return np.full(len(case_indices), np.searchsorted(np.cumsum(chances), [0.5 - 1e-9, 0.5 + 1e-9]).mean() + 1)


def _compute_hits(inputs: ChanceInputs) -> Array:
    return np.asarray(inputs.present_counts * (inputs.depths / inputs.gallery_sizes))


def _make_ranks(depth: int) -> Array:
    return np.arange(1.0, depth + 1)


def _compute_first_rank_chances(size: int, present: int, depth: int) -> Array:
    """The chance that the first relevant item is at each rank."""
    preceding = _make_ranks(min(depth, size - present + 1, size)) - 1
    none_so_far = np.cumprod((size - present - preceding) / (size - preceding))
    return np.asarray(-np.diff(none_so_far, prepend=1.0))


def _map_cases(inputs: ChanceInputs, function: Callable[[int, int, int], float]) -> Array:
    """Call a function of the gallery size, the relevant items in it and the depth, once for each distinct case."""
    cases, case_indices = _find_distinct_rows(inputs.gallery_sizes, inputs.present_counts, inputs.depths)
    return np.asarray(np.array([function(*case) for case in cases])[case_indices])


def _find_distinct_rows(*columns: Array) -> tuple[list[list[int]], Array]:
    """The distinct rows of the columns, and the index of each row among them."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        if column.min() != column.max():
            codes = np.unique(codes * (int(column.max()) + 1) + column, return_inverse=True)[1]
    examples = np.zeros(codes.max() + 1, np.int64)
    examples[codes] = np.arange(len(codes))
    return np.column_stack([column[examples] for column in columns]).tolist(), codes
