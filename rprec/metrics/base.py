"""What a metric is: per-query statistics, and an aggregation of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from rprec.metrics.aggregations import MEAN, RATIO_OF_SUMS, Aggregation, compute_mean
from rprec.utils.arrays import Array


class UndefinedMetricError(Exception):
    """Raised by a metric that cannot apply to its inputs. The message is the reason shown to the user."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric:
    """Two metrics are equal where their names and versions are.

    `groups` names the tasks that it applies to, by their `metric_group`. `compute` takes the inputs that those
    tasks load, and returns one value a query, or the statistics that `aggregation` defines.
    """

    name: str
    groups: tuple[str, ...]
    compute: Callable[[Any], Array]
    aggregation: Aggregation = MEAN
    lower_is_better: bool = False
    # False where neither a higher nor a lower value is better, so that it is never ranked or tested.
    has_direction: bool = True
    # A metric that explains the others. A comparison tests it only on request, or where it is the primary one.
    is_diagnostic: bool = False
    # The least and the greatest aggregate value, where they are known.
    bounds: tuple[float, float] | None = (0.0, 1.0)
    # A query that does not reach this value has failed. It is None for a graded metric such as CIDEr.
    perfect_value: float | None = 1.0
    aliases: tuple[str, ...] = ()
    # Metrics with equal statistics beyond column 0 store them once, under this name.
    shared_statistics: str | None = None
    # A sentence that tells the metric from one that it is often mistaken for.
    explanation: str | None = None
    # Stored scores of another version are computed again.
    version: str | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Metric) and (self.name, self.version) == (other.name, other.version)

    def __hash__(self) -> int:
        return hash((self.name, self.version))

    @property
    def statistics_name(self) -> str:
        return self.shared_statistics or self.name

    @property
    def usage(self) -> str:
        """The name as a list of the metrics shows it."""
        return self.name

    @property
    def companion(self) -> str | None:
        """The name of a metric that users often mean by this one. Tables show it too, where the two differ."""
        return None

    @property
    def is_total(self) -> bool:
        """Whether the value is a sum over subtasks, as MME's, so that a slice's value is on another scale."""
        return self.aggregation == RATIO_OF_SUMS and self.bounds is not None and self.bounds[1] > 1

    @property
    def is_testable(self) -> bool:
        return self.has_direction and self.aggregation.is_decomposable

    def compute_statistics(self, inputs: Any) -> Array:
        """One row a query, whose column 0 is the query's value."""
        statistics = np.asarray(self.compute(inputs), np.float64)
        return statistics.reshape(len(statistics), -1)

    def aggregate(self, statistics: Array) -> float:
        return self.aggregation.aggregate(statistics)

    def resolve(self, cutoff: int | None) -> Metric | None:
        """The metric that `NAME@cutoff`, or the bare name, stands for. None where there is none."""
        return self if cutoff is None else None


@dataclass(frozen=True)
class MetricResult:
    """One metric over a query set. An undefined `value` has a `reason`.

    `statistics` is set where the result was just computed. `EvaluationResult.load_statistics` always has them.
    """

    metric: Metric
    value: float | None
    std: float | None = None
    chance: float | None = None
    reason: str | None = None
    statistics: Array | None = None

    @classmethod
    def from_statistics(
        cls, metric: Metric, statistics: Array, value: float | None = None, chance: float | None = None
    ) -> MetricResult:
        """`value` defaults to the metric's aggregate. `std` is of the per-query values, over n and not n - 1."""
        values = statistics[:, 0]
        has_std = metric.aggregation.has_std and not np.isnan(values).any()
        std = math.sqrt(compute_mean((values - compute_mean(values)) ** 2)) if has_std else None
        return cls(metric, metric.aggregate(statistics) if value is None else value, std, chance, None, statistics)


@dataclass(frozen=True)
class TextInputs:
    """For each query its id, its prediction (null where it is missing), and the list of its references."""

    query_ids: pa.Array
    predictions: pa.Array
    references: pa.ListArray
