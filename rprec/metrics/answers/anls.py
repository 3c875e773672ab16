"""Average normalised Levenshtein similarity, the metric of DocVQA."""

import numpy as np
lazy from rapidfuzz.distance import Levenshtein
lazy from rapidfuzz.process import cpdist

from rprec.metrics.answers.pairs import AnswerPairs, Scores

_THRESHOLD = 0.5


def compute_anls(pairs: AnswerPairs) -> Scores:
    texts = np.array([" ".join(text.lower().split()) for text in pairs.texts], dtype=object)
    similarities = cpdist(
        texts[pairs.predicted].tolist(),
        texts[pairs.expected].tolist(),
        scorer=Levenshtein.normalized_similarity,
        score_cutoff=_THRESHOLD,
        dtype=np.float64,
    )
    return pairs.reduce_max(similarities)
