"""`failures` and `show`, and the view `failures`."""

import pytest

import rprec

COLOURS = ["maroon", "red", "pink", "red", "crimson", "red", "pink", "red", "rose", "scarlet"]


@pytest.fixture
def counting_questions(db):
    """The run `r` is wrong on the multiples of 3. Even questions have the answer type `even`."""
    questions = [
        {"question_id": n, "question": f"how many {('cats', 'dogs')[n >= 15]}", "answer": str(n)}
        | {"answer_type": ("even", "odd")[n % 2]}
        for n in range(30)
    ]
    db.add_dataset("d", questions)
    db.run("r").log_answers("d", [str(n) if n % 3 else "many" for n in range(30)])
    return db


def get_queries(rows):
    return sorted(int(row["query"]) for row in rows)


def test_failures_come_worst_first_with_what_was_expected(cli, two_steps, fetch_tuples):
    rows = cli.rows("failures", "m")
    assert [(row["query_text"], row["first_rank"]) for row in rows] == [("a bus", 3), ("a dog", 2)]
    assert (rows[0]["expected"], rows[0]["got"]) == (["bus.jpg"], ["cat.jpg", "dog.jpg", "bus.jpg"])
    assert (rows[0]["expected_ids"], rows[0]["got_ids"]) == (["2"], ["1", "0", "2"])
    assert len(cli.rows("failures", "m", "-n", 1)) == 1
    assert "2 of 3 captions failed" in cli("failures", "m", "-n", 0).stdout
    assert fetch_tuples("select query_text, expected, got from failures where step = 5 order by first_rank desc") == [
        ("a bus", "bus.jpg", "cat.jpg | dog.jpg | bus.jpg"),
        ("a dog", "dog.jpg", "cat.jpg | dog.jpg | bus.jpg"),
    ]


def test_regressions_show_the_base_answer(cli, two_steps):
    for metric, delta in (("Rprec", -1), ("meanR", 1)):
        [row] = two_steps.failures("m@5", vs="m@0", metrics=metric)
        assert (row["query"], row["delta"], row["base_first_rank"], row["first_rank"]) == ("10", delta, 1, 2)
        assert row["base_got"] == ["dog.jpg", "cat.jpg", "bus.jpg"]
    text = cli("failures", "m@5", "--vs", "m@0").stdout
    assert "1 of 3 captions scored worse than in m@0" in text
    assert "dog.jpg | cat.jpg | bus.jpg  cat.jpg | dog.jpg | bus.jpg" in text


def test_expected_answers_come_most_frequent_first(cli, db, fetch_tuples):
    db.add_dataset("d", [{"question_id": 1, "answers": COLOURS}])
    db.run("r").log_answers("d", ["blue"])
    [row] = db.failures("r")
    assert row["expected"] == ["red", "pink", "maroon", "crimson", "rose", "scarlet"]
    assert (row["expected_counts"], row["expected_total"], row["got"]) == ([4, 2, 1, 1, 1, 1], 6, ["blue"])
    assert "red (4) | pink (2) | maroon | ... 3 more" in cli("failures", "r").stdout
    assert fetch_tuples("select expected from failures") == [
        ("red (4) | pink (2) | maroon | crimson | rose | scarlet",)
    ]


def test_the_majority_answer_of_a_real_question_comes_first(cli, real_data):
    cli("eval", real_data / "textvqa/annotations.json", real_data / "textvqa/llava.json")
    [row] = cli.rows("show", "llava", 34611)
    assert (row["expected"][0], row["expected_counts"][0]) == ("philippe molitor", 4)


def test_the_view_and_the_command_agree_under_a_minimum_grade(db, fetch_tuples):
    qrels = {"a": {"weak": 1, "strong": 2}, "b": {f"d{n}": 2 for n in range(7)}, "absent": {"strong": 3}}
    db.add_dataset("d", qrels)
    db.run("r").log_rankings("d", {"a": {"x": 1, "strong": 2, "weak": 3}, "b": {"d6": 1}}, score=False)
    rows = db.failures("r", min_grade=2)
    assert [(row["query"], row["first_rank"], row["expected_total"]) for row in rows] == [
        ("absent", None, 1),
        ("a", 2, 1),
        ("b", 1, 7),
    ]
    columns = "query, first_rank, expected, got"
    assert fetch_tuples(f"select {columns} from failures order by severity desc, first_rank desc nulls first") == [
        ("absent", None, "strong", None),
        ("a", 2, "strong", "weak | strong | x"),
        ("b", 1, "d0 | d1 | d2 | d3 | d4 | ... 2 more", "d6"),
    ]


