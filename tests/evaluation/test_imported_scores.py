"""Scores made elsewhere: attached to an output or alone, and in every command."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import rprec

QUESTIONS = [{"question_id": n, "answer": "yes", "answer_type": "even" if n % 2 == 0 else "odd"} for n in range(40)]
ANSWERS = {n: "yes" if n < 30 else "no" for n in range(40)}
# The mean is 19.5 / 10; 1.9 on the even questions, and 2.0 on the odd ones.
RATINGS = {n: n / 10 for n in range(40)}


@pytest.fixture
def questions(db):
    db.add_dataset("d", QUESTIONS)
    return db


def get_values(result):
    return {(row["run"], row["metric"]): row["value"] for row in result}


@pytest.mark.parametrize("are_scores_first", [False, True])
def test_scores_attach_to_the_output_in_either_order(questions, are_scores_first):
    run = questions.run("m")
    steps = [lambda: run.log_answers("d", ANSWERS), lambda: run.log_scores("d", {"rating": RATINGS})]
    for step in reversed(steps) if are_scores_first else steps:
        step()
    assert get_values(questions.table()) == pytest.approx({("m", "EM"): 0.75, ("m", "rating"): 1.95})
    assert questions.sql("select run, task from runs").to_pylist() == [{"run": "m", "task": "vqa"}]
    by_type = questions.sql("select slice, value from slice_scores where metric = 'rating' and kind = 'answer_type'")
    assert {row["slice"]: row["value"] for row in by_type} == pytest.approx({"even": 1.9, "odd": 2.0})


def test_ids_make_a_new_dataset_and_every_command_takes_it(cli, write):
    for name, offset in (("a", 0), ("b", 1)):
        rows = "".join(f"q{n},{n % 5 + offset},some text\n" for n in range(30))
        cli(
            "ingest",
            "scores",
            write(f"{name}.csv", f"id,judge,comment\n{rows}"),
            "--run",
            f"m@{offset}",
            "--dataset",
            "new",
        )
    assert [row["value"] for row in cli.rows("table")] == [2, 3]
    [comparison] = cli.rows("compare", "m@0", "m@1")
    assert (comparison["metric"], comparison["delta"], comparison["verdict"]) == ("judge", 1, "better")
    assert [row["value"] for row in cli.rows("failures", "m", "-n", 2)] == [1, 1]
    assert [row["value"] for row in cli.rows("curve", "m")] == [2, 3]
    assert cli.rows("show", "m", "q4")[0]["scores"] == [{"metric": "judge", "value": 5}]
    assert not [row for row in cli.rows("doctor") if row["level"] == "error"]
    cli("report", "m")
    assert "judge" in Path("report.html").read_text(encoding="utf-8")
    cli("merge", "rprec.duckdb", "--db", "copy.duckdb")
    assert [
        row["value"] for row in cli.rows("table", "--subset", write("ids.txt", "q0\nq1\n"), "--db", "copy.duckdb")
    ] == [0.5, 1.5]


def test_standalone_scores_compare_with_attached_ones(questions):
    questions.run("a").log_answers("d", ANSWERS)
    questions.run("a").log_scores("d", {"errors": RATINGS}, lower_is_better=True)
    questions.run("b").log_scores("d", {"errors": dict.fromkeys(RATINGS, 0.0)}, lower_is_better=True)
    [row] = questions.compare("a", "b")
    assert (row["metric"], row["verdict"], row["wins"], row["ties"]) == ("errors", "better", 39, 1)
    assert questions.sql("select run from leaderboard where metric = 'errors' and place = 1")["run"] == ["b"]
    assert {row["metric"]: row["lower_is_better"] for row in questions.sql("from metrics")} == {
        "EM": False,
        "errors": True,
    }


def test_image_ids_go_to_the_caption_task_and_annotation_ids_to_t2i(db):
    db.add_dataset("d", [{"id": 100 + n, "image_id": n // 2, "caption": f"text {n}"} for n in range(4)])
    assert db.run("m").log_scores("d", {"human": {0: 1, 1: 2}}) == {"caption/human": 1.5}
    assert db.run("m").log_scores("d", {"judge": {100: 1, 101: 1, 102: 0, 103: 1}}) == {"t2i/judge": 0.75}
    assert db.run("m").log_scores("d", {"other": {0: 4, 1: 2}}, task="i2t") == {"i2t/other": 3}


def test_scores_of_some_queries_never_pass_for_all(questions):
    run, partial = questions.run("m"), {"rating": {0: 1, 1: 4}}
    run.log_answers("d", ANSWERS)
    with pytest.raises(rprec.InputError, match="no rating score for 38 questions of 40"):
        run.log_scores("d", partial)
    assert run.log_scores("d", partial, missing="skip") == {"vqa/rating": 2.5}
    assert get_values(questions.score()) == {("m", "EM"): 0.75, ("m", "rating"): None}
    assert questions.score(metrics="rating", missing="zero")["value"] == [5 / 40]


def test_other_scores_under_a_taken_name(questions):
    questions.run("m").log_scores("d", {"rating": RATINGS})
    questions.run("m").log_scores("d", {"rating": RATINGS})
    ones = {"rating": dict.fromkeys(RATINGS, 1.5)}
    with pytest.raises(rprec.InputError, match="already has other scores for rating"):
        questions.run("m", if_taken="refuse").log_scores("d", ones)
    with pytest.warns(rprec.RprecWarning, match="kept as"):
        assert questions.run("m").log_scores("d", ones) == {"vqa/rating": 1.5}
    assert get_values(questions.score()) == pytest.approx({("m", "rating"): 1.5, ("m~1", "rating"): 1.95})


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ({"other": RATINGS | {3: math.nan}}, {}, "3"),
        ({"other": RATINGS | {7: "good"}}, {}, "good"),
        ({"other": {"x": 1}}, {}, "has none of them"),
        ({"other": RATINGS | {"5.0": 1}}, {}, "5"),
        ({"exact_match": RATINGS}, {}, "built-in metric EM"),
        ({"rating": RATINGS}, {"lower_is_better": True}, "higher is better"),
    ],
)
def test_bad_scores_leave_the_store_as_it_was(questions, contents, scores, options, message):
    questions.run("a").log_scores("d", {"rating": RATINGS})
    before = contents()
    with pytest.raises(rprec.InputError, match=message):
        questions.run("b").log_scores("d", scores, **options)
    assert contents() == before


def test_thumb_ratings(cli, write, real_data):
    rows = [json.loads(line) for line in (real_data / "thumb" / "mscoco_THumB-1.0.jsonl").read_text().splitlines()]
    ratings = {}
    for system in ("Up-Down", "VinVL-large"):
        ratings[system] = [row for row in rows if row["SYS"] == system]
        file = write(f"{system}.jsonl", "\n".join(map(json.dumps, ratings[system])))
        cli("ingest", "scores", file, "--run", system, "--dataset", "thumb", "--column", "query=seg_id")
    rows = {row["metric"]: row for row in cli.rows("compare", "Up-Down", "VinVL-large")}
    assert (rows["human_score"]["delta"], rows["human_score"]["verdict"]) == (pytest.approx(0.3644, abs=5e-5), "better")
    assert rows["P"]["base_value"] == pytest.approx(np.mean([row["P"] for row in ratings["Up-Down"]]))
