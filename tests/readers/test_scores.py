"""Per-query scores that were computed elsewhere."""

import json
import math

import pandas as pd
import pytest

from rprec.errors import InputError
from rprec.readers import ReadOptions, read_scores


@pytest.mark.parametrize(
    "content",
    [
        "id,prompt,clip,correct\n7,a dog,0.5,True\n8,a cat,-1,False\n",
        'seg_id;set_id;prediction;clip;correct\n7;1;2;"0,5";1\n8;1;two;-1;0\n',
        [
            {"question_id": 7, "clip": 0.5, "correct": True, "meta": {}},
            {"question_id": 8, "clip": -1, "correct": False},
        ],
        {"clip": {"7": 0.5, "8": -1}, "correct": {"8": 0, "7": 1}},
    ],
)
def test_forms_of_scores(write, content):
    scores = read_scores(write("scores", content), ReadOptions())
    assert (scores.queries, scores.values.to_pydict()) == (["7", "8"], {"clip": [0.5, -1], "correct": [1, 0]})


def test_a_data_frame_keeps_its_index():
    scores = read_scores(pd.DataFrame({"clip": [0.5, 1.5]}, index=["b", "a"]), ReadOptions())
    assert (scores.queries, scores.values.to_pydict()) == (["b", "a"], {"clip": [0.5, 1.5]})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,clip\n1,0.5\n2,high\n", 'line 3: the value of clip "high" is not a number'),
        ("id,clip\n1,0.5\n2,\n", "line 3: the value of clip"),
        ("id,clip\n1,nan\n", "line 2: the value of clip is NaN"),
        ("id,clip\n1,0.5\n2,inf\n", "line 3: the value of clip is infinite"),
        ("id,clip\n1,0.5\n1,0.5\n", "line 3: .* 1 is used twice"),
        ("id,clip\n1,0.5\nTotal,0.5\n", 'line 3: "Total" summarizes'),
        ("id,note\n1,fine\n", "no numeric column"),
        ({"clip": {"a": math.nan}}, "query a: the value of clip is NaN"),
        ({"clip": {"a": 1}, "bleu": {"b": 1}}, "query b: clip has no value"),
    ],
)
def test_bad_scores(write, content, message):
    with pytest.raises(InputError, match=f"^scores[:,] .*{message}"):
        read_scores(write("scores", content), ReadOptions())


@pytest.mark.parametrize("columns", [{}, {"query": "seg_id"}])
def test_real_human_ratings(real_data, write, columns):
    lines = (real_data / "thumb/mscoco_THumB-1.0.jsonl").read_text().splitlines(keepends=True)
    file = write("ratings", "".join(line for line in lines if json.loads(line)["SYS"] == "Up-Down"))
    scores = read_scores(file, ReadOptions(columns=columns))
    assert (scores.queries[0], scores.values.column_names) == ("974", ["P", "R", "Fl", "Inc", "Con", "human_score"])
    assert scores.values["human_score"].to_numpy().mean() == pytest.approx(3.8838, abs=5e-5)
