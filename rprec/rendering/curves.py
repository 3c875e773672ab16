"""Curves as tables of steps."""

import numpy as np

from rprec.analysis.curves import Curve
from rprec.rendering.display_table import Cell, DisplayTable, build_display_table, make_cell
from rprec.rendering.plots import Panel

MAX_SCALAR_ROW_COUNT = 20


def build_curve_tables(panels: list[Panel]) -> list[DisplayTable]:
    """A scalar is shown at the evaluated steps, or where it has none of them at evenly spaced steps."""
    evaluated_steps = [*curve.steps for panel in panels for curve in panel.lines.values() if curve.benchmark]
    tables = []
    for panel in panels:
        curves = list(panel.lines.values())
        steps = all_steps = np.unique(np.concatenate([curve.steps for curve in curves]))
        if not curves[0].benchmark:
            steps = np.intersect1d(all_steps, np.array(evaluated_steps, np.int64))
            if len(steps) < 2:
                steps = np.unique(all_steps[np.linspace(0, len(all_steps) - 1, MAX_SCALAR_ROW_COUNT, dtype=int)])
        legend = [f"{len(steps):,} of {len(all_steps):,} steps. JSON and CSV have all."] * (len(steps) < len(all_steps))
        legend += ["Mean ± standard deviation over the runs of each group."] * (curves[0].deviations is not None)
        header = ["step", *(label or curve.metric for label, curve in panel.lines.items())]
        rows = ([step, *(_build_cell(curve, step) for curve in curves)] for step in steps.tolist())
        tables.append(build_display_table(header, rows, panel.title, legend))
    return tables


def _build_cell(curve: Curve, step: int) -> Cell:
    index = np.searchsorted(curve.steps, step)
    if index == len(curve.steps) or curve.steps[index] != step:
        return Cell("")
    value, deviation = curve.values[index], np.nan if curve.deviations is None else curve.deviations[index]
    text = "n/a" if np.isnan(value) and curve.benchmark else make_cell(value).text
    return Cell(text, is_number=True, deviation="" if np.isnan(deviation) else make_cell(deviation).text)
