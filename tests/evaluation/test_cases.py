"""Small inputs that other evaluators got wrong."""

import numpy as np
import pytest

import rprec
from tests.reference import make_coco


def score_on_qrels(db, qrels, run, *metrics, **options):
    db.add_dataset("d", qrels)
    scores = db.run("r").log_rankings("d", run, metrics=metrics, **options)
    return [scores[f"retrieval/{metric}"] for metric in metrics]


def test_a_tie_on_qrels_goes_to_the_greater_id(db):
    assert score_on_qrels(db, {"q": ["a"]}, {"q": dict.fromkeys("abc", 1.0)}, "MRR", "MAP") == pytest.approx(
        [1 / 3] * 2
    )
    assert db.sql("select item from rankings order by rank")["item"] == ["c", "b", "a"]


def test_scores_are_compared_as_doubles(db):
    assert score_on_qrels(db, {"q": ["a"]}, {"q": {"a": 0.30000001, "b": 0.3}}, "P@1") == [1]


def test_a_hash_sign_in_an_id_is_no_comment(cli, write):
    files = write("qrels", "# judged\nq 0 doc#4 1\n"), write("run", "q Q0 doc#4 1 2.0 x\nq Q0 doc 2 1.0 x\n")
    assert cli.values("eval", *files, "-m", "P@1") == {"retrieval/P@1": 1}


def test_a_missing_query_on_qrels_scores_zero_and_is_reported(cli, write):
    files = write("qrels.json", {"1": ["a"], "2": ["b"]}), write("run.json", {"1": ["a"]})
    [row] = cli.rows("eval", *files, "-m", "Rprec")
    assert (row["value"], row["n"], row["missing"]) == (0.5, 2, 1)
    assert "no ranking for 1 query of 2: 2" in cli("score").stderr


def test_an_item_may_have_its_querys_id(db):
    assert score_on_qrels(db, {"7": ["7"]}, {"7": ["7", "8"]}, "Rprec") == [1]


def test_a_repeated_item_is_credited_once_and_takes_a_place(db):
    assert score_on_qrels(db, {"q": ["a", "b"]}, {"q": ["a", "a", "b"]}, "Rprec", "recall@3") == [0.5, 1]


def test_r_at_k_is_not_recall_at_k(cli, write):
    files = write("coco.json", make_coco([0] * 5 + [1])), write("run.json", {1000: [0, 5], 1001: [5, 0]})
    rows = cli.rows("eval", *files, "-m", "R@1", "-m", "recall@1", "--per-query")
    assert [row["value"] for row in rows if row["query"] == "1000"] == [1, 0.2]
    assert "is 1 if any relevant item is in the top K" in cli("score", "-m", "R@1").stdout


def test_padding_is_not_the_last_row(db):
    db.add_dataset("d", make_coco([0, 1]))
    assert db.run("r").log_rankings("d", np.array([[0, -1], [-1, -1]]), task="t2i", metrics="R@2") == {"t2i/R@2": 0.5}


def test_a_constant_matrix_scores_chance():
    assert rprec.recall_at_k(np.ones((10, 10)), 1) == (0.1, 0.1)
    assert rprec.recall_at_k(np.ones((10, 10)), 5) == (0.5, 0.5)


def test_negative_scores_rank_like_any_others(db):
    db.add_dataset("d", make_coco([0, 1, 2]))
    scores = np.array([[-1.0, -2, -3], [-1, -2, -3], [-3, -2, -1]])
    results = [db.run(f"r{shift}").log_similarity("d", scores + shift, rows="texts") for shift in (0, 100)]
    assert results[0] == results[1]
    assert results[0]["t2i/MRR"] == pytest.approx((1 + 1 / 2 + 1) / 3)


@pytest.mark.parametrize("command", [("eval", "coco.json"), ("ingest", "rankings", "--run", "r")])
def test_folds_need_more_than_lists(cli, write, command):
    cli("ingest", "dataset", write("coco.json", make_coco(range(5))))
    lists = write("run.json", {n: [1000, 1001] for n in range(5)})
    assert "Folds need embeddings or a full" in cli.error(*command, lists, "--folds", 5)


def test_runs_on_different_galleries_are_not_compared(db):
    db.add_dataset("d", {"0": ["0"], "1": ["1"]})
    for name, size in (("small", 2), ("large", 4)):
        db.run(name).log_embeddings("d", queries=np.eye(4)[:2], items=np.eye(4)[:size])
    with pytest.raises(rprec.InputError, match=r"gallery is 2 items .* against 4 items"):
        db.compare("small", "large")


