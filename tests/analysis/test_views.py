"""The stored views and macros."""

import json
import statistics

import numpy as np
import pytest

import rprec
from tests.reference import make_coco

pytestmark = pytest.mark.filterwarnings("ignore::rprec.RprecWarning")


@pytest.fixture
def letters(db):
    """Four questions, whose answers are `w` to `z`."""
    db.add_dataset("d", [{"question_id": n, "answer": letter} for n, letter in enumerate("wxyz")])
    return db


def test_views_of_two_steps(two_steps, fetch_tuples):
    assert fetch_tuples("select query, delta from diff('m@0', 'm') where metric = 'R@1' order by 1") == [
        ("10", -1),
        ("11", 1),
        ("12", 0),
    ]
    assert fetch_tuples("select query_text, runs from always_failed") == [("a bus", 2)]
    assert fetch_tuples("select item_text, ranked_first from hubs where step = 5 and ranked_first > 0") == [
        ("cat.jpg", 3)
    ]
    assert fetch_tuples("select step, change from curves where metric = 'R@1'") == [(0, None), (5, 0)]
    assert fetch_tuples("select step, value from slice_scores where slice = 'dog' and metric = 'MRR' order by 1") == [
        (0, 1),
        (5, 0.5),
    ]
    assert fetch_tuples("select kind, slice from query_slices where task = 't2i' and query = '12' order by 1") == [
        ("length", "1-5"),
        ("r", "1"),
        ("word", "bus"),
    ]
    with pytest.raises(rprec.InputError, match="There is no run m@7"):
        two_steps.sql("from diff('m@0', 'm@7')")


def test_scoring_a_subset_changes_only_the_views_of_all_protocols(two_steps, fetch_tuples):
    views = ["leaderboard", "curves", "query_scores", "slice_scores", "query_history", "failures", "always_failed"]
    queries = [f"from {name} order by all" for name in (*views, "diff('m@0', 'm@5')")]
    before = list(map(fetch_tuples, queries))
    two_steps.score(subset=[10])
    assert list(map(fetch_tuples, queries)) == before
    assert fetch_tuples("select n, step, value, place from all_scores where metric = 'R@1'") == [
        (3, 0, 1 / 3, 1),
        (3, 5, 1 / 3, 1),
        (1, 0, 1, 1),
        (1, 5, 0, 2),
    ]
    for view, count in (("all_query_scores", 4), ("all_slice_scores", 5 + 3)):
        assert fetch_tuples(f"select count(*) from {view} where metric = 'R@1' and step = 0") == [(count,)]


def test_an_incomplete_output_is_listed_and_not_ranked(letters, fetch_tuples):
    letters.run("m", 0).log_answers("d", ["w", "-", "-", "-"])
    letters.run("m", 1).log_answers("d", ["w", "x", "-", "-"])
    letters.run("m", 2).log_answers("d", {3: "z"}, score=False)
    letters.compare("m@1", "m@2", missing="skip")
    assert fetch_tuples("select step, value, n, place from leaderboard") == [
        (1, 0.5, 4, 1),
        (0, 0.25, 4, 2),
        (2, 1, 1, None),
    ]
    assert fetch_tuples("select step, count(*) from query_scores group by all order by 1") == [(0, 4), (1, 4), (2, 1)]
    assert fetch_tuples("select step, change from curves") == [(0, None), (1, 0.25)]
    assert fetch_tuples("select query, runs from always_failed order by 1") == [("2", 2), ("3", 2)]
    assert fetch_tuples("select query, delta from diff('m@1', 'm@2')") == [("3", 1)]


def test_the_shared_protocol_stays_primary_when_one_run_is_scored_with_other_options(db, fetch_tuples):
    db.add_dataset("d", {"a": {"x": 2}, "b": {"y": 2}, "empty": {"z": 0}})
    db.run("worse").log_rankings("d", {"a": ["x"], "b": ["x"]}, score=False)
    db.score("worse", min_grade=2)
    db.score("worse", keep_empty=True)
    db.run("better").log_rankings("d", {"a": ["x"], "b": ["y"]})
    db.score()
    assert fetch_tuples("select run, n, place from leaderboard where metric = 'MAP'") == [
        ("better", 2, 1),
        ("worse", 2, 2),
    ]


