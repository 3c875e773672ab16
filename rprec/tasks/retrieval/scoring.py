"""Running the SQL of retrieval metrics, and summarizing its values."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core import limits
from rprec.errors import format_count
from rprec.metrics.aggregations import compute_mean
from rprec.metrics.base import MetricResult
from rprec.metrics.retrieval.chance import ChanceInputs
from rprec.metrics.retrieval.metric import RetrievalInputs, RetrievalMetric, compile_statement
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet
from rprec.utils.arrays import Array, to_numpy

_IDEALS_SCHEMA = pa.schema({"position": pa.int32(), "query_key": pa.int32(), "gain": pa.float64()})


def compute_query_values(
    session: Session,
    metrics: list[RetrievalMetric],
    ranks: pa.Table,
    queries: pa.Table,
    grades: pa.Table | None = None,
    min_grade: float = 1.0,
) -> RetrievalInputs:
    """`ranks` and `queries`, whose keys ascend, are as sql/evaluation/hits.sql describes.

    `grades` counts each query's items by grade. Without it, all R of them have grade 1.
    """
    keys = to_numpy(queries["query_key"])
    cutoffs = {
        position: metric.cutoff or limits.RANK for position, metric in enumerate(metrics) if metric.uses_ideal_gains
    }
    ideals = pa.Table.from_batches([], _IDEALS_SCHEMA)
    if cutoffs:
        if grades is None:
            grades = pa.table({"query_key": keys, "grade": np.ones(len(keys)), "items": queries["r"]})
        requested = pa.table({"position": list(cutoffs), "cutoff": list(cutoffs.values())})
        ideals = session.fetch_table("evaluation/ideal_gains", grades=grades, metrics=requested)
    rows = session.fetch_compiled(
        compile_statement(metrics), ranks=ranks, query_set=queries, ideals=ideals, min_grade=min_grade
    )
    values = np.repeat([[metric.default_value] for metric in metrics], len(keys), axis=1)
    values[to_numpy(rows["position"]), np.searchsorted(keys, to_numpy(rows["query_key"]))] = to_numpy(rows["value"])
    return RetrievalInputs(
        {metric.name: metric_values for metric, metric_values in zip(metrics, values, strict=True)},
        {metrics[position].name: ideals.filter(pc.equal(ideals["position"], position)) for position in cutoffs},
    )


def summarize_values(
    query_set: QuerySet, metric: RetrievalMetric, statistics: Array, inputs: RetrievalInputs
) -> MetricResult:
    is_unknown = np.isnan(statistics)
    value = _average_folds(query_set, metric.aggregate, np.where(is_unknown, np.inf, statistics))
    if is_unknown.any():
        # An unknown rank lies past the end of its list, which may still determine the median.
        best_case = np.where(is_unknown, to_numpy(query_set.rows["length"], 0)[:, None] + 1, statistics)
        if value != _average_folds(query_set, metric.aggregate, best_case):
            queries = format_count(int(is_unknown.sum()), "query has", "queries have")
            reason = f"{queries} no relevant item in the list, so its rank is not known."
            return MetricResult(metric, None, reason=reason, statistics=statistics)
    return MetricResult.from_statistics(metric, statistics, value, _compute_chance(query_set, metric, inputs))


def _compute_chance(query_set: QuerySet, metric: RetrievalMetric, inputs: RetrievalInputs) -> float | None:
    sizes = to_numpy(query_set.rows["gallery"], 0)
    if metric.chance is None or not sizes.any():
        return None
    # A query with no list would have had the same gallery as the others.
    sizes = np.where(sizes > 0, sizes, sizes.max()).astype(np.int64)
    depths = np.minimum(sizes, query_set["r"] if metric.reach == "R" else metric.cutoff or sizes)
    expected = metric.chance(ChanceInputs(sizes, query_set["present"], query_set["r"], depths, metric.k))
    if expected is not None and metric.uses_ideal_gains:
        gains = query_set["gain" if query_set.task.item_type is None else "present"]
        expected = expected * gains / query_set.align(inputs.ideal_gains[metric.name], "gain", np.inf)
    return None if expected is None else _average_folds(query_set, compute_mean, expected)


def _average_folds(query_set: QuerySet, aggregate: Callable[[Array], float], values: Array) -> float:
    """COCO 1K is the mean of its folds' values."""
    if query_set.rows["fold"].null_count:
        return aggregate(values)
    folds = query_set["fold"]
    return compute_mean(np.array([aggregate(values[folds == fold]) for fold in np.flatnonzero(np.bincount(folds))]))