@pytest.mark.parametrize(
    ("ranked", "truncation", "expected"),
    [([0, 3, 1, 4, 2], "strict", 2 / 3), ([0, 1], "strict", 0), ([0, 1], "pad", 2 / 3)],
)
def test_truncation(db, ranked, truncation, expected):
    assert score_on_qrels(db, {"q": [0, 1, 2]}, {"q": ranked}, "Rprec", truncation=truncation) == [expected]
    assert rprec.r_precision(ranked, {0, 1, 2}, truncation) == expected


REFERENCES = [{"image_id": 1, "caption": "a dog runs on grass"}, {"image_id": 2, "caption": "two cats sleep in bed"}]


@pytest.mark.parametrize("first", ["a dog runs on grass", "a dog runs\ron grass", "A dog runs, on grass."])
def test_captions_that_equal_their_references(db, first):
    db.add_dataset("d", REFERENCES)
    scores = db.run("r").log_captions("d", {1: first, 2: "two cats sleep in bed"})
    assert [scores[f"caption/{name}"] for name in ("CIDEr", "BLEU-4", "ROUGE-L")] == pytest.approx([10, 1, 1])
    assert db.sql("select prediction from predictions where query = '1'")["prediction"] == [first]


def test_cider_of_one_image_is_undefined_and_says_why(cli, write):
    files = write("refs.json", REFERENCES), write("run.json", REFERENCES[:1])
    for command in (("eval", *files), ("score",)):
        [row] = cli.rows(*command, "--missing", "skip", "-m", "CIDEr")
        assert row["value"] is None
        assert "at least two images" in row["note"]


@pytest.mark.parametrize(
    "more", [[], [{"image_id": 2, "caption": "x"}, {"image_id": 2, "caption": "y"}], [{"image_id": 2, "caption": None}]]
)
def test_a_missing_doubled_or_null_caption_names_the_image(cli, write, more):
    message = cli.error("eval", write("refs.json", REFERENCES), write("run.json", REFERENCES[:1] + more))
    assert "for 1 image" in message
    assert ": 2\n" in message


def test_an_empty_caption_scores_zero(cli, write):
    files = write("refs.json", REFERENCES), write("run.json", {1: "", 2: "two cats sleep in bed"})
    assert [row["value"] for row in cli.rows("eval", *files, "--per-query") if row["query"] == "1"] == [0] * 6


def test_chinese_captions(db):
    db.add_dataset("d", [{"image_id": 1, "caption": "一只狗在草地上走"}, {"image_id": 2, "caption": "两只猫睡着"}])
    assert db.run("r").log_captions("d", ["一只狗在草地上跑", "两只猫睡觉"])["caption/CIDEr"] == pytest.approx(7.517857)


@pytest.mark.parametrize(
    ("humans", "answer", "expected"),
    [
        (["red"] * 10, "Red.", {"VQA": 1, "VQA-2021": 0}),
        (["yes"] * 10, "yes", {"VQA": 1}),
        (["none"] + ["two"] * 9, "none", {"VQA": 0.3, "VQA-min3": 1 / 3}),
        (["3"] * 9 + ["4"], "3.", {"VQA": 1}),
        (["paris", "paris france"], "pariss", {"ANLS": 5 / 6}),
        (["100"], "95", {"relaxed": 1, "EM": 0}),
    ],
)
def test_answers(db, humans, answer, expected):
    db.add_dataset("d", {"annotations": [{"question_id": 1, "answers": [{"answer": human} for human in humans]}]})
    scores = db.run("r").log_answers("d", {1: answer}, metrics=list(expected))
    assert scores == pytest.approx({f"vqa/{name}": value for name, value in expected.items()})


def test_empty_na_and_null_in_csv_are_text(cli, write):
    truth = write("truth.json", [{"question_id": n, "answer": text} for n, text in enumerate(["", "NA", "null"])])
    assert cli.values("eval", truth, write("run.csv", "question_id,answer\n0,\n1,NA\n2,null\n")) == {"vqa/EM": 1}


def test_a_missing_answer_names_the_question(cli, write):
    files = write("truth.json", [{"question_id": n, "answer": ""} for n in (1, 2)]), write("run.json", {1: ""})
    assert "no answer for 1 question of 2: 2" in cli.error("eval", *files)
    assert cli.values("eval", *files, "--missing", "zero") == {"vqa/EM": 0.5}
    assert cli.values("score", "--missing", "skip") == {"vqa/EM": 1}
