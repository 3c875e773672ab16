"""Everything that the report shows, gathered while the store is open."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike

from rprec.analysis.compare import Comparison, compare_runs
from rprec.analysis.curves import Curve, evaluate_steps, load_history
from rprec.analysis.doctor import Finding, check_results
from rprec.analysis.galleries import Gallery, build_galleries
from rprec.analysis.slices import MIN_WORD_QUERIES, load_testable_slices
from rprec.analysis.stats.resampling import DEFAULT_RESAMPLER
from rprec.analysis.summary import Summary, summarize_runs
from rprec.analysis.table import MetricTable, compute_metric_tables
from rprec.core.options import ScoreOptions
from rprec.errors import InputError
from rprec.evaluation.evaluator import Evaluator
from rprec.evaluation.pairing import Pair, pair_runs
from rprec.evaluation.results import EvaluationResult
from rprec.evaluation.selection import RunOutputs, select_last_steps
from rprec.storage import catalog
from rprec.storage.session import Session

WEAK_SLICE_COUNT = 8


@dataclass(frozen=True)
class ReportScores:
    """`results` are those of the selected runs, after those of an implicit base. `errors` say what is left out."""

    results: list[EvaluationResult]
    selected_results: list[EvaluationResult]
    pairs: list[Pair]
    step_results: list[EvaluationResult]
    errors: list[str]


@dataclass(frozen=True)
class WeakSlice:
    """The primary metric of `result` on one slice."""

    result: EvaluationResult
    kind: str
    name: str
    value: float
    n: int


@dataclass(frozen=True)
class Report:
    """`weak_slices` stand in for the slices of `comparison` where no runs are compared."""

    scores: ReportScores
    summary: Summary
    comparison: Comparison
    findings: list[Finding]
    metric_tables: list[MetricTable]
    curves: list[Curve]
    weak_slices: list[WeakSlice]
    galleries: list[Gallery]


def evaluate_report(evaluator: Evaluator, patterns: Sequence[str], options: ScoreOptions) -> ReportScores:
    """The first run is the base. A single run with several steps has its first step as the base."""
    runs = select_last_steps(evaluator, patterns, options)
    selected = evaluator.filter_outputs([*outputs for outputs in runs], options)
    runs = list(filter(None, ([output for output in outputs if output in selected] for outputs in runs)))
    names = {output.run.name.name for output in selected}
    benchmarks = {(output.dataset, output.task) for output in selected}
    checkpoints = [
        output
        for output in catalog.list_outputs(evaluator.session)
        if output.run.name.name in names
        and output.run.name.step is not None
        and (output.dataset, output.task) in benchmarks
    ]
    if len(runs) == 1 and checkpoints and checkpoints[0].run.run_id != selected[0].run.run_id:
        runs.insert(0, [output for output in checkpoints if output.run == checkpoints[0].run])
    results = evaluator.evaluate([*outputs for outputs in runs], options, together=True)
    pairs, errors = _pair_comparable_runs(evaluator, runs[0], runs[1:], options)
    step_results = []
    if len({output.run.name for output in checkpoints}) > len({output.run.name.name for output in checkpoints}):
        try:
            step_results = evaluate_steps(evaluator, checkpoints, options)
        except InputError as error:
            errors.append(f"The curves are left out. {error}")
    return ReportScores(results, [r for r in results if r.output in selected], pairs, step_results, errors)


def build_report(session: Session, scores: ReportScores, image_dir: str | PathLike[str] | None) -> Report:
    comparison = compare_runs(session, scores.pairs, slices=True)
    return Report(
        scores,
        _add_tests(summarize_runs(session, scores.results), comparison),
        comparison,
        check_results(session, scores.selected_results),
        compute_metric_tables(session, scores.results, DEFAULT_RESAMPLER),
        _load_curves(session, scores.step_results),
        [] if scores.pairs else [*_find_weak_slices(session, result) for result in scores.selected_results],
        build_galleries(session, scores.selected_results, scores.pairs, image_dir),
    )


def _pair_comparable_runs(
    evaluator: Evaluator, base: RunOutputs, others: list[RunOutputs], options: ScoreOptions
) -> tuple[list[Pair], list[str]]:
    """The pairs, and for each run that cannot be compared with `base` the reason."""
    try:
        # One call scores all the runs on the same queries under missing="skip", as the other sections do.
        return pair_runs(evaluator, base, others, options) if others else [], []
    except InputError as error:
        if len(others) == 1:
            return [], [str(error)]
    outcomes = [_pair_comparable_runs(evaluator, base, [outputs], options) for outputs in others]
    return [*pairs for pairs, _ in outcomes], [*errors for _, errors in outcomes]


def _add_tests(summary: Summary, comparison: Comparison) -> Summary:
    """The summary takes its p-values from `comparison`, so that a dagger never contradicts a verdict."""
    p_values = {(row.run, row.dataset, row.task, row.metric): row.p_adjusted for row in comparison.rows}
    for benchmark in summary.benchmarks:
        for label, row in benchmark.rows.items():
            p_adjusted = p_values.get((label, row.dataset, row.task or "", benchmark.metric))
            benchmark.rows[label] = replace(row, p_adjusted=p_adjusted)
    return replace(summary, base=comparison.rows[0].base) if comparison.rows else summary


def _load_curves(session: Session, results: list[EvaluationResult]) -> list[Curve]:
    """Several runs need a panel for each metric, so only the primary metrics are kept."""
    names = {result.output.run.name.name: result.output.run.name.name for result in results}
    if len(names) > 1 and not results[0].query_set.options.metrics:
        results = [replace(result, scores=[result.primary_score]) for result in results]
    return load_history(session, names, results).curves if results else []


def _find_weak_slices(session: Session, result: EvaluationResult) -> list[WeakSlice]:
    score = result.primary_score
    if score.value is None or not score.metric.aggregation.is_decomposable:
        return []
    statistics = result.load_statistics(session, score)
    slices = [
        WeakSlice(result, found.kind, found.name, score.metric.aggregate(statistics[found.indexes]), len(found.indexes))
        for found in load_testable_slices(session, result)
        if MIN_WORD_QUERIES <= len(found.indexes) < len(result.query_set)
    ]
    sign = -1 if score.metric.lower_is_better else 1
    weak_slices = [found for found in slices if sign * found.value < sign * score.value]
    return sorted(weak_slices, key=lambda found: (sign * found.value, -found.n))[:WEAK_SLICE_COUNT]
