"""Clustering: one cluster id for each sample that has a class label."""

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.metrics.base import Metric
from rprec.metrics.clusters import ClusterInputs
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet
from rprec.tasks.predictions import PredictionTask


class ClusterTask(PredictionTask):
    metric_group = "clusters"
    prediction_kind = "clusters"
    output_noun = "cluster id"

    def get_references(self, dataset: Dataset) -> pa.ListArray:
        labels = dataset.get_column("queries", "text")
        return pa.ListArray.from_arrays(np.arange(len(labels) + 1, dtype=np.int32), labels)

    def load_metric_inputs(self, session: Session, query_set: QuerySet, metrics: list[Metric]) -> ClusterInputs:
        dataset_id = query_set.output.dataset.dataset_id
        [values] = session.fetch_rows("evaluation/clusters", query_set=query_set.rows, dataset_id=dataset_id)
        return ClusterInputs(len(query_set), values)


TASK = ClusterTask(
    name="cluster", dataset_kind="labels", query_nouns=("sample", "samples"), default_metrics=("ARI", "NMI", "FMI")
)
