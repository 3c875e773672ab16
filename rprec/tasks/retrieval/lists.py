"""Storing ranked lists, and finding the rank of each relevant item in them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.core.outputs import Shard
from rprec.errors import InputError, format_count, format_examples, warn
from rprec.storage.catalog import DatasetRecord
from rprec.storage.outputs import OutputTables
from rprec.storage.session import Session
from rprec.tasks.retrieval.list_resolver import ListResolver
from rprec.utils.arrays import Array, to_numpy
from rprec.utils.concurrency import prefetch


@dataclass(frozen=True, kw_only=True)
class ListTables(OutputTables):
    """Lists stream from their files into the store, so they are checked there. `tables` is written after them."""

    dataset: Dataset
    shards: list[Shard]
    lower_is_better: bool = False
    # Whether a result with the id of its query is dropped.
    excludes_self: bool = False
    # By query key: the size of a closed gallery, and R where it differs from the dataset's.
    gallery_sizes: Array | None = None
    r: Array | None = None

    @property
    def label(self) -> str:
        return format_examples(shard.label for shard in self.shards) if self.shards[1:] else self.shards[0].label

    def write(self, session: Session, dataset: DatasetRecord, output_id: int) -> dict[str, Any]:
        resolver = ListResolver(self.dataset, self.task, self.label, self.lower_is_better)
        with session.with_settings("usual" if self.task.item_type else "plain_text"):
            session.append("rankings", prefetch(resolver.resolve(self.shards)), output_id=output_id)
        details = {"lower_is_better": resolver.has_distances, "unknown_queries": resolver.unknown_queries.report()}
        if resolver.unknown_items:
            details["unknown_items"] = resolver.unknown_items.report("kept in place, as not relevant")
        shapes = self._validate_shapes(session, output_id, resolver)
        if self.excludes_self:
            session.run("tasks/drop_selves", output_id=output_id, dataset_id=dataset.dataset_id)
            shapes = session.fetch_table("tasks/list_shapes", output_id=output_id)
        lists = shapes.select(["query_key", "length"])
        for name, values in (("gallery", self.gallery_sizes), ("r", self.r)):
            if values is not None:
                lists = lists.append_column(name, pa.array(values[to_numpy(lists["query_key"])]))
        session.append("lists", lists, output_id=output_id)
        topics = resolver.queries.entries.select(["key", "topic_key"]).rename_columns(["query_key", "topic_key"])
        relevance = self.dataset.get_relevance(self.task.query_type)
        with session.with_settings("joins_as_written"):
            session.run("tasks/find_relevant", output_id=output_id, topics=topics, relevance=relevance)
            session.run("tasks/relevant_ranks", output_id=output_id)
        if self.task.item_type is None and not session.fetch_one("tasks/found_count")[0]:
            self._check_item_overlap(session, dataset, output_id)
        return details | super().write(session, dataset, output_id)

    def _validate_shapes(self, session: Session, output_id: int, resolver: ListResolver) -> pa.Table:
        """Make ranks count from 1 and merge repeated lists. Returns one row a list."""
        shapes = session.fetch_table("tasks/list_shapes", output_id=output_id)
        if not len(shapes):
            raise InputError(f"{self.label}: it has no rankings.")
        first_rank = pc.min(shapes["first_rank"]).as_py()
        if first_rank == 0:
            session.run("tasks/count_from_one", output_id=output_id)
            shapes = session.fetch_table("tasks/list_shapes", output_id=output_id)
        elif first_rank not in (None, 1):
            raise InputError(
                f"{self.label}: the best rank is {first_rank}, and ranks start at 0 or 1. "
                "If the numbers are scores, add the header `query item score`."
            )
        keys = resolver.queries.keys
        suspects = np.union1d(keys[resolver.is_repeated], to_numpy(shapes["query_key"].filter(shapes["is_uneven"])))
        if not len(suspects):
            return shapes
        session.run("tasks/merge_repeated_lists", output_id=output_id, suspects=pa.table({"query_key": suspects}))
        conflicts = to_numpy(session.fetch_table("tasks/conflicting_lists")["query_key"])
        if len(conflicts):
            ids = resolver.queries.ids.take(np.searchsorted(keys, conflicts[:4])).to_pylist()
            raise InputError(
                f"{self.label}: {format_count(len(conflicts), 'query has', 'queries have')} two different lists, or "
                f"two items at one rank: {format_examples(ids)}\n"
                "Keep one list for each query. To tie items, give scores."
            )
        return session.fetch_table("tasks/list_shapes", output_id=output_id)

    def _check_item_overlap(self, session: Session, dataset: DatasetRecord, output_id: int) -> None:
        """An open gallery has no unknown items, so a wrong spelling of all of them would just score 0."""
        [overlap] = session.fetch_rows("tasks/item_overlap", output_id=output_id, dataset_id=dataset.dataset_id)
        if overlap["has_exact_match"]:
            return
        prefix = "near" if overlap["near_ranked"] else "first"
        sides = (
            f"\n  in {self.label}: {format_examples(overlap[f'{prefix}_ranked'] or [])}"
            f"\n  in {dataset.name}: {format_examples(overlap[f'{prefix}_judged'])}"
        )
        problem = f'{self.label} ranks no item that dataset "{dataset.name}" judges'
        if overlap["near_ranked"]:
            raise InputError(
                f"{problem}, but their ids differ only in zero padding, .0 or a file extension.{sides}\n"
                "Item ids match as exact text, so spell them alike in both files."
            )
        warn(f"{problem}, so every query scores 0. Check the collection and the spelling of ids.{sides}")
