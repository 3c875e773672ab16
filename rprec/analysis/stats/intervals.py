"""The score interval for a mean of bounded values.

It inverts the score test, with the variance of the most likely distribution that has the hypothesized mean. That
is Wilson's interval for 0/1 values and Tango's for differences of 0/1 values, and it extends both to graded values.
"""

from typing import NamedTuple

import numpy as np

from rprec.analysis.stats.sample import Bounds
from rprec.utils.arrays import Array

Z = 1.959963984540054
_ONE_SIDED_Z = 1.6448536269514722
_BISECTION_STEPS = 36


class Interval(NamedTuple):
    """A 95% confidence interval."""

    low: float
    high: float


def compute_score_interval(mean: float, deviations: Array, bounds: Bounds, effective_size: float) -> Interval:
    """`deviations` has each cluster's value minus `mean`. Either of `bounds` may be infinite."""
    distinct, counts = np.unique(deviations, return_counts=True)
    return Interval(
        mean - _compute_margin(-distinct, counts, mean - bounds[0], effective_size),
        mean + _compute_margin(distinct, counts, bounds[1] - mean, effective_size),
    )


def _compute_margin(deviations: Array, counts: Array, gap: float, effective_size: float) -> float:
    """The distance from the mean to the upper limit, where the upper bound is `gap` above the mean."""
    margin = _solve_score_equation(deviations, counts)
    if np.isinf(gap):
        return margin
    # The population may have mass at the bound, although the sample has none.
    margin = max(margin, gap * Z**2 / (effective_size + Z**2))
    variance = (counts * deviations**2).sum() / counts.sum() ** 2
    if gap > 0 and variance > 0:
        margin = max(margin, gap * (1 - _compute_poisson_ratio(gap**2 / variance)))
    return max(0.0, min(margin, gap))


def _solve_score_equation(deviations: Array, counts: Array) -> float:
    """The margin m with sum(1 / (1 + n / z^2 - deviation / m)) = z^2, for mass on the observed values only."""
    scale = 1 + counts.sum() / Z**2
    high = max(float(deviations.max()), 0.0)
    low = high / scale
    for _ in range(_BISECTION_STEPS if high else 0):
        middle = (low * high) ** 0.5
        if (counts / (scale - deviations / middle)).sum() > Z**2:
            low = middle
        else:
            high = middle
    return float(high)


def _compute_poisson_ratio(event_count: float) -> float:
    """The one-sided lower Poisson limit over `event_count`, by the Wilson-Hilferty approximation.

    Wilson's limit is too far from the bound at one to three events, where its coverage falls to 84%.
    """
    return float(max(0, 1 - 1 / (9 * event_count) - _ONE_SIDED_Z / (3 * event_count**0.5)) ** 3)
