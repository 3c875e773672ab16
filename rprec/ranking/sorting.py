"""Ranks by sorting each query's scores, for any number of relevant items and any number of ties."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rprec.ranking.relevance import RankedBatch, RankedItems, RelevanceIndex
from rprec.ranking.scores import Scores
from rprec.ranking.ties import invert_permutation
from rprec.utils.arrays import Array, get_group_offsets

_PROBED_ITEM_COUNT = 64


class RankLimits(NamedTuple):
    """With a `depth`, only the first relevant item and those within the top `max(depth, top_k, R)` get a rank."""

    top_k: int
    depth: int | None

    def get_sort_depths(self, relevance: RelevanceIndex) -> Array:
        """How many items to sort for each query, unless its first relevant item ranks lower."""
        counts = relevance.relevant_counts
        depths = np.maximum(counts, len(relevance.ties) if self.depth is None else max(self.depth, self.top_k))
        return np.minimum(np.where(counts > 0, depths, self.top_k), len(relevance.ties))


def sort_exact_rows(scores: Scores, relevance: RelevanceIndex, queries: Array, limits: RankLimits) -> RankedBatch:
    """`scores` and `relevance` have only the rows of `queries`."""
    tie_order, depths = invert_permutation(relevance.ties), limits.get_sort_depths(relevance)
    matrix = scores.compute_exact_matrix()
    orders = (
        _sort_items(
            scores,
            row,
            find_candidates(row, relevance, query, depths[query], scores.tolerance),
            relevance.ties,
            tie_order,
        )
        for query, row in enumerate(matrix)
    )
    return _create_batch(zip(orders, matrix, strict=True), relevance, queries, limits)


def find_candidates(row: Array, relevance: RelevanceIndex, query: int, depth: int, margin: float) -> Array:
    """The items that may be in the top `depth`, or rank above the first relevant item. Modifies `row`."""
    excluded = relevance.excluded_pairs[relevance.excluded_pairs[:, 0] == query, 1]
    row[excluded] = threshold = -np.inf
    if depth < len(row):
        threshold = np.partition(row, -depth)[-depth]
        relevant = relevance.items[relevance.starts[query] : relevance.stops[query]]
        # In a large class, one of the first few items nearly always reaches the threshold.
        if len(relevant) and row.take(relevant[:_PROBED_ITEM_COUNT]).max() < threshold:
            threshold = min(threshold, row.take(relevant).max())
    is_candidate = row >= threshold - margin
    is_candidate[excluded] = False
    return np.flatnonzero(is_candidate)


def _sort_items(scores: Scores, row: Array, items: Array, ties: Array, tie_order: Array) -> Array:
    """`items` in rank order, by their exact scores in `row`."""
    tie_bits = len(ties).bit_length()
    # The tie number in the low bits makes the keys unique, so an unstable sort gives the one correct order.
    keys = ties.take(items) - (scores.quantize(row.take(items)) << tie_bits)
    keys.sort()
    if scores.tolerance and (np.diff(keys >> tie_bits) == 1).any():
        # Quantization may have separated tied scores.
        keys &= (1 << tie_bits) - 1
        keys[1:] |= np.cumsum(np.diff(row[tie_order[keys]]) < -scores.tolerance) << tie_bits
        keys.sort()
    return tie_order.take(keys & (1 << tie_bits) - 1)


def _create_batch(
    sorted_rows: Iterable[tuple[Array, Array]], relevance: RelevanceIndex, queries: Array, limits: RankLimits
) -> RankedBatch:
    """`sorted_rows` has, for each query, its leading items in rank order and its row of scores."""
    position_by_item = np.full(len(relevance.ties), -1, np.int32)
    top_items, top_scores, ranks, positions, relevant_scores = [], [], [], [], []
    for (items, row), start, stop, depth in zip(
        sorted_rows, relevance.starts, relevance.stops, limits.get_sort_depths(relevance), strict=True
    ):
        position_by_item[relevance.items[start:stop]] = np.arange(start, stop)
        item_positions = position_by_item.take(items)
        position_by_item[relevance.items[start:stop]] = -1
        indices = np.flatnonzero(item_positions >= 0)
        indices = indices[: max(1, np.searchsorted(indices, depth))]
        top_items.append(items[: limits.top_k].copy())
        top_scores.append(row[top_items[-1]])
        ranks.append(indices.astype(np.int32) + 1)
        positions.append(item_positions.take(indices))
        relevant_scores.append(row.take(items.take(indices)))

    top_counts, relevant_counts = (np.array([len(part) for part in parts]) for parts in (top_items, ranks))
    top = RankedItems(
        queries.astype(np.int32).repeat(top_counts),
        np.concatenate(top_items),
        get_group_offsets(top_counts) + 1,
        np.concatenate(top_scores, dtype=np.float64),
    )
    all_positions = np.concatenate(positions)
    relevant = RankedItems(
        queries.astype(np.int32).repeat(relevant_counts),
        relevance.items.take(all_positions),
        np.concatenate(ranks),
        np.concatenate(relevant_scores, dtype=np.float64),
    )
    return RankedBatch(queries, top, relevant, all_positions)
