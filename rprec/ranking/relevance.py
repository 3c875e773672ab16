"""The ranker's input and output. Queries and items are row and column indices of the scores."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from rprec.utils.arrays import Array, get_group_offsets


@dataclass(frozen=True)
class RelevanceIndex:
    """Query q's relevant items are `items[starts[q]:stops[q]]`, so a class needs no list of pairs.

    `ties` is a permutation of the items: of two with tied scores, the one with the lower value ranks first.
    `excluded_pairs` has a row (query, item) for each item that is not in that query's gallery.
    """

    starts: Array
    stops: Array
    items: Array
    ties: Array
    excluded_pairs: Array = field(default_factory=lambda: np.empty((0, 2), np.int64))

    @property
    def relevant_counts(self) -> Array:
        return np.asarray(self.stops - self.starts)

    def select_queries(self, queries: Array) -> RelevanceIndex:
        """Keep only `queries`, which are in ascending order, and renumber them from 0."""
        excluded = self.excluded_pairs[np.isin(self.excluded_pairs[:, 0], queries)]
        renumbered = np.column_stack([np.searchsorted(queries, excluded[:, 0]), excluded[:, 1]])
        return replace(self, starts=self.starts[queries], stops=self.stops[queries], excluded_pairs=renumbered)

    def list_pairs(self, queries: Array) -> tuple[Array, Array]:
        """Each relevant pair of `queries` that is not excluded: the query, and a position in `items`."""
        counts = self.relevant_counts[queries]
        pair_queries = np.repeat(queries, counts)
        positions = self.starts[pair_queries] + get_group_offsets(counts)
        item_count = len(self.ties)
        is_kept = ~np.isin(pair_queries * item_count + self.items[positions], self.excluded_pairs @ [item_count, 1])
        return pair_queries[is_kept], positions[is_kept]


class RankedItems(NamedTuple):
    """One element for each pair of a query and an item. Ranks count from 1."""

    queries: Array
    items: Array
    ranks: Array
    scores: Array

    def select(self, selection: Array) -> RankedItems:
        return RankedItems(*(column[selection] for column in self))

    @classmethod
    def concatenate(cls, parts: list[RankedItems]) -> RankedItems:
        return cls(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


class RankedBatch(NamedTuple):
    """The result for `queries`. `positions` has the index in `RelevanceIndex.items` of each element of `relevant`."""

    queries: Array
    top: RankedItems
    relevant: RankedItems
    positions: Array
