"""The report as HTML. Jinja escapes every text, and the page loads nothing from outside."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from jinja2 import Environment, PackageLoader, StrictUndefined

from rprec.analysis.compare import ComparisonRow
from rprec.analysis.report import Report, WeakSlice
from rprec.analysis.scores import collect_explanations, collect_notes, format_benchmark
from rprec.core.names import RunName
from rprec.errors import format_examples
from rprec.rendering.comparison import build_comparison_table, build_slice_table
from rprec.rendering.display_table import DisplayTable, build_display_table
from rprec.rendering.numbers import NumberFormat
from rprec.rendering.plots import build_panels, render_panels
from rprec.rendering.report.cards import build_card, format_gallery_title
from rprec.rendering.report.images import encode_images, to_data_uri
from rprec.rendering.report.queries import build_queries
from rprec.rendering.scores import INTERVAL_LEGEND, build_metric_table, describe_clusters
from rprec.rendering.summary import build_summary_table
from rprec.rendering.verdicts import format_verdicts
from rprec.version import __version__

# Beyond this many tiles, only significant regressions get one.
MAX_TILE_COUNT = 15


@dataclass(frozen=True)
class Tile:
    dataset: str
    benchmark: str
    metric: str
    run: str
    value: str
    detail: str
    verdict: str


def render_report(report: Report) -> str:
    results = report.scores.results
    rows = sorted(report.comparison.rows, key=lambda row: row.verdict != "worse")
    slice_rows = report.comparison.slice_rows
    slice_table = build_slice_table(_clear_tasks(slice_rows)) if rows else _build_weak_table(report.weak_slices)
    queries = build_queries(report, rows, slice_rows[: len(slice_table.rows)])
    galleries = [(gallery, [build_card(gallery, row) for row in gallery.rows]) for gallery in report.galleries]
    image_uris = encode_images(dict.fromkeys(path for _, cards in galleries for card in cards for path in card.paths))
    cluster_units = [table.cluster_unit for table in report.metric_tables if table.cluster_unit]
    environment = Environment(
        loader=PackageLoader("rprec.rendering.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"benchmark": format_benchmark, "gallery_title": format_gallery_title}
    return environment.get_template("report.html").render(
        report=report,
        title=_format_title(report),
        datasets=[result.output.dataset.name for result in results],
        verdicts=format_verdicts(report.comparison.rows) if rows else [],
        summary_table=build_summary_table(report.summary),
        tiles=_build_tiles(report),
        comparison_table=build_comparison_table(_clear_tasks(rows)) if rows else None,
        problems=_group_problems(report),
        notes=collect_notes(results) + report.summary.notes,
        score_tables=map(build_metric_table, report.metric_tables),
        score_legend=[INTERVAL_LEGEND, describe_clusters(cluster_units), *collect_explanations(results)],
        plots=list(_render_plots(report)),
        slice_table=replace(slice_table, title=""),
        galleries=galleries,
        image_indexes={path: index for index, path in enumerate(image_uris)},
        unembedded_uris=image_uris,
        queries=queries,
        version=__version__,
    )


def _format_title(report: Report) -> str:
    if compared := dict.fromkeys(row.run for row in report.comparison.rows):
        return f"{format_examples(compared)} against {report.summary.base}"
    return format_examples(report.summary.labels)


def _clear_tasks(rows: list[ComparisonRow]) -> list[ComparisonRow]:
    """A task is shown only where the dataset alone does not name the benchmark."""
    return [replace(row, task="") if row.context.benchmark == row.dataset else row for row in rows]


def _build_tiles(report: Report) -> list[Tile]:
    """The summary's values with their verdicts, regressions first. A base has no tile."""
    comparisons = {(row.run, row.dataset, row.task, row.metric): row for row in report.comparison.rows}
    labels = [label for label in report.summary.labels if label != report.summary.base]
    tiles = []
    for benchmark in report.summary.benchmarks:
        number_format = NumberFormat(benchmark.unit, percent=False)
        for label, row in benchmark.rows.items():
            if label in labels and row.value is not None:
                comparison = comparisons.get((label, row.dataset, row.task or "", benchmark.metric))
                names = row.dataset, benchmark.name, benchmark.metric, label if len(labels) > 1 else ""
                tiles.append(Tile(*names, number_format.format(row.value), *_describe_change(comparison)))
    tiles.sort(key=lambda tile: tile.verdict != "worse")
    return tiles if len(tiles) <= MAX_TILE_COUNT else [tile for tile in tiles if tile.verdict == "worse"]


def _describe_change(row: ComparisonRow | None) -> tuple[str, str]:
    if row is None or row.delta is None or row.base_value is None:
        return "", ""
    number_format = NumberFormat(row.context.unit, percent=False)
    return f"{number_format.format(row.delta, '+')} from {number_format.format(row.base_value)}", row.verdict


def _group_problems(report: Report) -> list[dict[str, object]]:
    """Each distinct error or warning of a dataset once, errors first, with the runs that it is about."""
    benchmarks = {(r.output.dataset.name, r.task.name): format_benchmark(r.output) for r in report.scores.results}
    subjects = defaultdict(list)
    for finding in sorted(report.findings, key=lambda finding: finding["level"]):
        if finding["level"] in ("error", "warning") and finding["run"] and finding["dataset"] and finding["task"]:
            run, benchmark = RunName(finding["run"], finding["step"]), benchmarks[finding["dataset"], finding["task"]]
            subjects[finding["level"], finding["dataset"], finding["message"]].append(f"{run} on {benchmark}")
    return [
        {"level": level, "dataset": dataset, "message": message, "subject": format_examples(names, 6)}
        for (level, dataset, message), names in subjects.items()
    ]


def _render_plots(report: Report) -> Iterator[dict[str, str | None]]:
    for panel in build_panels(report.curves):
        uri = to_data_uri("image/svg+xml", render_panels([panel], "svg"))
        yield {"title": panel.title, "dataset": next(iter(panel.lines.values())).dataset, "uri": uri}


def _build_weak_table(slices: list[WeakSlice]) -> DisplayTable:
    rows = []
    for found in slices:
        output, score = found.result.output, found.result.primary_score
        names = [output.run.name, output.dataset.name, output.task.name, score.metric.name]
        rows.append([*names, f"{found.kind}: {found.name}", found.n, found.value, score.value])
    header = ["run", "dataset", "task", "metric", "slice", "n", "value", "overall"]
    return build_display_table(header, rows, legend=["The weakest slices of each run. They are not tested."])
