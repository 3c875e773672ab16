import shlex
from pathlib import Path

import pytest

import rprec


def test_the_demo_learns_logs_and_can_run_again(cli, contents):
    first = cli("demo")
    assert first.stdout.split()[:4] == ["metric", "before", "after", "chance"]
    assert "<html" in Path("rprec-demo.html").read_text()
    assert not Path("rprec.duckdb").exists()

    db = rprec.open("rprec-demo.duckdb")
    logged = {(row["run"], row["step"], row["task"]) for row in db.sql("from leaderboard")}
    assert logged == {("demo", step, task) for step in range(0, 51, 10) for task in ("t2i", "i2t", "vqa", "caption")}
    losses = [row["value"] for row in db.sql("from scalars order by step")]
    assert len(losses) == 6
    assert losses[-1] < losses[0] / 4

    stored = contents("rprec-demo.duckdb")
    rows = {row["metric"]: row for row in cli.rows("demo")}
    assert contents("rprec-demo.duckdb") == stored
    for metric in ("t2i/R@1", "i2t/R@1", "vqa/EM", "caption/BLEU-4"):
        assert rows[metric]["after"] > max(rows[metric]["before"], rows[metric]["chance"]) + 0.4, metric
    assert rows["t2i/R@5"]["chance"] == pytest.approx(5 / 50)

    suggested = [shlex.split(line)[1:] for line in first.stderr.splitlines() if line.startswith("  rprec ")]
    assert len(suggested) == 4
    for command in suggested:
        assert cli(*command).stdout


@pytest.fixture
def short_demo(monkeypatch):
    monkeypatch.setattr("rprec.api.demo.STEPS", 0)


@pytest.mark.usefixtures("short_demo")
@pytest.mark.parametrize(("option", "directory"), [([], "from-env"), (["--db", "given/my.duckdb"], "given")])
def test_the_store_and_report_go_where_the_user_says(cli, monkeypatch, option, directory):
    monkeypatch.setenv("RPREC_DB", "from-env/my.duckdb")
    cli("demo", "--seed", 3, *option)
    assert [path.name for path in Path().iterdir()] == [directory]
    assert Path(directory, "rprec-demo.html").exists()
    assert cli.rows("sql", "select distinct run from leaderboard", *option) == [{"run": "demo-seed3"}]
