"""Scores as rows: one per metric, or one per query and metric."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from rprec.errors import format_examples
from rprec.evaluation.evaluator import compute_metrics, plan_metrics
from rprec.evaluation.results import EvaluationResult
from rprec.metrics.base import Metric, MetricResult
from rprec.metrics.registry import get_metric
from rprec.storage.catalog import OutputRecord
from rprec.storage.session import Session
from rprec.tasks.registry import list_tasks

# A fraction can be printed as a percentage. Points are ranks, or totals such as MME's.
type Unit = Literal["fraction", "points", "other"]

# CIDEr has this upper bound, and papers print it times 100 like the metrics that end at 1.
_MAX_FRACTION_BOUND = 10
_TOLERANCE = 1e-12


@dataclass(frozen=True, kw_only=True)
class ScoreRow:
    """`std` is over the queries, and `note` says why `value` is undefined."""

    run: str
    step: int | None
    dataset: str
    task: str
    metric: str
    value: float | None
    n: int
    std: float | None
    chance: float | None
    protocol: str
    missing: int
    empty: int
    short: int
    note: str | None


def build_score_row(result: EvaluationResult, score: MetricResult) -> ScoreRow:
    counts = result.query_set.counts
    return ScoreRow(
        **result.output.identity,
        metric=score.metric.name,
        value=score.value,
        n=len(result.query_set),
        std=score.std,
        chance=score.chance,
        protocol=result.protocol,
        missing=counts.get("missing", 0),
        empty=counts.get("empty", 0),
        short=counts.get("short", 0),
        note=score.reason,
    )


def load_query_scores(session: Session, results: list[EvaluationResult]) -> pa.Table:
    """One row of `run, step, dataset, task, metric, query, value` per query and metric."""
    tables = []
    for result in results:
        query_ids = result.query_set.load_entries(session)["id"]
        for score in result.scores:
            columns = {
                name: pa.repeat(pa.scalar(value, pa.int64() if name == "step" else pa.string()), len(query_ids))
                for name, value in {**result.output.identity, "metric": score.metric.name}.items()
            }
            values = np.ascontiguousarray(result.load_values(session, score))
            tables.append(pa.table(columns | {"query": query_ids, "value": pa.array(values, mask=np.isnan(values))}))
    return pa.concat_tables(tables)


def add_companion_scores(session: Session, results: list[EvaluationResult]) -> list[EvaluationResult]:
    """The results with each metric's companion, where any value of it differs. These scores are not stored."""
    companions = [_compute_companions(session, result) for result in results]
    differing = {
        (result.protocol, companion.metric)
        for result, pairs in zip(results, companions, strict=True)
        for score, companion in pairs
        if abs((score.value or 0) - (companion.value or 0)) > _TOLERANCE
    }
    return [
        replace(result, scores=result.scores + [s for _, s in pairs if (result.protocol, s.metric) in differing])
        for result, pairs in zip(results, companions, strict=True)
    ]


def collect_notes(results: Iterable[EvaluationResult]) -> list[str]:
    """Each distinct remark once, with the runs and the benchmark that it is about."""
    runs: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for result in results:
        reasons = [f"{score.metric.name} is undefined: {score.reason}" for score in result.scores if score.reason]
        for note in result.query_set.notes + reasons:
            runs[format_benchmark(result.output), note][str(result.output.run.name)] = None
    return [f"{format_examples(names)} on {benchmark}: {note}" for (benchmark, note), names in runs.items()]


def collect_explanations(results: Iterable[EvaluationResult]) -> list[str]:
    """The definitions of metrics that are easy to confuse, where a query has several relevant items."""
    explanations = (
        score.metric.explanation
        for result in results
        for score in result.scores
        if score.metric.explanation and result.query_set["r"].max() > 1
    )
    return list(dict.fromkeys(explanations))


def format_benchmark(output: OutputRecord) -> str:
    """The dataset's name, and the task's where such a dataset has several: "textvqa", "coco t2i"."""
    has_one_task = len(list_tasks(output.dataset.kind)) == 1
    is_redundant = has_one_task or output.dataset.name.lower() == output.task.name
    return output.dataset.name if is_redundant else f"{output.dataset.name} {output.task.name}"


def get_unit(metric: Metric, values: Iterable[float | None]) -> Unit:
    """The unit of a metric without bounds, such as a user's, is inferred from its `values`."""
    if metric.bounds:
        return "points" if metric.is_total else "fraction" if metric.bounds[1] <= _MAX_FRACTION_BOUND else "other"
    if metric.perfect_value is not None:
        return "points"
    return "fraction" if all(abs(value or 0) <= 1 for value in values) else "other"


def mark_best(values: Sequence[float | None], lower_is_better: bool) -> list[bool]:
    """Which values are the best. None is, unless there are two to compare."""
    defined = [value for value in values if value is not None]
    best = (min if lower_is_better else max)(defined, default=0)
    return [len(defined) > 1 and value is not None and abs(value - best) < _TOLERANCE for value in values]


def _compute_companions(session: Session, result: EvaluationResult) -> list[tuple[MetricResult, MetricResult]]:
    """Each score whose companion was not requested, with the companion's score."""
    names = {score.metric.name for score in result.scores}
    scores = {
        get_metric(name, result.task.metric_group): score
        for score in result.scores
        if (name := score.metric.companion) and name not in names and score.value is not None
    }
    if not scores:
        return []
    planned = plan_metrics(result.query_set, list(scores))
    companions, _ = compute_metrics(session, result.query_set, [m for m in scores if planned.get(m, "") is None])
    return [(scores[companion.metric], companion) for companion in companions if companion.value is not None]
