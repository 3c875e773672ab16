"""Display tables of a comparison."""

from rprec.analysis.compare import ComparisonRow
from rprec.errors import format_count
from rprec.rendering.display_table import Cell, DisplayTable, build_display_table
from rprec.rendering.numbers import NumberFormat, make_p_cell
from rprec.rendering.scores import describe_clusters

# How many slices are shown after the significant regressions, which are all shown.
MAX_OTHER_SLICES = 15


def build_comparison_table(rows: list[ComparisonRow], percent: bool = False) -> DisplayTable:
    method = "Intervals are 95%, and p is Holm-adjusted over the tested rows."
    legend = [f"{method} {describe_clusters(row.context.cluster_unit for row in rows)}".strip()]
    if any(row.detectable for row in rows):
        legend.append('"detectable" is the true difference that one test, before adjustment, finds with 80% power.')
    if rows and rows[0].context.group_key:
        legend.append("Values are means over each group's runs, and the test counts both seeds and queries.")
    else:
        legend.append("A comparison of single runs leaves seed variance out. `rprec compare --group-by KEY` counts it.")
    return _build_table(rows, percent, "", legend)


def build_slice_table(rows: list[ComparisonRow], percent: bool = False) -> DisplayTable:
    """`rows` are in the order of `Comparison.slice_rows`."""
    if not rows:
        return DisplayTable([], [], legend=["No slice could be tested."])
    regression_count = sum(row.verdict == "worse" for row in rows)
    shown = rows[: regression_count + MAX_OTHER_SLICES]
    legend = [
        f"{regression_count:,} of {format_count(len(rows), 'slice')} got significantly worse, "
        "after Benjamini-Hochberg adjustment.",
        'Regressions come first, then the slices that depart most clearly from the overall delta ("vs overall").',
    ]
    if len(shown) < len(rows):
        legend.append(f"`rprec compare --slices --format json` lists the other {len(rows) - len(shown):,}.")
    return _build_table(shown, percent, "Slices", legend)


def _build_table(rows: list[ComparisonRow], percent: bool, title: str, legend: list[str]) -> DisplayTable:
    if not rows:
        return DisplayTable([], [], legend=["The runs have no metric in common."])
    lines = [_make_cells(row, percent) for row in rows]
    has_one_pair = len({(row.base, row.run) for row in rows}) == 1
    names = [
        name for name in lines[0] if any(line[name] != "" for line in lines) and (name != "run" or not has_one_pair)
    ]
    labels = {"base value": rows[0].base} | ({"run value": rows[0].run} if has_one_pair else {})
    header = [labels.get(name, name) for name in names]
    return build_display_table(header, ([line[name] for name in names] for line in lines), title, legend)


def _make_cells(row: ComparisonRow, percent: bool) -> dict[str, object]:
    """By column name. A column that is "" in every row is left out."""
    number_format = NumberFormat(row.context.unit, percent)
    is_slice = row.slice is not None
    interval = number_format.format_interval(row.ci_low, row.ci_high, "+")
    return {
        "run": row.run,
        "dataset": row.dataset,
        "task": row.task,
        "metric": row.metric,
        "slice": f"{row.slice_kind}: {row.slice}" if is_slice else "",
        "n": row.n if is_slice else "",
        "runs": f"{row.base_run_count} vs {row.run_count}" if row.context.group_key and not is_slice else "",
        "base value": number_format.make_cell(row.base_value),
        "run value": number_format.make_cell(row.run_value),
        "delta": number_format.make_cell(row.delta, sign="+", annotation=interval),
        "vs overall": number_format.make_cell(row.departure, sign="+") if row.departure is not None else "",
        "p adjusted": make_p_cell(row.p_adjusted),
        "wins / losses / ties": ""
        if row.wins is None or is_slice
        else Cell(f"{row.wins:,} / {row.losses:,} / {row.ties:,}", is_number=True),
        "detectable": number_format.make_cell(row.detectable) if row.detectable and not is_slice else "",
        "verdict": row.verdict,
    }
