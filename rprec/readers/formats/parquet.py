"""Parquet files, a batch at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rprec.core import limits
from rprec.errors import InputError
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import SAMPLE_SIZE, Table
from rprec.readers.formats.memory import get_range_index, is_file_struct
from rprec.readers.formats.source import Source
from rprec.utils.progress import track_progress

BATCH_ROWS = 1 << 17


class ParquetTable(Table):
    """An image or audio struct of Hugging Face stands for its `path`, so that its bytes are never read."""

    def __init__(self, source: Source) -> None:
        super().__init__(source, [])
        with self._translate_errors():
            self._file = pq.ParquetFile(source.open_seekable())
            schema = self._file.schema_arrow
            self._paths = {field.name: f"{field.name}.path" for field in schema if is_file_struct(field.type)}
            self._range_index = get_range_index(schema)
        self.names = [*schema.names, *self._range_index]
        self.names = [name for name in self.names if name not in self._paths or any(self.read_sample(name))]

    def read_sample(self, name: str) -> list[Any]:
        batches = self._iter_batches([name], limits.STREAMED_FILE_BYTES, SAMPLE_SIZE)
        return next((column.to_list() for (column,) in batches), [])

    def iter_batches(self, names: Sequence[str], limit: int = limits.STREAMED_FILE_BYTES) -> Iterator[list[Column]]:
        return self._iter_batches(names, limit, BATCH_ROWS)

    def _iter_batches(self, names: Sequence[str], limit: int, batch_size: int) -> Iterator[list[Column]]:
        paths = list({self._paths.get(name, name): None for name in names if name not in self._range_index})
        label, first_row = f"Reading {self.source.path.name}", 0
        with self._translate_errors(), track_progress(label, self._file.metadata.num_rows) as advance:
            self._check_size(paths, limit)
            for batch in self._file.iter_batches(batch_size, columns=paths):
                batch.validate(full=True)
                make_error = partial(self._make_batch_error, first_row)
                yield [Column(self._get_cells(batch, name, first_row), name, make_error) for name in names]
                first_row += len(batch)
                advance(len(batch))

    def _get_cells(self, batch: pa.RecordBatch, name: str, first_row: int) -> Any:
        if index := self._range_index.get(name):
            return pa.array(index.start + index.step * np.arange(first_row, first_row + len(batch)))
        return batch[name].flatten()[0] if name in self._paths else batch[name]

    def _check_size(self, paths: list[str], limit: int) -> None:
        metadata, prefixes = self._file.metadata, tuple(f"{path}." for path in paths)
        indices = [i for i in range(metadata.num_columns) if f"{metadata.schema.column(i).path}.".startswith(prefixes)]
        chunks = [metadata.row_group(group).column(i) for group in range(metadata.num_row_groups) for i in indices]
        # Runs of equal values take no space in the file, so each value counts as at least a byte.
        size = sum(max(chunk.total_uncompressed_size, chunk.num_values) for chunk in chunks)
        self.source.check_size(self.source.get_size(), size, limit)

    def _make_batch_error(self, first_row: int, row: int, cause: str) -> InputError:
        return self.source.make_error(cause, f"row {first_row + row + 1:,}")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (pa.ArrowException, OSError, ValueError, LookupError) as error:
            raise self.source.make_error(f"it is a damaged Parquet file ({error}). Write it again.") from error
