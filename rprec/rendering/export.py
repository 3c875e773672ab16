"""Writing rows or a JSON document to a file."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
lazy from pyarrow.parquet import ParquetWriter

from rprec.errors import InputError, format_option
from rprec.rendering.data_formats import iterate_csv_chunks, iterate_json_chunks
from rprec.rendering.result import Result
from rprec.storage.session import iter_tables

FILE_FORMATS = {".parquet": "parquet", ".csv": "csv", ".json": "json", ".md": "md", ".tex": "latex"}


def infer_file_format(path: Path) -> str:
    if path.suffix.lower() not in FILE_FORMATS:
        raise InputError(
            f"The format of {path} is unknown. End its name in {', '.join(FILE_FORMATS)}, "
            f"or give {format_option('format')}."
        )
    return FILE_FORMATS[path.suffix.lower()]


def write_rows(path: Path, reader: pa.RecordBatchReader, file_format: str) -> None:
    """Parquet, CSV and JSON are streamed."""
    with path.open("wb") as file:
        match file_format:
            case "parquet":
                with ParquetWriter(file, reader.schema) as writer:
                    for batch in reader:
                        writer.write_batch(batch)
            case "csv":
                file.writelines(map(str.encode, iterate_csv_chunks(reader.schema.names, iter_tables(reader))))
            case "json":
                file.writelines(map(str.encode, iterate_json_chunks(iter_tables(reader))))
            case _:
                file.write(Result(reader.read_all()).format(file_format).encode())


def write_document(path: Path, document: dict[str, Any]) -> None:
    path.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n", encoding="utf-8", newline="")
