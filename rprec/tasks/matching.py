"""Image-caption matching, as in Winoground and SugarCrepe. A prediction is a JSON matrix of images by captions."""

import json
from contextlib import suppress

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.errors import InputError
from rprec.metrics.base import Metric, MetricResult
from rprec.metrics.matching import CHANCE_LEVELS
from rprec.storage.catalog import DatasetRecord
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet
from rprec.tasks.predictions import PredictionTask
from rprec.utils.arrays import Array


class MatchingTask(PredictionTask):
    metric_group = "matching"
    prediction_kind = "answers"
    output_noun = "score"

    def get_references(self, dataset: Dataset) -> pa.ListArray:
        """The true caption of each of an example's images."""
        return dataset.get_column("queries", "answers")

    def get_default_metrics(self, dataset: Dataset | DatasetRecord) -> tuple[str, ...]:
        return ("accuracy",) if dataset.default_metric == "accuracy" else self.default_metrics

    def match_queries(self, dataset: Dataset, rows: pa.Table, label: str) -> tuple[pa.Table, Array]:
        image_count = len(self.get_references(dataset)[0])
        for query, text in zip(rows["query"].to_pylist(), rows["prediction"].to_pylist(), strict=True):
            if np.isnan(_parse_scores(text, image_count)).any():
                raise InputError(
                    f'{label}, example {query}: dataset "{dataset.name}" takes {2 * image_count} scores an example, '
                    "one for each pair of an image and a caption."
                )
        return super().match_queries(dataset, rows, label)

    def load_metric_inputs(self, session: Session, query_set: QuerySet, metrics: list[Metric]) -> Array:
        image_count = int(query_set["r"][0])
        return np.array([_parse_scores(text, image_count) for text in query_set.rows["prediction"].to_pylist()])

    def summarize(self, query_set: QuerySet, metric: Metric, statistics: Array, inputs: Array) -> MetricResult:
        return MetricResult.from_statistics(metric, statistics, chance=CHANCE_LEVELS[metric.name])


def _parse_scores(text: str | None, image_count: int) -> Array:
    """All NaN unless `text` holds two scores for each image."""
    with suppress(ValueError, TypeError, OverflowError, RecursionError):
        return np.array(json.loads(text or ""), np.float64).reshape(image_count, 2)
    return np.full((image_count, 2), np.nan)


TASK = MatchingTask(
    name="matching",
    dataset_kind="matching",
    query_nouns=("example", "examples"),
    default_metrics=("text-score", "image-score", "group-score"),
)
