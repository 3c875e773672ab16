"""The worst queries of a run, and its worst regressions against a base."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NotRequired, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.analysis.explanations import Explanation, explain_queries, get_min_grade
from rprec.analysis.samples import align_scores, check_alignment
from rprec.errors import InputError, format_examples, format_option
from rprec.evaluation.results import EvaluationResult
from rprec.metrics.base import Metric
from rprec.storage.catalog import OutputIdentity
from rprec.storage.session import Session
from rprec.utils.arrays import Array, combine_chunks, to_numpy


class FailureRow(OutputIdentity, Explanation):
    metric: str
    value: float | None
    base: NotRequired[str]
    base_value: NotRequired[float | None]
    delta: NotRequired[float | None]
    base_first_rank: NotRequired[int | None]
    base_got: NotRequired[list[str]]
    base_got_ids: NotRequired[list[str]]
    base_extracted: NotRequired[str | None]


@dataclass(frozen=True)
class FailureList:
    """`total` of `query_count` queries failed, or are worse than in `base`. A graded metric alone has no total."""

    result: EvaluationResult
    base: EvaluationResult | None
    metric: Metric
    rows: list[FailureRow]
    total: int | None
    query_count: int
    slices: Sequence[str]
    is_sample: bool


def find_failures(
    session: Session,
    result: EvaluationResult,
    base: EvaluationResult | None = None,
    *,
    max_count: int = 10,
    slices: Sequence[str] = (),
    sample_seed: int | None = None,
) -> FailureList | None:
    """The `max_count` worst, or with `sample_seed` a random sample. None where no metric has per-query values.

    `slices` are of the form `KIND=VALUE`. A query must be in one of those of each kind.
    """
    if (metric := _choose_metric(session, result, base)) is None:
        return None
    is_selected = _match_slices(session, result, slices)
    candidates = _list_candidates(session, result, base, metric)
    failed = session.fetch_table(
        "analysis/failed_queries",
        selected=candidates.filter(is_selected & to_numpy(pc.greater(candidates["regression"], 0), True)),
        metric=metric.name,
        scoring_id=result.find_scoring_id(session),
        output_id=result.output.output_id,
        space=result.task.query_type,
        min_grade=get_min_grade(result),
    )
    listed = failed.slice(0, max_count)
    if sample_seed is not None:
        listed = failed.take(np.sort(np.random.default_rng(sample_seed).permutation(len(failed))[:max_count]))
    rows = _build_rows(session, result, base, metric, listed)
    total = None if base is None and metric.perfect_value is None else len(failed)
    return FailureList(result, base, metric, rows, total, int(is_selected.sum()), slices, sample_seed is not None)


def check_slices_found(session: Session, failure_lists: list[FailureList]) -> None:
    """Refuse slices that select no query of any task."""
    if failure_lists and not any(failures.query_count for failures in failure_lists):
        result = failure_lists[0].result
        rows = session.fetch_rows("analysis/largest_slices", **_get_slice_arguments(result))
        raise InputError(
            f"No query of the {result.output} is in {' and '.join(failure_lists[0].slices)}. The view query_slices "
            f"lists its slices, such as: {format_examples((row['example'] for row in rows), 20) or 'none'}."
        )


def _choose_metric(session: Session, result: EvaluationResult, base: EvaluationResult | None) -> Metric | None:
    """Of the metrics that both runs have for each query, the first requested one, or else the primary one."""
    base_metrics = [score.metric for score in (base or result).scores if score.value is not None]
    metrics = {
        score.metric.name: score.metric
        for score in result.scores
        if score.value is not None
        and score.metric in base_metrics
        and (score.metric.aggregation.is_decomposable or not np.isnan(result.load_values(session, score)).all())
    }
    if not metrics or result.query_set.options.metrics:
        return next(iter(metrics.values()), None)
    return metrics[result.task.choose_primary_metric(result.output.dataset, list(metrics))]


def _list_candidates(
    session: Session, result: EvaluationResult, base: EvaluationResult | None, metric: Metric
) -> pa.Table:
    """For each query its key, its value in the base, and by how much the run is worse. Those are null with no base."""
    base_values = regressions = np.full(len(result.query_set), np.nan)
    if base:
        check_alignment(session, base, result)
        scores = [next(score for score in side.scores if score.metric == metric) for side in (result, base)]
        aligned = align_scores(session, [result, base], scores)
        # NaN is a rank beyond the end of a list.
        values = np.nan_to_num(aligned.values[:, aligned.order.positions], nan=2.0**40)
        regressions = (values[0] - values[1]).round(9) * (1 if metric.lower_is_better else -1)
        base_values = aligned.statistics[1][aligned.order.positions, 0]
    return pa.table(
        {
            "query_key": result.query_set.rows["query_key"],
            "base_value": pa.array(base_values, mask=np.isnan(base_values)),
            "regression": pa.array(regressions, mask=np.isnan(regressions)),
        }
    )


def _match_slices(session: Session, result: EvaluationResult, slices: Sequence[str]) -> Array:
    """A mask over the result's queries."""
    if not slices:
        return np.ones(len(result.query_set), bool)
    kinds, separators, values = map(list, zip(*(text.partition("=") for text in slices), strict=True))
    if not all(separators):
        text = slices[separators.index("")]
        raise InputError(f'{format_option("slice")} takes KIND=VALUE, such as answer_type=number, and not "{text}".')
    requested = pa.table({"kind": kinds, "slice": values})
    members = session.fetch_table(
        "analysis/slice_members", requested=requested, kinds=kinds, **_get_slice_arguments(result)
    )
    return np.isin(result.query_set["query_key"], to_numpy(members["query_key"]))


def _get_slice_arguments(result: EvaluationResult) -> dict[str, object]:
    return {"dataset_id": result.output.dataset.dataset_id, "space": result.task.query_type}


def _build_rows(
    session: Session, result: EvaluationResult, base: EvaluationResult | None, metric: Metric, listed: pa.Table
) -> list[FailureRow]:
    def explain(side: EvaluationResult) -> list[Explanation]:
        entries = side.query_set.load_entries(session)
        positions = pc.index_in(listed["query"], value_set=combine_chunks(entries["id"]))
        return explain_queries(session, side, entries.take(positions))

    rows = [
        cast("FailureRow", {**result.output.identity, "metric": metric.name, **explanation, "value": value})
        for explanation, value in zip(explain(result), listed["value"].to_pylist(), strict=True)
    ]
    if base:
        for row, explanation, value in zip(rows, explain(base), listed["base_value"].to_pylist(), strict=True):
            row["base"] = str(base.output.run.name)
            row["base_value"] = value
            row["delta"] = None if row["value"] is None else row["value"] - value
            row["base_first_rank"] = explanation["first_rank"]
            row["base_got"] = explanation["got"]
            row["base_got_ids"] = explanation["got_ids"]
            row["base_extracted"] = explanation["extracted"]
    return rows
