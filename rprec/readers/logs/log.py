"""What a log is: one model's answers to one benchmark, usually with the references."""

from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.core.names import REPORTED
from rprec.core.outputs import PredictionKind, Predictions, QueryScores
from rprec.readers.formats.source import Source
from rprec.readers.question_datasets import group_by_split, make_dataset
from rprec.readers.questions import Question, make_predictions


@dataclass(frozen=True, kw_only=True)
class Log:
    """`kind` is set where the references do not tell the dataset's kind.

    `vqa_metric` is the harness's variant of VQA accuracy. `expected_count` is the size of the whole benchmark.
    """

    layout: str
    source: Source
    model: str
    benchmark: str
    questions: list[Question]
    kind: str = ""
    vqa_metric: str = "VQA"
    expected_count: int | None = None
    split_name: str = ""

    @property
    def has_references(self) -> bool:
        return any(question.references for question in self.questions)

    def split(self) -> list[Log]:
        """A log for each split that must not be pooled with the others."""
        splits = group_by_split(self.questions, self.source)
        if "" in splits:
            return [self]
        return [replace(self, questions=rows, split_name=name, expected_count=None) for name, rows in splits.items()]

    def to_dataset(self) -> Dataset:
        dataset = make_dataset(self.questions, self.source, self.benchmark, self.kind)
        return replace(dataset, default_metric=self.vqa_metric) if dataset.default_metric == "VQA" else dataset

    def to_predictions(self, kind: PredictionKind = "answers") -> Predictions:
        ids, texts = [row.id for row in self.questions], [row.prediction for row in self.questions]
        details = {"expected_query_count": self.expected_count} if self.expected_count else {}
        return replace(make_predictions(self.source, ids, texts), kind=kind, details=details)

    def to_reported_scores(self) -> QueryScores | None:
        verdicts = {row.id: row.reported for row in self.questions if row.reported is not None}
        if not verdicts:
            return None
        values = pa.table({REPORTED: pa.array(verdicts.values(), pa.float64())})
        return QueryScores(source=self.source.origin, label=self.source.label, queries=list(verdicts), values=values)


def get_stem(path: Path) -> str:
    """The file's name without its format and compression suffixes. A model's name can have periods."""
    return Path(path.name.removesuffix(".gz")).stem
