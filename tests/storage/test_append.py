"""`append=True`: batches from any number of calls and processes make one output."""

import os
import random
import signal
import warnings

import numpy as np
import pytest

import rprec
from tests.fixtures.make_store import load_sample

QUESTION_COUNT = 10


@pytest.fixture
def quiz(db):
    add_quiz(db)
    return db


def add_quiz(db):
    db.add_dataset("quiz", [{"question_id": index, "answer": f"a{index}"} for index in range(QUESTION_COUNT)])


def append(db, indexes, correct_count=7, run="m", arguments=None, **options):
    """The questions below `correct_count` get the right answer."""
    answers = {index: f"a{index}" if index < correct_count else "no" for index in indexes}
    metrics = db.run(run, **arguments or {}).log_answers("quiz", answers, append=True, **options)
    return next(iter(metrics.values()), None)


def fetch_scores(db):
    return {row["run"]: row["value"] for row in db.sql("select distinct run, value from leaderboard")}


def list_statuses(db):
    return [row["status"] for row in db.ls() if row["type"] == "run"]


def test_incomplete_output_has_no_score_anywhere(quiz, cli):
    assert append(quiz, range(4), missing="skip") is None
    assert append(quiz, range(3, 9)) is None
    assert "incomplete: 9 of 10 queries" in cli("ls").stdout
    for command in ("score", "table"):
        assert "no run to score" in cli.error(command, "--missing", "zero")
    for view in ("all_scores", "all_query_scores", "predictions"):
        assert not quiz.sql(f"from {view}").to_pylist()
    # The sampler pads the last batch with the first question.
    assert append(quiz, [9, 0]) == 0.7
    assert (fetch_scores(quiz), list_statuses(quiz)) == ({"m": 0.7}, [None])


def test_four_processes_with_a_restart_give_the_score_of_the_whole(quiz, fork):
    def evaluate(rank, is_killed):
        warnings.simplefilter("ignore")
        indexes = [index % QUESTION_COUNT for index in range(rank, 12, 4)]
        random.Random(rank).shuffle(indexes)
        append(quiz, indexes[:1])
        if is_killed:
            os.kill(os.getpid(), signal.SIGKILL)
        append(quiz, indexes[1:])

    processes = [fork(evaluate, rank, rank == 2) for rank in range(4)]
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0, 0, -signal.SIGKILL, 0]
    assert fetch_scores(quiz) == {}
    fork(evaluate, 2, False).join()
    assert (fetch_scores(quiz), list_statuses(quiz)) == ({"m": 0.7}, [None])


def test_repeated_and_different_rows(quiz):
    append(quiz, range(5), correct_count=0)
    with pytest.raises(rprec.InputError, match="other appended rows for 5 queries"):
        append(quiz, range(5), arguments={"if_taken": "refuse"})
    with pytest.warns(rprec.RprecWarning, match="new rows take their place"):
        assert append(quiz, range(QUESTION_COUNT)) == 0.7
    assert append(quiz, [9]) == 0.7
    assert list_statuses(quiz) == [None]

    # A second attempt is never mixed with the first, although some of its batches are equal.
    assert append(quiz, range(3), correct_count=3) == 0.7
    with pytest.warns(rprec.RprecWarning, match="new rows take their place"):
        assert append(quiz, range(3, 5), correct_count=3) is None
    assert (fetch_scores(quiz), list_statuses(quiz)) == ({"m": 0.7}, [None, "incomplete: 6 of 10 queries"])
    with pytest.warns(rprec.RprecWarning) as caught:
        assert append(quiz, range(5, 9), correct_count=3) == 0.3
    assert 'kept as "m~1"' in str(caught[-1].message)
    assert fetch_scores(quiz) == {"m": 0.3, "m~1": 0.7}


