"""Image-caption matching. An example has two captions, and one image (SugarCrepe) or two (Winoground).

An output's text for an example is a JSON list with a row for each image and a score for each caption.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rprec.core.dataset import Dataset
from rprec.core.outputs import Predictions
from rprec.readers import names
from rprec.readers.formats.cells import parse_list
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import KeyedValues, NamedArrays, Table, ValueList
from rprec.readers.formats.source import Source
from rprec.readers.layouts.layout import Layout
from rprec.readers.question_datasets import make_dataset
from rprec.readers.questions import ID, Question, make_predictions, read_questions, read_texts
from rprec.readers.resolver import Role, has_columns, read_columns

KIND = "matching"
_PAIR_LABEL = re.compile(r"(.+)_c([01])_i([01])")
_PAIR_NAMES = ("c0_i0", "c1_i0", "c0_i1", "c1_i1")
_LABEL, _SCORE = Role("label", ("label", "id")), Role("score", (*names.SCORE, "scores"))
_CAPTION_ROLES = (
    [Role("caption", ("caption", "true_caption")), Role("negative", ("negative_caption", "false_caption"))],
    [Role("caption", ("caption_0",)), Role("negative", ("caption_1",)), Role("second image", ("image_1",))],
)
_SCORE_ROLES = (
    [Role(name, (name,)) for name in _PAIR_NAMES],
    [
        Role("caption score", ("caption_score", "positive_score", "pos_score", "positive", "caption", "score")),
        Role(
            "negative score", ("negative_caption_score", "negative_score", "neg_score", "negative", "negative_caption")
        ),
    ],
)


def has_pair_labels(document: Table | KeyedValues) -> bool:
    """Whether the rows are Winoground's `<example>_c<caption>_i<image>` with a score."""
    table = _to_table(document)
    if not has_columns(table, _LABEL, _SCORE):
        return False
    label_name = names.find_name(table.names, _LABEL.candidates)
    return (
        any(_PAIR_LABEL.fullmatch(str(label)) for label in table.read_sample(label_name)[:1]) if label_name else False
    )


def read_pair_scores(document: Table | KeyedValues) -> list[Question]:
    columns = read_columns(_to_table(document), [_LABEL, _SCORE])
    labels = columns["label"]
    scores: dict[str, np.ndarray] = {}
    for row, (label, score) in enumerate(
        zip(labels.to_ids(unique=True).to_pylist(), columns["score"].to_numbers(), strict=True)
    ):
        if not (parts := _PAIR_LABEL.fullmatch(label)):
            raise labels.make_error(row, f'the label "{label[:60]}" is not of the form 0_c0_i1.')
        scores.setdefault(parts[1], np.full((2, 2), np.nan))[int(parts[3]), int(parts[2])] = score
    return [
        Question(example, ["caption_0", "caption_1"], prediction=_format_scores(matrix, document.source, example))
        for example, matrix in scores.items()
    ]


def read_scores(document: Table | KeyedValues | ValueList | NamedArrays) -> Predictions:
    """Labelled pairs, a column for each score, or the scores of each example as a list."""
    source = document.source
    ids: list[str] | list[None]
    if isinstance(document, Table | KeyedValues):
        if has_pair_labels(document):
            questions = read_pair_scores(document)
            return make_predictions(source, [row.id for row in questions], [row.prediction for row in questions])
        table = _to_table(document)
        roles = next((roles for roles in _SCORE_ROLES if has_columns(table, *roles)), [_SCORE])
        columns = read_columns(table, [ID, *roles])
        ids = columns.pop("query").to_ids().to_pylist()
        cells: Any = (
            zip(*map(Column.to_numbers, columns.values()), strict=True) if roles[1:] else columns["score"].parse_lists()
        )
    else:
        cells = document.values if isinstance(document, ValueList) else next(iter(document.arrays.values()))
        ids = [None] * len(cells)
    if cells is None:
        raise source.make_error("it has no matching scores. Give each example two scores, or four for two images.")
    texts = [
        _format_scores(cell, source, example or str(row))
        for row, (example, cell) in enumerate(zip(ids, cells, strict=True))
    ]
    return make_predictions(source, ids, texts)


def _has_scores(document: Table | KeyedValues | ValueList | NamedArrays) -> bool:
    """Whether answers are matching scores, for a reader that does not know the dataset's kind."""
    if isinstance(document, NamedArrays):
        first = next(iter(document.arrays.values()))[:1].tolist()
    elif isinstance(document, Table):
        return has_pair_labels(document) or any(has_columns(document, *roles) for roles in _SCORE_ROLES)
    elif isinstance(document, KeyedValues) and _PAIR_LABEL.fullmatch(str(document.keys[0] if document.keys else "")):
        return True
    else:
        first = document.sample[:1] if isinstance(document, KeyedValues) else document.values[:1]
    elements = (parse_list(first[0]) if first and not isinstance(first[0], str) else None) or []
    return len(elements) in (2, 4) and any(isinstance(element, float | list) for element in elements)


def _format_scores(cell: Any, source: Source, example: str) -> str:
    try:
        scores = np.asarray(cell, np.float64)
    except TypeError, ValueError, OverflowError:
        scores = np.empty(0)
    if scores.size not in (2, 4) or np.isnan(scores).any():
        raise source.make_error("it needs a number for each pair of a caption and an image.", f"example {example}")
    return json.dumps(scores.reshape(-1, 2).tolist())


def _to_table(document: Table | KeyedValues) -> Table:
    return document if isinstance(document, Table) else document.to_table("score")


def _find_caption_roles(document: Table | KeyedValues) -> list[Role] | None:
    if isinstance(document, KeyedValues) and not (document.sample and isinstance(document.sample[0], Mapping)):
        return None
    return next((roles for roles in _CAPTION_ROLES if has_columns(_to_table(document), *roles)), None)


def _read_examples(document: Table | KeyedValues) -> Dataset:
    table, roles = _to_table(document), _find_caption_roles(document) or _CAPTION_ROLES[0]
    columns = read_columns(table, roles[:2], [Role("image", (*names.FILE_NAME, "image_0"))])
    questions = read_questions(table, [], [ID])
    images = read_texts(columns["image"]) if "image" in columns else [None] * len(questions)
    captions = zip(columns["caption"].to_text().to_pylist(), columns["negative"].to_text().to_pylist(), strict=True)
    for question, image, pair in zip(questions, images, captions, strict=True):
        question.text, question.image, question.options = pair[0], image, list(pair)
        question.references = list(pair[: len(roles) - 1])
    return make_dataset(questions, table.source, kind=KIND)


SCORES = Layout("matching scores", (Table, KeyedValues, ValueList, NamedArrays), lambda _: True, read_scores)
EVIDENT_SCORES = replace(SCORES, matches=_has_scores)
LAYOUTS = [
    Layout("matching", (Table, KeyedValues), lambda document: bool(_find_caption_roles(document)), _read_examples),
    Layout(
        "winoground",
        (Table,),
        has_pair_labels,
        lambda table: make_dataset(read_pair_scores(table), table.source, kind=KIND),
    ),
]
