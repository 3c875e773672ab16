"""The partial result of counting, for one direction."""

import numpy as np

from rprec.ranking.relevance import RankedBatch, RankedItems
from rprec.ranking.scores import Scores
from rprec.ranking.targets import Targets
from rprec.ranking.ties import find_near_ties, sort_runs, to_ordered_integers
from rprec.utils.arrays import Array, get_group_offsets

# A query with more near ties than this in one tile is cheaper to sort.
MAX_NEAR_TIES = 64


class RankAccumulator:
    """Counts of better scores, and candidates for the top k. The accumulators of blocks add up to the whole."""

    def __init__(self, targets: Targets, top_k: int, scores: Scores) -> None:
        self.top_k = top_k
        self.margin = 2 * scores.error
        self.better_counts = np.zeros(targets.scores.shape, np.int32)
        # Whether the target's own score in a tile was within the error bound.
        self.is_verified = np.isnan(targets.scores)
        self.needs_full_sort = ~targets.is_countable
        # Scores of k different items, with the minimum in column 0.
        self.top_scores: Array = np.full((len(targets.scores), top_k), -np.inf, scores.dtype)
        # Arrays of queries, items and scores.
        self.candidates: list[tuple[Array, Array, Array]] = []

    def add_block(self, block: RankAccumulator, queries: slice, first_item: int) -> None:
        self.better_counts[queries] += block.better_counts
        self.is_verified[queries] |= block.is_verified
        self.needs_full_sort[queries] |= block.needs_full_sort
        self.update_top_scores(queries, block.top_scores)
        for rows, items, scores in block.candidates:
            self.candidates.append(self._filter_candidates(rows + queries.start, items + first_item, scores))
        if sum(len(rows) for rows, _, _ in self.candidates) > 3 * self.top_scores.size:
            self.prune_candidates()

    def get_thresholds(self, queries: slice = slice(None)) -> Array:
        """No lower score can be in the top k. NaN, which no score reaches, for a query that needs a full sort."""
        return np.where(self.needs_full_sort[queries], np.nan, self.top_scores[queries, 0] - self.margin)

    def update_top_scores(self, queries: slice, scores: Array) -> None:
        merged = np.concatenate([self.top_scores[queries], np.fmax(scores, -np.inf)], axis=1)
        merged.sort(axis=1)
        self.top_scores[queries] = merged[:, -self.top_k :]

    def prune_candidates(self) -> None:
        rows, items, scores = (np.concatenate(column) for column in zip(*self.candidates, strict=True))
        rows, items, scores = self._filter_candidates(rows, items, scores)
        candidate_counts = np.bincount(rows, minlength=len(self.needs_full_sort))
        self.needs_full_sort |= candidate_counts > 2 * self.top_k + 4 * MAX_NEAR_TIES
        self.candidates = [(rows, items, scores)]

    def create_batch(self, scores: Scores, targets: Targets) -> RankedBatch:
        """The result for the queries that need no full sort."""
        self.needs_full_sort |= ~self.is_verified.all(axis=1)
        top = self._compute_top_items(scores, targets.item_ties)
        return targets.create_batch(~self.needs_full_sort, self.better_counts + 1, top)

    def _compute_top_items(self, scores: Scores, item_ties: Array) -> RankedItems:
        """Only near ties are rescored exactly."""
        self.prune_candidates()
        rows, items, values = self._filter_candidates(*self.candidates[0])
        with np.errstate(over="ignore"):
            approximate = values.astype(np.float32)
        order = np.argsort((rows.astype(np.int64) << 33) - to_ordered_integers(approximate))
        rows, items, approximate = rows[order], items[order], approximate[order]
        values = values[order].astype(np.float64)

        near, runs = find_near_ties((rows[1:] == rows[:-1]) & (approximate[1:] + self.margin >= approximate[:-1]))
        exact = scores.compute_exact(rows[near], items[near])
        order = sort_runs(runs, exact, item_ties[items[near]], scores.tolerance)
        items[near], values[near] = items[near][order], exact[order]
        ranks = get_group_offsets(np.bincount(rows)) + 1
        return RankedItems(rows, items, ranks, values).select(ranks <= self.top_k)

    def _filter_candidates(self, rows: Array, items: Array, scores: Array) -> tuple[Array, Array, Array]:
        kept = np.flatnonzero(scores >= self.get_thresholds().take(rows))
        return rows[kept], items[kept], scores[kept]
