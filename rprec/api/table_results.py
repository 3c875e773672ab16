"""The `Result` of `table` and of `compare`."""

from dataclasses import replace

from rprec.analysis.compare import compare_runs
from rprec.analysis.extractor_effects import describe_extractor_effects
from rprec.analysis.groups import describe_ungrouped_runs
from rprec.analysis.scores import add_companion_scores, collect_explanations, collect_notes, format_benchmark, get_unit
from rprec.analysis.stats.resampling import Resampler
from rprec.analysis.summary import summarize_runs
from rprec.analysis.table import compute_metric_tables
from rprec.evaluation.pairing import Pair
from rprec.evaluation.protocols import describe_differences
from rprec.evaluation.results import EvaluationResult
from rprec.rendering.comparison import build_comparison_table, build_slice_table
from rprec.rendering.numbers import NumberFormat
from rprec.rendering.result import Result
from rprec.rendering.scores import build_metric_table
from rprec.rendering.summary import build_summary_table
from rprec.rendering.verdicts import describe_untested, format_verdicts
from rprec.storage.session import Session


def build_table_result(
    session: Session, results: list[EvaluationResult], resampler: Resampler | None, group_key: str | None, percent: bool
) -> Result:
    displayed = add_companion_scores(session, results)
    tables = compute_metric_tables(session, displayed, resampler, group_key)
    display_tables = [build_metric_table(table, percent) for table in tables]
    display_tables[-1].legend.extend(collect_explanations(displayed))
    requested = {(result.protocol, score.metric.name) for result in results for score in result.scores}
    rows = [row for table in tables for row in table.rows if (row.protocol, row.metric) in requested]
    notes = collect_notes(results) + describe_ungrouped_runs(results, group_key)
    notes += _describe_split_tables([table.results[0] for table in tables])
    exclude = ["ci_low", "ci_high"] * (resampler is None) + ["run_count"] * (group_key is None)
    return Result.of(rows, display_tables, notes, exclude=exclude)


def build_summary_result(
    session: Session,
    results: list[EvaluationResult],
    base: str | None,
    group_key: str | None,
    resampler: Resampler,
    ci: bool,
    percent: bool,
) -> Result:
    summary = summarize_runs(session, results, base, group_key, resampler, ci)
    table = build_summary_table(summary, percent)
    table.legend.extend(_describe_companions(session, results, percent))
    shown = {benchmark.metric for benchmark in summary.benchmarks}
    notes = collect_notes(replace(r, scores=[s for s in r.scores if s.metric.name in shown]) for r in results)
    notes += summary.notes + describe_ungrouped_runs(results, group_key)
    for label in summary.labels:
        if comparisons := [row for row in summary.comparisons if row.run == label]:
            notes += describe_untested(comparisons)
    exclude = (
        ["ci_low", "ci_high"] * (not ci) + ["p_adjusted"] * (base is None) + ["std", "run_count"] * (group_key is None)
    )
    return Result.of(summary.rows, [table], notes, exclude=exclude)


def build_comparison_result(
    session: Session, pairs: list[Pair], slices: bool, resampler: Resampler, percent: bool
) -> Result:
    comparison = compare_runs(session, pairs, slices, resampler)
    results = list({(r.output.output_id, r.protocol): r for pair in pairs for r in pair.results}.values())
    table = build_comparison_table(comparison.rows, percent)
    legend = [*format_verdicts(comparison.rows, percent), *table.legend]
    tables = [replace(table, legend=legend + _describe_companions(session, results, percent))]
    if slices:
        tables.append(build_slice_table(comparison.slice_rows, percent))
    exclude = ["context"] + ["slice_kind", "slice", "departure"] * (not slices)
    exclude += ["base_run_count", "run_count"] * all(pair.group_key is None for pair in pairs)
    rows = map(vars, comparison.rows + comparison.slice_rows)
    notes = collect_notes(results) + describe_extractor_effects(session, pairs, comparison.rows, resampler)
    return Result.of(rows, tables, notes, exclude=exclude)


def _describe_split_tables(results: list[EvaluationResult]) -> list[str]:
    """Why one benchmark has several tables. `results` has one result of each table."""
    firsts: dict[str, EvaluationResult] = {}
    notes = []
    for result in results:
        benchmark = format_benchmark(result.output)
        if (first := firsts.setdefault(benchmark, result)) is not result:
            reason = describe_differences(result.terms, first.terms) or "only one of them names its gallery."
            notes.append(
                f"On {benchmark}, {result.output.run.name} is not in the table of {first.output.run.name}: {reason}"
            )
    return notes


def _describe_companions(session: Session, results: list[EvaluationResult], percent: bool) -> list[str]:
    """The values of companion metrics as sentences, for a table whose rows or columns are tested or averaged."""
    displayed = add_companion_scores(session, results)
    values: dict[str, list[str]] = {}
    for result, extended in zip(results, displayed, strict=True):
        for score in extended.scores[len(result.scores) :]:
            text = NumberFormat(get_unit(score.metric, [score.value]), percent).format(score.value or 0)
            subject = f"{score.metric.name} on {format_benchmark(result.output)}"
            values.setdefault(subject, []).append(f"{text} for {result.output.run.name}")
    sentences = [f"{subject} is {', '.join(texts)}." for subject, texts in values.items()]
    return sentences + collect_explanations(displayed) if sentences else []
