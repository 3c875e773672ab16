import pytest

import rprec

ANSWERS = {"q1": "The answer is B", "q2": "plum", "q3": "I do not know."}
OPTIONS = [["leek", "fig"], ["plum", "kale"], ["yam", "lime"]]


def make_questions(references=("B", "A", "B")):
    return [
        {"id": query, "options": options, "answer": reference}
        for query, options, reference in zip(ANSWERS, OPTIONS, references, strict=True)
    ]


@pytest.mark.parametrize(
    "references", [("B", "A", "B"), ("(B)", "a", "b"), ("fig", "plum", "lime"), (1, 0, 1), (2, 1, 2)]
)
def test_reference_is_a_letter_a_text_or_an_index(references):
    db = rprec.open(":memory:")
    db.add_dataset("quiz", make_questions(references))
    scores = db.run("mine").log_answers("quiz", ANSWERS)
    assert (scores["choice/accuracy"], scores["choice/unparsed"]) == pytest.approx((2 / 3, 1 / 3))


def test_extractor_is_part_of_the_protocol(write, cli, db):
    files = write("quiz.json", make_questions()), write("mine.json", ANSWERS)
    standard, mmmu = (cli.rows("eval", *files, "--extractor", name)[0] for name in ("standard", "mmmu"))
    assert (standard["value"], mmmu["value"]) == pytest.approx((2 / 3, 1 / 3))
    assert standard["protocol"] != mmmu["protocol"]
    rows = db.sql("select extractor, extracted from extracted_answers where query = 'q2' order by extractor")
    assert list(zip(rows["extractor"], rows["extracted"], strict=True)) == [("mmmu", None), ("standard", "A")]


def test_key_without_options_has_open_questions(write, cli):
    key = {f"q{n}": {"question_type": "multiple-choice", "ground_truth": "C"} for n in (1, 2)}
    key["q3"] = {"question_type": "short-answer", "ground_truth": "B"}
    answers = {"q1": "C", "q2": "(D)", "q3": "The point is b here"}
    assert cli.values("eval", write("key.json", key), write("mine.json", answers))["choice/accuracy"] == pytest.approx(
        2 / 3
    )


def test_missing_answer_is_wrong(db):
    db.add_dataset("quiz", make_questions())
    assert db.run("mine").log_answers("quiz", {"q1": "B"}, missing="zero")["choice/accuracy"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("references", "expected"), [(("B", "F", "B"), "none of the options"), ((1, 1, 1), "from 0 or from 1")]
)
def test_bad_reference_is_refused(db, references, expected):
    with pytest.raises(rprec.InputError, match=expected):
        db.add_dataset("quiz", make_questions(references))
