"""Values worked out by hand from the definitions."""

import subprocess
import sys

import pyarrow as pa
import pytest

from rprec.errors import InputError
from rprec.metrics.answers.exact_match import compute_exact_match
from rprec.metrics.answers.normalization import normalize
from rprec.metrics.answers.pairs import AnswerPairs

CASES = [
    ("VQA-min3-exact", "cat", ["cat"] * 2 + ["Cat"] * 8, 2 / 3),
    ("VQA-min3-exact", "A cat.", ["cat"] * 10, 0),
    ("VQA", "Red.", ["red"] * 10, 1),
    ("VQA", "yes", ["yes"] * 10, 1),
    ("VQA", "none", ["none"] + ["two"] * 9, 0.3),
    ("VQA", "3.", ["3"] * 9 + ["4"], 1),
    ("VQA", "2", ["Two"] * 2 + ["3"] * 8, 0.6),
    ("VQA", "cat", ["dog"] * 7 + ["a cat"] * 3, 0.9),
    ("VQA", "cat", ["dog"] * 6 + ["cat"] * 4, 1),
    ("VQA", "cat", ["dog"] * 10, 0),
    ("VQA", "cat", ["cat"] * 3, 2 / 3),
    ("VQA", "cat", ["cat"], 0),
    ("VQA", "", ["cat"] * 10, 0),
    ("VQA", "joe 's", ["joe's"] * 10, 0),
    ("VQA-m4c", "joe 's", ["JOE'S"] * 10, 1),
    ("VQA", "red,blue", ["redblue"] * 10, 0),
    ("VQA-m4c", "red,blue", ["redblue"] * 10, 1),
    ("VQA-2021", "Red.", ["red"] * 10, 0),
    ("VQA-2021", "Red.", ["red"] * 9 + ["red\n"], 0),
    ("VQA-2021", " red\n", ["red"] * 10, 1),
    ("VQA-2021", "Red.", ["red"] * 9 + ["Red"], 1),
    ("VQA-min3", "none", ["none"] + ["two"] * 9, 1 / 3),
    ("VQA-min3", "Two", ["2"] * 3 + ["3"] * 7, 1),
    ("EM", " Red... \n", ["blue", "red"], 1),
    ("EM", "red .", ["RED."], 1),
    ("EM", "the red", ["red"], 0),
    ("EM", "two", ["2"], 0),
    ("EM", ".5", ["5"], 0),
    ("EM", "NA", ["na"], 1),
    ("EM", "null", ["", "NA"], 0),
    ("EM", "", [""], 1),
    ("ANLS", "pariss", ["paris", "paris france"], 5 / 6),
    ("ANLS", " New \n York", ["new york"], 1),
    ("ANLS", "abxy", ["abcd"], 0.5),
    ("ANLS", "abc", ["abcdef"], 0.5),
    ("ANLS", "abxyz", ["abcde"], 0),
    ("ANLS", "café", ["cafe"], 0.75),
    ("ANLS", "", ["a"], 0),
    ("ANLS", "", [" "], 1),
    ("relaxed", "95", ["100"], 1),
    ("relaxed", "105.", ["100"], 1),
    ("relaxed", "94.99", ["100"], 0),
    ("relaxed", "100", ["95"], 0),
    ("relaxed", "1.05", ["1"], 1),
    ("relaxed", "-95", ["-100"], 1),
    ("relaxed", "-100", ["100"], 0),
    ("relaxed", "51%", ["0.5"], 1),
    ("relaxed", "50%", ["50"], 0),
    ("relaxed", "0.0", ["0"], 1),
    ("relaxed", "0.001", ["0"], 0),
    ("relaxed", "7", ["inf"], 0),
    ("relaxed", "NaN", ["nan"], 1),
    ("relaxed", "Yes.", ["7", "yes"], 1),
]
METRIC_NAMES = list(dict.fromkeys(case[0] for case in CASES))


@pytest.mark.parametrize(("metric", "prediction", "references", "expected"), CASES)
def test_one_question(score, metric, prediction, references, expected):
    assert score(metric, [prediction], [references]) == pytest.approx([expected])


@pytest.mark.parametrize("metric", METRIC_NAMES)
def test_questions_scored_together_keep_their_values(score, metric):
    _, predictions, references, expected = zip(*(case for case in CASES if case[0] == metric), strict=True)
    assert score(metric, predictions, references) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("t-shirt", "t shirt"),
        ("1,000 t-shirts", "1000 tshirts"),
        ("t-shirt - red", "tshirt red"),
        ("t-shirt -\r\nred/blue", "tshirt red blue"),
        ("3.5 p.m.", "3.5 pm"),
        ("no" + "." * 40, "no"),
        ("The TEN of an eleven", "10 of eleven"),
        ("none", "0"),
        ("dont thats oclock couldnt've", "don't that's o'clock couldn't've"),
        ("im its well shed", "im its well shed"),
        ("12:15 50% $3", "12:15 50% $3"),
    ],
)
def test_normalization(answer, expected):
    assert normalize(answer) == expected


def test_a_runaway_answer_is_scored(score):
    answer = "1" + "," * 200_000 + " ." * 200_000 + "a-b"
    for metric in METRIC_NAMES:
        assert score(metric, [answer], [["cat"] * 10]) == [0]


def test_sliced_chunked_and_large_arrays():
    predictions = pa.chunked_array([["x", "a"], ["b"]], pa.large_string())[1:]
    references = pa.array([["x", "x"], ["c"], ["c", "b"]], pa.large_list(pa.string()))[1:]
    assert compute_exact_match(AnswerPairs(predictions, references)).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("references", "message"), [([["a"], []], "row 1 has no reference"), ([["a"], ["a", None]], "null")]
)
def test_bad_references(score, references, message):
    with pytest.raises(InputError, match=message):
        score("EM", ["a", "b"], references)


def test_rapidfuzz_is_imported_only_for_anls(pytestconfig):
    program = "import sys, rprec.metrics.answers.definitions; sys.exit('rapidfuzz' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=pytestconfig.rootpath)
