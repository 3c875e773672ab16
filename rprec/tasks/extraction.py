"""The base of the tasks that extract a value from a model's text and compare it with the reference."""

from abc import abstractmethod
from collections.abc import Collection
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.core.options import ScoreOptions, check_choice
from rprec.errors import format_option
from rprec.metrics.base import Metric
from rprec.metrics.verdicts import VerdictInputs
from rprec.storage.datasets import load_dataset
from rprec.storage.session import Session
from rprec.tasks.base import ProtocolTerms, QuerySet
from rprec.tasks.predictions import PredictionTask, get_categories
from rprec.utils.arrays import to_numpy
lazy from rprec.metrics.extractors import DEFAULT_EXTRACTOR, EXTRACTOR_NAMES

# The extracted value, which is None where the text was not parsed, and whether the answer is correct.
type Verdict = tuple[str | None, bool]


class ExtractionTask(PredictionTask):
    prediction_kind = "answers"
    output_noun = "answer"
    # The column of `queries` whose equal values make the groups of VerdictInputs.
    group_column: ClassVar[str]

    @abstractmethod
    def list_extractors(self) -> Collection[str]: ...

    @abstractmethod
    def judge_answers(self, extractor: str, predictions: list[str], questions: pa.Table) -> list[Verdict]:
        """`questions` has a row of `queries` for each prediction."""

    @property
    def score_options(self) -> tuple[str, ...]:
        return ("extractor",)

    def uses_option(self, name: str, options: ScoreOptions) -> bool:
        return name == "extractor" and options.extractor == self.choose_extractor(options)

    def choose_extractor(self, options: ScoreOptions) -> str:
        """One command can cover both tasks, so an extractor of the other task leaves this one its default."""
        check_choice("extractor", options.extractor, EXTRACTOR_NAMES)
        name = options.extractor or DEFAULT_EXTRACTOR
        return name if name in self.list_extractors() else DEFAULT_EXTRACTOR

    def get_references(self, dataset: Dataset) -> pa.ListArray:
        return dataset.get_column("queries", "answers")

    def get_protocol_terms(self, options: ScoreOptions) -> ProtocolTerms:
        return {"extractor": self.choose_extractor(options)}

    def annotate_queries(self, query_set: QuerySet) -> QuerySet:
        requested = query_set.options.extractor
        if requested in (None, self.choose_extractor(query_set.options)):
            return query_set
        return query_set.add_note(
            f"{format_option('extractor', requested)} is for another task, so this has the default."
        )

    def load_metric_inputs(self, session: Session, query_set: QuerySet, metrics: list[Metric]) -> VerdictInputs:
        dataset, keys = load_dataset(session, query_set.output.dataset), query_set["query_key"]
        questions = dataset.tables["queries"].take(keys)
        ids, predictions, references = self.load_texts(session, query_set)
        texts = predictions.fill_null("").to_pylist()
        verdicts = self.judge_answers(self.choose_extractor(query_set.options), texts, questions)
        extracted, is_correct = zip(*verdicts, strict=True)
        has_output = query_set["has_output"]
        return VerdictInputs(
            ids,
            predictions,
            references,
            query_keys=keys,
            extracted=np.where(has_output, np.array(extracted, object), np.array(None)),
            is_correct=has_output & is_correct,
            expected=to_numpy(pc.list_element(references, 0)),
            groups=to_numpy(questions[self.group_column].fill_null("")),
            categories=get_categories(dataset)[keys],
        )

    def get_scoring_tables(self, inputs: VerdictInputs) -> dict[str, pa.Table]:
        extracted = pa.array(inputs.extracted, pa.string())
        rows = {"query_key": inputs.query_keys, "extracted": extracted, "is_correct": inputs.is_correct}
        return {"extractions": pa.table(rows)}
