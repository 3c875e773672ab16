import numpy as np
import pytest
from pycocoevalcap.bleu.bleu import Bleu
from scipy import stats

import rprec
from rprec.metrics.captions import tokenize
from tests.analysis.runs import log_hits
from tests.reference import index_by_query, make_coco

COLORS = ["red", "green", "blue", "black"]


def test_rows_hold_the_paired_difference(two_runs):
    rows = two_runs.compare("good", "poor", task="t2i", metrics=["MRR", "R@1"])
    base, run = (
        np.array(list(index_by_query(two_runs.score(name, per_query=True), "t2i")["MRR"].values()))
        for name in ("good", "poor")
    )
    row = rows[0]
    assert row["delta"] == pytest.approx(run.mean() - base.mean())
    assert row["ci_low"] < row["delta"] < row["ci_high"] < 0
    assert (row["wins"], row["losses"], row["ties"]) == ((run > base).sum(), (run < base).sum(), (run == base).sum())
    assert (row["p_adjusted"], row["verdict"]) == (2 * row["p"], "worse")
    assert f"poor is worse than good on d t2i (R@1 {rows[1]['delta']:+.4f}, MRR {row['delta']:+.4f})." in repr(rows)
    assert two_runs.compare("good", "poor", task="t2i", metrics=["MRR", "R@1"]).to_pylist() == rows.to_pylist()


