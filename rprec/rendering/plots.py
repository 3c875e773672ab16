"""Curves as images. A colour stands for a run where there are several runs, and otherwise for a metric."""

import io
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from matplotlib import rc_context
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.lines import Line2D
lazy from matplotlib.ticker import MaxNLocator

from rprec.analysis.curves import Curve
from rprec.utils.arrays import Array

IMAGE_FORMATS = ("png", "svg", "pdf")
MAX_COLUMN_COUNT = 3
MAX_MARKER_COUNT = 30
BUCKET_COUNT = 500
# There is no red or green, which mean worse and better in the report.
_COLORS = (
    *("#1f63b5", "#e69500", "#7b45b0", "#18a9c4", "#8a5a2b", "#e377c2", "#0b2a5b", "#b5a800"),
    *("#8fb8ed", "#f5c77e", "#c5a8e3", "#96dbe6", "#c9a888", "#f3b9dd"),
)
_UNLABELLED_COLOR = "#444b57"
_MARKERS = "os^Dv"
_STYLE: Any = {
    # Names are users' text, in which a dollar sign is not mathematics.
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "svg.hashsalt": "rprec",
}


@dataclass(frozen=True)
class Panel:
    """`lines` has each curve under its legend label. `labels` are those of all panels, and index the colours."""

    title: str
    lines: dict[str, Curve]
    labels: list[str]


def build_panels(curves: Sequence[Curve]) -> list[Panel]:
    """With one run, a benchmark's fractions share a panel. With several, each metric has its own."""
    has_several_runs = len({curve.run for curve in curves}) > 1
    groups: dict[str, list[Curve]] = {}
    for curve in curves:
        shares_panel = curve.is_fraction and not has_several_runs
        groups.setdefault(curve.benchmark if curve.benchmark and shares_panel else curve.title, []).append(curve)
    labels: list[str] = []
    panels = []
    for title, group in groups.items():
        if len(group) == 1 and not has_several_runs:
            panels.append(Panel(group[0].title, {"": group[0]}, labels))
            continue
        has_several_protocols = len({curve.protocol for curve in group}) > 1
        lines = {
            (curve.run if has_several_runs else curve.metric) + f" ({curve.protocol})" * has_several_protocols: curve
            for curve in group
        }
        labels += [label for label in lines if label not in labels]
        panels.append(Panel(title, lines, labels))
    return panels


def render_panels(panels: Sequence[Panel], image_format: str) -> bytes:
    column_count = min(MAX_COLUMN_COUNT, len(panels))
    row_count = math.ceil(len(panels) / column_count)
    legend_height = 0.2 * max(math.ceil(len(panel.lines) / _count_legend_columns(panel)) for panel in panels)
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=(3.9 * column_count, (2.7 + legend_height) * row_count), layout="constrained")
        for number, panel in enumerate(panels, start=1):
            _draw_panel(figure.add_subplot(row_count, column_count, number), panel)
        buffer = io.BytesIO()
        figure.savefig(buffer, format=image_format, dpi=150)
    return buffer.getvalue()


def _draw_panel(axes: Axes, panel: Panel) -> None:
    handles = [
        _draw_curve(axes, curve, panel.labels.index(label) if label else None) for label, curve in panel.lines.items()
    ]
    axes.set(title=panel.title, xlabel="step")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 2.5, 5, 10]))
    axes.grid(alpha=0.25)
    if any(panel.lines):
        # matplotlib hides a label that starts with an underscore.
        labels = [f" {label}" for label in panel.lines]
        legend_options = {"ncols": _count_legend_columns(panel), "columnspacing": 1, "handletextpad": 0.2}
        # Below the axes, where it covers no line. The padding, in font sizes, clears the x label.
        axes.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=4, **legend_options)


def _count_legend_columns(panel: Panel) -> int:
    return max(1, 50 // (max(map(len, panel.lines)) + 8))


def _draw_curve(axes: Axes, curve: Curve, style_index: int | None) -> Line2D:
    indices = _select_extreme_points(curve.values)
    steps, values = curve.steps[indices], curve.values[indices]
    color = _UNLABELLED_COLOR if style_index is None else _COLORS[style_index % len(_COLORS)]
    if curve.deviations is not None:
        deviations = curve.deviations[indices]
        axes.fill_between(steps, values - deviations, values + deviations, color=color, alpha=0.18, linewidth=0)
    # Hollow markers of different shapes keep two equal curves visible.
    marker = _MARKERS[(style_index or 0) % len(_MARKERS)] if len(steps) <= MAX_MARKER_COUNT else ""
    return axes.plot(steps, values, color=color, linewidth=1.3, marker=marker, markersize=4.5, fillstyle="none")[0]


def _select_extreme_points(values: Array) -> Array:
    """The indices of the ends, and of the minimum and maximum of each bucket, so that no spike is lost."""
    bucket_size = math.ceil(len(values) / BUCKET_COUNT)
    buckets = np.pad(values, (0, -len(values) % bucket_size), "edge").reshape(-1, bucket_size)
    offsets = np.arange(len(buckets)) * bucket_size
    return np.unique([0, len(values) - 1, *(offsets + buckets.argmin(axis=1)), *(offsets + buckets.argmax(axis=1))])
