"""Rows for programs, at full precision: CSV and JSON, streamed one table at a time."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
lazy import msgspec
lazy from pyarrow import csv

from rprec.utils.arrays import combine_chunks, to_string_array
from rprec.utils.formula_guard import add_formula_guard


def iterate_csv_chunks(column_names: list[str], tables: Iterable[pa.Table]) -> Iterator[str]:
    names = add_formula_guard(to_string_array(column_names))
    # Arrow quotes all text or none. A plain header is easier to match in a shell.
    quoting = "none" if all(map(str.isidentifier, column_names)) else "needed"
    yield _format_csv([names[index : index + 1] for index in range(len(names))], quoting)
    for table in tables:
        yield _format_csv([_to_csv_column(combine_chunks(column)) for column in table.columns], "needed")


def iterate_json_chunks(tables: Iterable[pa.Table]) -> Iterator[str]:
    """One array of objects, with an object on each line. NaN and infinity become null."""
    separator = "[\n"
    for table in tables:
        if len(table):
            yield separator + _create_encoder().encode_lines(to_dicts(table)).decode().rstrip().replace("\n", ",\n")
            separator = ",\n"
    yield "[]\n" if separator == "[\n" else "\n]\n"


def to_dicts(table: pa.Table) -> list[dict[str, Any]]:
    return list(table.to_pylist(maps_as_pydicts="lossy"))


def _create_encoder() -> msgspec.json.Encoder:
    return msgspec.json.Encoder(decimal_format="number", enc_hook=str)


def _format_csv(columns: list[pa.Array], quoting: str) -> str:
    buffer = pa.BufferOutputStream()
    table = pa.table(columns, names=[""] * len(columns))
    csv.write_csv(table, buffer, csv.WriteOptions(include_header=False, quoting_style=quoting))
    return str(buffer.getvalue(), "utf-8")


def _to_csv_column(column: pa.Array) -> pa.Array:
    """Numbers and booleans stay as they are. Nested values become JSON, and all text gets the formula guard."""
    types, data_type = pa.types, column.type
    if any(check(data_type) for check in (types.is_integer, types.is_floating, types.is_decimal, types.is_boolean)):
        return column
    if not types.is_string(data_type):
        encode = _create_encoder().encode
        column = to_string_array(
            None if value is None else encode(value).decode() if types.is_nested(data_type) else str(value)
            for value in column.to_pylist(maps_as_pydicts="lossy")
        )
    encoded = column.dictionary_encode()
    return add_formula_guard(encoded.dictionary).take(encoded.indices)