def test_caption_statistics_have_one_protocol_and_no_internal_keys(cli, db, samples, fetch_tuples):
    cli("eval", samples / "captions/coco.json", samples / "captions/generated.json")
    [(expected,)] = fetch_tuples("select value from leaderboard where metric = 'BLEU-4'")
    db.score(subset=[1, 2])
    assert fetch_tuples("select bleu(statistics, 4), count(*) from caption_statistics") == [
        (pytest.approx(expected), 12)
    ]
    assert len(db.sql("from all_caption_statistics")) == 14
    counts = [f"{name}_{order}" for name in ("matches", "ngrams") for order in (1, 2, 3, 4)]
    assert db.sql("select unnest(statistics) from caption_statistics").columns == [
        "length",
        "reference_length",
        *counts,
    ]
    db.add_tags("coco", {1: "pair", 2: "pair"})
    slice_value = fetch_tuples("select value from slice_scores where kind = 'tag' and metric = 'BLEU-2'")
    assert slice_value == [
        pytest.approx(row) for row in fetch_tuples("select value from all_scores where n = 2 and metric = 'BLEU-2'")
    ]


def test_a_lower_is_better_metric_is_ranked_and_listed_in_its_direction(db, fetch_tuples):
    db.run("slow").log_scores("d", {"latency": {"a": 9, "b": 2}}, lower_is_better=True)
    db.run("fast").log_scores("d", {"latency": {"a": 1, "b": 3}}, lower_is_better=True)
    assert fetch_tuples("from metrics") == [("latency", True)]
    assert fetch_tuples("select run, place from leaderboard") == [("fast", 1), ("slow", 2)]
    assert fetch_tuples("select value from failures order by severity desc") == [(9,), (3,), (2,), (1,)]
    assert "the highest latency" in repr(db.failures("slow"))
    assert db.failures("fast", vs="slow")["query"] == ["b"]


def test_the_median_and_the_f1_of_a_slice_are_those_of_its_queries(db, fetch_tuples):
    ranks = [1, 2, 6, 3, 3]
    db.add_dataset("ranks", {f"q{n}": [f"d{rank}"] for n, rank in enumerate(ranks)})
    db.run("r").log_rankings("ranks", {f"q{n}": [f"d{rank}" for rank in range(1, 7)] for n in range(5)})
    db.score(metrics="medR")
    db.add_tags("ranks", dict.fromkeys(["q0", "q1", "q2"], "head"))
    db.add_dataset(
        "objects", [{"question_id": n, "answer": "no" if n in (3, 5) else "yes"} for n in range(6)], layout="yes-no"
    )
    db.run("r").log_answers("objects", ["yes", "no", "no", "yes", "yes", "no"])
    db.add_tags("objects", dict.fromkeys(range(4), "head"))
    values = dict(fetch_tuples("select metric, value from slice_scores where slice = 'head'"))
    # The slice has one true positive, one false positive and two false negatives.
    assert (values["medR"], values["F1"]) == (statistics.median(ranks[:3]), pytest.approx(2 / (2 + 1 + 2)))


def test_tags_of_queries_and_of_images(two_steps, write, fetch_tuples):
    two_steps.add_tags("d", {10: ["pet"], 11: ["pet", "small"]})
    two_steps.add_tags("d", write("tags.csv", "image,tag\nbus.jpg,road\n"))
    assert fetch_tuples(
        "select slice, n, value from slice_scores where kind = 'tag' and step = 0 and metric = 'R@1' order by 1"
    ) == [("pet", 2, 0.5), ("road", 1, 0), ("small", 1, 0)]
    with pytest.raises(rprec.InputError, match="has none of them"):
        two_steps.add_tags("d", {"nobody": "x"})


def test_word_and_length_slices_split_at_any_separator(db, fetch_tuples):
    question = " The café's  sign:\tis it\nred, or RED? "
    db.add_dataset("d", [{"question_id": 1, "question": question, "answer": "red"}])
    assert fetch_tuples("select kind, slice from query_slices where task = 'vqa' order by all") == [
        ("length", "6-10"),
        *[("word", word) for word in ("café", "or", "red", "sign")],
    ]


