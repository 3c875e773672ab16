"""Metrics of a whole clustering. Their formulas are in sql/evaluation/clusters.sql."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rprec.metrics.aggregations import CORPUS_VALUE, make_corpus_statistics
from rprec.metrics.base import Metric
from rprec.utils.arrays import Array


@dataclass(frozen=True)
class ClusterInputs:
    """`values` is the row that the SQL returns."""

    sample_count: int
    values: dict[str, float]


def _get_statistics(column: str, inputs: ClusterInputs) -> Array:
    return make_corpus_statistics(np.full(inputs.sample_count, np.nan), float(inputs.values[column]))


METRICS = [
    Metric(
        name=name,
        groups=("clusters",),
        compute=partial(_get_statistics, name.lower()),
        aggregation=CORPUS_VALUE,
        bounds=(lower_bound, 1.0),
        perfect_value=None,
    )
    for name, lower_bound in (("ARI", -1.0), ("NMI", 0.0), ("FMI", 0.0))
]
