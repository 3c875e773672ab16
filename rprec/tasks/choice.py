"""Multiple-choice questions. One without options is open, as a few of MMMU's are."""

from collections.abc import Collection

import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.storage.catalog import DatasetRecord
from rprec.tasks.extraction import ExtractionTask, Verdict
lazy from rprec.metrics.extractors import CHOICE_EXTRACTORS
lazy from rprec.metrics.extractors.open_answers import find_key_phrases, is_open_answer_correct


class ChoiceTask(ExtractionTask):
    metric_group = "choice"
    group_column = "query_group"

    def list_extractors(self) -> Collection[str]:
        return CHOICE_EXTRACTORS

    def get_default_metrics(self, dataset: Dataset | DatasetRecord) -> tuple[str, ...]:
        return tuple(dict.fromkeys([dataset.default_metric or "accuracy", *self.default_metrics]))

    def judge_answers(self, extractor: str, predictions: list[str], questions: pa.Table) -> list[Verdict]:
        extract = CHOICE_EXTRACTORS[extractor]

        def judge_answer(text: str, options: list[str] | None, references: list[str]) -> Verdict:
            if options is None:
                return find_key_phrases(text)[-1] or None, is_open_answer_correct(text, references)
            letter = extract(text, options)
            return letter, letter in references

        columns = (questions[name].to_pylist() for name in ("options", "answers"))
        return list(map(judge_answer, predictions, *columns, strict=True))


TASK = ChoiceTask(
    name="choice",
    dataset_kind="choice",
    query_nouns=("question", "questions"),
    default_metrics=("accuracy", "unparsed"),
    primary_metrics=("accuracy",),
)
