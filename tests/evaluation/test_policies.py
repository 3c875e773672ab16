"""Cut lists, missing queries, subsets, prompts and protocols."""

import pickle

import numpy as np
import pytest

import rprec
from tests.reference import make_coco

PROMPTS = [
    {"id": 1, "image_id": 1, "caption": "a dog"},
    {"id": 2, "image_id": 1, "caption": " a\ndog "},
    {"id": 3, "image_id": 2, "caption": "a \u00a0dog"},
    {"id": 4, "image_id": 3, "caption": "A dog"},
    {"id": 5, "image_id": 4, "caption": "a cat"},
]


@pytest.fixture
def top_two(db):
    """Four captions of four images, each with a list of two. The ranks are 1, 2, 1 and hidden."""
    db.add_dataset("d", make_coco(range(4)))
    db.run("r").log_rankings("d", {0: [1000, 1001], 1: [1000, 1001], 2: [1002, 1000], 3: [1000, 1001]}, score=False)
    return db


def test_cut_lists_do_not_pass_for_full_ones(top_two):
    rows = {row["metric"]: row for row in top_two.score()}
    assert {name: row["value"] for name, row in rows.items()} == {
        "Rprec": 0.5,
        "R@1": 0.5,
        "R@5": None,
        "R@10": None,
        "MRR@2": 0.625,
    }
    assert "cut at 2" in rows["R@5"]["note"]
    assert sorted(top_two.sql("select metric from leaderboard")["metric"]) == ["MRR@2", "R@1", "Rprec"]


def test_hidden_ranks_leave_only_the_median_known(top_two):
    assert top_two.score(metrics=["medR", "meanR", "Rprec-pool@2"])["value"] == [1.5, None, None]
    assert top_two.score(metrics="meanR", per_query=True)["value"] == [1, 2, 1, None]
    assert top_two.score(metrics="medR", subset=[1, 3])["value"] == [None]


def test_lists_of_the_whole_gallery_are_not_cut(db):
    db.add_dataset("d", make_coco(range(2)))
    scores = db.run("r").log_rankings("d", {0: [1001, 1000], 1: [1001, 1000]}, metrics=["R@10", "MRR", "Rprec-pool@2"])
    assert scores == {"t2i/R@10": 1, "t2i/MRR": 0.75, "t2i/Rprec-pool@2": 0.5}


def test_rprec_of_only_short_lists_needs_a_policy(db):
    db.add_dataset("d", make_coco([0, 0, 1, 1]))
    db.run("r").log_rankings("d", {1000: [0], 1001: [0]}, score=False)
    values = [db.score(metrics="Rprec", truncation=policy)[0] for policy in ("strict", "pad", None)]
    assert [(row["value"], row["short"]) for row in values] == [(0, 2), (0.25, 2), (None, 2)]


def test_the_summary_has_mean_deviation_and_n(top_two):
    row = top_two.score(metrics="MRR")[0]
    assert (row["value"], row["std"], row["n"]) == pytest.approx((0.625, np.std([1, 0.5, 1, 0]), 4))


def test_missing_lists_outside_qrels_need_a_choice(cli, write):
    files = write("coco.json", make_coco(range(4))), write("run.json", {0: [1000], 1: []})
    assert "--missing zero" in cli.error("eval", *files)
    assert cli.values("eval", *files, "--missing", "zero", "-m", "R@1") == {"t2i/R@1": 0.25}
    assert cli.values("score", "--missing", "skip", "-m", "R@1") == {"t2i/R@1": 0.5}
    assert "--missing skip" in cli.error("score")


def test_queries_without_relevant_items_are_left_out_and_counted(db):
    db.add_dataset("d", {"1": {"a": 1}, "2": {"a": 0}})
    db.run("r").log_rankings("d", {"1": ["a"], "2": ["a"]})
    rows = [db.score(metrics="MAP", keep_empty=keep)[0] for keep in (False, True)]
    assert [(row["value"], row["n"], row["empty"]) for row in rows] == [(1, 1, 1), (0.5, 2, 1)]


def test_a_subset_never_replaces_the_full_result_and_metrics_only_add(top_two):
    top_two.score(metrics="R@1")
    top_two.score(metrics="R@1", subset=[0, "text 2"])
    top_two.score(metrics="R@2")
    rows = top_two.sql("select metric, n, value, protocol from all_scores order by all")
    assert [(row["metric"], row["n"], row["value"]) for row in rows] == [
        ("R@1", 2, 1),
        ("R@1", 4, 0.5),
        ("R@2", 4, 0.75),
    ]
    assert len(set(rows["protocol"])) == 2


def test_a_subset_that_matches_nothing_is_an_error(top_two):
    with pytest.raises(rprec.InputError, match="subset has no query"):
        top_two.score(subset=["nothing"])


def test_equal_cleaned_captions_are_one_prompt(cli, db, write):
    db.add_dataset("d", PROMPTS)
    assert db.export("r_values.json") == {"A dog": 1, "a cat": 1, "a dog": 2}
    rankings = write("run.pkl", pickle.dumps({"a  dog\n": [2, 3, 1], "A dog": [3, 1, 2], "a cat": [1, 4, 2]}))
    assert cli.values("eval", "d", rankings, "-m", "Rprec") == {"prompt/Rprec": (1 / 2 + 1 + 0) / 3}


def test_the_configuration_file_and_options_that_win_over_it(cli, db, write):
    db.add_dataset("d", PROMPTS)
    db.run("r").log_rankings("d", {"a dog": [2, 1], "A dog": [3, 1], "a cat": [1, 4]}, score=False)
    config = write(
        "eval_config.yaml",
        "evaluation:\n  deduplicate_ground_truth: false\n  truncation_policy: pad\n"
        "  num_workers: 1\n  subset_prompts: ['a  dog', 'a cat']\n",
    )
    assert cli.values("score", "--config", config, "-m", "Rprec") == {"prompt/Rprec": (2 / 3 + 0) / 2}
    assert cli.values("score", "--config", config, "-m", "Rprec", "--truncation", "strict") == {"prompt/Rprec": 0}


def test_coco_val2017_has_its_known_prompts(db, real_data):
    db.add_dataset("coco", real_data / "coco_val2017" / "captions_val2017.json")
    found = db.sql(
        "select count(*) as n, count(*) filter (r = 1) as single, max(r) from r_values where task = 'prompt'"
    )
    assert list(found[0].values()) == [24_789, 24_665, 11]


@pytest.mark.parametrize(
    ("spelled", "names"),
    [
        ("recip_rank", ["MRR@2"]),
        ("P.1,2", ["P@1", "P@2"]),
        ("NDCG_CUT.2", ["nDCG@2"]),
        ("success.1", ["R@1"]),
        ("r@1,Recall@1,map@r", ["R@1", "recall@1", "MAP@R"]),
    ],
)
def test_spellings_of_metrics(top_two, spelled, names):
    assert top_two.score(metrics=spelled)["metric"] == names


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("R@0", "from 1"),
        ("P", "needs a cut-off"),
        ("F1", "metric of yes-no"),
        ("F9", "not a metric"),
        ("Bleu_4", "of captions"),
    ],
)
def test_metrics_that_do_not_fit(top_two, name, cause):
    with pytest.raises(rprec.InputError, match=cause):
        top_two.score(metrics=name)
