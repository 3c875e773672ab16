"""Exact match: equal to any reference, but for case, outer white space and final periods."""

from rprec.metrics.answers.pairs import AnswerPairs, Scores


def compute_exact_match(pairs: AnswerPairs) -> Scores:
    return pairs.reduce_max(pairs.match(normalize_for_exact_match))


def normalize_for_exact_match(answer: str) -> str:
    return answer.strip().rstrip(". ").rstrip().casefold()
