"""The top R of each query from a float32 product, for large classes. Only near ties are rescored in float64."""

import numpy as np

from rprec.ranking.product import Product, Vectors
from rprec.ranking.relevance import RankedBatch, RankedItems, RelevanceIndex
from rprec.ranking.rows import split_rows
from rprec.ranking.sorting import RankLimits, find_candidates, sort_exact_rows
from rprec.ranking.ties import find_near_ties, sort_runs, to_ordered_integers
from rprec.utils.arrays import Array, get_group_offsets, mark_changes

# Rescoring one item costs about as much as this many more elements of a float64 product.
RESCORING_COST = 32
# Candidates that are processed at a time: enough to hide the cost of a NumPy call, and few enough for the cache.
GROUP_ELEMENTS = 1 << 15


class _ImpreciseScoresError(Exception):
    """The float32 scores have too many near ties, or have exceeded their error bound."""


class PartialSorter:
    """Sorts rows of one product, whose gallery it converts to float32 once. An item is in at most one class.

    The rounding error of a dot product grows with its partial sums. With the dimensions in random order, those stay
    within the result and the product of the two vectors' 4-norms, which are usually far below the worst case of 1.
    """

    def __init__(self, product: Product, relevance: RelevanceIndex, limits: RankLimits) -> None:
        self.product, self.relevance, self.limits = product, relevance, limits
        self.dimension_order = np.random.default_rng(0).permutation(product.right.rows.width)
        self.gallery, self.gallery_norm = self._read_permuted(product.right)
        self.position_by_item = np.full(len(self.gallery), -1, np.int32)
        self.position_by_item[relevance.items] = np.arange(len(relevance.items))
        self.depths = limits.get_sort_depths(relevance)

    def sort_rows(self, queries: Array) -> RankedBatch:
        product, relevance = self.product.select_block(queries, slice(None)), self.relevance.select_queries(queries)
        vectors, query_norm = self._read_permuted(product.left)
        matrix = vectors @ self.gallery.T
        max_partial_sum = query_norm * self.gallery_norm
        if product.has_offsets:
            matrix += product.left.offsets[:, None].astype(np.float32)
            matrix += product.right.offsets.astype(np.float32)
            max_partial_sum = 1.0
        depths, margin, groups = self.depths[queries], 2 * product.error, []
        try:
            for group in split_rows(len(queries), depths.max(), GROUP_ELEMENTS):
                rows = range(group.start, group.stop)
                candidates = [find_candidates(matrix[row], relevance, row, depths[row], margin) for row in rows]
                groups.append(self._rank_candidates(queries[group], matrix[group], candidates, max_partial_sum))
        except _ImpreciseScoresError:
            del matrix
            return sort_exact_rows(product, relevance, queries, self.limits)
        top, relevant = (RankedItems.concatenate(list(parts)) for parts in zip(*groups, strict=True))
        # The relevant scores that callers store must be exact.
        is_stored = (relevant.ranks <= self.limits.top_k) | mark_changes(relevant.queries)
        relevant.scores[is_stored] = self.product.compute_exact(relevant.queries[is_stored], relevant.items[is_stored])
        return RankedBatch(queries, top, relevant, self.position_by_item.take(relevant.items))

    def _read_permuted(self, vectors: Vectors) -> tuple[Array, float]:
        """The scaled vectors with permuted dimensions, and their greatest 4-norm."""
        values, max_norm = vectors.read_scaled(np.float32), 0.0
        for part in split_rows(*values.shape):
            values[part] = values[part].take(self.dimension_order, axis=1)
            squares = np.square(values[part])
            max_norm = max(max_norm, float(np.vecdot(squares, squares).max()) ** 0.25)
        return values, max_norm

    def _rank_candidates(
        self, queries: Array, matrix: Array, candidates: list[Array], max_partial_sum: float
    ) -> tuple[RankedItems, RankedItems]:
        """The top items and the relevant items of `queries`, which are the rows of `matrix`."""
        counts = np.array([len(items) for items in candidates])
        items, values = _sort_candidates(matrix, candidates, counts)
        item_queries = queries.astype(np.int32).repeat(counts)
        ranks = get_group_offsets(counts).astype(np.int32) + 1
        starts, stops = (bounds[queries].repeat(counts) for bounds in (self.relevance.starts, self.relevance.stops))
        positions = self.position_by_item.take(items)
        is_relevant = (positions >= starts) & (positions < stops)

        errors = np.minimum(np.sqrt(values * values + max_partial_sum**2), 1) * self.product.error
        # Two independent errors add in quadrature.
        near, runs = find_near_ties((values[:-1] - values[1:] <= 2**0.5 * errors[1:]) & (ranks[1:] > 1))
        # The order within a run matters in the top k, at the first relevant item, and between relevant and others.
        is_decisive = (ranks[near] <= self.limits.top_k) | _mark_first(is_relevant, counts)[near]
        is_decisive[1:] |= (runs[1:] == runs[:-1]) & (is_relevant[near[1:]] != is_relevant[near[:-1]])
        is_rescored = np.bincount(runs, is_decisive).take(runs) > 0
        near, runs = near[is_rescored], runs[is_rescored]
        if len(near) * RESCORING_COST > matrix.size:
            raise _ImpreciseScoresError
        exact = self.product.compute_exact_by_row(item_queries[near], items[near])
        if (np.abs(exact - values[near]) > errors[near]).any():
            raise _ImpreciseScoresError
        order = near[sort_runs(runs, exact, self.relevance.ties[items[near]], self.product.tolerance)]
        items[near], is_relevant[near] = items[order], is_relevant[order]

        is_kept = is_relevant & (ranks <= self.depths[queries].repeat(counts)) | _mark_first(is_relevant, counts)
        ranked = RankedItems(item_queries, items, ranks, values.astype(np.float64))
        return ranked.select(np.flatnonzero(ranks <= self.limits.top_k)), ranked.select(np.flatnonzero(is_kept))


def _sort_candidates(matrix: Array, candidates: list[Array], counts: Array) -> tuple[Array, Array]:
    """The items of each row in turn, by descending score, and those scores."""
    items, row_offsets = np.concatenate(candidates), (np.arange(len(matrix)) * matrix.shape[1]).repeat(counts)
    keys = items - (to_ordered_integers(matrix.take(items + row_offsets)) << 32)
    for row_keys in np.split(keys, np.cumsum(counts)[:-1]):
        row_keys.sort()
    items = keys & 0xFFFFFFFF
    return items, matrix.take(items + row_offsets)


def _mark_first(mask: Array, counts: Array) -> Array:
    """Only the first true element in each of consecutive groups of these sizes."""
    indices, is_first = np.flatnonzero(mask), np.zeros(len(mask), bool)
    # A group without one finds that of a later group, or none.
    firsts = np.searchsorted(indices, np.cumsum(counts) - counts)
    is_first[indices[firsts[firsts < len(indices)]]] = True
    return is_first
