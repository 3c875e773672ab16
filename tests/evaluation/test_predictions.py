"""Captions and answers from files to stored scores."""

import json

import pytest


def load_expected(directory):
    return json.loads((directory / "expected.json").read_text())


def assert_scores(rows, expected_values, tolerance):
    assert {row["n"] for row in rows} == {expected_values["n"]}
    assert {row["metric"]: row["value"] for row in rows} == pytest.approx(
        {name: value for name, value in expected_values.items() if name not in ("n", "METEOR")}, abs=tolerance
    )


@pytest.mark.parametrize("model", ["zerocap.json", "magic.json", "clipre.json"])
def test_published_caption_scores(cli, real_data, model):
    directory = real_data / "coco_karpathy"
    assert_scores(
        cli.rows("eval", directory / "captions.json", directory / model, "--missing", "skip"),
        load_expected(directory)[model],
        1e-4,
    )


@pytest.mark.parametrize(
    ("model", "like"), [("llava.json",) * 2, ("qwen.json",) * 2, ("llava_raw.jsonl", "llava.json")]
)
def test_textvqa(cli, real_data, model, like):
    directory = real_data / "textvqa"
    files = directory / "annotations.json", directory / model, "--questions", directory / "questions.json"
    assert_scores(cli.rows("eval", *files, "-m", "VQA,VQA-m4c,VQA-2021"), load_expected(directory)[like], 1e-9)


@pytest.mark.parametrize("truth", ["questions.json", "labels_lxmert.json"])
def test_gqa(cli, real_data, truth):
    directory = real_data / "gqa"
    assert_scores(
        cli.rows("eval", directory / truth, directory / "llava_raw.jsonl"),
        load_expected(directory)[f"llava_raw.jsonl on {truth}"],
        1e-12,
    )


@pytest.mark.parametrize("model", ["qwen2_7b.json", "qwen2_2b.json"])
def test_docvqa(cli, real_data, model):
    directory = real_data / "docvqa"
    assert_scores(
        cli.rows("eval", directory / "annotations.json", directory / model), load_expected(directory)[model], 1e-5
    )


def test_accuracy_by_answer_type(cli, samples):
    [row] = cli.rows("eval", samples / "vqa/annotations.json", samples / "vqa/answers.json")
    # "yes" has two votes, "4" none, "midday" one and "grass" three.
    by_type = {"other": (1 + 1 + 0.3 + 0.9) / 4, "number": (1 + 0) / 2, "yes/no": (1 + 0.6) / 2}
    assert {entry["answer_type"]: entry["value"] for entry in row["by_answer_type"]} == pytest.approx(by_type)
    assert {
        entry["answer_type"]: entry["value"] for entry in cli.rows("score", "--by", "answer_type")
    } == pytest.approx(by_type)
    assert "yes/no" in cli("score").stdout
    assert "only these kinds: answer_type" in cli.error("score", "--by", "question_type")


def test_llava_rows_that_name_the_image(cli, write):
    questions = [(1, "img", "What is it?"), (2, "img", "Who is it?"), (3, "other", "What is it?")]
    rows = [{"question_id": n, "image_id": image, "question": text, "answer": str(n)} for n, image, text in questions]
    lines = [
        json.dumps({"question_id": image, "prompt": f"{text.upper()}\nOCR", "text": str(n)})
        for n, image, text in questions
    ]
    run = write("llava.jsonl", "\n".join(reversed(lines)))
    assert cli.values("eval", write("truth.json", rows), run) == {"vqa/EM": 1}
    bare = [{name: value for name, value in row.items() if name != "question"} for row in rows]
    assert "--questions" in cli.error("eval", write("bare.json", bare), run)


def test_shards_ingest_together_and_may_overlap(cli, write):
    cli("ingest", "dataset", write("truth.json", [{"question_id": n, "answer": "a"} for n in (1, 2, 3, 4)]))
    first, second = write("0.json", {1: "a", 2: "b"}), write("1.csv", "question_id,answer\n2,b\n3,a\n4,a\n")
    cli("ingest", "answers", first, second, "--run", "r")
    assert cli.values("score") == {"vqa/EM": 0.75}
    assert "two different answers for 1 question: 2" in cli.error(
        "ingest", "answers", first, write("2.json", {2: "a"}), "--run", "s"
    )


def test_references_questions_and_predictions_can_be_read(cli, db, samples):
    cli(
        "eval",
        samples / "vqa/annotations.json",
        samples / "vqa/answers.csv",
        "--questions",
        samples / "vqa/questions.json",
    )
    row = db.sql(
        "select question, answers[1] as first, prediction "
        "from questions join predictions using (dataset, query) where query = '2'"
    )[0]
    assert row == {"question": "Is the dog asleep?", "first": "no", "prediction": "No."}
