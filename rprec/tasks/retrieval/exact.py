"""Ranking one pair of axes exactly, and the rows of the store that result."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.core.fingerprints import hash_id_set
from rprec.ranking.ranker import rank_scores
from rprec.ranking.relevance import RankedBatch, RankedItems, RelevanceIndex
from rprec.ranking.scores import Scores
from rprec.storage.outputs import OutputTables
from rprec.tasks.base import ExecutionContext, Task
from rprec.tasks.retrieval.axes import Axis, compute_tie_order
from rprec.tasks.retrieval.score_source import ScoreSource
from rprec.utils.arrays import Array, to_numpy


@dataclass(frozen=True)
class Direction:
    """One task's queries and gallery. `grades` goes with `relevance.items`."""

    task: Task
    query_keys: Array
    items: Axis
    relevance: RelevanceIndex
    grades: Array
    conditions: dict[str, Any]
    fold: int | None = None

    @classmethod
    def build(cls, dataset: Dataset, task: Task, queries: Axis, items: Axis) -> Direction:
        relevance = dataset.get_relevance(task.query_type)
        columns = to_numpy(pc.index_in(relevance["item"], value_set=items.ids), -1)
        topics = to_numpy(relevance["topic_key"])
        present = np.flatnonzero(columns >= 0)
        present = present[np.argsort(topics[present], kind="stable")]
        query_topics = to_numpy(queries.index.entries["topic_key"])[queries.entries]
        starts, stops = (np.searchsorted(topics[present], query_topics, side) for side in ("left", "right"))
        ties = compute_tie_order(dataset, task.item_type, items.index)
        if not items.is_complete:
            ties = np.argsort(np.argsort(ties[items.entries])).astype(np.int32)
        is_dataset_gallery = task.item_type is not None and items.is_complete
        conditions = {} if is_dataset_gallery else {"gallery": f"{len(items):,} items ({hash_id_set(items.ids)})"}
        index = RelevanceIndex(starts, stops, columns[present], ties)
        return cls(task, queries.keys, items, index, to_numpy(relevance["grade"])[present], conditions)

    @property
    def gallery_sizes(self) -> Array:
        excluded_counts = np.bincount(self.relevance.excluded_pairs[:, 0], minlength=len(self.query_keys))
        return np.asarray(len(self.items) - excluded_counts)

    def exclude(self, queries: Array, items: Array) -> Direction:
        """Take each of `items` out of the gallery of its query."""
        return replace(self, relevance=replace(self.relevance, excluded_pairs=np.column_stack([queries, items])))


class ExactOutputBuilder:
    """Collects the rows of one output, a batch of queries at a time."""

    def __init__(self, source: ScoreSource, direction: Direction) -> None:
        self._source, self._task, self._conditions = source, direction.task, direction.conditions
        self.tables: dict[str, list[pa.Table]] = defaultdict(list)

    def add_batch(self, direction: Direction, scores: Scores, batch: RankedBatch, r: Array | None) -> None:
        """`r` is given where it differs from the dataset's."""
        top_k, keys = self._source.output.top_k, direction.query_keys
        relevant = batch.relevant._replace(scores=self._source.to_stored_scores(scores, batch.relevant, True))
        # Each query's rows stay together, which compresses far better.
        listed = RankedItems.concatenate([batch.top, batch.relevant.select(relevant.ranks > top_k)])
        listed = listed.select(np.argsort(listed.queries, kind="stable"))
        listed = listed._replace(scores=self._source.to_stored_scores(scores, listed, False))
        items = pa.DictionaryArray.from_arrays(listed.items.astype(np.int32), direction.items.ids)
        self.tables["rankings"].append(_to_table(keys, listed, item=items))
        self.tables["relevant_ranks"].append(_to_table(keys, relevant, grade=direction.grades[batch.positions]))
        gallery_sizes = direction.gallery_sizes[batch.queries]
        lists = {
            "query_key": keys[batch.queries],
            "length": np.minimum(gallery_sizes, top_k),
            "gallery": gallery_sizes,
            "r": pa.nulls(len(gallery_sizes), pa.int64()) if r is None else r[batch.queries],
            "fold": pa.repeat(pa.scalar(direction.fold, pa.int32()), len(gallery_sizes)),
        }
        self.tables["lists"].append(pa.table(lists))

    def build(self) -> OutputTables:
        return OutputTables(
            task=self._task.record,
            kind="exact",
            source=self._source.output.source,
            tables=dict(self.tables),
            conditions=self._conditions,
            details=self._source.details | {"top_k": self._source.output.top_k},
        )


@dataclass(frozen=True)
class RankingBlock:
    """Part of the scores. `directions` ranks columns for each row, and rows for each column; either may be None."""

    rows: Axis
    columns: Axis
    directions: tuple[Direction | None, Direction | None]


def rank_blocks(source: ScoreSource, blocks: Iterable[RankingBlock], context: ExecutionContext) -> list[OutputTables]:
    """One output for each task of the blocks' directions."""
    builders: dict[Task, ExactOutputBuilder] = {}
    with source.open_scores(context) as (all_scores, workers):
        for block in blocks:
            scores = all_scores.select_block(block.rows.rows, block.columns.rows)
            indexes = [direction.relevance if direction else None for direction in block.directions]
            for side, batch in rank_scores(scores, indexes, source.output.top_k, workers):
                direction = block.directions[side]
                assert direction is not None
                builder = builders.setdefault(direction.task, ExactOutputBuilder(source, direction))
                # In part of a dataset's gallery, R counts the relevant items that are there.
                r = None if direction.items.is_complete else direction.relevance.relevant_counts
                builder.add_batch(direction, scores.transpose() if side else scores, batch, r)
    return [builder.build() for builder in builders.values()]


def _to_table(keys: Array, items: RankedItems, **columns: Any) -> pa.Table:
    return pa.table(
        {"query_key": keys[items.queries], "rank": items.ranks.astype(np.int32), "score": items.scores, **columns}
    )