def test_subset_defines_completeness_and_can_be_extended(quiz):
    assert append(quiz, [6], subset=[6, 7]) is None
    assert append(quiz, [7], subset=[6, 7]) == 0.5
    assert append(quiz, [7, 8, 9]) is None
    assert append(quiz, range(6)) == 0.7
    assert fetch_scores(quiz) == {"m": 0.7}


def test_finish_scores_what_there_is(quiz):
    append(quiz, range(2, QUESTION_COUNT))
    with pytest.raises(rprec.InputError, match="no answer for 2 questions"):
        quiz.run("m").finish(missing="error")
    assert set(quiz.run("m").finish(missing="skip").values()) == {5 / 8}
    assert list_statuses(quiz) == [None]
    with pytest.raises(rprec.InputError, match="no incomplete output"):
        quiz.run("m").finish(missing="skip")


def test_batches_are_parked_while_the_store_is_busy(quiz, hold_store):
    job = rprec.open(wait=0)
    append(job, range(3))
    with hold_store(in_process=True), pytest.warns(rprec.RprecWarning, match="parked"):
        assert [append(job, range(3, 6)), append(job, range(6, QUESTION_COUNT))] == [None, None]
    assert fetch_scores(quiz) == {"m": 0.7}


def test_merge_joins_the_batches_of_two_stores(quiz):
    other = rprec.open("other.duckdb")
    add_quiz(other)
    append(other, range(4))
    quiz.merge(other.path)
    assert list_statuses(quiz) == ["incomplete: 4 of 10 queries"]
    append(quiz, range(4, 8))
    append(other, [8, 9])
    assert [quiz.merge(other.path)["new_outputs"] for _ in range(2)] == [[1], [0]]
    assert (fetch_scores(quiz), list_statuses(quiz)) == ({"m": 0.7}, [None])


def test_rm_discards_the_batches(quiz, contents):
    before = contents()
    append(quiz, range(4))
    with pytest.raises(rprec.InputError, match="has results of m"):
        quiz.rm(dataset="quiz")
    quiz.rm("m", dataset="quiz")
    assert contents() == before


def test_scores(quiz):
    run = quiz.run("m")
    with pytest.raises(rprec.InputError, match="Add the dataset first"):
        run.log_scores("new", {"loss": {0: 1.0}}, append=True)
    assert run.log_scores("quiz", {"loss": {index: index for index in range(6)}}, True, append=True) == {}
    rest = {"loss": {index: index for index in range(5, QUESTION_COUNT)}}
    with pytest.raises(rprec.InputError, match="another value of lower_is_better"):
        run.log_scores("quiz", rest, append=True)
    assert run.log_scores("quiz", rest, True, append=True) == {"vqa/loss": 4.5}


def test_rankings_and_captions_equal_one_call(db):
    db.add_dataset("coco", coco := load_sample("captions/coco.json"))
    db.add_dataset("qrels", load_sample("retrieval/qrels.json"))
    captions = {row["image_id"]: row["caption"] for row in load_sample("captions/generated.json")}
    distances = load_sample("retrieval/scores.json")
    for method, dataset, mapping, options in (
        ("log_captions", "coco", captions, {}),
        ("log_rankings", "coco", load_sample("captions/t2i.json"), {"task": "t2i"}),
        ("log_rankings", "qrels", distances, {"lower_is_better": True}),
    ):
        items, log = list(mapping.items()), getattr(db.run("batches"), method)
        assert log(dataset, dict(items[3:]), append=True, **options) == {}
        expected = getattr(db.run("whole"), method)(dataset, mapping, **options)
        assert log(dataset, dict(items[:4]), append=True, **options) == expected != {}

    indices, ids = load_sample("captions/t2i.npy"), np.array([row["id"] for row in coco["annotations"]])
    results = [
        db.run("arrays").log_rankings("coco", indices[rank::2], text_ids=ids[rank::2], task="t2i", append=True)
        for rank in range(2)
    ]
    assert results == [{}, db.run("whole array").log_rankings("coco", indices, task="t2i")]
