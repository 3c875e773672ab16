"""`table --summary`."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from tests.analysis.runs import add_questions, log_hits


@pytest.fixture
def benchmarks(db):
    """`new` gains 12 of 40 questions on `a_b` and 1 of 20 on `c`. `partial` lacks `c`."""
    for dataset, size, hit_counts in (("a_b", 40, (20, 32, 21)), ("c", 20, (5, 6))):
        add_questions(db, dataset, size)
        for run, hit_count in zip(("old", "new", "partial"), hit_counts, strict=False):
            log_hits(db, run, dataset, np.arange(size) < hit_count)
    return db


def get_values(rows, field="value"):
    return {(row["run"], row["dataset"]): row[field] for row in rows}


def compile_latex(table):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    Path("paper.tex").write_text(f"\\documentclass{{article}}\\begin{{document}}\n{table}\\end{{document}}")
    process = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stdout


def test_rows_have_each_benchmark_an_average_and_a_test(cli, benchmarks):
    rows = cli.rows("table", "--summary", "--base", "old")
    assert get_values(rows) == pytest.approx(
        {("old", "a_b"): 0.5, ("old", "c"): 0.25, ("old", "average"): 0.375}
        | {("new", "a_b"): 0.8, ("new", "c"): 0.3, ("new", "average"): 0.55}
        | {("partial", "a_b"): 0.525}
    )
    tested = {key: p for key, p in get_values(rows, "p_adjusted").items() if p is not None}
    expected_p = 3 * stats.binomtest(12, 12).pvalue
    assert tested == pytest.approx({("new", "a_b"): expected_p, ("new", "c"): 1, ("partial", "a_b"): 1})
    assert "partial has no average, since it has no score on c." in cli("table", "--summary").stderr
    assert "only with --summary" in cli.error("table", "--base", "old")
    row = benchmarks.table("old", summary=True, ci=True)[0]
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(
        tuple(stats.binomtest(20, 40).proportion_ci(method="wilson"))
    )


def test_latex_has_daggers_and_a_visible_legend_and_compiles(cli, benchmarks):
    arguments = ("table", "new", "--summary", "--base", "old", "--percent")
    assert "*" not in cli(*arguments).stdout
    latex = cli(*arguments, "--format", "latex").stdout
    assert r"new & \textbf{80.0}\rlap{$^\dagger$} & \textbf{30.0} & \textbf{55.0} \\" in latex
    assert any("differs" in line for line in latex.splitlines() if line.startswith(r"\multicolumn"))
    compile_latex(latex)


def test_a_score_under_another_protocol_is_left_out_of_its_column(db):
    add_questions(db, "d", 4)
    log_hits(db, "full", "d", [True, True, False, False])
    db.run("shard").log_answers("d", {"d-0": "cat"}, missing="skip")
    result = db.table(summary=True, base="full")
    assert set(result["run"]) == {"full"}
    assert any("leaves out shard" in note for note in result.notes)
    assert db.table(summary=True, missing="skip")["value"] == [1, 1, 1, 1]


def test_the_average_leaves_out_other_scales_and_directions(db):
    run = db.run("a")
    run.log_scores("first", {"judge": {"q": 0.25}})
    run.log_scores("second", {"rating": {"r": 4.0}})
    run.log_scores("third", {"error": {"s": 0.5}}, lower_is_better=True)
    result = db.table(summary=True)
    assert get_values(result)["a", "average"] == 0.25
    assert "The average leaves out second (rating), third (error)" in repr(result)


def test_mme_enters_the_average_as_a_share_of_its_maximum(cli, real_data):
    logs = [path for path in (real_data / "vlmevalkit").glob("vila_*/*") if path.stem.endswith(("_MME", "_MMStar"))]
    cli("import", *logs)
    arguments = ("table", "vila_8b", "vila_13b", "--summary", "--base", "vila_8b", "--percent")
    values = get_values(cli.rows(*arguments))
    expected = (values["vila_8b", "MME"] / 2000 + values["vila_8b", "MMStar"]) / 2
    assert values["vila_8b", "average"] == pytest.approx(expected)
    slices = [row for row in cli.rows("compare", "vila_8b", "vila_13b", "--dataset", "MME", "--slices") if row["slice"]]
    assert {row["slice_kind"] for row in slices} == {"category"}
    assert sum(row["base_value"] for row in slices) == pytest.approx(values["vila_8b", "MME"])
    assert len(cli.rows("score", "vila_8b", "-m", "MME-cognition", "--by", "category")) == 4
    latex = cli(*arguments, "--format", "latex").stdout
    assert f"{values['vila_8b', 'MME']:.1f}" in latex
    compile_latex(latex)
