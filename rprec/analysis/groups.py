"""Means and standard deviations over the runs of a group."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from rprec.errors import format_examples
from rprec.evaluation.results import EvaluationResult
from rprec.evaluation.run_metadata import find_value, get_group_label
from rprec.metrics.base import Metric, MetricResult


@dataclass(frozen=True)
class GroupScore:
    """`std` is the sample standard deviation over the `run_count` runs for which the metric is defined."""

    group: str
    dataset: str
    task: str
    metric: str
    value: float | None
    std: float | None
    run_count: int
    protocol: str


def split_by_group(results: Iterable[EvaluationResult], key: str) -> dict[str, list[EvaluationResult]]:
    """The results of one protocol by group label. A run on two copies of a dataset counts once."""
    groups: defaultdict[str, dict[int, EvaluationResult]] = defaultdict(dict)
    for result in results:
        groups[get_group_label(result.output.run, key)].setdefault(result.output.run.run_id, result)
    return {label: list(members.values()) for label, members in groups.items()}


def split_by_protocol(results: Iterable[EvaluationResult]) -> list[list[EvaluationResult]]:
    protocols = defaultdict(list)
    for result in results:
        protocols[result.protocol].append(result)
    return list(protocols.values())


def list_metrics(results: Iterable[EvaluationResult]) -> list[Metric]:
    return list(dict.fromkeys(score.metric for result in results for score in result.scores))


def find_scores(results: Iterable[EvaluationResult], metric: Metric) -> list[tuple[EvaluationResult, MetricResult]]:
    """The results that have `metric`, each with its score, which may be undefined."""
    return [(result, score) for result in results for score in result.scores if score.metric == metric]


def list_values(results: Iterable[EvaluationResult], metric: Metric) -> list[float]:
    return [score.value for _, score in find_scores(results, metric) if score.value is not None]


def compute_mean_and_std(values: Sequence[float]) -> tuple[float | None, float | None]:
    return fmean(values) if values else None, stdev(values) if len(values) > 1 else None


def compute_group_scores(results: list[EvaluationResult], key: str) -> list[GroupScore]:
    """One row per protocol, group and metric."""
    rows = []
    for protocol_results in split_by_protocol(results):
        for label, members in split_by_group(protocol_results, key).items():
            first = members[0]
            for metric in list_metrics(members):
                values = list_values(members, metric)
                names = label, first.output.dataset.name, first.task.name, metric.name
                rows.append(GroupScore(*names, *compute_mean_and_std(values), len(values), first.protocol))
    return rows


def describe_ungrouped_runs(results: list[EvaluationResult], key: str | None) -> list[str]:
    names = dict.fromkeys(r.output.run.name.name for r in results if key and find_value(r.output.run, key) is None)
    return [f'Runs without the metadata key "{key}" are shown alone: {format_examples(names, 8)}.'] if names else []
