"""Published models' answers, against the numbers that the reference tools gave them."""

import json

import pytest


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("model", ["llava.json", "qwen.json"])
def test_textvqa(real_data, score, model):
    directory = real_data / "textvqa"
    questions = read(directory / "annotations.json")["annotations"]
    answers = {row["question_id"]: row["answer"] for row in read(directory / model)}
    predictions = [answers[question["question_id"]] for question in questions]
    references = [[human["answer"] for human in question["answers"]] for question in questions]
    expected = read(directory / "expected.json")[model]
    for metric in ["VQA", "VQA-m4c", "VQA-2021"]:
        mean = sum(score(metric, predictions, references)) / expected["n"]
        assert mean == pytest.approx(expected[metric], abs=1e-9), metric


@pytest.mark.parametrize("model", ["qwen2_2b.json", "qwen2_7b.json"])
def test_docvqa(real_data, score, model):
    directory = real_data / "docvqa"
    questions = read(directory / "annotations.json")["data"]
    answers = {row["questionId"]: row["answer"] for row in read(directory / model)}
    predictions = [answers[question["questionId"]] for question in questions]
    values = score("ANLS", predictions, [question["answers"] for question in questions])
    expected = read(directory / "expected.json")[model]
    # The challenge's script counts stray spaces in an answer's length.
    assert sum(values) / expected["n"] == pytest.approx(expected["ANLS"], abs=1e-5)
