"""How the per-query statistics of a metric become one value.

Statistics have one row a query. Column 0 is the query's own value, and each aggregation defines the others.
The view `slice_scores` implements each aggregation under its `name`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from rprec.utils.arrays import Array


class AdditiveForm(NamedTuple):
    """For each run a matrix with one row a query, and the metric as a function of column sums of shape (..., k)."""

    columns: list[Array]
    evaluate: Callable[[Array], Array]


@dataclass(frozen=True)
class Aggregation:
    """The base class is the mean of column 0. `parameter` is stored for the aggregation's SQL."""

    name: ClassVar[str] = "mean"
    # Whether any subset of the queries has a value, which slices, intervals and tests need.
    is_decomposable: ClassVar[bool] = True
    # Whether the jackknife is valid for it. Otherwise its intervals and tests are resampled.
    is_smooth: ClassVar[bool] = True
    # Whether the standard deviation of column 0 says anything about the metric.
    has_std: ClassVar[bool] = True
    parameter: int | None = None

    def aggregate(self, statistics: Array) -> float:
        return compute_mean(statistics[:, 0])

    def get_query_values(self, statistics: Array) -> Array:
        """The values by which a query counts as a win, a loss or a tie."""
        return statistics[:, 0]

    def to_additive_form(self, statistics: list[Array], cluster_count: int) -> AdditiveForm:
        """`statistics` has one matrix for each of the runs that are compared."""
        columns = [np.column_stack([matrix[:, 0], np.ones(len(matrix))]) for matrix in statistics]
        return AdditiveForm(columns, lambda sums: sums[..., 0] / sums[..., 1])


class Median(Aggregation):
    """A NaN value, which is a rank beyond the end of a list, counts as the greatest."""

    name = "median"
    is_smooth = False

    def aggregate(self, statistics: Array) -> float:
        return float(np.median(np.nan_to_num(statistics[:, 0], nan=np.inf, posinf=np.inf)))

    def to_additive_form(self, statistics: list[Array], cluster_count: int) -> AdditiveForm:
        """A median follows from a histogram, and only values near the median need bins of their own."""
        values = [np.nan_to_num(matrix[:, 0], nan=np.inf) for matrix in statistics]
        spread = min(0.5, 2.5 / np.sqrt(cluster_count))
        quantiles = np.linspace(0.5 - spread, 0.5 + spread, 101)
        samples = [*values, np.concatenate(values)]
        levels = np.unique(
            [np.quantile(s, quantiles, method=method) for s in samples for method in ("lower", "higher")]
        )
        bins = [np.maximum(np.searchsorted(levels, run_values, "right") - 1, 0) for run_values in values]
        return AdditiveForm([np.eye(len(levels))[run_bins] for run_bins in bins], partial(_find_median_level, levels))


class RatioOfSums(Aggregation):
    """Columns 1 to 3 are a numerator, a denominator and a stratum, as `make_ratio_statistics` arranges them.

    The value is the sum over the strata of each one's summed numerators over its summed denominators.
    A stratum whose denominators sum to 0 adds nothing.
    """

    name = "ratio"
    has_std = False

    def aggregate(self, statistics: Array) -> float:
        [columns], evaluate = self.to_additive_form([statistics], len(statistics))
        return float(evaluate(np.sort(columns, axis=0).sum(axis=0)))

    def to_additive_form(self, statistics: list[Array], cluster_count: int) -> AdditiveForm:
        strata = np.unique(np.concatenate([matrix[:, 3] for matrix in statistics]))
        columns = [np.hstack([m[:, [column]] * (m[:, [3]] == strata) for column in (1, 2)]) for m in statistics]
        return AdditiveForm(columns, _sum_ratios)


class CorpusValue(Aggregation):
    """For a metric that is no function of per-query statistics. Column 1 repeats its value."""

    name = "corpus"
    is_decomposable = False

    def aggregate(self, statistics: Array) -> float:
        return float(statistics[0, 1])


MEAN, MEDIAN, RATIO_OF_SUMS, CORPUS_VALUE = Aggregation(), Median(), RatioOfSums(), CorpusValue()


def make_ratio_statistics(values: Array, numerators: Array, denominators: Array, strata: Array | int = 0) -> Array:
    return np.column_stack(np.broadcast_arrays(values, numerators, denominators, strata)).astype(np.float64)


def make_corpus_statistics(values: Array, corpus_value: float) -> Array:
    """`values` is all NaN where queries have no value of their own."""
    return np.column_stack([values, np.full(len(values), corpus_value)])


def compute_mean(values: Array) -> float:
    """The same in any order of the values."""
    return float(np.sort(values).sum(dtype=np.longdouble)) / len(values)


def _sum_ratios(sums: Array) -> Array:
    numerators, denominators = np.split(sums, 2, axis=-1)
    # Differences of sums leave rounding noise where a denominator should be 0.
    is_defined = denominators > 1e-9
    return np.asarray(np.divide(numerators, denominators, out=np.zeros(numerators.shape), where=is_defined).sum(-1))


def _find_median_level(levels: Array, counts: Array) -> Array:
    cumulative = np.cumsum(counts, axis=-1)
    half = cumulative[..., -1:] / 2
    return np.asarray((levels[(cumulative >= half).argmax(axis=-1)] + levels[(cumulative > half).argmax(axis=-1)]) / 2)