@pytest.mark.parametrize(
    ("references", "planted_label", "agreed_answers", "other_mistakes"),
    [
        (["cat", "dog", "bus", "tram"], "boat", ["Cat.", "cat", " CAT"], ["cow", "pig", "hen"]),
        (["A", "B", "C", "D"], "B", ["A", "The answer is A.", "(A)"], ["A", "C", "D"]),
        (["yes", "no", "yes", "no"], "no", ["Yes", "yes, there is.", "Yes."], ["yes", "maybe", "maybe"]),
    ],
    ids=["open", "choice", "yes-no"],
)
def test_a_planted_wrong_label_is_suspect(db, references, planted_label, agreed_answers, other_mistakes):
    """All runs fail query 1 too, but in different ways. Query 2 is failed alike only by the steps of one run."""
    options = {"options": ["red", "green", "blue", "grey"]} if references[0] == "A" else {}
    labels = [planted_label, *references[1:]]
    layout = "yes-no" if references[0] == "yes" else None
    db.add_dataset(
        "d", [{"question_id": n, "answer": label} | options for n, label in enumerate(labels)], layout=layout
    )
    for name, agreed, mistake in zip("abc", agreed_answers, other_mistakes, strict=True):
        db.run(name, 1).log_answers("d", [agreed, mistake, references[3 if name == "a" else 2], references[3]])
    db.run("a", 0).log_answers("d", [planted_label, references[1], references[3], references[3]])
    [row] = db.sql("from suspect_labels")
    assert (row["query"], row["expected"], row["agreeing_runs"], row["runs"]) == ("0", planted_label, 3, 3)
    assert row["got"].strip(" .").lower() == references[0].lower()


def test_a_caption_that_every_run_matches_to_another_image_is_suspect(two_steps, fetch_tuples):
    assert len(two_steps.sql("from suspect_labels")) == 0
    two_steps.run("other").log_rankings("d", {10: [0, 1, 2], 11: [1, 0, 2], 12: [1, 2, 0]})
    assert fetch_tuples("select query_text, expected, got from suspect_labels") == [("a bus", "bus.jpg", "cat.jpg")]


def test_scored_lists_are_sorted_with_and_without_a_limit(db, fetch_tuples):
    """Tied items go from the greatest id down, as in trec_eval."""
    distances = {f"d{n:02}": n // 3 for n in np.random.default_rng(0).permutation(14)}
    expected = sorted(sorted(distances, reverse=True), key=distances.get)
    db.add_dataset("d", {"q": ["d13"]})
    db.run("r").log_rankings("d", {"q": distances}, lower_is_better=True)
    ranking = [(rank, item, distances[item]) for rank, item in enumerate(expected, 1)]
    assert fetch_tuples("select rank, item, score from rankings order by rank") == ranking
    assert fetch_tuples("select rank, item, score from rankings where rank <= 4 order by rank") == ranking[:4]
    assert db.sql("from hubs")["item"] == sorted(expected[:10])
    assert fetch_tuples("select got, first_rank from failures") == [(" | ".join(expected[:5]), 13)]


def count_buffered_rows(node):
    """The rows of the groupings and sorts in a profile, which are what takes memory."""
    count = node["intermediate_rows"] if node.get("type") in ("HASH_GROUP_BY", "WINDOW") else 0
    return count + sum(map(count_buffered_rows, node.get("children", node.get("operator", []))))


def test_a_filter_on_a_step_keeps_other_steps_out_of_memory(db):
    def log_and_count(steps):
        for step in steps:
            db.run("m", step).log_embeddings("d", np.eye(500), np.eye(500)[::-1])
            db.run("m", step).log_captions("d", ["a text"] * 500)
        queries = [f"from {view} where run = 'm' and step = 1" for view in ("failures", "slice_scores", "hubs")]
        profiles = [db.sql(f"explain (analyze, format json) {query}")["explain_value"][0] for query in queries]
        return [count_buffered_rows(json.loads(profile)) for profile in profiles]

    db.add_dataset("d", make_coco(range(500)))
    counts = log_and_count([1])
    assert min(counts) >= 500
    assert log_and_count([0, 2]) == pytest.approx(counts, rel=0.2)
    assert "query_scores" not in db.sql("explain (format json) from leaderboard")["explain_value"][0]


def test_every_view_and_macro_has_a_comment(db):
    comments = db.sql(
        "select comment from duckdb_views() where schema_name = 'main' and not internal union all "
        "select comment from duckdb_functions() where schema_name = 'main' and not internal"
    )["comment"]
    assert len(comments) > 20
    assert all(comments)
