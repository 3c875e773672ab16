"""Visual question answering with open answers."""

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.core.ids import UNKNOWN
from rprec.errors import InputError, format_option
from rprec.metrics.answers.definitions import AnswerInputs
from rprec.metrics.base import Metric, TextInputs
from rprec.storage.catalog import DatasetRecord
from rprec.storage.datasets import load_dataset
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet
from rprec.tasks.predictions import PredictionTask, get_categories
from rprec.utils.arrays import Array, combine_chunks, to_string_array


class VqaTask(PredictionTask):
    metric_group = "answers"
    prediction_kind = "answers"
    output_noun = "answer"

    def get_references(self, dataset: Dataset) -> pa.ListArray:
        return dataset.get_column("queries", "answers")

    def get_default_metrics(self, dataset: Dataset | DatasetRecord) -> tuple[str, ...]:
        """The dataset's layout decides."""
        return (dataset.default_metric,) if dataset.default_metric else self.default_metrics

    def load_metric_inputs(self, session: Session, query_set: QuerySet, metrics: list[Metric]) -> TextInputs:
        categories = get_categories(load_dataset(session, query_set.output.dataset))
        return AnswerInputs(*self.load_texts(session, query_set), categories[query_set["query_key"]])

    def make_complete_inputs(
        self, dataset: Dataset, predictions: pa.Array, metrics: list[Metric], threads: int | None
    ) -> TextInputs:
        ids = dataset.get_column("queries", "query")
        return AnswerInputs(ids, predictions, self.get_references(dataset), get_categories(dataset))

    def match_queries(self, dataset: Dataset, rows: pa.Table, label: str) -> tuple[pa.Table, Array]:
        """LLaVA's TextVQA files have the image under `question_id`, and the question on the prompt's first line."""
        rows, keys = super().match_queries(dataset, rows, label)
        if rows["prompt"].null_count or (keys != UNKNOWN).all():
            return rows, keys
        images = dataset.get_id_index("image")
        image_rows = images.find(combine_chunks(rows["query"]))
        if np.count_nonzero(image_rows != UNKNOWN) <= np.count_nonzero(keys != UNKNOWN):
            return rows, keys
        image_ids = images.ids.take(pa.array(image_rows, mask=image_rows == UNKNOWN))
        return _match_by_question(dataset, rows, image_ids.to_pylist(), label)


def _match_by_question(
    dataset: Dataset, rows: pa.Table, image_ids: list[str | None], label: str
) -> tuple[pa.Table, Array]:
    images, texts = (dataset.get_column("queries", name) for name in ("image", "text"))
    if texts.null_count == len(texts):
        raise InputError(
            f'{label} names each question by its image and text, and dataset "{dataset.name}" has no '
            f"question texts. Give them with {format_option('questions', 'FILE')}."
        )
    keys: dict[tuple[str | None, str], list[int]] = {}
    for key, (image, text) in enumerate(zip(images.to_pylist(), texts.to_pylist(), strict=True)):
        keys.setdefault((image, _extract_question(text or "")), []).append(key)
    questions = [_extract_question(prompt) for prompt in rows["prompt"].to_pylist()]
    # One image may be asked the same question twice, under two ids.
    matches = [keys.get(pair, [UNKNOWN]) for pair in zip(image_ids, questions, strict=True)]
    names = (f"{image} ({question})" for image, question in zip(rows["query"].to_pylist(), questions, strict=True))
    rows = rows.drop_columns("query").append_column("query", to_string_array(names))
    return rows.take(np.repeat(np.arange(len(rows)), list(map(len, matches)))), np.concatenate(matches)


def _extract_question(prompt: str) -> str:
    return prompt.replace("<image>", "").strip().partition("\n")[0].strip().lower()


TASK = VqaTask(name="vqa", dataset_kind="answers", query_nouns=("question", "questions"), default_metrics=("EM",))
