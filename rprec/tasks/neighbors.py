"""Nearest neighbors among samples with class labels. A sample's relevant items are the others of its class."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from rprec.core import limits
from rprec.core.dataset import Dataset
from rprec.core.outputs import Embeddings, RankedLists, SimilarityMatrix
from rprec.errors import InputError
from rprec.metrics.base import Metric
from rprec.metrics.registry import find_metric
from rprec.metrics.retrieval.metric import RetrievalMetric
from rprec.storage.outputs import OutputTables
from rprec.storage.session import Session
from rprec.storage.store import MEMORY, Store
from rprec.tasks.base import ExecutionContext, QuerySet
from rprec.tasks.retrieval.base import RetrievalTask
from rprec.utils.arrays import Array, get_group_offsets, mark_changes, to_numpy
lazy from rprec.ranking.ranker import rank_scores
lazy from rprec.ranking.relevance import RankedBatch, RankedItems
lazy from rprec.tasks.retrieval.axes import assign_frame_labels, resolve_axis
lazy from rprec.tasks.retrieval.exact import Direction, ExactOutputBuilder
lazy from rprec.tasks.retrieval.score_source import ScoreSource
lazy from rprec.tasks.retrieval.scoring import compute_query_values


class NeighborsTask(RetrievalTask):
    """The relevant ranks of large classes are too many to store, so deep metrics are computed while ranking."""

    output_options = ("include_self",)

    def prepare_lists(self, dataset: Dataset, output: RankedLists) -> list[OutputTables]:
        tables = replace(self.make_list_tables(dataset, output), conditions={"include_self": output.include_self})
        classes = to_numpy(dataset.get_column("queries", "topic_key"))
        if output.include_self:
            return [replace(tables, r=np.bincount(classes)[classes])]
        return [replace(tables, excludes_self=True, gallery_sizes=np.full(len(classes), len(classes) - 1))]

    def rank_exactly(
        self, dataset: Dataset, output: Embeddings | SimilarityMatrix, context: ExecutionContext
    ) -> list[OutputTables]:
        output = assign_frame_labels(output, *self.roles)
        source = ScoreSource(output, *self.roles)
        samples = resolve_axis(dataset, self.query_type, source.get_side("samples"))
        direction = Direction.build(dataset, self, samples, samples)
        direction = replace(direction, conditions=direction.conditions | {"include_self": output.include_self})
        r = direction.relevance.relevant_counts
        if not output.include_self:
            direction, r = direction.exclude(np.arange(len(samples)), np.arange(len(samples))), r - 1
        requested = dict.fromkeys(
            find_metric(name, self.metric_group) for name in self.default_metrics + context.metrics
        )
        metrics = [m for m in requested if isinstance(m, RetrievalMetric) and _needs_deep_ranks(m, output.top_k)]
        cutoffs = [metric.cutoff for metric in metrics if metric.reach != "R"]
        depth = None if None in cutoffs else max(filter(None, cutoffs), default=0)
        builder, scratch = ExactOutputBuilder(source, direction), Store(MEMORY, 0, context.threads)
        with source.open_scores(context) as (all_scores, workers):
            scores = all_scores.select_block(samples.rows, samples.rows)
            for _, batch in rank_scores(scores, [direction.relevance, None], output.top_k, workers, depth):
                # A session for each batch, since a transaction keeps every table that was registered in it.
                with scratch.read() as session:
                    builder.tables["kept_scores"] += _score_batch(session, direction, batch, r, metrics)
                builder.add_batch(direction, scores, _drop_deep_ranks(batch, output.top_k), r)
        tables = builder.build()
        return [replace(tables, kind="classes", details=tables.details | {"kept": [m.name for m in metrics]})]

    def plan_metrics(self, query_set: QuerySet, metrics: list[Any]) -> dict[Metric, str | None]:
        output = query_set.output
        for metric in metrics if output.kind == "classes" else ():
            if _needs_deep_ranks(metric, output.details["top_k"]) and metric.name not in output.details["kept"]:
                raise InputError(
                    f"{metric.name} needs ranks that were not kept for {output}: only the top "
                    f"{output.details['top_k']} and the first relevant one are stored. Ingest again with "
                    f"-m {metric.name} --replace."
                )
        return super().plan_metrics(query_set, metrics)


def _needs_deep_ranks(metric: RetrievalMetric, top_k: int) -> bool:
    """Other metrics follow from the top K and the first relevant rank."""
    return metric.reach != "first" and (metric.cutoff or limits.RANK) > top_k


def _score_batch(
    session: Session, direction: Direction, batch: RankedBatch, r: Array, metrics: list[RetrievalMetric]
) -> list[pa.Table]:
    queries, relevant = batch.queries, batch.relevant
    sizes = {"r": r[queries], "present": r[queries], "gallery": direction.gallery_sizes[queries]}
    rows = pa.table({"query_key": queries, **sizes, "is_penalized": np.zeros(len(queries), bool)})
    grades = np.ones(len(relevant.ranks))
    ranks = pa.table({"query_key": relevant.queries, "rank": relevant.ranks, "grade": grades, "score": relevant.scores})
    ranks = ranks.append_column("hit_number", pa.array(_compute_hit_numbers(relevant)))
    return [
        pa.table({"metric": pa.repeat(name, len(values)), "query_key": direction.query_keys[queries], "value": values})
        for name, values in compute_query_values(session, metrics, ranks, rows).values.items()
    ]


def _compute_hit_numbers(relevant: RankedItems) -> Array:
    """As in sql/evaluation/relevant_ranks.sql. A stable sort, unlike a window, is linear on items that are in order."""
    order = np.argsort(relevant.queries.astype(np.int64) << 32 | relevant.ranks, kind="stable")
    hit_numbers = np.empty(len(order), np.int64)
    hit_numbers[order] = get_group_offsets(np.bincount(relevant.queries)) + 1
    return hit_numbers


def _drop_deep_ranks(batch: RankedBatch, top_k: int) -> RankedBatch:
    """Keep the relevant items in the top K, and each query's first."""
    relevant = batch.relevant
    starts = np.flatnonzero(mark_changes(relevant.queries))
    first_ranks = np.minimum.reduceat(relevant.ranks, starts) if len(starts) else starts
    max_ranks = np.repeat(np.maximum(first_ranks, top_k), np.diff(starts, append=len(relevant.ranks)))
    kept = np.flatnonzero(relevant.ranks <= max_ranks)
    return batch._replace(relevant=relevant.select(kept), positions=batch.positions[kept])


TASK = NeighborsTask(
    name="neighbors",
    dataset_kind="labels",
    item_type="query",
    roles=("samples", "samples"),
    default_metrics=("Rprec", "R@1", "MAP@R"),
)
