"""Globs, metadata filters and `RUN@best`."""

import numpy as np
import pytest

import rprec
from rprec.evaluation.run_metadata import normalize_value
from tests.analysis.runs import add_questions, log_hits


@pytest.mark.parametrize(
    "spellings", [(1e-4, "1e-4", "0.00010", ".0001"), (100, 100.0, "1E2"), (True, "true", "True"), (0, -0.0, "0.0")]
)
def test_equal_values_have_one_spelling(spellings):
    assert len(set(map(normalize_value, spellings))) == 1


def test_different_values_stay_different():
    values = [1, True, 10, 2**60, 2**60 + 1, "1e", "adam", "Adam", [1], None, "1e999999999"]
    assert len(set(map(normalize_value, values))) == len(values)


def test_globs_and_metadata_select_runs(cli, db):
    add_questions(db, "d", 2)
    log_hits(db, "vit-a@1", "d", [True, True], lr=0.0001, optimizer={"name": "adam"})
    log_hits(db, "vit-a@20", "d", [True, True])
    log_hits(db, "vit-b", "d", [True, True], lr="1e-4")
    log_hits(db, "cnn[1]", "d", [True, True], lr=0.01)

    def select(*arguments):
        return [(row["run"], row["step"]) for row in cli.rows("score", *arguments)]

    vit_runs = [("vit-a", 1), ("vit-a", 20), ("vit-b", None)]
    assert select("vit-*") == select("--where", "lr=1e-4") == select("vit-a", "v*") == vit_runs
    assert select("*@20") == [("vit-a", 20)]
    assert select("cnn[1]") == select("--where", "lr=0.01", "--where", "lr=5") == [("cnn[1]", None)]
    assert select("--where", "lr=0.0001", "--where", "optimizer.name=adam") == vit_runs[:2]
    assert db.compare("cnn[1]", "*", where={"lr": 1e-4})["run"] == ["vit-a@20", "vit-b"]
    assert db.compare("vit-b", "vit-*")["run"] == ["vit-a@20"]
    assert "matches 2 runs: vit-a@20, vit-b" in cli.error("compare", "vit-*", "cnn[1]")
    assert 'lr=3. The values of "lr" are: 0.0001, 0.01' in cli.error("table", "--where", "lr=3")
    assert 'no run "resnet*"' in cli.error("table", "resnet*")


def test_best_is_chosen_on_another_dataset(cli, db):
    for dataset, hit_counts in (("val", (2, 8, 8, 5)), ("test", (1, 4, 6, 9))):
        add_questions(db, dataset, 10)
        for step, hit_count in enumerate(hit_counts):
            log_hits(db, f"m@{step}", dataset, np.arange(10) < hit_count)
    [row] = db.score("m@best", select_on="val", dataset="test")
    assert (row["step"], row["value"]) == (1, 0.4)
    assert db.compare("m@best", "m", select_on="val", dataset="test")["base"] == ["m@1"]
    assert db.compare("m@0", "m@best", select_on="test")["run"] == ["m@3", "m@3"]
    assert set(db.table(summary=True, select_on="val")["step"]) == {1}
    assert "--select-on DATASET" in cli.error("table", "m@best")
    assert "applies only to RUN@best" in cli.error("table", "m", "--select-on", "val")
    with pytest.raises(rprec.InputError, match="It has: val, test"):
        db.table("m@best", select_on="dev")


def test_best_is_the_lowest_where_lower_is_better(db):
    for step, error in enumerate((0.5, 0.2, 0.3)):
        db.run("m", step).log_scores("val", {"error": {"q": error}}, lower_is_better=True)
    assert db.score("m@best", select_on="val")["step"] == [1]
