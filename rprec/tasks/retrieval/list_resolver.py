"""Turning the ids in a stream of ranked rows into the dataset's keys and ids."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.core.ids import UNKNOWN
from rprec.core.outputs import DISTANCES, WHOLE_LISTS, Shard
from rprec.storage.catalog import TaskRecord
from rprec.storage.session import STREAM_ROWS
from rprec.tasks.retrieval.axes import compute_tie_order
from rprec.tasks.unknown_ids import UnknownIds
from rprec.utils.arrays import combine_chunks, to_numpy

_ITEM_NOUNS = {"annotation": "caption", "query": "sample"}


class ListResolver:
    """Its attributes say what it has met so far."""

    def __init__(self, dataset: Dataset, task: TaskRecord, label: str, lower_is_better: bool) -> None:
        self._lower_is_better = lower_is_better
        self.has_distances = False
        self.queries = dataset.get_id_index(task.query_type)
        self.unknown_queries = UnknownIds(label, dataset, self.queries, ("query", "queries"))
        self.unknown_items: UnknownIds | None = None
        self._item_count = 0
        if task.item_type:
            self._items = dataset.get_id_index(task.item_type)
            self._item_count = len(self._items)
            self._ties = pa.array(compute_tie_order(dataset, task.item_type, self._items))
            noun = f"ranked {_ITEM_NOUNS.get(task.item_type, task.item_type)}"
            self.unknown_items = UnknownIds(label, dataset, self._items, (noun, f"{noun}s"))
        self._last_segment = np.full(len(self.queries), -1)
        # Queries with rows in several shards or lists, or under several names.
        self.is_repeated = np.zeros(len(self.queries), bool)

    def resolve(self, shards: list[Shard]) -> Iterator[pa.Table]:
        # Each lookup hashes all the dataset's ids again, so it should have many rows to look up.
        min_rows = max(STREAM_ROWS // 4, 2 * len(self.queries), 2 * self._item_count)
        segment = 0
        for shard in shards:
            segment += 1
            for table in _combine_batches(shard, min_rows):
                segment += _has_marker(table, WHOLE_LISTS)
                yield self._resolve_batch(table, segment)

    def _resolve_batch(self, table: pa.Table, segment: int) -> pa.Table:
        queries = combine_chunks(table["query"]).dictionary_encode()
        entries = self.unknown_queries.find(queries.dictionary)
        known = entries[entries != UNKNOWN]
        self.is_repeated[known] |= ~np.isin(self._last_segment[known], (-1, segment)) | (np.bincount(known)[known] > 1)
        self._last_segment[known] = segment
        keys = np.where(entries == UNKNOWN, UNKNOWN, self.queries.keys[entries])[to_numpy(queries.indices)]
        are_distances = self._lower_is_better or _has_marker(table, DISTANCES)
        self.has_distances |= are_distances
        scores = pc.negate(table["score"]) if are_distances else table["score"]
        rows = pa.table({"query_key": keys, "rank": table["rank"], "item": table["item"], "score": scores})
        if len(known) < len(entries):
            rows = rows.filter(keys != UNKNOWN)
        if self.unknown_items is None:
            return rows
        items = combine_chunks(rows["item"]).dictionary_encode()
        entries = self.unknown_items.find(items.dictionary)
        positions = pa.array(entries, mask=entries == UNKNOWN)
        dataset_ids = pc.coalesce(self._items.ids.take(positions), items.dictionary)
        rows = rows.drop_columns("item").append_column("item", dataset_ids.take(items.indices))
        return rows.append_column("tie", self._ties.take(positions).take(items.indices))


def _has_marker(table: pa.Table, marker: bytes) -> bool:
    return marker in (table.schema.metadata or {})


def _combine_batches(tables: Iterable[pa.Table], min_rows: int) -> Iterator[pa.Table]:
    pending: list[pa.Table] = []
    for table in tables:
        pending.append(table)
        # Tables of whole lists stay apart, so that a list given twice is noticed.
        if _has_marker(table, WHOLE_LISTS) or sum(map(len, pending)) >= min_rows:
            yield pa.concat_tables(pending)
            pending = []
    if pending:
        yield pa.concat_tables(pending)
