import numpy as np
import pytest

from tests.reference import compute_similarities, make_coco, make_noisy_pairs

pytestmark = pytest.mark.filterwarnings("ignore::rprec.RprecWarning")


def find_problems(db, *runs, **options):
    return {row["check"]: row["message"] for row in db.doctor(*runs, **options) if row["level"] in ("warning", "error")}


@pytest.fixture
def embeddings(db):
    images, texts, owners = make_noisy_pairs(0, images=80, noise=1.0, per_image=3)
    db.add_dataset("d", make_coco(owners))
    return images, texts


def test_healthy_runs_raise_no_warning_and_nothing_is_stored(cli, two_runs, samples, contents):
    cli("eval", samples / "retrieval/qrels.txt", samples / "retrieval/run_b.txt")
    cli("eval", samples / "captions/coco.json", samples / "captions/generated.json")
    cli("eval", samples / "vqa/annotations.json", samples / "vqa/answers.json")
    before = contents()
    assert find_problems(two_runs) == {}
    assert "Nothing suspicious" in cli("doctor").stdout
    assert contents() == before
    assert "R is 3 to 3" in two_runs.doctor("good", task="i2t")[0]["message"]


def test_real_runs_are_healthy(cli, db, real_data):
    cli("eval", real_data / "coco_karpathy/captions.json", real_data / "coco_karpathy/zerocap.json")
    cli("eval", real_data / "textvqa/annotations.json", real_data / "textvqa/llava.json")
    cli("eval", real_data / "robust03/robust03_qrels.txt", *sorted((real_data / "robust03").glob("input.*")))
    assert [(row["run"], row["check"]) for row in db.doctor() if row["level"] == "warning"] == [
        ("input.rutcor03100", "ties")
    ]


def test_rows_out_of_order(db, embeddings):
    images, texts = embeddings
    db.run("r").log_embeddings("d", images, np.random.default_rng(0).permutation(texts))
    problems = find_problems(db)
    assert list(problems) == ["at_chance"]
    assert "rows are out of order" in problems["at_chance"]


def test_a_reversed_order(db, embeddings):
    images, texts = embeddings
    db.run("r").log_similarity("d", -compute_similarities(texts, images))
    problems = find_problems(db)
    assert "with lower_is_better=True" in problems["reversed_order"]
    assert "reversed_order is the likely cause" in problems["at_chance"]


def test_collapsed_embeddings_and_their_ties(db, embeddings):
    images, texts = embeddings
    db.run("r").log_embeddings("d", np.ones_like(images), texts)
    assert {"collapsed", "ties", "at_chance"} <= find_problems(db).keys()


def test_short_lists(db):
    db.add_dataset("d", make_coco([0, 0, 1, 1]))
    db.run("r").log_rankings("d", {1000: [0], 1001: [2]})
    assert "Save 2 results" in find_problems(db)["short_lists"]


@pytest.mark.parametrize(
    ("run", "cause"),
    [({f"q{n}": [f"DOC{n}"] for n in range(5)}, "spelling of ids"), ({"q0": ["doc0"], "Q1": ["doc1"]}, "4 of the")],
)
def test_ids_that_barely_overlap(db, run, cause):
    db.add_dataset("d", {f"q{n}": [f"doc{n}"] for n in range(5)})
    db.run("r").log_rankings("d", run)
    assert cause in find_problems(db)["id_overlap"]


def test_long_captions_and_captions_of_other_images(db, samples):
    db.add_dataset("d", samples / "captions/coco.json")
    captions = db.sql("select min(text) as text from annotations group by image order by image::int")["text"]
    db.run("long").log_captions(
        "d", [f"{text} The scene is calm, and the light in it is soft and warm." for text in captions]
    )
    db.run("shifted").log_captions("d", captions[3:] + captions[:3])
    assert "far longer" in find_problems(db, "long")["text_length"]
    assert list(find_problems(db, "shifted")) == ["at_chance"]


def test_answers_that_are_sentences(db):
    db.add_dataset("d", [{"question_id": n, "answer": "red"} for n in range(4)])
    db.run("r").log_answers("d", ["The colour of the bus is red."] * 4)
    assert "single word" in find_problems(db)["text_length"]


def test_runs_that_cannot_be_compared(db):
    db.add_dataset("d", [{"question_id": n, "answer": "a"} for n in range(3)])
    db.run("whole").log_answers("d", ["a"] * 3)
    db.run("part").log_answers("d", {0: "a"}, score=False)
    assert "number of queries is 1 against 3" in find_problems(db)["comparable"]
    assert find_problems(db, "whole") == {}
    assert "comparable" not in find_problems(db, missing="skip")
    db.compare("whole", "part", missing="zero")
    assert list(find_problems(db)) == ["id_overlap"]


def test_a_dataset_that_only_one_run_covers_is_no_problem_unless_the_runs_share_none(db):
    for name in ("shared", "extra", "other"):
        db.add_dataset(name, [{"question_id": 1, "answer": name}])
    for run, dataset in (("a", "shared"), ("b", "shared"), ("b", "extra"), ("c", "other")):
        db.run(run).log_answers(dataset, ["x"])
    assert find_problems(db, "a", "b") == {}
    assert "Ingest both runs on one dataset" in find_problems(db, "a", "c")["comparable"]


def test_answers_at_chance_are_blamed_on_their_order_only_without_ids(db):
    references = [f"word{n}" for n in range(40)]
    db.add_dataset("d", [{"question_id": n, "answer": text} for n, text in enumerate(references)])
    shifted = references[1:] + references[:1]
    db.run("positional").log_answers("d", shifted)
    db.run("keyed").log_answers("d", dict(enumerate(shifted)))
    assert "rows are out of order" in find_problems(db, "positional")["at_chance"]
    assert "matched by its ids" in find_problems(db, "keyed")["at_chance"]


def test_repeated_captions_and_copied_references(db):
    references = {str(n): [f"object {n} on a table", f"a picture of item {n}"] for n in range(40)}
    db.add_dataset("d", references)
    db.run("repeated").log_captions("d", {n: f"a cat number {n % 3}" for n in range(40)})
    db.run("copied").log_captions("d", {image: texts[int(image) % 2].upper() for image, texts in references.items()})
    assert "3 distinct captions for 40 images" in find_problems(db, "repeated")["repeated_predictions"]
    assert list(find_problems(db, "copied")) == ["copied_references"]


def test_yes_or_no_is_repetitive_only_where_the_answer_never_changes(db):
    labels = ["yes", "no"] * 20
    db.add_dataset("d", [{"question_id": n, "answer": label} for n, label in enumerate(labels)], layout="yes-no")
    db.run("constant").log_answers("d", ["yes"] * 40)
    db.run("good").log_answers("d", ["no", *labels[1:]])
    assert '"yes" occurs 40 times' in find_problems(db, "constant")["repeated_predictions"]
    assert find_problems(db, "good") == {}


def test_a_real_model_with_few_distinct_captions(cli, db, real_data):
    directory = real_data / "coco_karpathy"
    cli("eval", directory / "captions.json", directory / "clipre.json", "--missing", "skip")
    assert "123 distinct captions for 4,982 images" in find_problems(db)["repeated_predictions"]


def test_imported_scores_are_checked_for_their_ids_and_protocol(db):
    db.run("a").log_scores("d", {"judge": {1: 0.5, 2: 1}})
    db.run("b").log_scores("d", {"judge": {1: 0.5, 2: 0}})
    assert {(row["check"], row["level"]) for row in db.doctor()} == {("id_overlap", "ok"), ("comparable", "ok")}
