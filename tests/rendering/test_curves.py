import math
import statistics
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from rprec.analysis.curves import Curve
from rprec.rendering.plots import build_panels, render_panels

# The number of correct answers out of ten, at steps 0 and 100.
CORRECT_COUNTS = {"lora-0": (1, 5), "lora-1": (2, 7), "lora-2": (3, 9), "full-0": (4, 6)}


@pytest.fixture
def figures(monkeypatch):
    """Every figure that is saved."""
    saved, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda self, *a, **k: (saved.append(self), save(self, *a, **k)))
    return saved


def make_curve(run, metric, values, benchmark="d"):
    names = {"run": run, "metric": metric, "dataset": benchmark, "task": "t2i", "benchmark": benchmark, "protocol": "p"}
    return Curve(**names, is_fraction=True, steps=np.arange(len(values)), values=np.array(values), deviations=None)


def test_a_group_has_a_band_of_one_standard_deviation(db, cli, figures):
    db.add_dataset("d", [{"question_id": index, "answer": "red"} for index in range(10)])
    for name, counts in CORRECT_COUNTS.items():
        for step, count in zip((0, 100), counts, strict=True):
            run = db.run(name, step, meta={"method": name[:4]} if step == 0 else None)
            run.log_answers("d", {index: "red" if index < count else "blue" for index in range(10)})
            run.log_scalars(loss=10 - count)

    rows = cli.rows("curve", "--group-by", "method", "-o", "curve.svg")
    points = {(row["run"], row["metric"], row["step"]): (row["value"], row["std"], row["run_count"]) for row in rows}
    assert points["lora", "EM", 100] == pytest.approx((0.7, statistics.stdev([0.5, 0.7, 0.9]), 3))
    assert points["lora", "loss", 0] == pytest.approx((8, 1, 3))
    assert points["full", "EM", 100] == (0.6, None, 1)
    band = figures[0].axes[1].collections[0].get_paths()[0].vertices
    assert sorted({round(y, 9) for x, y in band if x == 100}) == [0.5, 0.9]
    assert "0.7000 ± 0.2000" in db.curve("lora-*", group_by="method").format()
    assert set(db.curve(where={"method": "full"})["run"]) == {"full-0"}
    assert "cannot group" in cli.error("curve", "--group-by", "lr")
    db.run("unscored", 100, meta={"method": "frozen"}).log_scalars(loss=0.5)
    assert set(db.curve("lora-*", "unscored", group_by="method")["run"]) == {"lora", "frozen"}


def test_a_run_with_only_scalars(db, cli):
    for step in range(30):
        db.run("training", step).log_scalars(loss=math.nan if step == 29 else 1 / (step + 1))
    result = db.curve("train*", output="curve.pdf")
    assert result["step"] == list(range(30))
    assert result[3]["value"] == 0.25
    assert "20 of 30 steps" in result.format()
    assert Path("curve.pdf").read_bytes().startswith(b"%PDF")
    assert 'no run "other"' in cli.error("curve", "training", "other")
    assert ".png" in cli.error("curve", "training", "-o", "curve.txt")


def test_a_long_curve_is_thinned_and_keeps_its_spikes(figures):
    values = np.random.default_rng(0).random(100_003)
    values[[12_345, 100_001]] = 9, -9
    render_panels(build_panels([make_curve("a", "loss", values)]), "png")
    points = dict(figures[0].axes[0].lines[0].get_xydata())
    assert len(points) < 1100
    assert (points[12_345], points[100_001]) == (9, -9)


@pytest.mark.parametrize("runs", [["a"], ["a", "_b $x$"]])
def test_a_colour_has_one_meaning_and_no_legend_covers_a_line(figures, runs):
    metrics = {"d": ["R@1", "R@5"], "e": ["MRR", "R@1"]}
    curves = [make_curve(run, metric, [0, 1], name) for name in metrics for metric in metrics[name] for run in runs]
    render_panels(build_panels(curves), "png")
    meanings = set()
    for axes in figures[0].axes:
        labels = [text.get_text().strip() for text in axes.get_legend().get_texts()]
        meanings |= set(zip(labels, (line.get_color() for line in axes.lines), strict=True))
        assert not any(axes.get_legend().get_window_extent().overlaps(other.bbox) for other in figures[0].axes)
    labels, colours = map(set, zip(*meanings, strict=True))
    assert labels == ({"R@1", "R@5", "MRR"} if len(runs) == 1 else set(runs))
    assert len(meanings) == len(labels) == len(colours)
