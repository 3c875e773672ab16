"""Corrections for multiple tests."""

from collections.abc import Callable

import numpy as np

from rprec.utils.arrays import Array

type Correction = Callable[[Array], Array]

SIGNIFICANCE_LEVEL = 0.05


def adjust_holm(p: Array) -> Array:
    order = np.argsort(p, kind="stable")
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.asarray(np.minimum(adjusted, 1)[np.argsort(order)])


def adjust_benjamini_hochberg(p: Array) -> Array:
    order = np.argsort(p, kind="stable")[::-1]
    adjusted = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return np.asarray(adjusted[np.argsort(order)])


def can_be_significant(p: Array, index: int, min_p: float, adjust: Correction) -> bool:
    """Whether test `index` would be significant at its most extreme outcome, with the other tests as they are."""
    if min_p * len(p) < SIGNIFICANCE_LEVEL:
        return True
    best_case = p.copy()
    best_case[index] = min_p
    return bool(adjust(best_case)[index] < SIGNIFICANCE_LEVEL)
