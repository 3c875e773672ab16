import numpy as np
import pytest

import rprec
from tests.reference import make_coco


@pytest.fixture
def run(db):
    db.add_dataset("d", {"q": ["b"]})
    return db.run("r", if_taken="replace")


@pytest.mark.parametrize(
    ("text", "rank"),
    [("q a 1\nq b 2\n", 2), ("q b 1\nq a 0\n", 2), ("q a 1\nq b 5\n", 5), ("q a 1\nq b 2\nq a 1\nq b 2\n", 2)],
)
def test_a_rank_column_gives_the_rank(run, write, text, rank):
    assert run.log_rankings("d", write("run.tsv", f"query item rank\n{text}"), metrics="MRR") == {
        "retrieval/MRR": 1 / rank
    }


@pytest.mark.parametrize(
    ("text", "message"), [("q a 1\nq b 1\n", "two items at one rank: q"), ("q a 90\nq b 80\n", "ranks start at 0 or 1")]
)
def test_ranks_that_make_no_list(run, write, text, message):
    with pytest.raises(rprec.InputError, match=message):
        run.log_rankings("d", write("run.tsv", f"query item rank\n{text}"))


def test_distances(db, run):
    assert run.log_rankings("d", {"q": {"a": 2.5, "b": 0.5}}, lower_is_better=True)["retrieval/MRR"] == 1
    assert db.sql("select score from rankings order by rank")["score"] == [0.5, 2.5]


@pytest.mark.parametrize("results", [["a", "b"], {"a": 2.0, "b": 1.0}])
def test_a_list_in_two_shards_is_one_list(run, write, results):
    shards = [write(f"{number}.json", {"q": results}) for number in range(2)]
    assert run.log_rankings("d", shards, metrics="MRR") == {"retrieval/MRR": 0.5}


@pytest.mark.parametrize("other", [["b", "a"], {"a": 2.0}, []])
def test_two_different_lists_are_an_error(run, write, other):
    with pytest.raises(rprec.InputError, match="1 query has two different lists"):
        run.log_rankings("d", [write("0.json", {"q": ["a", "b"]}), write("1.json", {"q": other})])


def test_a_scored_list_may_be_split_between_shards(run, write):
    shards = [write("0.run", "q Q0 b 1 1.0 x\n"), write("1.run", "q Q0 a 1 2.0 x\n")]
    assert run.log_rankings("d", shards, metrics="MRR") == {"retrieval/MRR": 0.5}


def test_ids_from_another_split_are_shown_from_both_sides(db):
    db.add_dataset("d", make_coco(range(2)))
    with pytest.raises(rprec.InputError, match=r"(?s)has none of them.*7, 8.*1000, 1001"):
        db.run("r").log_rankings("d", {0: [7, 8], 1: [7, 8]})
    with pytest.raises(rprec.InputError, match=r"(?s)has none of them.*x.*0, 1"):
        db.run("r").log_rankings("d", {"x": [1000]}, task="t2i")


def test_some_unknown_ids_are_counted(db):
    db.add_dataset("d", make_coco(range(2)))
    with pytest.warns(rprec.RprecWarning) as caught:
        scores = db.run("r").log_rankings("d", {0: [7, 1000], 1: [1001, 8], 5: [1000, 1001]}, metrics="MRR@2")
    assert scores == {"t2i/MRR@2": 0.75}
    assert ["1 query unknown" in str(caught[0].message), "2 ranked images unknown" in str(caught[1].message)] == [
        True
    ] * 2


def test_the_task_is_told_from_the_ids_or_asked_for(db):
    db.add_dataset("d", [{"id": n, "image_id": n // 2, "caption": f"c {n}"} for n in range(4)])
    run = db.run("r")
    assert next(iter(run.log_rankings("d", {n: [0, 1] for n in range(4)}))) == "t2i/Rprec"
    assert next(iter(run.log_rankings("d", {n: [3, 2] for n in range(2)}))) == "i2t/Rprec"
    with pytest.raises(rprec.InputError, match="task="):
        run.log_rankings("d", {0: [0, 1], 1: [0, 1]})


@pytest.mark.parametrize(
    ("indices", "message"), [([[0], [5], [1]], "row 1: 5 is not a row of the gallery"), ([[0]] * 4, "4 rows")]
)
def test_index_arrays_that_do_not_fit(db, indices, message):
    db.add_dataset("d", make_coco([0, 0, 1]))
    with pytest.raises(rprec.InputError, match=message):
        db.run("r").log_rankings("d", np.array(indices))


@pytest.mark.parametrize("said", [False, True])
def test_a_column_of_distances_needs_no_option(db, run, write, said):
    distances = write("run.csv", "query,item,distance\nq,a,2.5\nq,b,0.5\n")
    assert run.log_rankings("d", distances, lower_is_better=said)["retrieval/MRR"] == 1
    assert db.sql("select score from rankings order by rank")["score"] == [0.5, 2.5]
    assert (
        run.log_rankings("d", {"q": [{"id": "b", "distance": 0.5}, {"id": "a", "distance": 2.5}]})["retrieval/MRR"] == 1
    )


def test_files_that_differ_only_in_extension_are_two_runs(cli, samples):
    rows = cli.rows("eval", samples / "vqa/plain.csv", samples / "vqa/answers.json", samples / "vqa/answers.csv")
    assert [row["run"] for row in rows] == ["answers.json", "answers.csv"]