def test_questions_of_one_image_count_as_one(db):
    """Six images with ten questions each, of which the run gains five images and loses one."""
    db.add_dataset("d", [{"question_id": n, "image_id": n // 10, "answer": "cat"} for n in range(60)])
    db.run("a").log_answers("d", ["dog"] * 50 + ["cat"] * 10)
    db.run("b").log_answers("d", ["cat"] * 50 + ["dog"] * 10)
    row = db.compare("a", "b")[0]
    assert (row["p"], row["verdict"]) == (pytest.approx(stats.binomtest(5, 6).pvalue), "no clear difference")


@pytest.mark.parametrize("metric", ["R@1", "medR", "meanR"])
def test_fail_if_worse_knows_which_way_is_better(cli, two_runs, metric):
    cli("compare", "good", "poor", "-m", metric, "--fail-if-worse", status=3)
    cli("compare", "poor", "good", "-m", metric, "--fail-if-worse")
    cli("compare", "good", "good", "-m", metric, "--fail-if-worse")
    assert set(two_runs.compare("poor", "good", metrics=metric, task="t2i")["verdict"]) == {"better"}


def test_few_resamples_cannot_hide_a_drop(cli, two_runs):
    assert {row["verdict"] for row in cli.rows("compare", "good", "poor", "--task", "t2i", "--resamples", 100)} == {
        "worse"
    }


def test_a_check_that_could_not_fail_is_an_error(cli, db):
    db.add_dataset("d", [0, 0, 1, 1])
    db.run("a").log_clusters("d", [0, 0, 1, 1])
    db.run("b").log_clusters("d", [0, 1, 0, 1])
    assert db.compare("a", "b", metrics="FMI")["delta"] == [-1]
    assert "nothing to go by" in cli.error("compare", "a", "b", "--fail-if-worse")


def test_other_queries_are_refused_or_shared(cli, db):
    db.add_dataset("d", [{"question_id": n, "answer": "a"} for n in range(4)])
    db.run("a").log_answers("d", {0: "a", 1: "a", 2: "b"}, missing="skip")
    db.run("b").log_answers("d", {1: "b", 2: "b", 3: "a"}, missing="skip")
    assert "set of queries" in cli.error("compare", "a", "b")
    assert len({row["protocol"] for row in cli.rows("table")}) == 2
    assert "(best)" not in cli("table").stdout
    [row] = cli.rows("compare", "a", "b", "--missing", "skip")
    assert (row["n"], row["delta"]) == (2, -0.5)


def test_runs_on_other_datasets_are_refused_with_their_galleries(cli, db):
    for size in (3, 5):
        db.add_dataset(f"d{size}", make_coco(range(size)))
        db.run(f"r{size}").log_embeddings(f"d{size}", np.eye(size), np.eye(size))
    message = cli.error("compare", "r3", "r5")
    assert "gallery of 3 items" in message
    assert "gallery of 5 items" in message


def test_a_copy_of_the_dataset_in_another_order_is_the_same_protocol(db):
    records = [{"question_id": n, "answer": "a"} for n in range(3)]
    for name, ordered_records in (("a", records), ("b", records[::-1])):
        db.add_dataset(name, ordered_records)
        db.run(name).log_answers(name, {0: "a", 1: "b", 2: "b"})
    assert db.compare("a", "b")[0]["ties"] == 3


def test_full_ranks_are_compared_with_cut_lists_at_the_cut(db):
    db.add_dataset("d", make_coco(range(3)))
    db.run("full").log_similarity("d", [[1, 2, 3]] * 3, rows="texts")
    db.run("cut").log_rankings("d", {n: [1002, 1001] for n in range(3)})
    [row] = db.compare("full", "cut", metrics="MRR")
    assert (row["metric"], row["delta"]) == ("MRR@2", 0)


@pytest.fixture
def caption_runs(db, samples):
    db.add_dataset("d", samples / "captions/coco.json")
    db.add_tags("d", samples / "captions/tags.csv")
    db.run("a").log_captions("d", samples / "captions/generated.json")
    db.run("b").log_captions("d", ["a dog is playing on a bed"] * 12)
    return db


def test_a_slices_bleu_is_that_of_the_subset_alone(caption_runs):
    animals = ["1", "2", "3", "12"]
    references = {
        i: [" ".join(tokenize(t)) for t in caption_runs.sql("from annotations where image = ?", [i])["text"]]
        for i in animals
    }
    predictions = {
        i: caption_runs.sql("from predictions where run = 'a' and query = ?", [i])["prediction"] for i in animals
    }
    expected = Bleu(4).compute_score(references, predictions, verbose=0)[0]

    in_sql = caption_runs.sql(
        "from slice_scores where run = 'a' and slice = 'animal' and metric like 'BLEU%' order by metric"
    )
    assert in_sql["value"] == pytest.approx(expected, abs=1e-12)
    compared = [
        row for row in caption_runs.compare("a", "b", metrics="BLEU-2", slices=True) if row["slice"] == "animal"
    ]
    assert [row["base_value"] for row in compared] == pytest.approx([expected[1]])
    assert caption_runs.score("a", subset=animals, metrics="BLEU-4")["value"] == pytest.approx([expected[3]])


@pytest.mark.parametrize(
    ("question_count", "image_count", "metrics"), [(7, 7, "EM,ANLS,relaxed,contains"), (400, 4, "EM"), (9, 1, "EM")]
)
def test_a_drop_that_cannot_be_significant_does_not_pass(cli, db, question_count, image_count, metrics):
    db.add_dataset(
        "d", [{"question_id": n, "image_id": n % image_count, "answer": "cat"} for n in range(question_count)]
    )
    log_hits(db, "a", "d", [True] * question_count)
    log_hits(db, "b", "d", [False] * question_count)
    assert set(db.compare("a", "b", metrics=metrics)["verdict"]) == {"cannot be significant"}
    result = cli("compare", "a", "b", "-m", metrics, "--fail-if-worse", status=1)
    assert "On d, no outcome could be significant" in result.stdout
    assert ("of one image" in result.stdout) == (image_count < question_count)


def test_a_large_dataset_does_not_hide_a_drop_on_a_tiny_one(cli, db):
    for dataset, size in (("large", 50), ("tiny", 3)):
        db.add_dataset(dataset, [{"question_id": n, "answer": "cat"} for n in range(size)])
        log_hits(db, "a", dataset, [True] * size)
        log_hits(db, "b", dataset, [dataset == "large"] * size)
    assert "cannot check b on tiny" in cli.error("compare", "a", "b", "--fail-if-worse")
    cli("compare", "b", "a", "--fail-if-worse")


def test_no_clear_difference_comes_with_the_detectable_one(cli, db):
    db.add_dataset("d", [{"question_id": n, "answer": "cat"} for n in range(1000)])
    log_hits(db, "a", "d", np.arange(1000) < 100)
    log_hits(db, "b", "d", np.arange(1000) >= 900)
    assert db.compare("a", "b")["detectable"] == pytest.approx([2.8 * np.sqrt(0.2 / 1000)], rel=0.01)
    text = cli("compare", "a", "b", "--percent").stdout
    assert "b shows no clear difference from a on d." in text
    assert "could have detected a difference of 4.0 in EM on d." in text
    assert "leaves seed variance out" in text


def test_bleus_epsilon_is_a_tie(db):
    annotations = [{"image_id": n, "id": n, "caption": "a brown dog runs on the wet grass"} for n in range(30)]
    db.add_dataset("d", {"images": [{"id": n} for n in range(30)], "annotations": annotations})
    db.run("a").log_captions("d", ["a cat sits under one tall tree"] * 30)
    db.run("b").log_captions("d", ["a brown dog sits under one tree"] * 30)
    trigram, fourgram = db.compare("a", "b", metrics=["BLEU-3", "BLEU-4"])
    assert (trigram["wins"], trigram["verdict"]) == (30, "better")
    assert fourgram["delta"] > 0
    assert (fourgram["ties"], fourgram["verdict"]) == (30, "no clear difference")


def test_diagnostic_metrics_decide_no_verdict(db, samples):
    db.import_logs(samples / "logs/lmms_eval")
    rows = {row["metric"]: row for row in db.compare("model_a", "model_b", dataset="scene_objects")}
    assert rows["F1"]["p"] is not None
    for metric in ("yes-ratio", "unparsed"):
        assert rows[metric]["verdict"] == "not tested"
        assert rows[metric]["ci_low"] < rows[metric]["delta"] < rows[metric]["ci_high"]
    assert db.compare("model_a", "model_b", dataset="scene_objects", metrics="unparsed")[0]["p"] is not None
    assert not any(db.table(metrics="yes-ratio")["best"])


def add_color_dataset(db, name, size):
    """Question n is about COLORS[n % 4]."""
    questions = [
        {"question_id": n, "question": f"what {COLORS[n % 4]} {name}{n}", "answer": "cat"} for n in range(size)
    ]
    db.add_dataset(name, questions)


def test_a_slice_that_lags_an_overall_gain_comes_first(db):
    add_color_dataset(db, "d", 2000)
    draws = np.random.default_rng(0).random((2, 2000))
    log_hits(db, "a", "d", draws[0] < 0.4)
    log_hits(db, "b", "d", draws[1] < np.resize([0.8, 0.8, 0.55, 0.8], 2000))
    overall, *rows = db.compare("a", "b", slices=True)
    assert {row["verdict"] for row in rows} == {"better"}
    assert rows[0]["slice"] == COLORS[2]
    assert rows[0]["departure"] == pytest.approx(rows[0]["delta"] - overall["delta"])


def test_every_significant_regression_is_printed_first(cli, db):
    """Each dataset gains on three colors, and loses less than that on the fourth."""
    datasets = [f"d{index}" for index in range(6)]
    for dataset in datasets:
        add_color_dataset(db, dataset, 200)
        is_red = np.arange(200) % 4 == 0
        log_hits(db, "a", dataset, is_red)
        log_hits(db, "b", dataset, ~is_red | (np.arange(200) >= 80))
    rows = [row for row in db.compare("a", "b", slices=True) if row["slice"]]
    assert [(row["slice"], row["verdict"]) for row in rows[:6]] == [("red", "worse")] * 6
    lines = [line for line in cli("compare", "a", "b", "--slices").stdout.splitlines() if "word: " in line]
    assert [line.split()[0] for line in lines[:6] if line.endswith("worse")] == datasets


def test_an_unknown_run_is_named(two_runs):
    with pytest.raises(rprec.InputError, match=r'no run "best".*good, poor'):
        two_runs.compare("good", "best")
