"""The summary table: runs by benchmarks, with an average."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from statistics import fmean

from rprec.analysis.compare import ComparisonRow, compare_runs
from rprec.analysis.groups import compute_mean_and_std, find_scores, list_metrics, list_values
from rprec.analysis.scores import Unit, format_benchmark, get_unit, mark_best
from rprec.analysis.stats.resampling import DEFAULT_RESAMPLER, Resampler
from rprec.analysis.table import compute_interval
from rprec.errors import format_examples, format_option
from rprec.evaluation.pairing import Pair, get_label
from rprec.evaluation.protocols import describe_differences
from rprec.evaluation.results import EvaluationResult
from rprec.metrics.base import Metric
from rprec.storage.session import Session

AVERAGE = "average"


@dataclass(frozen=True, kw_only=True)
class SummaryRow:
    """For a group, `run` is its label, and `value` and `std` are over its `run_count` runs."""

    run: str
    step: int | None
    dataset: str
    task: str | None = None
    metric: str | None = None
    value: float | None
    std: float | None
    run_count: int
    ci_low: float | None = None
    ci_high: float | None = None
    best: bool = False
    p_adjusted: float | None = None


@dataclass(frozen=True)
class Benchmark:
    """One column, with its rows by label. It enters the average as `value / divisor`, or not at all."""

    name: str
    metric: str
    unit: Unit
    lower_is_better: bool
    divisor: float | None
    rows: dict[str, SummaryRow]
    # By label and run id, the values that `rows` are the means of.
    run_values: dict[str, dict[int, float]] = field(repr=False)


@dataclass(frozen=True)
class Summary:
    """`labels` name the runs or groups. `comparisons` are the tests against `base`."""

    labels: list[str]
    benchmarks: list[Benchmark]
    average: Benchmark | None
    base: str | None
    group_key: str | None
    comparisons: list[ComparisonRow]
    notes: list[str]

    @property
    def columns(self) -> list[Benchmark]:
        return [*self.benchmarks, *filter(None, [self.average])]

    @property
    def rows(self) -> list[SummaryRow]:
        return [column.rows[label] for label in self.labels for column in self.columns if label in column.rows]


def summarize_runs(
    session: Session,
    results: list[EvaluationResult],
    base: str | None = None,
    group_key: str | None = None,
    resampler: Resampler = DEFAULT_RESAMPLER,
    ci: bool = False,
) -> Summary:
    """`base` is a label. A benchmark has the metrics that were requested by name, or else its primary one."""
    labels = list(dict.fromkeys(get_label(result.output, group_key) for result in results))
    by_benchmark = defaultdict(list)
    for result in results:
        by_benchmark[result.output.dataset.dataset_id, result.task.name].append(result)
    benchmarks, pairs, notes = [], [], []
    for _, members in sorted(by_benchmark.items(), key=lambda item: item[0][0]):
        groups, benchmark_notes = _group_comparable_results(members, base, group_key)
        notes += benchmark_notes
        for metric in _choose_metrics([result for group in groups.values() for result in group]):
            benchmark = _build_benchmark(groups, metric, group_key)
            benchmarks.append(benchmark)
            for label, group in groups.items():
                if ci and (interval := compute_interval(session, group, metric, resampler, group_key is not None)):
                    benchmark.rows[label] = replace(benchmark.rows[label], ci_low=interval.low, ci_high=interval.high)
            sides = {label: _keep_metric(group, metric) for label, group in groups.items()}
            if base and (bases := sides.pop(base, None)):
                pairs += [(benchmark, Pair(bases, runs, group_key)) for runs in sides.values() if runs]
            elif base:
                notes.append(f"{benchmark.name} ({metric.name}) is not tested, since {base} has no score on it.")
    comparisons = compare_runs(session, [pair for _, pair in pairs], resampler=resampler).rows
    for (benchmark, _), comparison in zip(pairs, comparisons, strict=True):
        benchmark.rows[comparison.run] = replace(benchmark.rows[comparison.run], p_adjusted=comparison.p_adjusted)
    if len({benchmark.metric for benchmark in benchmarks}) == 1:
        # Values of one metric can be averaged whatever its unit and direction.
        benchmarks = [replace(benchmark, divisor=benchmark.divisor or 1.0) for benchmark in benchmarks]
    notes += _describe_gaps(benchmarks, labels)
    return Summary(labels, benchmarks, _build_average(benchmarks, labels), base, group_key, comparisons, notes)


def _group_comparable_results(
    results: list[EvaluationResult], base: str | None, group_key: str | None
) -> tuple[dict[str, list[EvaluationResult]], list[str]]:
    """By label, the results under the base's protocol or else the most common one, and notes on the others."""
    counts = Counter(result.protocol for result in results)
    reference = max(
        results, key=lambda r: (get_label(r.output, group_key) == base, counts[r.protocol], len(r.query_set))
    )
    groups, excluded = defaultdict(list), defaultdict(list)
    for result in results:
        if reason := describe_differences(result.terms, reference.terms):
            excluded[reason].append(result.output.run.name)
        else:
            groups[get_label(result.output, group_key)].append(result)
    notes = [
        f"The column {format_benchmark(reference.output)} leaves out {format_examples(names)}, "
        f"which cannot be compared with {reference.output.run.name}: {reason}"
        for reason, names in excluded.items()
    ]
    return groups, notes