def test_a_graded_metric_lists_the_lowest_without_a_count_of_failures(cli, db, samples, fetch_tuples):
    cli("eval", samples / "captions/coco.json", samples / "captions/generated.json")
    values = sorted(db.sql("select value from query_scores where metric = 'CIDEr'")["value"])
    assert values[-1] > 1
    assert db.failures("generated", n=99)["value"] == values
    assert fetch_tuples("select value, is_graded from failures order by severity desc") == [(v, True) for v in values]
    assert cli("failures", "generated").stdout.startswith(
        "generated on coco caption: the lowest CIDEr among 12 images\n"
    )
    assert len(db.sql("from always_failed")) == 0
    tram = next(row for row in db.failures("generated", metrics="ROUGE-L", n=12) if row["query"] == "5")
    assert tram["got"] == ["a yellow bus on a hill"]
    assert "A yellow tram climbs a hill." in tram["expected"]


def test_a_bleu_difference_that_comes_from_its_epsilon_is_no_regression(db):
    db.add_dataset("d", {"1": ["a red bus on a wet road"], "2": ["two cats sleep on a sofa"]})
    db.run("base").log_captions("d", {"1": "a red bus", "2": "two cats sleep on a sofa"})
    db.run("new").log_captions("d", {"1": "a truck", "2": "two cats sleep on it"})
    assert db.failures("new", vs="base", metrics="BLEU-4")["query"] == ["2"]


def test_slices_filter_the_failures(cli, counting_questions):
    db = counting_questions
    assert get_queries(db.failures("r", slice="answer_type=even")) == [0, 6, 12, 18, 24]
    assert get_queries(db.failures("r", slice=["answer_type=even", "word=dogs"])) == [18, 24]
    assert get_queries(db.failures("r", slice=["answer_type=even", "answer_type=odd"])) == list(range(0, 30, 3))
    assert "5 of 15 questions with word=cats failed" in cli("failures", "r", "--slice", "word=cats").stdout
    assert "answer_type=even" in cli.error("failures", "r", "--slice", "colour=red")
    assert "--slice takes KIND=VALUE" in cli.error("failures", "r", "--slice", "even")


def test_a_sample_depends_only_on_its_seed(cli, counting_questions):
    samples = [get_queries(counting_questions.failures("r", n=4, sample=True, seed=seed)) for seed in (1, 2)]
    assert get_queries(cli.rows("failures", "r", "-n", 4, "--sample", "--seed", 1)) == samples[0] != samples[1]
    assert [len(set(sample) & set(range(0, 30, 3))) for sample in samples] == [4, 4]
    with pytest.raises(rprec.InputError, match="n= must be an integer of at least 0"):
        counting_questions.failures("r", n=-1)


def test_a_multiple_choice_failure_has_its_options_and_extracted_answer(cli, db, fetch_tuples):
    db.add_dataset("d", [{"id": 1, "question": "Which is a fruit?", "options": ["leek", "plum"], "answer": "B"}])
    db.run("r").log_answers("d", {1: "I think the answer is (A)."})
    [row] = db.failures("r")
    assert (row["options"], row["expected"], row["extracted"]) == (["leek", "plum"], ["B"], "A")
    assert "B. plum   A. leek    I think the answer is (A)." in cli("failures", "r").stdout
    assert fetch_tuples("select options, extracted from failures join questions using (query)") == [
        (["leek", "plum"], "A")
    ]


def test_show_finds_a_query_by_id_or_text(cli, two_steps):
    [row] = cli.rows("show", "m", "10")
    assert cli.rows("show", "m", " a  dog") == [row]
    assert [(item["text"], item["relevant"]) for item in row["ranking"]] == [
        ("cat.jpg", False),
        ("dog.jpg", True),
        ("bus.jpg", False),
    ]
    assert [(point["step"], point["value"]) for point in row["history"]] == [(0, 1), (5, 0)]
    assert "dog.jpg" in cli("show", "m", "10").stdout
    assert "no scored query" in cli.error("show", "m", "99")


def test_clusters_have_no_failures_and_show_has_their_labels(db):
    db.add_dataset("d", [{"id": n, "label": label} for n, label in enumerate("xxyy")])
    db.run("r").log_clusters("d", [7, 7, 7, 8])
    assert "no score for each query" in repr(db.failures("r"))
    [row] = db.show("r", 2)
    assert (row["expected"], row["got"]) == (["y"], ["7"])
