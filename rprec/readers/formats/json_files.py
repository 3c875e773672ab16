"""JSON and JSON Lines. Values stay undecoded until a layout requests the fields that it needs."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from rprec.core import limits
from rprec.errors import InputError
from rprec.readers.formats.column import Column, convert_to_text
from rprec.readers.formats.documents import SAMPLE_SIZE, KeyedValues, Table, ValueList
from rprec.readers.formats.json_decoding import JsonText, decode_json, translate_errors
from rprec.readers.formats.source import HEAD_SIZE, Source
from rprec.readers.names import find_name
from rprec.utils.arrays import Array

_OBJECT_LIST = re.compile(rb"\s*\[\s*\{")
_BEFORE_RECORD = re.compile(r"\s*[\[,]\s*(?=\{)")
_LEADING_ANNOTATIONS = re.compile(rb'"annotations"\s*:\s*(\[\s*\{)')
_WRAPPER_START = re.compile(r'"(annotations|images|questions)"\s*:\s*\[\s*\{')
# VQAv2 has millions of small answer objects. Decoded this many cells at a time, they stay in the CPU cache.
_CELLS_PER_SLICE = 500


class _UniqueKey:
    """Never equal to another, so that a key that an object repeats is not lost."""

    def __init__(self, _: type, text: str) -> None:
        self.text = text


class _RawValues(Sequence[Any]):
    """Values that are decoded on access."""

    def __init__(self, source: Source, raw_values: list[msgspec.Raw]) -> None:
        self.source, self.raw_values = source, raw_values

    def __len__(self) -> int:
        return len(self.raw_values)

    def __getitem__(self, index: Any) -> Any:
        selected = self.raw_values[index]
        with translate_errors(self.source):
            return msgspec.json.decode(_join_values(selected) if isinstance(index, slice) else selected)

    def __iter__(self) -> Iterator[Any]:
        with translate_errors(self.source):
            yield from map(msgspec.json.decode, self.raw_values)


class _JsonObject(KeyedValues):
    values: _RawValues

    def _make_table(self, index: int | None) -> Table | None:
        text = _join_values(self.values.raw_values) if index is None else self.values.raw_values[index]
        return _JsonTable(self.source, text) if _OBJECT_LIST.match(memoryview(text)) else None


class _ObjectListColumn(Column):
    """Cells that are lists of objects, of which `flatten` decodes only the one member."""

    def flatten(self, keys: Sequence[str] = ()) -> tuple[Column, Array]:
        # Cells of any other shape take the general route, which also explains what is wrong with them.
        with suppress(msgspec.DecodeError, pa.ArrowException, AttributeError, LookupError, TypeError, ValueError):
            key = find_name(self.values[0][0], keys)
            element_type = msgspec.defstruct("Element", [("value", Any)], rename={"value": key or ""}, gc=False)
            decode = msgspec.json.Decoder(list[list[element_type]]).decode  # type: ignore[valid-type]
            parts: list[pa.Array] = []
            counts: list[int] = []
            for start in range(0, len(self), _CELLS_PER_SLICE):
                cells: Any = decode(_join_values(self.values.raw_values[start : start + _CELLS_PER_SLICE]))
                counts += map(len, cells)
                parts.append(convert_to_text([element.value for cell in cells for element in cell]))
            return self.make_elements(pa.concat_arrays(parts), np.array(counts))
        return super().flatten(keys)


class _RecordTable(Table):
    """The keys of the first records name the columns."""

    def __init__(self, source: Source, first_records: list[dict[str, Any]]) -> None:
        super().__init__(source, list(dict.fromkeys(chain.from_iterable(first_records))))
        self._first_records = first_records

    def read_sample(self, name: str) -> list[Any]:
        return [record.get(name) for record in self._first_records]

    def _define_record(self, names: Sequence[str], raw_names: Sequence[str] = ()) -> Any:
        """A struct type with a field `f<index>` for each of these columns, which skips all others."""
        for name in names:
            if re.search(r"[\x00-\x1f]", name):
                raise self.source.make_error(f"the key {name!r} has a tab or a line break in it. Remove that.")
        keys = {f"f{self.names.index(name)}": name for name in names}
        null = msgspec.Raw(b"null")
        fields = [(field, *((msgspec.Raw, null) if key in raw_names else (Any, None))) for field, key in keys.items()]
        return msgspec.defstruct("Record", fields, rename=keys, gc=False)  # type: ignore[arg-type]

    def _get_cells(self, records: list[Any], name: str) -> list[Any]:
        return list(map(attrgetter(f"f{self.names.index(name)}"), records))


class _JsonTable(_RecordTable):
    def __init__(self, source: Source, text: JsonText, start: int = 0) -> None:
        """The list starts at the offset `start` of `text`."""
        self.source, self._text = source, text
        first_records = _decode_first_records(memoryview(text)[start:])
        if not first_records:
            first_records = [decode_json(source, self._decode_records(list[msgspec.Raw])[0], msgspec.json.decode)]
        super().__init__(source, first_records)

    def iter_batches(self, names: Sequence[str], limit: int = limits.STREAMED_FILE_BYTES) -> Iterator[list[Column]]:
        first_cells = {name: self._first_records[0].get(name) for name in names}
        raw_names = [name for name, cell in first_cells.items() if isinstance(cell, list) and dict in map(type, cell)]
        records = self._decode_records(list[self._define_record(names, raw_names)])  # type: ignore[misc]
        yield [
            _ObjectListColumn(_RawValues(self.source, self._get_cells(records, name)), name, self.make_row_error)
            if name in raw_names
            else Column(self._get_cells(records, name), name, self.make_row_error)
            for name in names
        ]

    def _decode_records(self, list_type: Any) -> Any:
        return decode_json(self.source, self._text, msgspec.json.Decoder(list_type).decode, location=self.key)


class _LeadingAnnotations(_JsonTable):
    """The annotations near the start of a large object, such as VQAv2's, read without a first scan for its keys.

    `parent` is known once a column has been read.
    """

    key = "annotations"

    def _decode_records(self, list_type: Any) -> Any:
        siblings = [(key, msgspec.Raw, msgspec.Raw(b"null")) for key in ("images", "questions")]
        document = super()._decode_records(msgspec.defstruct("Document", [(self.key, list_type), *siblings]))
        values = _RawValues(self.source, [document.images, document.questions])
        self.parent = _JsonObject(self.source, ["images", "questions"], values)
        return document.annotations


class _JsonLinesTable(_RecordTable):
    def __init__(self, source: Source) -> None:
        chunk = next(source.iter_chunks(limits.STREAMED_FILE_BYTES))
        lines = islice(_iter_numbered_lines(chunk, 1), SAMPLE_SIZE)
        decode = msgspec.json.Decoder(dict[str, Any]).decode
        super().__init__(source, [decode_json(source, line, decode, number) for number, line in lines])

    def iter_batches(self, names: Sequence[str], limit: int = limits.STREAMED_FILE_BYTES) -> Iterator[list[Column]]:
        decoder = msgspec.json.Decoder(self._define_record(names))
        first_line = 1
        for chunk in self.source.iter_chunks(limit):
            try:
                records = decoder.decode_lines(chunk)
            except msgspec.DecodeError, RecursionError:
                lines = _iter_numbered_lines(chunk, first_line)
                records = [decode_json(self.source, line, decoder.decode, number) for number, line in lines]
            make_error = partial(self._make_line_error, chunk, first_line)
            yield [Column(self._get_cells(records, name), name, make_error) for name in names]
            first_line += chunk.count(b"\n")

    def read_records(self) -> list[dict[str, Any]]:
        decode = msgspec.json.Decoder(dict[str, Any]).decode
        lines = enumerate(self.source.iter_lines(), start=1)
        return [decode_json(self.source, line.encode(), decode, number) for number, line in lines if line.strip()]

    def _make_line_error(self, chunk: bytes, first_line: int, row: int, cause: str) -> InputError:
        numbers = [number for number, _ in islice(_iter_numbered_lines(chunk, first_line), row + 1)]
        return self.source.make_error(cause, f"line {numbers[-1]:,}")


def read_json(source: Source) -> Table | KeyedValues | ValueList:
    if _is_json_lines(source):
        return _JsonLinesTable(source)
    text = source.read_utf8()
    if _OBJECT_LIST.match(text):
        return _JsonTable(source, text)
    if re.match(rb"\s*\[", text):
        return ValueList(source, decode_json(source, text, msgspec.json.decode))
    # The text before the key is a whole object but for its end only if the key is at the top level.
    if match := _LEADING_ANNOTATIONS.search(text[: HEAD_SIZE // 2]):
        with suppress(msgspec.DecodeError):
            msgspec.json.decode(bytes(text[: match.start(1)]) + b"0}", type=msgspec.Raw)
            return _LeadingAnnotations(source, text, match.start(1))
    members = decode_json(source, text, msgspec.json.Decoder(dict[_UniqueKey, msgspec.Raw], dec_hook=_UniqueKey).decode)
    if not members:
        raise source.make_error("the JSON object is empty.")
    return _JsonObject(source, [key.text for key in members], _RawValues(source, list(members.values())))


def _is_json_lines(source: Source) -> bool:
    """Only in JSON Lines does a line end an object and the next start one, with no comma between."""
    if not source.head.lstrip().startswith("{"):
        return False
    start = source.head
    if "\n" not in start.strip() and len(start) == HEAD_SIZE and not _WRAPPER_START.search(start):
        with source.open_binary(limits.STREAMED_FILE_BYTES) as stream:
            start = (stream.readline(limits.LINE_CHARACTERS)[-1000:] + stream.read(1000)).decode("latin-1")
    first_line, _, rest = start.lstrip().partition("\n")
    return first_line.rstrip().endswith("}") and rest.lstrip().startswith("{")


def _iter_numbered_lines(chunk: bytes, first_line: int) -> Iterator[tuple[int, bytes]]:
    return ((number, line) for number, line in enumerate(chunk.split(b"\n"), first_line) if line.strip())


def _join_values(raw_values: list[msgspec.Raw]) -> bytes:
    return b"[%b]" % b",".join(raw_values)


def _decode_first_records(text: memoryview) -> list[dict[str, Any]]:
    """The objects at the start of a list, without scanning the rest of it. A very long one is not found."""
    head = bytes(text[:HEAD_SIZE]).decode(errors="ignore")
    records: list[dict[str, Any]] = []
    position = 0
    with suppress(ValueError, RecursionError):
        while len(records) < SAMPLE_SIZE and (separator := _BEFORE_RECORD.match(head, position)):
            record, position = json.JSONDecoder().raw_decode(head, separator.end())
            records.append(record)
    return records
