"""Relaxed accuracy, the metric of ChartQA: a number may be 5% off."""

import math

import numpy as np

from rprec.metrics.answers.exact_match import normalize_for_exact_match
from rprec.metrics.answers.pairs import AnswerPairs, Scores

# The margin keeps the bound inclusive: in binary, 1.05 - 1 is a little more than 0.05.
_TOLERANCE = 0.05 + 1e-14


def compute_relaxed_accuracy(pairs: AnswerPairs) -> Scores:
    numbers = np.array([_parse_number(text) for text in pairs.texts])
    predicted, target = numbers[pairs.predicted], numbers[pairs.expected]
    with np.errstate(over="ignore"):
        close = np.abs(predicted - target) <= _TOLERANCE * np.abs(target)
    return pairs.reduce_max(close | pairs.match(normalize_for_exact_match))


def _parse_number(answer: str) -> float:
    """The answer's value, or else NaN, which is close to nothing."""
    text = normalize_for_exact_match(answer)
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan
