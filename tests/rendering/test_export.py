import csv
import json
from hashlib import sha256
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from rprec.errors import InputError, RprecWarning

REFERENCES = {"1": "-20%", "=2": "=1+1", "3": "'-20%", "4": "'tis", "5": "-5", "6": ' @a, "b"\nc', "7": "+x"}


@pytest.fixture
def unscored(cli, db, write):
    """Of four questions, `a@1` answers the first one correctly, `a@2` the first two and `b` the first three."""
    db.add_dataset("d", [{"question_id": index, "answer": "red"} for index in range(4)])
    for name, correct_count in {"a@1": 1, "a@2": 2, "b": 3}.items():
        path = write("answers.json", {index: "red" if index < correct_count else "blue" for index in range(4)})
        cli("ingest", "answers", path, "--run", name, "--meta", f"model={name[0]}")
    return db


def read_csv(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_views_and_documents(cli, samples):
    cli("eval", samples / "captions/coco.json", samples / "captions/prompts.pkl")
    cli("export", "query_scores", "-o", "scores.parquet", "--run", "prompts")
    scores = pq.read_table("scores.parquet").to_pandas()
    values = scores[scores["metric"] == "Rprec"]["value"]
    assert len(values) == 34

    cli("export", "metrics.json")
    metrics = json.loads(Path("metrics.json").read_text())
    assert (metrics["mean_r_precision"], metrics["std"]) == pytest.approx((values.mean(), values.std(ddof=0)))

    cli("export", "r_values.json")
    r_values = json.loads(Path("r_values.json").read_text())
    assert (len(r_values), r_values["A dog is playing outside."], r_values["A sliced pizza."]) == (34, 2, 1)

    cli("export", "prompts", "-o", "prompts.csv")
    prompt_id = sha256(b"A sliced pizza.").hexdigest()[:16]
    assert {"dataset": "coco", "prompt_id": prompt_id, "prompt": "A sliced pizza."} in read_csv("prompts.csv")
    cli("export", "annotations.json")
    assert json.loads(Path("annotations.json").read_text()) == cli.rows("export", "annotations")


def test_predictions_survive_a_round_trip_through_csv(cli, db, write):
    truth = write("d.json", [{"question_id": key, "answer": text} for key, text in REFERENCES.items()])
    cli("eval", truth, write("model.json", REFERENCES))
    cli("export", "predictions", "-o", "exported.csv")
    assert {row["query"]: row["prediction"] for row in read_csv("exported.csv")}["'=2"] == "'=1+1"
    cli("eval", truth, "exported.csv", "--run", "exported")
    assert {row["query"]: row["prediction"] for row in db.export("predictions", run="exported")} == REFERENCES


def test_missing_scores_are_computed_for_the_selected_runs(unscored):
    def export_values(**options):
        return {(row["run"], row["step"]): row["value"] for row in unscored.export("leaderboard", **options)}

    assert sorted(unscored.export("query_scores", run="a@2")["value"]) == [0, 0, 1, 1]
    assert len(unscored.sql("from leaderboard")) == 1
    assert export_values(where={"model": "b"}) == {("b", None): 0.75}
    assert export_values(run="[a]") == {("a", 1): 0.25, ("a", 2): 0.5}
    assert export_values(subset=[1, 2]) == {("a", 1): 0, ("a", 2): 0.5, ("b", None): 1}
    assert unscored.export("leaderboard", run="b", metrics="ANLS")["metric"] == ["ANLS"]


def test_a_run_that_cannot_be_scored_is_named(unscored, cli, write):
    cli("ingest", "answers", write("partial.json", {"0": "red"}), "--run", "partial")
    with pytest.warns(RprecWarning, match="partial"):
        assert len(unscored.export("leaderboard")) == 3
    with pytest.raises(InputError, match="partial"):
        unscored.export("leaderboard", run="partial")
    assert unscored.export("leaderboard", run="partial", missing="zero")["value"] == [0.25]


def test_errors(unscored, cli):
    for arguments, message in {
        "nothing -o x.csv": "no view",
        "runs -o x.xlsx": "--format",
        "runs -o rprec.duckdb --format csv": "store itself",
        "prompts --run a": "no run column",
        "runs --run c": 'no run "c"',
        "runs --dataset d --dataset e": 'no dataset "e"',
        "metrics.json": "--run: a@2, b",
    }.items():
        assert message in cli.error("export", *arguments.split())
