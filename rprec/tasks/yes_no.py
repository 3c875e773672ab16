"""Questions whose answer is yes or no, as in POPE and MME."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.core.ids import UNKNOWN
from rprec.storage.catalog import DatasetRecord
from rprec.tasks.extraction import ExtractionTask, Verdict
from rprec.utils.arrays import Array
lazy from rprec.metrics.extractors import YES_NO_EXTRACTORS


class YesNoTask(ExtractionTask):
    metric_group = "yes-no"
    group_column = "image"

    def list_extractors(self) -> Collection[str]:
        return YES_NO_EXTRACTORS

    def get_default_metrics(self, dataset: Dataset | DatasetRecord) -> tuple[str, ...]:
        mme_metrics = ("MME-perception", "MME-cognition", "accuracy", "yes-ratio", "unparsed")
        return mme_metrics if dataset.default_metric in mme_metrics[:2] else self.default_metrics

    def judge_answers(self, extractor: str, predictions: list[str], questions: pa.Table) -> list[Verdict]:
        words = map(YES_NO_EXTRACTORS[extractor], predictions, questions["text"].fill_null("").to_pylist(), strict=True)
        return [
            (word, [word] == answers) for word, answers in zip(words, questions["answers"].to_pylist(), strict=True)
        ]

    def match_queries(self, dataset: Dataset, rows: pa.Table, label: str) -> tuple[pa.Table, Array]:
        """A POPE question that counts in several categories is a group of queries, which share its one answer."""
        rows, keys = super().match_queries(dataset, rows, label)
        groups = dataset.get_column("queries", "query_group")
        if groups.null_count or (keys != UNKNOWN).any():
            return rows, keys
        group_keys: dict[str, list[int]] = {}
        for key, group in enumerate(groups.to_pylist()):
            group_keys.setdefault(group, []).append(key)
        matches = [group_keys.get(query, [UNKNOWN]) for query in rows["query"].to_pylist()]
        return rows.take(np.repeat(np.arange(len(rows)), list(map(len, matches)))), np.concatenate(matches)


TASK = YesNoTask(
    name="yes-no",
    dataset_kind="yes-no",
    query_nouns=("question", "questions"),
    default_metrics=("accuracy", "precision", "recall", "F1", "yes-ratio", "unparsed"),
    primary_metrics=("accuracy",),
)
