"""Tags: a table of ids and tags, or a mapping from each id to its tags."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.ids import normalize_unicode
from rprec.readers import names
from rprec.readers.formats.documents import Document, KeyedValues, Table
from rprec.readers.layouts.layout import describe_document
from rprec.readers.resolver import Role, read_columns
from rprec.utils.arrays import to_numpy

_QUERY_NAMES = (*names.QUERY, *names.QUESTION_ID, *names.ANNOTATION, *names.SAMPLE)
_ID = Role("query", (*_QUERY_NAMES, *names.IMAGE, *names.ROW_INDEX), aliases=["image"])
_TAG = Role("tag", (*names.TAG, *names.LABEL))
_ADVICE = 'Give a table with the header `query,tag` or `image,tag`, or {"id": ["tag"]}.'


def read_tag_rows(document: Document) -> tuple[pa.Table, str | None]:
    table = document.to_table("tag") if isinstance(document, KeyedValues) else document
    if not isinstance(table, Table):
        raise table.source.make_error(f"it has no tags, and is {describe_document(table)}. {_ADVICE}")
    columns = read_columns(table, [_ID, _TAG])
    elements, rows = columns["tag"].flatten()
    tags = pc.utf8_trim_whitespace(elements.to_text(nullable=True))
    filled = np.flatnonzero(to_numpy(pc.binary_length(tags), 0))
    if not len(filled):
        raise table.source.make_error(f"it has no tags. {_ADVICE}")
    ids = columns["query"].take(rows[filled]).to_ids(exact=True)
    id_name = table.source.resolved_columns["query"]
    entity_types = {"annotation": names.ANNOTATION, "image": names.IMAGE}
    entity_type = next((key for key, known in entity_types.items() if names.find_name([id_name], known)), None)
    return pa.table({"id": ids, "tag": normalize_unicode(tags.take(filled))}), entity_type
