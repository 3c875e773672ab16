"""Aligning the queries of several runs, and summing their statistics by resampling cluster."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.analysis.stats.sample import UNBOUNDED, Bounds, Sample
from rprec.errors import InputError
from rprec.evaluation.results import EvaluationResult
from rprec.metrics.aggregations import MEAN
from rprec.metrics.base import Metric, MetricResult
from rprec.storage.session import Session
from rprec.utils.arrays import Array, combine_chunks, to_numpy

type ClusterUnit = Literal["query", "image", "group"]

_UNIT_BOUNDS: Bounds = (0.0, 1.0)
_TIE_DIGITS = 9


class Outcomes(NamedTuple):
    """The numbers of queries on which the run is better than, worse than and equal to the base."""

    wins: int
    losses: int
    ties: int


@dataclass(frozen=True)
class QueryOrder:
    """A query set sorted by resampling cluster and id, so that the order of the dataset's file has no effect.

    `indexes` are rows of the query set. The other arrays are in the sorted order.
    """

    indexes: Array
    clusters: Array
    weights: Array
    unit: ClusterUnit

    @cached_property
    def positions(self) -> Array:
        """The inverse of `indexes`."""
        positions = np.empty_like(self.indexes)
        positions[self.indexes] = np.arange(len(positions))
        return positions


@dataclass(frozen=True)
class AlignedScores:
    """One metric's statistics for each of several runs, with the rows in `order`."""

    metric: Metric
    statistics: list[Array]
    order: QueryOrder

    @cached_property
    def values(self) -> Array:
        """One row per run and one column per query."""
        return np.array([self.metric.aggregation.get_query_values(matrix) for matrix in self.statistics])

    @cached_property
    def bounds(self) -> Bounds:
        """The values that a query outside the sample is assumed able to take.

        A graded metric, such as ROUGE-L or a user's, is unbounded unless most of its values are 0 or 1.
        Allowing for a perfect caption would make its interval much wider than it needs to be.
        """
        metric, values = self.metric, self.values
        if metric.bounds == _UNIT_BOUNDS and metric.perfect_value is not None:
            return _UNIT_BOUNDS
        if metric.bounds != _UNIT_BOUNDS and metric.aggregation != MEAN:
            return UNBOUNDED
        is_mostly_binary = ((values == 0) | (values == 1)).mean() >= 0.5
        return _UNIT_BOUNDS if is_mostly_binary and values.min() >= 0 and values.max() <= 1 else UNBOUNDED

    def build_samples(self, positions: Array | slice = slice(None)) -> list[Sample]:
        """One sample per run, of the queries at the ascending `positions`."""
        starts = np.flatnonzero(np.diff(self.order.clusters[positions], prepend=-1))
        aggregation, weights = self.metric.aggregation, self.order.weights[positions, None]
        columns, evaluate = aggregation.to_additive_form([matrix[positions] for matrix in self.statistics], len(starts))
        sums = [np.add.reduceat(matrix * weights, starts) for matrix in columns]
        # The last additive column is the denominator of a mean or a ratio.
        return [Sample(matrix, evaluate, matrix[:, -1], self.bounds, aggregation.is_smooth) for matrix in sums]

    def count_outcomes(self, base_count: int, positions: Array | slice = slice(None)) -> Outcomes | None:
        """The first `base_count` runs are the base. None for a metric without per-query values or a direction."""
        if self._has_no_values or not self.metric.has_direction:
            return None
        # NaN is a rank beyond the end of a list.
        values = np.nan_to_num(self.values[:, positions], nan=2.0**40)
        deltas = (values[base_count:].mean(axis=0) - values[:base_count].mean(axis=0)).round(_TIE_DIGITS)
        deltas[self._has_equal_terms[positions]] = 0
        gains = -deltas if self.metric.lower_is_better else deltas
        return Outcomes(int((gains > 0).sum()), int((gains < 0).sum()), int((gains == 0).sum()))

    @cached_property
    def _has_equal_terms(self) -> Array:
        """Whether a query adds the same to a corpus metric in every run, as a negative does to recall."""
        first, *others = (matrix[:, 1:] for matrix in self.statistics)
        if not first.size or not self.metric.aggregation.is_decomposable:
            return np.zeros(len(first), bool)
        return np.asarray(np.all([(matrix == first).all(axis=1) for matrix in others], axis=0))

    @cached_property
    def _has_no_values(self) -> bool:
        return bool(np.isnan(self.values).all())


def align_scores(session: Session, results: list[EvaluationResult], scores: list[MetricResult]) -> AlignedScores:
    """`results` share a protocol, and `scores` has the same metric for each of them."""
    orders = [load_query_order(session, result) for result in results]
    statistics = [
        result.load_statistics(session, score)[order.indexes]
        for result, score, order in zip(results, scores, orders, strict=True)
    ]
    return AlignedScores(scores[0].metric, statistics, orders[0])


def check_alignment(session: Session, first: EvaluationResult, second: EvaluationResult) -> None:
    """Two datasets can have one fingerprint and yet other ids for their annotations."""
    if first.output.dataset == second.output.dataset:
        return
    columns = ["id", "text"] if first.task.query_type == "annotation" else ["id"]
    first_entries, second_entries = (
        result.query_set.load_entries(session).select(columns).take(load_query_order(session, result).indexes)
        for result in (first, second)
    )
    if not first_entries.equals(second_entries):
        raise InputError(
            f'The datasets "{first.output.dataset.name}" and "{second.output.dataset.name}" hold the same '
            "annotations under other ids, so their queries cannot be paired. Ingest both runs on one."
        )


def load_query_order(session: Session, result: EvaluationResult) -> QueryOrder:
    cache_key = ("query_order", result.output.dataset.dataset_id, result.protocol)
    if cache_key not in session.cache:
        session.cache[cache_key] = _sort_queries(session, result)
    order: QueryOrder = session.cache[cache_key]
    return order


def _sort_queries(session: Session, result: EvaluationResult) -> QueryOrder:
    """A query's resampling cluster is its group, or else its image, or else itself."""
    queries = result.query_set
    entries = queries.load_entries(session)
    indexes = to_numpy(pc.array_sort_indices(combine_chunks(entries["id"]))).astype(np.intp)
    groups = session.fetch_table("analysis/query_groups", dataset_id=result.output.dataset.dataset_id)
    query_groups = groups["query_group"].take(pc.index_in(entries["key"], combine_chunks(groups["query_key"])))
    clusters = np.arange(len(indexes))
    for column in (entries["image"], query_groups):
        codes = to_numpy(combine_chunks(column.take(indexes)).dictionary_encode().indices, -1)
        clusters = np.where(codes < 0, clusters, clusters.max() + 1 + codes)
    by_cluster = np.argsort(clusters, kind="stable")
    indexes, clusters = indexes[by_cluster], clusters[by_cluster]
    unit: ClusterUnit = "query" if np.diff(clusters).all() else "group" if len(groups) else "image"
    return QueryOrder(indexes, clusters, _get_weights(queries.rows)[indexes], unit)


def _get_weights(rows: pa.Table) -> Array:
    """Each fold has the same weight, whatever its size."""
    if "fold" not in rows.column_names or rows["fold"].null_count:
        return np.ones(len(rows))
    folds = to_numpy(rows["fold"])
    return np.asarray(1 / np.bincount(folds)[folds])
