"""A model's captions, answers and cluster ids."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from rprec.core import limits
from rprec.core.outputs import PREDICTION_ROWS, PredictionKind, Predictions, Shard
from rprec.errors import format_examples
from rprec.readers import names
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import Document, KeyedValues, NamedArrays, Table, TextLines, ValueList
from rprec.readers.layouts import answers, labels
from rprec.readers.layouts.layout import Layout
from rprec.readers.layouts.references import strip_count_decimals
from rprec.readers.layouts.value_lists import read_value_list
from rprec.readers.options import format_column_option
from rprec.readers.resolver import Role, find_column, find_named_column, read_columns

# A reasoning model writes far more than any annotation holds.
MAX_ANSWER_CHARACTERS = 1_000_000
_CAPTION_NAMES = ("caption", "captions", "comment", "sentence", "raw", "answer")
_CLUSTER_NAMES = ("cluster", "cluster_id", *names.LABEL)
# For each kind: the role of the ids, the role that the references have, and the names that both may go by.
_KINDS: dict[PredictionKind, tuple[Role, str, tuple[str, ...]]] = {
    "captions": (
        Role("image", (*names.IMAGE, *names.QUESTION_ID, "id", "query", "key", *names.ROW_INDEX), aliases=["query"]),
        "caption",
        (*names.RESPONSE, *_CAPTION_NAMES),
    ),
    "answers": (
        Role("query", (*answers.QUERY.candidates, "query")),
        "answer",
        (*names.RESPONSE, "answer", "answers"),
    ),
    "clusters": (labels.SAMPLE, "label", _CLUSTER_NAMES),
}
_PROMPT = Role("prompt", ["prompt"])
_METADATA_NAME = re.compile(
    r"(^|_)(ids?|type|split|score|conf|confidence|(log)?probs?|time|latency|tokens|metadata|model|path|url|correct)$"
)


def _matches_predictions(kind: PredictionKind, document: Document) -> bool:
    if isinstance(document, Table | KeyedValues):
        return True
    # Without ids, only the order pairs a prediction with its query, which is too easy to get wrong in a file of texts.
    return labels.is_label_list(document) if kind == "clusters" else not document.source.is_file


def _read_predictions(kind: PredictionKind, document: Document) -> Predictions:
    source, (id_role, _, text_names) = document.source, _KINDS[kind]
    document = document.to_table("prediction") if isinstance(document, KeyedValues) else document
    column_name = None
    alternatives: list[str] = []
    if isinstance(document, Table):
        column_name, alternatives = _choose_prediction_column(document, kind)
        prediction = Role("prediction", [column_name] if column_name else ("prediction", *text_names))
        required, optional = ([prediction], [id_role]) if kind == "clusters" else ([prediction, id_role], [_PROMPT])
        columns = read_columns(document, required, optional)
        if alternatives and any(len(elements) > 1 for elements in columns["prediction"].parse_lists() or ()):
            raise source.make_error(
                f'"{column_name}" has several values in a row, as references do. If the {kind} are in '
                f"{format_examples(alternatives)}, pass {format_column_option('prediction', alternatives[0])}."
            )
    else:
        columns = {"prediction": read_value_list(document, "prediction", ("prediction", *text_names))}
    cells = _unwrap_objects(columns["prediction"], ("prediction", *text_names))
    if not len(cells):
        raise source.make_error(f"it has no {kind}.")
    nulls = pa.nulls(len(cells), pa.string())
    if kind == "clusters":
        texts = labels.convert_labels(source, cells)
    else:
        max_length = MAX_ANSWER_CHARACTERS if kind == "answers" else limits.TEXT_CHARACTERS
        texts = strip_count_decimals(cells.to_text(nullable=True, max_length=max_length))
    arrays = [
        columns[id_role.name].to_ids() if id_role.name in columns else nulls,
        texts,
        replace(columns["prompt"], is_flat=True).to_text(nullable=True) if _has_text(columns.get("prompt")) else nulls,
    ]
    rows = pa.table(arrays, schema=PREDICTION_ROWS)
    shards = [Shard(source.label, lambda: iter([rows]))]
    return Predictions(
        source=source.origin, kind=kind, shards=shards, column=column_name, alternative_columns=alternatives
    )


def _choose_prediction_column(table: Table, kind: PredictionKind) -> tuple[str | None, list[str]]:
    """The column of the predictions, and where its name leaves doubt the other columns that could hold them."""
    id_role, reference_role, text_names = _KINDS[kind]
    options = table.source.options
    if name := find_named_column(table, Role("prediction", ())):
        return name, []
    # A column named as `answer` or `caption` holds the references if the dataset has it too, and else the predictions.
    named_reference = find_named_column(table, Role(reference_role, ()))
    if named_reference and reference_role not in options.used_roles:
        options.used_roles.add(reference_role)
        return named_reference, []
    marked = [name for name in table.names if names.is_prediction_name(name)]
    if len(marked) > 1 and not names.find_name(marked, ["prediction"]):
        advice = f"Choose one with {format_column_option('prediction')}."
        raise table.source.make_error(f"the columns {format_examples(marked, 8)} could each hold the {kind}. {advice}")
    if marked:
        return names.find_name(marked, ["prediction"]) or marked[0], []
    id_name = find_column(table, id_role)
    others = [name for name in table.names if name != id_name and not _holds_questions(table, name)]
    name = names.find_name(others, text_names) or named_reference
    return name, [other for other in others if other != name and _could_hold_predictions(other, text_names)]


def _holds_questions(table: Table, name: str) -> bool:
    """LLaVA calls the answer `text` in its output files, and the question `text` in its input files."""
    if names.normalize_name(name) != "text" or not names.find_name(table.names, ["answer"]):
        return False
    sample = table.read_sample(name)
    return 2 * sum("?" in str(cell) for cell in sample) > len(sample)


def _could_hold_predictions(name: str, text_names: tuple[str, ...]) -> bool:
    if names.find_name([name], text_names) or names.get_name_stem(name) in text_names:
        return True
    return bool(name) and not names.is_known_name(name) and not _METADATA_NAME.search(name.lower())


def _has_text(column: Column | None) -> bool:
    """A prompt may also be a list of chat messages, which names no question."""
    return column is not None and not any(isinstance(cell, list | dict) for cell in column.to_list(1))


def _unwrap_objects(cells: Column, keys: tuple[str, ...]) -> Column:
    """The texts of pycocoevalcap's `[{"caption": ...}]`."""
    if not any(isinstance(cell, list) and dict in map(type, cell) for cell in cells.to_list(1)):
        return cells
    texts, rows = cells.flatten(keys)
    cells.check_rows(np.bincount(rows, minlength=len(cells)) != 1, "must be a list of exactly one object.")
    return texts


def _define_layout(kind: PredictionKind) -> Layout[Predictions]:
    document_types = (Table, KeyedValues, ValueList, NamedArrays, TextLines)
    return Layout(kind, document_types, partial(_matches_predictions, kind), partial(_read_predictions, kind))


PREDICTIONS = {kind: _define_layout(kind) for kind in _KINDS}
