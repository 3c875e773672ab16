"""The slices of a set of queries, and a run's scores on them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rprec.evaluation.results import EvaluationResult
from rprec.metrics.base import Metric
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet
from rprec.utils.arrays import Array, to_numpy

# The kinds that are derived from a query's text, and cut across a benchmark's own subtasks.
TEXT_KINDS = ("word", "length")
MIN_WORD_QUERIES = 10
MAX_SLICES_PER_KIND = 200


@dataclass(frozen=True)
class Slice:
    """`indexes` are rows of the query set, in no particular order."""

    kind: str
    name: str
    indexes: Array


@dataclass(frozen=True)
class SliceScore:
    """`value` is None where the metric is undefined on the slice."""

    metric: str
    slice: str
    value: float | None
    n: int


def load_testable_slices(session: Session, result: EvaluationResult) -> list[Slice]:
    limits = {"min_word_queries": MIN_WORD_QUERIES, "max_slices": MAX_SLICES_PER_KIND}
    return _load_slices(session, result, "analysis/slices", **limits)


def list_slice_kinds(session: Session, queries: QuerySet) -> list[str]:
    return list(session.fetch_table("analysis/slice_kinds", **_get_arguments(queries))["kind"].to_pylist())


def compute_slice_scores(session: Session, result: EvaluationResult, kind: str) -> list[SliceScore]:
    """Each metric on each slice of one kind, by the metric's own aggregation. A total leaves out other subtasks."""
    slices = _load_slices(session, result, "analysis/slices_of_kind", kind=kind)
    rows = []
    for score in result.scores if slices else ():
        is_defined = score.value is not None and score.metric.aggregation.is_decomposable
        statistics = result.load_statistics(session, score)
        for query_slice in slices:
            slice_statistics = statistics[query_slice.indexes]
            if is_defined and score.metric.is_total and not _has_terms(score.metric, slice_statistics):
                continue
            value = score.metric.aggregate(slice_statistics) if is_defined else math.nan
            finite_value = value if math.isfinite(value) else None
            rows.append(SliceScore(score.metric.name, query_slice.name, finite_value, len(query_slice.indexes)))
    return rows


def _has_terms(metric: Metric, statistics: Array) -> bool:
    return bool(metric.aggregation.to_additive_form([statistics], len(statistics)).columns[0].any())


def _get_arguments(queries: QuerySet) -> dict[str, Any]:
    return {"dataset_id": queries.output.dataset.dataset_id, "query_type": queries.task.query_type}


def _load_slices(session: Session, result: EvaluationResult, sql_file: str, **arguments: object) -> list[Slice]:
    """Runs under one protocol have the same queries, so they share one read."""
    queries = result.query_set
    cache_key = (sql_file, queries.output.dataset.dataset_id, result.protocol, *arguments.values())
    if cache_key not in session.cache:
        scored_queries = queries.rows.select(["query_key"])
        table = session.fetch_table(sql_file, scored_queries=scored_queries, **_get_arguments(queries), **arguments)
        keys = queries["query_key"]
        key_indexes = np.zeros(keys[-1] + 1, np.int32)
        key_indexes[keys] = np.arange(len(keys))
        rows = zip(table["kind"].to_pylist(), table["slice"].to_pylist(), table["query_keys"], strict=True)
        session.cache[cache_key] = [
            Slice(kind, name, key_indexes[to_numpy(slice_keys.values)]) for kind, name, slice_keys in rows
        ]
    return list(session.cache[cache_key])
