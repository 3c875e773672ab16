"""Multiple-choice and yes/no questions as ground truth, and harness logs as ground truth or as a model's output."""

import re
from dataclasses import replace
from functools import partial

from rprec.core.dataset import Dataset
from rprec.core.outputs import Predictions
from rprec.errors import format_examples, format_option
from rprec.readers import logs
from rprec.readers.formats.documents import Directory, KeyedValues, Table
from rprec.readers.layouts.layout import Layout
from rprec.readers.question_datasets import ALL_SPLITS, group_by_split, make_dataset
from rprec.readers.questions import ID, QUESTION, REFERENCE, Question, has_options, read_questions
from rprec.readers.resolver import find_column

_REFERENCE_PATTERNS = {"choice": re.compile(r"\(?[A-J]\)?"), "yes-no": re.compile(r"(yes|no)\.?", re.I)}


def _matches_kind(kind: str, document: Table | KeyedValues) -> bool:
    """A sample is checked first, since most files of answers are of neither kind."""
    table, task = _to_table(document), document.source.options.task
    name, id_name = find_column(table, REFERENCE), find_column(table, ID)
    if name is None or task in (*_REFERENCE_PATTERNS, "vqa"):
        return name is not None and task == kind
    is_marked = "question_type" in table.names and "multiple-choice" in table.read_sample("question_type")
    if kind == "choice" and (is_marked or has_options(table)):
        return True
    pattern = _REFERENCE_PATTERNS[kind]
    if id_name is None or not all(
        isinstance(cell, str) and pattern.fullmatch(cell) for cell in table.read_sample(name)
    ):
        return False
    # Class labels can be letters, or yes and no. POPE's `label` comes with a question.
    if name == "label":
        return (text_name := find_column(table, QUESTION)) is not None and "?" in str(table.read_sample(text_name))
    # A part of a VQA dataset can have only yes and no, so that takes VLMEvalKit's `index` as a second sign.
    if kind == "yes-no" and id_name != "index":
        return False
    references, ids = ([*map(str, column.to_list())] for column in table.read_columns([name, id_name]))
    # Rows that share an id are the answers of several annotators.
    return len(set(ids)) == len(ids) and len(set(references)) > 1 and all(map(pattern.fullmatch, references))


def _read_dataset(kind: str, document: Table | KeyedValues) -> Dataset:
    table = _to_table(document)
    questions = _select_split(read_questions(table, [REFERENCE], [ID]), table)
    is_pope = kind == "yes-no" and find_column(table, REFERENCE) == "label"
    return make_dataset(questions, table.source, "POPE" if is_pope else "", kind)


def _read_log_dataset(document: Table | Directory) -> Dataset:
    log = logs.read_harness_log(document)
    return replace(log, questions=_select_split(log.questions, document)).to_dataset()


def _read_log_predictions(document: Table | Directory) -> Predictions:
    return logs.read_harness_log(document).to_predictions()


def _select_split(questions: list[Question], document: Table | Directory) -> list[Question]:
    splits = group_by_split(questions, document.source)
    if len(splits) > 1:
        advice = (
            f"Choose one with {format_option('split', 'NAME')}, or pool them with {format_option('split', ALL_SPLITS)}."
        )
        raise document.source.make_error(f"it has the splits {format_examples(splits, 8)}. {advice}")
    return next(iter(splits.values()))


def _to_table(document: Table | KeyedValues) -> Table:
    return document if isinstance(document, Table) else document.to_table("answer")


CHOICE, YES_NO = (
    Layout(kind, (Table, KeyedValues), partial(_matches_kind, kind), partial(_read_dataset, kind), "answer")
    for kind in _REFERENCE_PATTERNS
)
LOG_DATASET = Layout("log", (Table, Directory), logs.is_harness_log, _read_log_dataset)
LOG_PREDICTIONS = Layout("log", (Table, Directory), logs.is_harness_log, _read_log_predictions)
