"""Image captioning: one caption for each image."""

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.metrics.base import Metric
from rprec.metrics.captions.definitions import CaptionInputs
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet
from rprec.tasks.predictions import PredictionTask
from rprec.utils.arrays import to_numpy


class CaptionTask(PredictionTask):
    metric_group = "captions"
    prediction_kind = "captions"
    output_noun = "caption"

    def get_references(self, dataset: Dataset) -> pa.ListArray:
        image_keys = to_numpy(dataset.get_column("annotations", "image_key"))
        counts = np.bincount(image_keys, minlength=len(dataset.tables["images"]))
        texts = dataset.get_column("annotations", "text").take(np.argsort(image_keys, kind="stable"))
        return pa.ListArray.from_arrays(np.append(0, np.cumsum(counts)).astype(np.int32), texts)

    def load_metric_inputs(self, session: Session, query_set: QuerySet, metrics: list[Metric]) -> CaptionInputs:
        return CaptionInputs(*self.load_texts(session, query_set), metrics, session.threads)

    def make_complete_inputs(
        self, dataset: Dataset, predictions: pa.Array, metrics: list[Metric], threads: int | None
    ) -> CaptionInputs:
        ids = dataset.get_column("images", "image")
        return CaptionInputs(ids, predictions, self.get_references(dataset), metrics, threads)


TASK = CaptionTask(
    name="caption",
    dataset_kind="captions",
    query_type="image",
    query_nouns=("image", "images"),
    default_metrics=("BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "ROUGE-L", "CIDEr"),
    primary_metrics=("CIDEr",),
)
