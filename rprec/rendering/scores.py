"""Display tables of scores: one line per metric, or runs by metrics."""

from collections.abc import Iterable, Mapping, Sequence

from rprec.analysis.scores import format_benchmark
from rprec.core.names import RunName
from rprec.rendering.display_table import Cell, DisplayTable, build_display_table
from rprec.rendering.numbers import UNDEFINED, NumberFormat
lazy from rprec.analysis.samples import ClusterUnit
lazy from rprec.analysis.table import MetricTable, TableRow

INTERVAL_LEGEND = "In brackets: the 95% confidence interval."


def build_score_table(
    rows: Sequence[Mapping[str, object]], columns: list[str], legend: Iterable[str] = ()
) -> DisplayTable:
    """The run, dataset, task and metric of each row, then `columns`. Steps and chance are shown where a row has one."""
    names = [
        name
        for name in ("run", "step", "dataset", "task", "metric", *columns)
        if name not in ("step", "chance") or any(row[name] is not None for row in rows)
    ]
    lines = ([UNDEFINED if name == "value" and row[name] is None else row[name] for name in names] for row in rows)
    return build_display_table(names, lines, legend=legend)


def build_metric_table(table: MetricTable, percent: bool = False) -> DisplayTable:
    formats = {metric: NumberFormat(unit, percent) for metric, unit in table.units.items()}
    lines = []
    for line in table.lines:
        first = next(iter(line.values()))
        run_counts = [max(row.run_count for row in line.values())] if table.group_key else []
        cells = (_make_cell(line.get(metric), number_format, table) for metric, number_format in formats.items())
        lines.append([str(RunName(first.run, first.step)), *run_counts, *cells])
    if chances := {
        row.metric: formats[row.metric].make_cell(row.chance) for row in table.rows if row.chance is not None
    }:
        lines.append(["chance", *[""] * bool(table.group_key), *(chances.get(metric, "") for metric in formats)])
    benchmarks = ", ".join(dict.fromkeys(format_benchmark(result.output) for result in table.results))
    first_result = table.results[0]
    title = f"{benchmarks}: {first_result.task.format_query_count(len(first_result.query_set))}"
    legend = [describe_deviations(table.group_key)] if table.group_key else []
    if table.cluster_unit:
        legend.append(f"{INTERVAL_LEGEND} {describe_clusters([table.cluster_unit])}".strip())
    header = [table.group_key, "runs"] if table.group_key else ["run"]
    return build_display_table([*header, *formats], lines, title, legend)


def describe_deviations(group_key: str) -> str:
    return f"Values are the mean ± standard deviation over the runs with one {group_key}."


def describe_clusters(units: Iterable[ClusterUnit]) -> str:
    """Empty where every query is independent."""
    shared = sorted(set(units) - {"query"})
    return f"Queries of one {' or '.join(shared)} are not counted as independent." if shared else ""


def _make_cell(row: TableRow | None, number_format: NumberFormat, table: MetricTable) -> Cell:
    if row is None:
        return Cell("")
    interval = number_format.format_interval(row.ci_low, row.ci_high)
    std = row.std if table.group_key else None
    return number_format.make_cell(row.value, std=std, is_best=row.best, annotation=interval)
