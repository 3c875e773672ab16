"""The display table of runs by benchmarks."""

from rprec.analysis.stats.corrections import SIGNIFICANCE_LEVEL
from rprec.analysis.summary import Benchmark, Summary
from rprec.rendering.display_table import DAGGER, Cell, DisplayTable, make_cell
from rprec.rendering.numbers import UNDEFINED, NumberFormat
from rprec.rendering.scores import INTERVAL_LEGEND, describe_deviations


def build_summary_table(summary: Summary, percent: bool = False) -> DisplayTable:
    label_names = [summary.group_key, "runs"] if summary.group_key else ["run"]
    lines = []
    for label in summary.labels:
        run_count = max((column.rows[label].run_count for column in summary.columns if label in column.rows), default=0)
        run_counts = [make_cell(run_count)] if summary.group_key else []
        cells = (_make_cell(column, label, run_count, percent) for column in summary.columns)
        lines.append([Cell(label), *run_counts, *cells])
    return DisplayTable(
        [*label_names, *(column.name for column in summary.columns)],
        lines,
        footnotes=[*_describe_values(summary), *_describe_marks(summary)],
        subheader=[""] * len(label_names) + [c.metric + " ↓" * c.lower_is_better for c in summary.columns],
    )


def _make_cell(column: Benchmark, label: str, run_count: int, percent: bool) -> Cell:
    if (row := column.rows.get(label)) is None:
        return UNDEFINED
    is_significant = row.p_adjusted is not None and row.p_adjusted < SIGNIFICANCE_LEVEL
    number_format = NumberFormat(column.unit, percent)
    shortfall = f" ({row.run_count} of {run_count} runs)" * (row.run_count < run_count)
    return number_format.make_cell(
        row.value,
        std=row.std,
        is_best=row.best,
        mark=DAGGER * is_significant,
        annotation=(number_format.format_interval(row.ci_low, row.ci_high) + shortfall).strip(),
    )


def _describe_values(summary: Summary) -> list[str]:
    sentences = [describe_deviations(summary.group_key)] if summary.group_key else []
    if any(row.ci_low is not None for row in summary.rows):
        sentences.append(INTERVAL_LEGEND)
    if summary.average is None:
        return sentences
    scaled = {f"{b.metric} as a share of {b.divisor:,g}" for b in summary.benchmarks if b.divisor not in (None, 1)}
    if scaled:
        sentences.append(f"The average takes {' and '.join(sorted(scaled))}.")
    if excluded := [f"{b.name} ({b.metric})" for b in summary.benchmarks if b.divisor is None]:
        sentences.append(f"The average leaves out {', '.join(excluded)}, whose scale or direction differs.")
    if len(summary.average.rows) < len(summary.labels):
        sentences.append("A run that lacks a benchmark has no average.")
    return sentences


def _describe_marks(summary: Summary) -> list[str]:
    if summary.base is None:
        return []
    test = "t-test over runs and queries" if summary.group_key else "paired test over queries, without seed variance"
    sentences = [
        f"{DAGGER}: differs significantly from {summary.base} ({test}; Holm-adjusted p < {SIGNIFICANCE_LEVEL})."
    ]
    if summary.average:
        sentences.append("The average is not tested.")
    return sentences
