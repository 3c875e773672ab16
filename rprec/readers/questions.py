"""Questions as benchmarks and harness logs list them, read from a table with any usual column names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase
from typing import Any

import numpy as np
import pyarrow as pa

from rprec.core.outputs import PREDICTION_ROWS, Predictions, Shard
from rprec.readers import names
from rprec.readers.formats.cells import parse_list
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import Table
from rprec.readers.formats.source import Source
from rprec.readers.resolver import Role, find_column, read_columns
lazy from rprec.readers.layouts.predictions import MAX_ANSWER_CHARACTERS

ID = Role("query", (*names.QUESTION_ID, "id", *names.ROW_INDEX, "pid"))
REFERENCE = Role("answer", (*names.ANSWERS, *names.ANSWER, "label"), aliases=("label",))
PREDICTION = Role("prediction", ("prediction", "response", "pred", "model_answer", "output"))
QUESTION = Role("question", (*names.QUESTION, "text"))
_OPTION_LIST = Role("options", ("options", "choices", "index2ans"))
_OPTION_COLUMNS = [Role(letter, (letter, f"choice_{letter}", f"option_{letter}")) for letter in ascii_uppercase]
_DESCRIPTIONS = [
    QUESTION,
    Role("image", ("image_id", "image_path", "image_name", "image_source", "image")),
    Role("g_index", ("g_index",)),
]
_ATTRIBUTES = (
    *("category", "l2-category", "sub_category", "subject", "subfield", "subdomain", "domain", "split", "topic"),
    *("grade", "question_type", "type", "data_type", "sub_task", "difficulty", "topic_difficulty", "bench"),
)
# VLMEvalKit's source tables hold base64 image data under `image`.
_MAX_IMAGE_NAME_LENGTH = 500
_MMMU_ID = re.compile(r"(dev|validation|test)_(\w+)_[0-9]+")
_TEXT_LIST = re.compile(r"""\s*\[\s*['"]""")


@dataclass(slots=True)
class Question:
    """`options` are texts from A on. Only a log sets `prediction` and `reported`, the harness's verdict."""

    id: str
    references: list[str] = field(default_factory=list)
    text: str | None = None
    image: str | None = None
    options: list[str] | None = None
    group: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    prediction: str | None = None
    reported: float | None = None


def has_options(table: Table) -> bool:
    return bool(find_column(table, _OPTION_LIST) or _find_option_columns(table))


def read_questions(table: Table, required: list[Role], optional: list[Role]) -> list[Question]:
    """The roles can be ID, REFERENCE and PREDICTION. Without an id column, rows are numbered from 0."""
    attribute_names = [name for known in _ATTRIBUTES if (name := names.find_name(table.names, [known]))]
    attribute_roles = [Role(f"attribute {name.lower()}", (name,)) for name in attribute_names]
    option_roles = _find_option_columns(table) or [_OPTION_LIST]
    columns = read_columns(table, required, [*optional, *_DESCRIPTIONS, *option_roles, *attribute_roles])
    row_count = len(next(iter(columns.values()), []))
    if not row_count:
        raise table.source.make_error("it has no questions.")
    ids = columns["query"].to_ids(unique=True).to_pylist() if "query" in columns else map(str, range(row_count))
    questions = [Question(question_id) for question_id in ids]

    def assign(field_name: str, values: list[Any]) -> None:
        for question, value in zip(questions, values, strict=True):
            setattr(question, field_name, value)

    for role, field_name in (("question", "text"), ("image", "image"), ("g_index", "group")):
        if role in columns:
            assign(field_name, _read_descriptions(columns[role]))
    if "answer" in columns:
        assign("references", read_references(columns["answer"]))
    if "prediction" in columns:
        assign("prediction", read_predictions(columns["prediction"]))
    if "options" in columns:
        assign("options", _read_option_lists(columns["options"]))
    elif "A" in columns:
        texts = zip(*(read_texts(columns[role.name]) for role in option_roles), strict=True)
        assign("options", list(map(_trim_options, texts)))
    for role_name in (role.name for role in attribute_roles):
        name = role_name.removeprefix("attribute ")
        for question, value in zip(questions, _read_descriptions(columns[role_name]), strict=True):
            if value:
                question.attributes[name] = value
    for question in questions:
        if question.image and len(question.image) > _MAX_IMAGE_NAME_LENGTH:
            question.image = None
        # MMMU-Pro has a subject column, and its ids name the split of MMMU that a question was taken from.
        if "subject" not in question.attributes and (match := _MMMU_ID.fullmatch(question.id)):
            question.attributes = {"split": match[1], "subject": match[2]} | question.attributes
    return questions


def make_predictions(source: Source, ids: Sequence[str | None], texts: Sequence[str | None]) -> Predictions:
    rows = pa.table([ids, texts, [None] * len(ids)], schema=PREDICTION_ROWS)
    return Predictions(source=source.origin, kind="answers", shards=[Shard(source.label, lambda: iter([rows]))])


def read_texts(column: Column) -> list[str]:
    """The cells as they are, with an empty text for a null."""
    texts = replace(column, is_flat=True).to_text(nullable=True, max_length=MAX_ANSWER_CHARACTERS)
    return list(texts.fill_null("").to_pylist())


def read_predictions(column: Column) -> list[str]:
    """A list of one text is that text, however deeply it is nested."""
    cells = column.to_list()
    for row, cell in enumerate(cells):
        while isinstance(cell, list) and len(cell) == 1:
            cells[row] = cell = cell[0]
    return read_texts(replace(column, values=cells))


def read_references(column: Column) -> list[list[str]]:
    """A list of quoted texts holds several references. Other text in brackets, such as `[2014, 2016]`, is one."""
    cells = column.to_list()
    lists = [parse_list(cell) if not isinstance(cell, str) or _TEXT_LIST.match(cell) else None for cell in cells]
    lists = [[cell] if elements is None else elements for cell, elements in zip(cells, lists, strict=True)]
    answers = [[item.get("answer") if isinstance(item, dict) else item for item in items or ()] for items in lists]
    return [[text for text in texts if text] for texts in _convert_lists(column, answers)]


def _find_option_columns(table: Table) -> list[Role]:
    """The roles A, B and so on, as far as the table has them."""
    count = next((index for index, role in enumerate(_OPTION_COLUMNS) if not find_column(table, role)), 26)
    return _OPTION_COLUMNS[:count] if count > 1 else []


def _read_descriptions(column: Column) -> list[str | None]:
    """A cell that is not a text or a number describes nothing."""
    cells = [cell if isinstance(cell, str | int | float) else None for cell in column.to_list()]
    return [None if text in ("", "nan") else text for text in read_texts(replace(column, values=cells))]


def _read_option_lists(column: Column) -> list[list[str] | None]:
    lists = [list(cell.values()) if isinstance(cell, dict) else parse_list(cell) or [] for cell in column.to_list()]
    # One question of MMMU-Pro has its options nested in a second list.
    lists = [items[0] if len(items) == 1 and isinstance(items[0], list) else items for items in lists]
    for row, items in enumerate(lists):
        if len(items) > len(ascii_uppercase):
            raise column.make_error(row, f"it has {len(items):,} options, and only 26 can have a letter.")
    return list(map(_trim_options, _convert_lists(column, lists)))


def _convert_lists(column: Column, lists: list[list[Any]]) -> list[list[str]]:
    elements, _ = column.make_elements(
        [item for items in lists for item in items], np.array(list(map(len, lists)), np.int64)
    )
    texts = iter(read_texts(elements))
    return [[next(texts) for _ in items] for items in lists]


def _trim_options(texts: Any) -> list[str] | None:
    """An absent option is empty or `nan`. One before a present option keeps its letter."""
    options = ["" if text == "nan" else text for text in texts]
    while options and not options[-1]:
        options.pop()
    return options or None
