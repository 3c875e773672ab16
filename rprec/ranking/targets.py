"""The relevant items whose ranks are counted, with their exact scores."""

from dataclasses import dataclass

import numpy as np

from rprec.ranking.relevance import RankedBatch, RankedItems, RelevanceIndex
from rprec.ranking.scores import Scores
from rprec.ranking.tiles import split_evenly
from rprec.ranking.workers import Workers
from rprec.utils.arrays import Array, get_group_offsets

# Counting takes a pass over the row for each relevant item, so above this count a sort is cheaper.
MAX_TARGET_COUNT = 24


@dataclass(frozen=True)
class Targets:
    """One row for each query and one column (slot) for each relevant item. An unused slot has the score NaN.

    `positions` index `RelevanceIndex.items`. `ties` has each target's tie number, and `item_ties` each item's.
    A query that is not `is_countable` has too many relevant items, and no targets.
    """

    scores: Array
    items: Array
    positions: Array
    ties: Array
    item_ties: Array
    excluded_pairs: Array
    is_countable: Array

    def select_block(self, queries: slice, items: slice) -> Targets:
        start, stop = [queries.start, items.start], [queries.stop, items.stop]
        is_inside = ((self.excluded_pairs >= start) & (self.excluded_pairs < stop)).all(axis=1)
        return Targets(
            self.scores[queries],
            self.items[queries] - items.start,
            self.positions[queries],
            self.ties[queries],
            self.item_ties[items],
            self.excluded_pairs[is_inside] - start,
            self.is_countable[queries],
        )

    def create_batch(self, is_ranked: Array, ranks: Array, top: RankedItems) -> RankedBatch:
        """The result for the queries with `is_ranked`. `ranks` has the shape of `scores`."""
        is_ranked = is_ranked & self.is_countable
        slots = np.nonzero((self.positions >= 0) & is_ranked[:, None])
        relevant = RankedItems(slots[0], self.items[slots], ranks[slots], self.scores[slots])
        top = top if is_ranked.all() else top.select(is_ranked[top.queries])
        return RankedBatch(np.flatnonzero(is_ranked), top, relevant, self.positions[slots])


def compute_targets(scores: Scores, relevance: RelevanceIndex, workers: Workers) -> Targets | None:
    """None if most queries have too many relevant items to count."""
    query_count = scores.shape[0]
    is_countable = relevance.relevant_counts <= MAX_TARGET_COUNT
    if 2 * is_countable.sum() < query_count:
        return None
    queries, pair_positions = relevance.list_pairs(np.flatnonzero(is_countable))
    pair_items = relevance.items[pair_positions]
    counts = np.bincount(queries, minlength=query_count)
    slots = queries, get_group_offsets(counts)
    shape = query_count, counts.max()
    positions, items, exact = np.full(shape, -1), np.zeros(shape, np.int64), np.full(shape, np.nan)
    positions[slots], items[slots] = pair_positions, pair_items
    if len(queries):
        parts = split_evenly(len(queries), 4 * workers.block_size, workers.count)
        calls = ((scores.select_block(queries[part], pair_items[part]),) for part in parts)
        exact[slots] = np.concatenate(list(workers.map(_compute_diagonal, calls)))
    if shape[1] > 1:
        # Highest score first, so that for most queries only the last slots need a pass over the whole tile.
        order = np.argsort(-exact, axis=1)
        exact, items, positions = (np.take_along_axis(array, order, axis=1) for array in (exact, items, positions))
    ties = relevance.ties
    return Targets(exact, items, positions, ties[items], ties, relevance.excluded_pairs, is_countable)


def _compute_diagonal(scores: Scores) -> Array:
    indices = np.arange(scores.shape[0])
    return scores.compute_exact(indices, indices)
