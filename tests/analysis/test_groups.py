"""`--group-by` in `table` and `compare`."""

import numpy as np
import pytest

import rprec
from tests.analysis.runs import add_questions, log_hits

HIT_COUNTS = {"plain": [80, 100, 120], "lucky": [125, 105, 85], "strong": [185, 190, 195]}


@pytest.fixture
def seeds(db):
    """Three seeds of each method on 200 questions, and a baseline without metadata."""
    add_questions(db, "d", 200)
    for method, hit_counts in HIT_COUNTS.items():
        for seed, hit_count in enumerate(hit_counts):
            log_hits(db, f"{method}-{seed}", "d", np.arange(200) < hit_count, method=method, seed=seed)
    log_hits(db, "baseline", "d", np.arange(200) < 50)
    return db


def test_tables_show_the_mean_and_standard_deviation_over_seeds(cli, seeds):
    # A restart keeps the earlier output as plain-0~1, which is not a fourth seed.
    with pytest.warns(rprec.RprecWarning, match="plain-0~1"):
        log_hits(seeds, "plain-0", "d", np.arange(200) >= 120, method="plain")
    rows = {row["run"]: row for row in cli.rows("table", "--group-by", "method", "--ci")}
    assert [rows["plain"][name] for name in ("value", "std", "run_count")] == pytest.approx([0.5, 0.1, 3])
    assert [rows["baseline"][name] for name in ("value", "std", "run_count", "ci_low")] == [0.25, None, 1, None]
    assert rows["plain"]["ci_low"] < 0.4 < 0.6 < rows["plain"]["ci_high"]
    assert "50.0 ± 10.0" in cli("table", "--group-by", "method", "--percent").stdout
    assert "The keys are: method, seed" in cli.error("table", "--group-by", "metod")


def test_the_test_of_groups_counts_the_seeds(cli, seeds):
    assert seeds.compare("plain-0", "lucky-0")["verdict"] == ["better"]
    assert seeds.compare("plain-2", "lucky-2")["verdict"] == ["worse"]
    lucky, strong = cli.rows("compare", "plain", "lucky", "strong", "--group-by", "method")
    assert (lucky["verdict"], lucky["run_count"], lucky["delta"]) == ("no clear difference", 3, pytest.approx(0.025))
    assert lucky["detectable"] > 2.8 * 0.1 * np.sqrt(2 / 3)
    assert (strong["run"], strong["verdict"]) == ("strong", "better")
    text = cli("compare", "strong", "plain", "--group-by", "method", "--fail-if-worse", status=3).stdout
    assert "method=plain is worse than method=strong on d (EM -0.4500)." in text

    summary = seeds.table(summary=True, group_by="method", base="plain")
    p_adjusted = {row["run"]: row["p_adjusted"] for row in summary if row["dataset"] == "d"}
    assert p_adjusted == {"plain": None, "lucky": lucky["p_adjusted"], "strong": strong["p_adjusted"], "baseline": None}
    assert "95.0 ± 2.5†" in cli("table", "--summary", "--group-by", "method", "--base", "plain", "--percent").stdout

    result = cli("compare", "plain", "strong", "--group-by", "method", "--where", "seed=0", "--fail-if-worse", status=1)
    assert "method=plain has one run, so its seed variance is unknown" in result.stdout
    assert "are: plain, lucky, strong" in cli.error("compare", "plain", "weak", "--group-by", "method")
