import numpy as np
import pytest

from rprec import vqa_exact_match
from rprec.errors import InputError


class Tensor:
    """All that rprec asks of a torch tensor."""

    def __init__(self, values):
        self.values = values

    def tolist(self):
        return self.values


@pytest.mark.parametrize(
    ("prediction", "reference", "expected"),
    [
        (" Red. ", "red", 1),
        ("red", ("blue", "RED"), 1),
        ("red", {"blue", "green"}, 0),
        ("", "", 1),
        (3, 3, 1),
        (3, "3", 1),
        (3.0, 3, 1),
        (3.5, "3.5", 1),
        (3.5, 3, 0),
        (np.int64(3), [2, 3], 1),
        ("3", [2, 3], 1),
        ([2, 3], [2, 3], 1),
        ([3, 2], [2, 3], 0),
        ([3], [2, 3], 0),
        ([2, 3], [23], 0),
        ([2, 3, 0], [2, 3], 0),
        ([3], 3, 1),
        ([], [3], 0),
        ((2, 3), [[4], [2, 3]], 1),
        (np.array([2, 3]), np.array([[2, 4], [2, 3]]), 1),
        (Tensor([2, 3]), [Tensor(2), Tensor(3)], 1),
    ],
)
def test_one_question(prediction, reference, expected):
    assert vqa_exact_match([prediction], [reference]) == expected


def test_the_mean_over_questions():
    assert vqa_exact_match(["a", "b", "c", "d"], ["a", "b", ["c", "x"], "x"]) == 0.75
    assert vqa_exact_match(np.array([1, 2]), Tensor([1, 3])) == 0.5
    assert vqa_exact_match(Tensor([[1, 2], [3, 4]]), np.array([[1, 2], [4, 3]])) == 0.5
    assert vqa_exact_match(iter("ab"), iter("ab")) == 1


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        (["a", "b"], ["a"], "2 predictions and 1 reference;"),
        ([], [], "no predictions"),
        (None, ["a"], "predictions must be a list"),
        (["a"], "a", "references must be a list"),
        ({"a"}, ["a"], "not set"),
        ({1: "a"}, {1: "a"}, "not dict"),
        (["a", None], ["a", "b"], "Row 1: None"),
        (["a"], [["a", None]], "Row 0: None"),
        ([float("nan")], ["nan"], "Row 0: nan"),
        (["a"], [[]], "no reference answer"),
        ([["a", "b"]], ["a"], "is not a string"),
        ([[0.1, 0.9]], [1], "is not a string"),
        ([[1, 2]], ["1 2"], "Decode them"),
    ],
)
def test_bad_input(predictions, references, message):
    with pytest.raises(InputError, match=message):
        vqa_exact_match(predictions, references)
