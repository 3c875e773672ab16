"""Exact match of Python values, for a caller who has no store."""

import math
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

from rprec.errors import InputError, format_count, format_examples
from rprec.metrics.answers.exact_match import normalize_for_exact_match


def vqa_exact_match(predictions: Iterable[Any], references: Iterable[Any]) -> float:
    """The share of predictions that equal one of their references: the metric `EM`.

    An answer is a string, a number, a token id, or a list, array or tensor of token ids. Each reference
    is one answer or a list of answers. Text is compared ignoring case, outer white space and final
    periods; a number equals its text; token ids are compared as they are, padding included.

    A reference that is a flat list of integers is one token sequence if the prediction is a token
    sequence, and a list of acceptable answers otherwise.

    >>> vqa_exact_match(["Red.", 3, [7, 8], [7]], ["red", [2, 3], [7, 8], [7, 8]])
    0.75
    """
    predicted, expected = _to_rows(predictions, "predictions"), _to_rows(references, "references")
    if len(predicted) != len(expected):
        raise InputError(
            f"Got {format_count(len(predicted), 'prediction')} and {format_count(len(expected), 'reference')}; "
            "each question needs one of both."
        )
    if not predicted:
        raise InputError("There are no predictions to score.")
    right = 0
    for row, (prediction, reference) in enumerate(zip(predicted, expected, strict=True)):
        try:
            right += _is_correct(prediction, reference)
        except InputError as error:
            raise InputError(f"Row {row}: {error}") from None
    return right / len(predicted)


def _is_correct(prediction: Any, reference: Any) -> bool:
    if reference == []:
        raise InputError("there is no reference answer.")
    is_one_answer = not isinstance(reference, list) or (_is_tokens(prediction) and _is_tokens(reference))
    answers = [reference] if is_one_answer else reference
    matches = _to_text(prediction) in [_to_text(answer) for answer in answers]
    everything = [prediction, *answers]
    if any(map(_is_tokens, everything)) and any(isinstance(answer, str) for answer in everything):
        raise InputError("token ids cannot be compared with text. Decode them first.")
    return matches


def _to_text(answer: Any) -> str:
    if _is_tokens(answer):
        return " ".join(map(str, answer))
    if not isinstance(answer, str | Number) or (isinstance(answer, float) and math.isnan(answer)):
        raise InputError(f"{format_examples([repr(answer)])} is not a string, a number or a list of token ids.")
    is_whole = isinstance(answer, float) and answer.is_integer()
    return normalize_for_exact_match(f"{answer:.0f}" if is_whole else str(answer))


def _is_tokens(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(token, int) for token in value)


def _to_rows(values: Iterable[Any], name: str) -> list[Any]:
    rows = _to_builtin(values)
    if not isinstance(rows, list) or isinstance(values, set | frozenset):
        raise InputError(f"{name} must be a list with one entry a question, not {type(values).__name__}.")
    return rows


def _to_builtin(value: Any) -> Any:
    """Arrays, tensors and other sequences as lists, and their scalars as Python's."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return [_to_builtin(item) for item in value]
    return value
