"""Reading files and Python values as datasets and model outputs. Other packages use only these functions.

Each `value` is a path, or the dict, list, array or data frame that the file would hold.
"""

from pathlib import Path
from typing import Any

import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.core.outputs import Matrix, ModelOutput, PredictionKind, Predictions, QueryScores, RankedLists
from rprec.errors import InputError, format_option
from rprec.readers.formats import is_path, read_document
from rprec.readers.formats.documents import Table
from rprec.readers.formats.source import Source
from rprec.readers.options import ReadOptions, format_column_option
lazy from rprec.readers import layouts
lazy from rprec.readers.layouts.answers import add_question_texts
lazy from rprec.readers.layouts.config import read_settings
lazy from rprec.readers.layouts.matching import EVIDENT_SCORES
lazy from rprec.readers.layouts.matrices import read_matrix_value
lazy from rprec.readers.layouts.predictions import PREDICTIONS
lazy from rprec.readers.layouts.questions import LOG_PREDICTIONS
lazy from rprec.readers.layouts.scores import SCORE_MAPPING, SCORE_TABLE
lazy from rprec.readers.layouts.tags import read_tag_rows
lazy from rprec.readers.layouts.value_lists import read_id_list

__all__ = [
    "ReadOptions",
    "is_path",
    "read_config",
    "read_dataset",
    "read_ids",
    "read_matrix",
    "read_output",
    "read_predictions",
    "read_rankings",
    "read_scores",
    "read_tags",
]

_ID_FILE_SUFFIXES = (".txt", ".json", ".jsonl", ".csv", ".tsv", ".npy", ".parquet", ".pkl", ".pt", ".gz")


def read_dataset(value: Any, options: ReadOptions, questions: Any = None) -> Dataset:
    document = read_document(value, "dataset", options)
    expected = (
        "Ground truth has captions, answers, judgments (`query 0 item grade`) or class labels, and comes before the "
        f"model's output. Name its columns, as in {format_column_option('caption')}, "
        f"or its layout with {format_option('layout', 'NAME')}."
    )
    dataset: Dataset = layouts.apply_layout(layouts.select_dataset_layouts(document), document, expected)
    if questions is None:
        return dataset
    if dataset.kind in layouts.OUTPUT_LAYOUTS:
        cause = f"{format_option('questions')} goes with a file of answers, and this holds {dataset.kind}."
        raise document.source.make_error(cause)
    table = read_document(questions, "questions", options)
    if not isinstance(table, Table):
        raise table.source.make_error(
            'it has no questions. Give {"questions": [{"question_id", "question"}]} or a table.'
        )
    return add_question_texts(dataset, table)


def read_output(value: Any, dataset_kind: str, options: ReadOptions) -> ModelOutput:
    """An output of any variant, identified by its content and the kind of its dataset."""
    if dataset_kind not in layouts.OUTPUT_LAYOUTS:
        return read_predictions(value, "answers", options)
    expected = _describe_rankings() + (f" {_describe_predictions('captions')}" if dataset_kind == "captions" else "")
    document = read_document(value, "output", options)
    output: ModelOutput = layouts.apply_layout(layouts.OUTPUT_LAYOUTS[dataset_kind], document, expected)
    return output


def read_rankings(value: Any, options: ReadOptions) -> RankedLists:
    document = read_document(value, "rankings", options)
    rankings: RankedLists = layouts.apply_layout(layouts.RANKING_LAYOUTS, document, _describe_rankings())
    return rankings


def read_predictions(value: Any, kind: PredictionKind, options: ReadOptions) -> Predictions:
    document = read_document(value, kind, options)
    candidates = [LOG_PREDICTIONS, EVIDENT_SCORES, PREDICTIONS[kind]] if kind == "answers" else [PREDICTIONS[kind]]
    predictions: Predictions = layouts.apply_layout(candidates, document, _describe_predictions(kind))
    return predictions


def read_scores(value: Any, options: ReadOptions) -> QueryScores:
    """A table with an id column and a numeric column for each metric, or `{metric: {query: value}}`."""
    expected = "Scores are a table with an id column and a numeric column for each metric, or {metric: {query: value}}."
    scores: QueryScores = layouts.apply_layout(
        [SCORE_TABLE, SCORE_MAPPING], read_document(value, "scores", options), expected
    )
    return scores


def read_matrix(value: Any, role: str, options: ReadOptions) -> Matrix:
    """`role` is a key of ID_OPTIONS, or `similarity`. `value` may be a list or iterator of batches or shard files."""
    return read_matrix_value(value, role, options)


def read_ids(value: Any, label: str, options: ReadOptions) -> list[str]:
    """`value` may also be a list or iterator of batches of ids, or of files."""
    if not (is_path(value) or hasattr(value, "columns")):
        if not hasattr(value, "__iter__"):
            raise InputError(f"{label}: give a path or a list of ids, not a {type(value).__name__}.")
        value = value.tolist() if hasattr(value, "tolist") else list(value)
        if value and all(is_path(v) and Path(v).suffix in _ID_FILE_SUFFIXES and Path(v).is_file() for v in value):
            return [*read_ids(path, label, options) for path in value]
    return read_id_list(read_document(value, label, options), label)


def read_tags(value: Any, options: ReadOptions) -> tuple[pa.Table, str | None]:
    """Rows of `id, tag`, and the entity type that the header names, if it names one."""
    return read_tag_rows(read_document(value, "tags", options))


def read_config(value: Any, options: ReadOptions) -> dict[str, Any]:
    """The settings of an eval_config.yaml that are present, under the file's keys."""
    return read_settings(Source(value, options))


def _describe_rankings() -> str:
    return (
        "A TREC run has `query Q0 item rank score tag` on each line, and a table of rankings has the columns "
        f"`query, item, score`, or others named as in {format_column_option('query')}."
    )


def _describe_predictions(kind: PredictionKind) -> str:
    columns = {"captions": "image_id, caption", "answers": "question_id, answer", "clusters": "id, cluster"}[kind]
    return (
        f"{kind.capitalize()} are a mapping from ids, or rows with the columns `{columns}`, "
        f"or others named as in {format_column_option('prediction')}."
    )
