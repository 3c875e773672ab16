"""Python values, from the caller or from a pickle, as the documents that a file of them would be."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from rprec.readers.formats.documents import (
    Document,
    KeyedValues,
    MemoryTable,
    NamedArrays,
    Table,
    ValueList,
    make_record_table,
)
from rprec.readers.formats.source import Source
from rprec.readers.names import PANDAS_INDEX
from rprec.utils.arrays import combine_chunks


def convert_value(source: Source, value: Any) -> Document:
    if hasattr(value, "iloc"):
        return _convert_pandas(source, value)
    if hasattr(value, "columns") and hasattr(value, "__arrow_c_stream__"):
        return _convert_arrow(source, pa.table(value))
    if isinstance(value, Mapping):
        if any(getattr(member, "ndim", 0) > 1 for member in value.values()):
            return NamedArrays(source, {str(name): member for name, member in value.items()})
        return KeyedValues(source, list(value), list(value.values()))
    if getattr(value, "ndim", 0) > 1:
        return NamedArrays(source, {"": value})
    if isinstance(value, bytes) or not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0:
        raise source.make_error(
            f"a {type(value).__name__} cannot be read. Give a path, a dict, a list, an array or a data frame."
        )
    values = value.tolist() if hasattr(value, "tolist") else list(value)
    return make_record_table(source, values) if values and isinstance(values[0], Mapping) else ValueList(source, values)


def is_file_struct(data_type: pa.DataType) -> bool:
    """Whether a column is an image or audio feature of Hugging Face datasets."""
    return pa.types.is_struct(data_type) and {field.name for field in data_type} == {"bytes", "path"}


def get_range_index(schema: pa.Schema) -> dict[str, range]:
    """A pandas index of evenly spaced ids, which Arrow keeps in the metadata and not in a column."""
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and (index["name"] or (index["start"], index["step"]) != (0, 1)):
            name = str(index["name"] or PANDAS_INDEX)
            return {} if name in schema.names else {name: range(index["start"], index["stop"], index["step"])}
    return {}


def _convert_arrow(source: Source, table: pa.Table) -> Table:
    columns = [combine_chunks(column) for column in table.columns]
    columns = [column.field("path") if is_file_struct(column.type) else column for column in columns]
    index = {name: ids for name, ids in get_range_index(table.schema).items() if len(ids) == len(table)}
    columns += map(list, index.values())
    return MemoryTable(source, [*table.column_names, *index], columns.__getitem__, lambda row: f"row {row:,}")


def _convert_pandas(source: Source, value: Any) -> Document:
    """The index holds ids unless it is unnamed and counts the rows from 0."""
    index = value.index
    has_ids = any(index.names) or not (index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index))))
    if value.ndim == 1 and index.nlevels == 1:
        cells = value.astype(object).where(value.notna(), None).tolist()
        return KeyedValues(source, index.tolist(), cells) if has_ids else convert_value(source, cells)
    frame = value.to_frame() if value.ndim == 1 else value
    levels = [level for level, name in enumerate(index.names) if has_ids and name not in frame.columns]
    names = [*map(str, frame.columns), *(str(index.names[level] or PANDAS_INDEX) for level in levels)]

    def get_values(column: int) -> Any:
        width = frame.shape[1]
        series = frame.iloc[:, column] if column < width else index.get_level_values(levels[column - width]).to_series()
        if series.dtype != object:
            return combine_chunks(pa.array(series))
        return series.where(series.notna(), None).tolist()

    return MemoryTable(source, names, get_values, lambda row: f"row {row:,}")
