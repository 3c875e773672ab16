"""`eval` scores the first output while it stores a new dataset. No other scoring may receive those values."""

import json
from pathlib import Path

import pytest

from rprec.metrics.answers import definitions

ANSWERS = {"1": "cat", "2": "dog", "3": "owl", "4": "eel"}


def write_outputs(**outputs):
    for name, predictions in outputs.items():
        Path(f"{name}.json").write_text(json.dumps(predictions))
    return [f"{name}.json" for name in outputs]


def evaluate(db, paths, **options):
    questions = [{"question_id": query, "answer": answer} for query, answer in ANSWERS.items()]
    result = db.eval(questions, *paths, **options)
    return list(zip(result["value"], result["n"], strict=True))


def test_each_output_gets_its_own_scores_and_is_scored_once(db, monkeypatch):
    calls = []
    pairs_type = definitions.AnswerPairs
    monkeypatch.setattr(definitions, "AnswerPairs", lambda *arguments: calls.append(1) or pairs_type(*arguments))
    paths = write_outputs(first=ANSWERS | {"4": "cod"}, second=dict.fromkeys(ANSWERS, "cat"))
    assert evaluate(db, paths) == [(0.75, 4), (0.25, 4)]
    assert len(calls) == 2


@pytest.mark.parametrize(
    ("predictions", "options", "expected"),
    [
        (ANSWERS | {"4": "cod"}, {"subset": ["3", "4"]}, (0.5, 2)),
        ({"1": "cat", "4": "cod"}, {"missing": "zero"}, (0.25, 4)),
        ({"1": "cat", "4": "cod"}, {"missing": "skip"}, (0.5, 2)),
        ({"4": "eel", "3": "cod", "2": "dog", "1": "cat"}, {}, (0.75, 4)),
    ],
)
def test_options_and_row_order_are_respected(db, predictions, options, expected):
    assert evaluate(db, write_outputs(model=predictions), **options) == [expected]
