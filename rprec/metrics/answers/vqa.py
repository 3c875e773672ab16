"""The variants of VQA accuracy, in which three agreeing humans make an answer fully right."""

import numpy as np
from numpy.typing import NDArray

from rprec.metrics.answers.normalization import normalize, normalize_m4c, trim
from rprec.metrics.answers.pairs import AnswerPairs, Normalizer, Scores

REQUIRED_MATCHES = 3


def compute_vqa(pairs: AnswerPairs) -> Scores:
    return _average_leave_one_out(pairs, normalize)


def compute_vqa_m4c(pairs: AnswerPairs) -> Scores:
    return _average_leave_one_out(pairs, normalize_m4c)


def compute_vqa_2021(pairs: AnswerPairs) -> Scores:
    return np.where(pairs.is_unanimous(trim), _average_leave_one_out(pairs, trim), compute_vqa(pairs))


def compute_vqa_min3(pairs: AnswerPairs) -> Scores:
    return _cap_matches(pairs.count(pairs.match(normalize))) / REQUIRED_MATCHES


def compute_vqa_min3_exact(pairs: AnswerPairs) -> Scores:
    """A-OKVQA's official script, which compares the raw texts."""
    return _cap_matches(pairs.count(pairs.predicted == pairs.expected)) / REQUIRED_MATCHES


def _average_leave_one_out(pairs: AnswerPairs, clean: Normalizer) -> Scores:
    matches = pairs.count(pairs.match(clean))
    # Leaving out a human who matches costs a vote; leaving out any other costs none.
    votes = matches * _cap_matches(matches - 1) + (pairs.reference_counts - matches) * _cap_matches(matches)
    scores: Scores = votes / (REQUIRED_MATCHES * pairs.reference_counts)
    return scores


def _cap_matches(matches: NDArray[np.int32]) -> Scores:
    return np.minimum(matches, REQUIRED_MATCHES).astype(np.float64)
