import math

import numpy as np
import pytest

from rprec.errors import InputError
from rprec.metrics.captions import bleu4

# "a b c d" against "a b x d y": 3 of 4 words, 1 of 3 bigrams, and no longer n-gram of 2 and 1.
SMOOTHED = (3 / 4 * 1 / 3 * 1 / 3 * 1 / 2) ** 0.25 * math.exp(1 - 5 / 4)


class Tensor:
    def __init__(self, values):
        self.values = values

    def tolist(self):
        return self.values


@pytest.mark.parametrize(
    ("generated", "references"),
    [
        (["A b, c d!"], [["a b x d y"]]),
        ([list("abcd")], [[list("abxdy")]]),
        ([list("abcd")], [["a b x d y"]]),
        ([[1, 2, 3, 4]], [[[1, 2, -1, 4, 2**70]]]),
        (np.array([[1, 2, 3, 4]]), np.array([[[1, 2, 8, 4, 9]]])),
        ([Tensor([1, 2, 3, 4])], [[tuple(np.array([1, 2, 8, 4, 9]))]]),
        (["一只狗跑"], [["一只猫跑了", "两个人在草地上走"]]),
        ("a b c d", ["a b x d y"]),
        ([1, 2, 3, 4], [[1, 2, 8, 4, 9]]),
        (list("abcd"), [list("abxdy")]),
        (list("abcd"), [list("abxdy")] * 4),
    ],
)
def test_input_forms(generated, references):
    assert bleu4(generated, references) == pytest.approx(SMOOTHED)


def test_smoothing_averages_over_captions():
    generated = ["a b c d", "", "p q", "same"]
    references = [["a b x d y"], ["a b"], ["r s"], ["same", "other words"]]
    assert bleu4(generated, references) == pytest.approx((SMOOTHED + 0 + 0 + 1) / 4)


def test_without_smoothing_counts_are_summed():
    expected = (7 / 8 * 4 / 6 * 2 / 4 * 1 / 2) ** 0.25 * math.exp(1 - 9 / 8)
    value = bleu4(["a b c d", "e f g h"], [["a b x d y"], ["e f g h"]], smoothing=False)
    assert value == pytest.approx(expected)


def test_one_word_captions_with_a_reference_each_are_a_batch():
    assert bleu4(["Cat.", "dog"], [["cat"], ["bird"]]) == 0.5


def test_tokens_are_used_as_they_are():
    assert bleu4([["A", "1"]], [[["a", 1]]]) == 0


def test_strings_score_as_in_score_captions(score):
    generated, references = ["1 1/2 cups of tea.", "A dog's bowl"], [["1 cup of tea"], ["the dog's red bowl"]]
    scores = score(generated, references, ["BLEU-4-smooth", "BLEU-4"]).corpus
    assert bleu4(generated, references) == scores["BLEU-4-smooth"]
    assert bleu4(generated, references, smoothing=False) == scores["BLEU-4"]


@pytest.mark.parametrize(
    ("generated", "references", "message"),
    [
        ([], [], "no captions"),
        (["a b", "c d"], [["a b"]], "2 captions, and references has 1 entry"),
        (["a b"], [[]], "Caption 0 has no references"),
        ("a b", [], "no references"),
        ([1, 2], [], "no references"),
        (["a b"], ["a b"], r"references\[0\] must be a list"),
        ("a b", "a b", "references must be a list"),
        (None, [["a b"]], "generated must be a list"),
        ([[0.5]], [[[1]]], "str or int tokens"),
        ([1, 2], [1, 2], "A reference of caption 0"),
    ],
)
def test_bad_input(generated, references, message):
    with pytest.raises(InputError, match=message):
        bleu4(generated, references)
