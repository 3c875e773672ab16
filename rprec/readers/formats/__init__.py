"""From bytes, or from a Python value, to a document. Formats know nothing of datasets and outputs."""

import os
from collections.abc import Mapping
from typing import Any
lazy import zipfile

from rprec.core import limits
from rprec.readers import names
from rprec.readers.formats.documents import (
    Directory,
    Document,
    KeyedValues,
    MemoryTable,
    Table,
    make_record_table,
)
from rprec.readers.formats.memory import convert_value
from rprec.readers.formats.source import Source
from rprec.readers.options import ReadOptions
lazy from rprec.readers.formats.arrays import load_arrays, translate_errors
lazy from rprec.readers.formats.delimited import read_text
lazy from rprec.readers.formats.json_files import read_json
lazy from rprec.readers.formats.parquet import ParquetTable
lazy from rprec.readers.formats.pickles import load_pickle
lazy from rprec.readers.formats.workbook import check_sheet_sizes, read_workbook

# The keys under which an object holds its main list of records, in order of precedence.
_RECORD_KEYS = ("annotations", "sentences", "data", "images", "questions", "predictions")
_ID_NAMES = (*names.QUERY, *names.QUESTION_ID, *names.IMAGE, "id")
_MAX_RECORD_KEYS = 30


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def read_document(value: Any, label: str, options: ReadOptions) -> Document:
    """`value` is a path, or a Python value that messages call `label`."""
    if is_path(value):
        document = _read_file(Source(os.fspath(value), options))
    else:
        document = convert_value(Source(label, options, is_file=False), value)
    if isinstance(document, KeyedValues):
        # A single record may have `results` too, so that key is tried last.
        table = document.get_table(*_RECORD_KEYS) or _convert_named_members(document) or document.get_table("results")
        document = table or document
    if isinstance(document, Table):
        options.seen_columns.update(dict.fromkeys(document.names))
    return document


def _read_file(source: Source) -> Document:
    match source.format:
        case "directory":
            return Directory(source)
        case "text":
            return read_text(source)
        case "json":
            return read_json(source)
        case "parquet":
            return ParquetTable(source)
        case "pickle":
            return convert_value(source, load_pickle(source))
        case "xls":
            return read_workbook(source)
        case "zip" if _inspect_archive(source) == "workbook":
            return read_workbook(source)
    return convert_value(source, load_arrays(source))


def _inspect_archive(source: Source) -> str:
    """`workbook` or `arrays`, after checking the archive's decompressed size."""
    with translate_errors(source, "a zip archive"), zipfile.ZipFile(source.open_seekable()) as archive:
        is_workbook = any(name.startswith("xl/workbook.") or name == "content.xml" for name in archive.namelist())
        limit = limits.WHOLE_FILE_BYTES if is_workbook else limits.STREAMED_FILE_BYTES
        source.check_size(source.get_size(), sum(member.file_size for member in archive.infolist()), limit)
        if is_workbook:
            check_sheet_sizes(source, archive)
    return "workbook" if is_workbook else "arrays"


def _convert_named_members(document: KeyedValues) -> Table | None:
    """An object whose keys are column names and not ids: one record, or the columns of a data frame."""
    keys = [str(key) for key in document.keys[: _MAX_RECORD_KEYS + 1]]
    id_key = names.find_name(keys, _ID_NAMES)
    if len(keys) > _MAX_RECORD_KEYS or id_key is None:
        return None
    members = dict(zip(keys, document.values, strict=True))
    ids = members[id_key]
    if isinstance(ids, str | int | float):
        return make_record_table(document.source, [members])
    has_column_names = sum(map(names.is_known_name, keys)) > 1 or id_key.lower().endswith("id")
    if not has_column_names or not all(hasattr(cells, "__len__") for cells in members.values()):
        return None
    if any(
        len(cells) != len(ids) or isinstance(cells, Mapping) != isinstance(ids, Mapping) for cells in members.values()
    ):
        return None
    columns = [
        [cells.get(row) for row in ids] if isinstance(cells, Mapping) else list(cells) for cells in members.values()
    ]
    return MemoryTable(document.source, list(members), columns.__getitem__)
