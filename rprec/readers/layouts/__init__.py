"""From a document to a dataset or a model output. A new layout is one module, and an entry in a list here.

In each list the first layout that matches wins, so a more specific one comes before a more general one.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rprec.core.dataset import Dataset
from rprec.core.options import check_choice
from rprec.core.outputs import ModelOutput
from rprec.readers.formats.documents import Document, Table, TextLines
from rprec.readers.layouts import answers, arrays, captions, flickr, labels, matching, qrels, questions, rpdata
from rprec.readers.layouts.layout import Layout, describe_document
from rprec.readers.layouts.predictions import PREDICTIONS
from rprec.readers.layouts.ranking_lists import MTEB, RANKING_MAPPING, RANKING_RECORDS
from rprec.readers.layouts.ranking_tables import RANKING_TABLE, RUN
from rprec.readers.resolver import Role, has_columns

DATASET_LAYOUTS: list[Layout[Dataset]] = [
    questions.LOG_DATASET,
    rpdata.RPDATA,
    *matching.LAYOUTS,
    captions.KARPATHY,
    captions.MSR_VTT,
    answers.AOKVQA,
    questions.CHOICE,
    questions.YES_NO,
    answers.DOCVQA,
    answers.CHARTQA,
    answers.TEXTVQA,
    answers.ANSWERS,
    # Any mapping matches qrels, so mappings are tried only after the captions.
    replace(qrels.QRELS, document_types=(Table, TextLines)),
    flickr.FLICKR,
    captions.COCO,
    captions.CAPTIONS,
    qrels.QRELS,
    labels.LABELS,
]

_RANKINGS: list[Layout[Any]] = [MTEB, RANKING_RECORDS, RUN, RANKING_TABLE, RANKING_MAPPING, arrays.INDEX_ARRAY]
# Where only rankings belong, the general layouts also take what they do not match, and say what it lacks.
_ANY_RANKINGS = [
    replace(layout, matches=lambda _: True) for layout in (RANKING_TABLE, RANKING_MAPPING, arrays.INDEX_ARRAY)
]
RANKING_LAYOUTS = [*_RANKINGS, *_ANY_RANKINGS]

_IMAGE_TEXT_ARRAYS = [arrays.define_embeddings_layout("images", "texts"), arrays.SIMILARITY]
# By the kind of the dataset. Any other kind takes answers.
OUTPUT_LAYOUTS: dict[str, list[Layout[ModelOutput]]] = {
    "qrels": [*_RANKINGS, arrays.define_embeddings_layout("queries", "items"), arrays.SIMILARITY, *_ANY_RANKINGS],
    "candidates": [*_RANKINGS, *_IMAGE_TEXT_ARRAYS, *_ANY_RANKINGS],
    "captions": [*_RANKINGS, *_IMAGE_TEXT_ARRAYS, PREDICTIONS["captions"]],
    "labels": [*_RANKINGS, arrays.define_embeddings_layout("samples"), PREDICTIONS["clusters"]],
    "matching": [matching.SCORES],
}


def select_dataset_layouts(document: Document) -> list[Layout[Dataset]]:
    """The layouts that the user's options leave. One that the user named matches whatever it can read."""
    options = document.source.options
    if options.layout is not None:
        name = options.layout.lower()
        check_choice("layout", name, list(dict.fromkeys(layout.name for layout in DATASET_LAYOUTS)))
        return [replace(layout, matches=lambda _: True) for layout in DATASET_LAYOUTS if layout.name == name]
    roles = {layout.reference_role for layout in DATASET_LAYOUTS if layout.reference_role}
    named_roles = {role for role in roles if isinstance(document, Table) and has_columns(document, Role(role, ()))}
    return [layout for layout in DATASET_LAYOUTS if not named_roles or layout.reference_role in (None, *named_roles)]


def apply_layout(layouts: Sequence[Layout[Any]], document: Document, expected: str) -> Any:
    """Read the document with the first layout that matches. `expected` tells the user what would have."""
    source = document.source
    for layout in layouts:
        if isinstance(document, layout.document_types) and layout.matches(document):
            result = layout.read(document)
            columns = ", ".join(f"{role}={name}" for role, name in source.resolved_columns.items())
            return replace(
                result, description=f"{source.label} as {layout.name}" + (f" ({columns})" if columns else "")
            )
    raise source.make_error(f"it is {describe_document(document)}, which no layout fits. {expected}")
