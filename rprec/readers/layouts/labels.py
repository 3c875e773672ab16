"""Class labels: a plain list, or a table of ids and labels."""

import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.core.ids import normalize_unicode
from rprec.errors import format_examples, warn
from rprec.readers import names
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import Document, KeyedValues, NamedArrays, Table, TextLines, ValueList
from rprec.readers.formats.source import Source
from rprec.readers.layouts.layout import Layout
from rprec.readers.layouts.value_lists import read_value_list
from rprec.readers.resolver import Role, has_columns, read_columns
from rprec.utils.arrays import find_first_duplicate, find_first_occurrences, make_keys

SAMPLE = Role("query", (*names.SAMPLE, *names.IMAGE, *names.ITEM, *names.ROW_INDEX), aliases=["image", "item"])
LABEL = Role("label", names.LABEL)
# Where more than this share of the lines differ, they are the rows of a table and not labels.
_MAX_DISTINCT_SHARE = 0.9


def convert_labels(source: Source, column: Column) -> pa.Array:
    labels = normalize_unicode(column.to_ids())
    distinct = labels.unique()
    lowered = pc.utf8_lower(distinct)
    if (row := find_first_duplicate(lowered)) is not None:
        similar = format_examples(distinct.filter(pc.equal(lowered, lowered[row])).to_pylist())
        warn(f"{source.label}: the labels {similar} differ only in case, and count as different classes.")
    return labels


def is_label_list(document: Document) -> bool:
    """Whether the document is one value for each sample, without ids."""
    if isinstance(document, NamedArrays):
        return [array.shape[1:] for array in document.arrays.values() if hasattr(array, "shape")] == [(1,)]
    if not isinstance(document, TextLines):
        return isinstance(document, ValueList)
    if not all(any(delimiter in line.strip() for delimiter in ",;\t ") for line in document.sample):
        return True
    lines = [line for line in document.source.iter_lines() if line.strip()]
    return len(set(lines)) <= _MAX_DISTINCT_SHARE * len(lines)


def _matches_labels(document: Document) -> bool:
    return has_columns(document, LABEL) if isinstance(document, Table) else is_label_list(document)


def _read_labels(document: Document) -> Dataset:
    source = document.source
    document = document.to_table("label") if isinstance(document, KeyedValues) else document
    if isinstance(document, Table):
        columns = read_columns(document, [LABEL], [SAMPLE])
    else:
        columns = {"label": read_value_list(document, "label", names.LABEL)}
    labels = convert_labels(source, columns["label"])
    if not len(labels):
        raise source.make_error("it has no labels.")
    keys = make_keys(len(labels))
    ids = columns["query"].to_ids(unique=True) if "query" in columns else pa.array(keys).cast(pa.string())
    if len(labels.unique()) == len(labels):
        raise source.make_error("read as class labels, no two samples share a class. Is this the ground truth?")
    queries = pa.table({"query_key": keys, "query": ids, "topic_key": find_first_occurrences(labels), "text": labels})
    return Dataset("labels", {"queries": queries}, source.origin)


LABELS = Layout(
    "labels", (Table, KeyedValues, ValueList, NamedArrays, TextLines), _matches_labels, _read_labels, "label"
)