def _choose_metrics(results: list[EvaluationResult]) -> list[Metric]:
    first, metrics = results[0], list_metrics(results)
    if first.query_set.options.metrics:
        return metrics
    defined = [metric for metric in metrics if list_values(results, metric)] or metrics
    name = first.task.choose_primary_metric(first.output.dataset, [metric.name for metric in defined])
    return [next(metric for metric in defined if metric.name == name)]


def _keep_metric(results: list[EvaluationResult], metric: Metric) -> list[EvaluationResult]:
    """The results for which `metric` is defined, with no other score."""
    return [replace(result, scores=[s]) for result, s in find_scores(results, metric) if s.value is not None]


def _build_benchmark(groups: dict[str, list[EvaluationResult]], metric: Metric, group_key: str | None) -> Benchmark:
    rows, run_values = {}, {}
    for label, members in groups.items():
        output = members[0].output
        run_values[label] = {
            r.output.run.run_id: s.value for r, s in find_scores(members, metric) if s.value is not None
        }
        mean, std = compute_mean_and_std(list(run_values[label].values()))
        row = SummaryRow(**output.identity, metric=metric.name, value=mean, std=std, run_count=len(run_values[label]))
        rows[label] = replace(row, run=label, step=None) if group_key else row
    unit = get_unit(metric, (*values.values() for values in run_values.values()))
    divisor = 1.0 if unit == "fraction" else metric.bounds[1] if metric.bounds else None
    return Benchmark(
        format_benchmark(output),
        metric.name,
        unit,
        metric.lower_is_better,
        divisor if metric.has_direction and not metric.lower_is_better else None,
        _mark_best_rows(rows, metric.lower_is_better) if metric.has_direction else rows,
        run_values,
    )


def _build_average(benchmarks: list[Benchmark], labels: list[str]) -> Benchmark | None:
    """A run that lacks one of the averaged benchmarks has no average, and does not count in its group's."""
    terms = [(benchmark, benchmark.divisor) for benchmark in benchmarks if benchmark.divisor]
    if not terms:
        return None
    first, first_divisor = terms[0]
    rows, run_values = {}, {}
    for label in labels:
        averages = {
            run_id: fmean(benchmark.run_values[label][run_id] / divisor for benchmark, divisor in terms)
            for run_id in first.run_values.get(label, ())
            if all(run_id in benchmark.run_values.get(label, ()) for benchmark, _ in terms)
        }
        if averages:
            run_values[label] = averages
            mean, std = compute_mean_and_std(list(averages.values()))
            row = first.rows[label]
            rows[label] = SummaryRow(
                run=row.run, step=row.step, dataset=AVERAGE, value=mean, std=std, run_count=len(averages)
            )
    unit = first.unit if first_divisor == 1 else "fraction"
    rows = _mark_best_rows(rows, first.lower_is_better)
    return Benchmark(AVERAGE, "", unit, first.lower_is_better, None, rows, run_values)


def _describe_gaps(benchmarks: list[Benchmark], labels: list[str]) -> list[str]:
    notes = []
    for label in labels:
        if names := [b.name for b in benchmarks if b.divisor and not b.run_values.get(label)]:
            notes.append(f"{label} has no average, since it has no score on {format_examples(names)}.")
    return notes and [*notes, f"{format_option('dataset')} chooses the benchmarks of the summary."]


def _mark_best_rows(rows: dict[str, SummaryRow], lower_is_better: bool) -> dict[str, SummaryRow]:
    flags = mark_best([row.value for row in rows.values()], lower_is_better)
    return {label: replace(row, best=is_best) for (label, row), is_best in zip(rows.items(), flags, strict=True)}
