"""The few shapes in which every format presents its content to the layouts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from rprec.core import limits
from rprec.errors import InputError, format_examples
from rprec.readers.formats.column import Column, concatenate_columns
from rprec.readers.formats.source import Source
from rprec.readers.names import normalize_name

SAMPLE_SIZE = 100


class Table(ABC):
    """Named columns, which are parsed only when they are requested."""

    # For the records under a key of an object, such as COCO's `annotations`: that object, and the key.
    parent: KeyedValues | None = None
    key = ""

    def __init__(self, source: Source, names: Sequence[str]) -> None:
        self.source = source
        self.names = list(names)

    @abstractmethod
    def iter_batches(self, names: Sequence[str], limit: int = limits.STREAMED_FILE_BYTES) -> Iterator[list[Column]]:
        """These columns, some rows at a time. `limit` is the largest size of the file in bytes."""

    def read_columns(self, names: Sequence[str], limit: int = limits.WHOLE_FILE_BYTES) -> list[Column]:
        batches = list(self.iter_batches(names, limit))
        if not batches:
            return [Column([], name, self.make_row_error) for name in names]
        return [concatenate_columns(parts) for parts in zip(*batches, strict=True)]

    def read_records(self) -> list[dict[str, Any]]:
        """Whole rows. In JSON Lines they include the keys that the first records lack."""
        rows = zip(*map(Column.to_list, self.read_columns(self.names)), strict=True)
        return [dict(zip(self.names, row, strict=True)) for row in rows]

    def read_sample(self, name: str) -> list[Any]:
        """The first cells of a column."""
        return next((column.to_list(SAMPLE_SIZE) for (column,) in self.iter_batches([name])), [])

    def get_head(self) -> Table:
        """The first rows, for checks that need not read the whole file."""
        return MemoryTable(self.source, self.names, lambda index: self.read_sample(self.names[index]))

    def make_row_error(self, row: int, cause: str) -> InputError:
        return self.source.make_error(cause, f"{self.key or 'record'}[{row}]")

    def format_names(self) -> str:
        return format_examples(self.names, 20) or "none"


class MemoryTable(Table):
    """`get_values` gives the cells of the column at an index, and `locate_row` a row's position for messages."""

    def __init__(
        self,
        source: Source,
        names: Sequence[str],
        get_values: Callable[[int], Any],
        locate_row: Callable[[int], str] | None = None,
    ) -> None:
        super().__init__(source, names)
        self._get_values, self._locate_row = get_values, locate_row

    def iter_batches(self, names: Sequence[str], limit: int = limits.STREAMED_FILE_BYTES) -> Iterator[list[Column]]:
        yield [Column(self._get_values(self.names.index(name)), name, self.make_row_error) for name in names]

    def make_row_error(self, row: int, cause: str) -> InputError:
        if self._locate_row is None:
            return super().make_row_error(row, cause)
        return self.source.make_error(cause, self._locate_row(row))


def make_record_table(source: Source, records: Sequence[Any]) -> Table:
    """A list of Python dicts. The first SAMPLE_SIZE of them name the columns."""
    keys = list({key: None for record in records[:SAMPLE_SIZE] if isinstance(record, Mapping) for key in record})

    def get_values(index: int) -> list[Any]:
        try:
            return [record.get(keys[index]) for record in records]
        except AttributeError:
            row = next(row for row, record in enumerate(records) if not hasattr(record, "get"))
            raise table.make_row_error(row, "it is not an object, as the first record is.") from None

    table = MemoryTable(source, [str(key) for key in keys], get_values)
    return table


class KeyedValues:
    """A JSON object or a dict. A key may occur twice."""

    def __init__(self, source: Source, keys: Sequence[Any], values: Sequence[Any]) -> None:
        self.source, self.keys, self.values = source, keys, values

    def iter_items(self) -> Iterator[tuple[Any, Any]]:
        return zip(self.keys, self.values, strict=True)

    @cached_property
    def sample(self) -> list[Any]:
        """The first few values that are not null. Each may be a whole ranked list."""
        return list(islice((value for value in self.values if value is not None), 20))

    def get_table(self, *names: str) -> Table | None:
        """The member with the earliest of these names that is a list of objects."""
        # A mapping from ids has many keys, and a wrapper around records has few.
        keys = [normalize_name(str(key)) for key in self.keys[:SAMPLE_SIZE]]
        for name in names:
            if name in keys and (table := self._make_table(keys.index(name))):
                table.parent, table.key = self, name
                return table
        return None

    def to_table(self, value_name: str) -> Table:
        """A row for each member, with its key under `id`. Its value is under `value_name`, unless it is an object."""
        # An object with very many keys maps ids to values, as in qrels, and is not a record.
        has_records = any(isinstance(value, Mapping) and len(value) <= SAMPLE_SIZE for value in self.sample[:1])
        values = self._make_table(None) if has_records else None
        return _KeyedTable(self, values or MemoryTable(self.source, [value_name], lambda _: self.values))

    def _make_table(self, index: int | None) -> Table | None:
        """The records in the value at `index`, or with None the records that the values are."""
        records = self.values if index is None else self.values[index]
        is_records = isinstance(records, list | tuple) and records and isinstance(records[0], Mapping)
        return make_record_table(self.source, records) if is_records else None


class _KeyedTable(Table):
    def __init__(self, document: KeyedValues, values: Table) -> None:
        super().__init__(document.source, ["id", *(name for name in values.names if name != "id")])
        self._keys, self._values = document.keys, values

    def read_sample(self, name: str) -> list[Any]:
        if name == "id":
            return list(self._keys[:SAMPLE_SIZE])
        return self._values.read_sample(name)

    def iter_batches(self, names: Sequence[str], limit: int = limits.STREAMED_FILE_BYTES) -> Iterator[list[Column]]:
        value_names = [name for name in names if name != "id"]
        columns = dict(zip(value_names, self._values.read_columns(value_names), strict=True))
        columns["id"] = Column(self._keys, "id", self.make_row_error)
        yield [replace(columns[name], make_error=self.make_row_error) for name in names]

    def make_row_error(self, row: int, cause: str) -> InputError:
        key = self._keys[row]
        return self.source.make_error(cause, f'key "{key[:60]}"' if isinstance(key, str) else f"key {row + 1:,}")


@dataclass(frozen=True)
class ValueList:
    """A list of anything but objects, or a 1-D array."""

    source: Source
    values: list[Any]

    def to_column(self, label: str) -> Column:
        return Column(self.values, label, lambda row, cause: self.source.make_error(cause, f"row {row:,}"))


@dataclass(frozen=True)
class NamedArrays:
    """At least one array of two or more dimensions, and any lists beside it. A single array has the name ""."""

    source: Source
    arrays: dict[str, Any]


@dataclass(frozen=True)
class TextLines:
    """Text without a header."""

    source: Source

    @cached_property
    def sample(self) -> list[str]:
        """The first lines that are neither blank nor comments."""
        return [line for line in self.source.head_lines[:200] if line.strip() and not line.lstrip().startswith("#")]


@dataclass(frozen=True)
class Directory:
    source: Source


type Document = Table | KeyedValues | ValueList | NamedArrays | TextLines | Directory
