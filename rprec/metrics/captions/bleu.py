"""BLEU from sufficient statistics: rows of ten counts that may be summed over any set of images."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_ORDER = 4

# The columns of a row of statistics.
LENGTH = 0
REFERENCE_LENGTH = 1
MATCHES = slice(2, 2 + MAX_ORDER)
NGRAMS = slice(2 + MAX_ORDER, 2 + 2 * MAX_ORDER)

# pycocoevalcap's guards against 0 / 0. They decide the score of a caption with no 4-gram.
_NUMERATOR_EPSILON = 1e-15
_DENOMINATOR_EPSILON = 1e-9


def compute_bleu(statistics: NDArray[Any], order: int) -> NDArray[np.float64]:
    """BLEU-`order` of each row of `statistics`, whose shape is (..., 10)."""
    counts = np.asarray(statistics, dtype=np.float64)
    precisions = (counts[..., MATCHES][..., :order] + _NUMERATOR_EPSILON) / (
        counts[..., NGRAMS][..., :order] + _DENOMINATOR_EPSILON
    )
    return _combine_precisions(
        precisions, (counts[..., REFERENCE_LENGTH] + _DENOMINATOR_EPSILON) / (counts[..., LENGTH] + _NUMERATOR_EPSILON)
    )


def compute_smooth_bleu(statistics: NDArray[np.int64]) -> NDArray[np.float64]:
    """BLEU-4 of each row, where an order with no match gets 1 added above and below."""
    matches = statistics[..., MATCHES]
    unmatched = matches == 0
    precisions = (matches + unmatched) / (statistics[..., NGRAMS] + unmatched)
    length_ratio = statistics[..., REFERENCE_LENGTH] / np.maximum(statistics[..., LENGTH], 1)
    return np.where(unmatched[..., 0], 0.0, _combine_precisions(precisions, length_ratio))


def _combine_precisions(precisions: NDArray[np.float64], length_ratio: NDArray[np.float64]) -> NDArray[np.float64]:
    """The precisions' geometric mean, penalised where reference length over length is above 1."""
    geometric_mean = precisions.prod(axis=-1) ** (1 / precisions.shape[-1])
    return np.asarray(geometric_mean * np.exp(np.minimum(1 - length_ratio, 0)))
