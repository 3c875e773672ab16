"""Runs by metrics, with one table for each protocol."""

from dataclasses import dataclass, replace
from statistics import fmean

from rprec.analysis.groups import (
    compute_mean_and_std,
    find_scores,
    list_metrics,
    list_values,
    split_by_group,
    split_by_protocol,
)
from rprec.analysis.samples import ClusterUnit, align_scores, load_query_order
from rprec.analysis.scores import ScoreRow, Unit, build_score_row, get_unit, mark_best
from rprec.analysis.stats.estimates import estimate_group_interval, estimate_interval
from rprec.analysis.stats.intervals import Interval
from rprec.analysis.stats.resampling import Resampler
from rprec.evaluation.results import EvaluationResult
from rprec.metrics.base import Metric
from rprec.storage.session import Session


@dataclass(frozen=True, kw_only=True)
class TableRow(ScoreRow):
    """For a group, `run` is its label, and `value` and `std` are over its `run_count` runs."""

    ci_low: float | None = None
    ci_high: float | None = None
    best: bool = False
    run_count: int = 1


@dataclass(frozen=True)
class MetricTable:
    """`lines` has the rows of each run or group, by metric name. `cluster_unit` is set where they have intervals."""

    results: list[EvaluationResult]
    units: dict[str, Unit]
    lines: list[dict[str, TableRow]]
    group_key: str | None
    cluster_unit: ClusterUnit | None

    @property
    def rows(self) -> list[TableRow]:
        return [row for line in self.lines for row in line.values()]


def compute_metric_tables(
    session: Session, results: list[EvaluationResult], resampler: Resampler | None = None, group_key: str | None = None
) -> list[MetricTable]:
    """With a `resampler`, the rows have confidence intervals."""
    return [_compute_table(session, members, resampler, group_key) for members in split_by_protocol(results)]


def compute_interval(
    session: Session, members: list[EvaluationResult], metric: Metric, resampler: Resampler, is_group: bool
) -> Interval | None:
    """The interval of one run's value, or of a group's mean."""
    scores = [(result, score) for result, score in find_scores(members, metric) if score.value is not None]
    if not scores or not metric.aggregation.is_decomposable:
        return None
    samples = align_scores(session, [result for result, _ in scores], [score for _, score in scores]).build_samples()
    interval = estimate_group_interval(samples, resampler) if is_group else estimate_interval(samples[0], resampler)
    if interval is None:
        return None
    value, (low, high) = fmean(list_values(members, metric)), metric.bounds or interval
    if metric.lower_is_better and metric.perfect_value is not None:
        low = max(low, metric.perfect_value)
    # Rounding errors must not move a limit past the metric's bound, or past the value.
    return Interval(min(value, max(low, round(interval.low, 12))), max(value, min(high, round(interval.high, 12))))


def _compute_table(
    session: Session, results: list[EvaluationResult], resampler: Resampler | None, group_key: str | None
) -> MetricTable:
    groups = list(split_by_group(results, group_key).items()) if group_key else [(None, [r]) for r in results]
    lines: list[dict[str, TableRow]] = [{} for _ in groups]
    units = {}
    for metric in list_metrics(results):
        units[metric.name] = get_unit(metric, list_values(results, metric))
        rows = [_build_row(session, label, members, metric, resampler) for label, members in groups]
        flags = mark_best([row.value if row else None for row in rows], metric.lower_is_better)
        for line, row, is_best in zip(lines, rows, flags, strict=True):
            if row:
                line[metric.name] = replace(row, best=is_best and metric.has_direction)
    cluster_unit = load_query_order(session, results[0]).unit if resampler else None
    return MetricTable(results, units, lines, group_key, cluster_unit)


def _build_row(
    session: Session, label: str | None, members: list[EvaluationResult], metric: Metric, resampler: Resampler | None
) -> TableRow | None:
    """`label` is None for a single run."""
    if not (scores := find_scores(members, metric)):
        return None
    row = TableRow(**vars(build_score_row(*scores[0])))
    if label is not None:
        values = list_values(members, metric)
        mean, std = compute_mean_and_std(values)
        row = replace(row, run=label, step=None, value=mean, std=std, run_count=len(values))
    interval = resampler and compute_interval(session, members, metric, resampler, is_group=label is not None)
    return replace(row, ci_low=interval.low, ci_high=interval.high) if interval else row
