"""The SQL under each section. It lists the rows that the section shows, and reads their scores from the views."""

import re
from collections.abc import Iterable, Sequence

from rprec.analysis.compare import ComparisonRow
from rprec.analysis.report import Report
from rprec.evaluation.pairing import Pair
from rprec.evaluation.results import EvaluationResult
from rprec.utils.sql_files import read_sql

type Value = str | float | list[str] | None
type Row = Sequence[Value]


def build_queries(report: Report, rows: list[ComparisonRow], slice_rows: list[ComparisonRow]) -> dict[str, str]:
    """`rows` and `slice_rows` are the compared rows in the order in which they are shown."""
    results = report.scores.results
    pairs = {(str(p.run.output.run.name), p.base.output.dataset.name, p.base.task.name): p for p in report.scores.pairs}
    run_names = [result.output.run.name.name for result in results]

    def identify_comparison(row: ComparisonRow) -> Row:
        return _identify_pair(pairs[row.run, row.dataset, row.task], row.metric)

    def fill(name: str, rows: Iterable[Row], metrics: Iterable[str] = (), **counts: int) -> str:
        """The SQL is for any DuckDB client, so its parameters are written out."""
        lines = [f"\n    ({_format_list([position, *row])})" for position, row in enumerate(rows, start=1)]
        texts = {"rows": ",".join(lines) + "\n", "runs": _format_list(dict.fromkeys(run_names))}
        texts |= {"metrics": _format_list(dict.fromkeys(metrics))} | {key: str(n) for key, n in counts.items()}
        script = read_sql(name).replace("($rows)", "$rows")
        return re.sub(r"\$([a-z_]+)", lambda match: texts[match[1]], script).replace("values \n", "values\n").strip()

    term_count = sum(bool(benchmark.divisor) for benchmark in report.summary.benchmarks)
    weak_slices = [
        (*_identify(found.result, found.result.primary_score.metric.name), found.kind, found.name)
        for found in report.weak_slices
    ]
    slices = [(*identify_comparison(row), row.slice_kind, row.slice) for row in slice_rows]
    scores = [_identify(r, name) for table in report.metric_tables for r in table.results for name in table.units]
    curves = [(c.run, c.dataset, c.task, c.metric, c.protocol) for c in report.curves if c.benchmark]
    failure_metrics = [row["metric"] for gallery in report.galleries for row in gallery.rows]
    return {
        "summary": fill("report/summary", _list_summary_rows(report), term_count=term_count),
        "verdict": fill("report/verdict", map(identify_comparison, rows)),
        "scores": fill("report/scores", scores),
        "curves": fill("report/curves", curves),
        "slices": fill("report/slices", slices, (row.metric for row in slice_rows)),
        "weak_slices": fill("report/weak_slices", weak_slices, (str(row[3]) for row in weak_slices)),
        "failures": fill("report/failures", _list_failure_rows(report), failure_metrics),
    }


def _list_summary_rows(report: Report) -> list[Row]:
    results = {(str(r.output.run.name), r.output.dataset.name, r.task.name): r for r in report.scores.results}
    return [
        (*_identify(results[label, row.dataset, row.task or ""], benchmark.metric), benchmark.divisor)
        for label in report.summary.labels
        for benchmark in report.summary.benchmarks
        if (row := benchmark.rows.get(label))
    ]


def _list_failure_rows(report: Report) -> list[Row]:
    rows: list[Row] = []
    for gallery in report.galleries:
        if (regressions := gallery.regressions) and regressions.base and regressions.rows:
            identity = _identify_pair(Pair([regressions.base], [regressions.result]), regressions.metric.name)
            rows.append((*identity, [row["query"] for row in regressions.rows]))
        if queries := [row["query"] for row in gallery.rows if "base" not in row]:
            *names, protocol = _identify(gallery.failures.result, gallery.failures.metric.name)
            rows.append((None, *names, None, protocol, queries))
    return rows


def _identify(result: EvaluationResult, metric: str) -> Row:
    return str(result.output.run.name), result.output.dataset.name, result.task.name, metric, result.protocol


def _identify_pair(pair: Pair, metric: str) -> Row:
    base, *names = _identify(pair.base, metric)
    return base, str(pair.run.output.run.name), *names, pair.run.protocol


def _format_list(values: Iterable[Value]) -> str:
    return ", ".join(map(_format_literal, values))


def _format_literal(value: Value) -> str:
    if isinstance(value, list):
        return f"[{_format_list(value)}]"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "null" if value is None else str(value)
