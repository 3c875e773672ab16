"""One run's metric in the form that intervals and tests take."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rprec.utils.arrays import Array

type Bounds = tuple[float, float]

UNBOUNDED: Bounds = (-np.inf, np.inf)


@dataclass(frozen=True)
class Sample:
    """A metric as a vectorized function of column sums.

    `sums` has one row per resampling cluster, and `weights` is each cluster's weight in the metric.
    A metric that is not `is_smooth`, such as a median, has no valid jackknife and is always resampled.
    """

    sums: Array
    aggregate: Callable[[Array], Array]
    weights: Array
    bounds: Bounds = UNBOUNDED
    is_smooth: bool = True

    def __len__(self) -> int:
        return len(self.sums)

    @cached_property
    def totals(self) -> Array:
        return np.asarray(self.sums.sum(axis=0))

    @cached_property
    def value(self) -> float:
        return float(self.aggregate(self.totals))

    @cached_property
    def deviations(self) -> Array:
        """Centered jackknife pseudo-values. For a mean of equal clusters, each cluster's value minus the mean."""
        if len(self) < 2:
            return np.zeros(len(self))
        with np.errstate(all="ignore"):
            leave_one_out = self.aggregate(self.totals - self.sums)
        # The metric is undefined without a cluster that holds its whole denominator.
        leave_one_out = np.where(np.isfinite(leave_one_out), leave_one_out, self.value)
        return np.asarray((len(self) - 1) * (leave_one_out.mean() - leave_one_out))

    @property
    def effective_size(self) -> float:
        """Kish's effective number of clusters."""
        return float(self.weights.sum() ** 2 / ((self.weights**2).sum() or 1))
