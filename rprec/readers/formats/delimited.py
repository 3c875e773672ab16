"""Delimited text, parsed by Arrow a chunk at a time: CSV, TSV, and fields separated by white space."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from rprec.core import limits
from rprec.errors import InputError, format_count
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import Table, TextLines
from rprec.readers.formats.headers import MAX_TITLE_LINES, clean_header, count_known_names, is_unfamiliar_header
from rprec.readers.formats.quoting import QuoteRules, UnclosedQuoteError
from rprec.readers.formats.source import Source
from rprec.utils.arrays import Array, to_numpy
from rprec.utils.formula_guard import has_formula_guard, remove_formula_guard

WHITE_SPACE = " "
_DELIMITERS = "\t;,|"
_COMMENT = re.compile(rb"^#.*", re.MULTILINE)
# Stands for a cell that a short row lacks. No text file contains it.
_NULL_CELL = b"\0"


class DelimitedTable(Table):
    """`header_line` counts from 1. It is 0 in a file without a header, whose columns are named 1, 2, and so on."""

    def __init__(self, source: Source, names: Sequence[str], delimiter: str, header_line: int = 0) -> None:
        super().__init__(source, names)
        self.delimiter, self.header_line = delimiter, header_line
        self.allows_extra_fields = False
        self._is_spaced = delimiter == WHITE_SPACE
        self._quote_rules = QuoteRules(delimiter, len(names))

    def iter_batches(self, names: Sequence[str], limit: int = limits.STREAMED_FILE_BYTES) -> Iterator[list[Column]]:
        indices = [self.names.index(name) for name in names]
        is_export = has_formula_guard(self.names)
        first_line, lines_to_skip, pending = self.header_line + 1, self.header_line, b""
        for chunk in chain(self.source.iter_chunks(limit, is_verbatim=is_export), [b""]):
            data = pending + b"".join(chunk.split(b"\n", lines_to_skip)[lines_to_skip:])
            lines_to_skip -= chunk.count(b"\n") if lines_to_skip and not data else lines_to_skip
            data, pending = self._normalize(data, first_line, is_last=not chunk)
            if not data:
                continue
            arrays = self._parse(data, indices, first_line)
            line_count = data.count(b"\n") if b'"' in data else len(arrays[0])
            rows = self._find_data_rows(data, arrays[0], names[0], first_line)
            arrays = list(map(remove_formula_guard, arrays)) if is_export else arrays
            make_error = partial(self._make_line_error, data, first_line)
            columns = [
                Column(array, name, make_error, has_decimal_commas=self.delimiter == ";")
                for array, name in zip(arrays, names, strict=True)
            ]
            if rows is None or len(rows):
                yield columns if rows is None else [column.take(rows) for column in columns]
            first_line += line_count

    def _normalize(self, data: bytes, first_line: int, is_last: bool) -> tuple[bytes, bytes]:
        data = _collapse_white_space(data) if self._is_spaced else data
        if (self._is_spaced or not self.header_line) and b"#" in data and (data[0] == ord("#") or b"\n#" in data):
            data = _COMMENT.sub(b"", data)
        try:
            return (data, b"") if self._is_spaced else self._quote_rules.normalize(data, is_last)
        except UnclosedQuoteError as error:
            cause = "a quote that opens a cell must close it, and a quote inside it must be doubled."
            raise self.source.make_error(cause, f"line {first_line + error.line_offset:,}") from error

    def _parse(self, data: bytes, indices: Sequence[int], first_line: int) -> list[pa.Array]:
        """The columns at these indices, with one row for each row of `data`, blank ones included."""
        ragged_rows: list[csv.InvalidRow] = []
        try:
            arrays = _parse_csv(data, self.delimiter, len(self.names), indices, ragged_rows)
            if ragged_rows:
                rows = self._split_rows(data)
                for row in ragged_rows:
                    rows[row.number - 1] = self._repair_row(row, max(indices), data, first_line) + b"\n"
                arrays = _parse_csv(b"".join(rows), self.delimiter, len(self.names), indices, None)
        except pa.ArrowException as error:
            raise self.source.make_error(f"it is not valid CSV: {error}", f"from line {first_line:,}") from error
        has_leading_spaces = not self._is_spaced and b" " in data and b'"' not in data
        return [pc.ascii_ltrim(array, " ") for array in arrays] if has_leading_spaces else arrays

    def _repair_row(self, row: csv.InvalidRow, last_index: int, data: bytes, first_line: int) -> bytes:
        """A row of another width than the table's, padded or cut to fit where that loses nothing."""
        delimiter, surplus = self.delimiter.encode(), int(row.actual_columns - row.expected_columns)
        text: bytes = row.text.encode()
        if not text.strip(b" \t" + delimiter):
            return b""
        if surplus < 0 and (self.header_line or (self.allows_extra_fields and row.actual_columns > last_index)):
            return text + (delimiter + _NULL_CELL) * -surplus
        if surplus > 0:
            kept, *extra_cells = text.rsplit(delimiter, surplus)
            if self.allows_extra_fields or not b"".join(extra_cells).strip():
                return kept
        advice = "An id cannot contain a space" if self._is_spaced else f"Quote text that contains {self.delimiter!r}"
        expected = f"the header has {len(self.names)}" if self.header_line else f"most lines have {len(self.names)}"
        cause = f"it has {format_count(row.actual_columns, 'field')}, and {expected}."
        raise self._make_line_error(data, first_line, row.number - 1, f"{cause} {advice}." if surplus > 0 else cause)

    def _find_data_rows(self, data: bytes, cells: pa.Array, name: str, first_line: int) -> Array | None:
        """The rows that are neither blank nor a repeat of the header, or None if the one column shows that all are."""
        if self._is_spaced and not self.header_line:
            lengths = pc.binary_length(cells)
            return None if pc.min(lengths).as_py() else np.flatnonzero(to_numpy(lengths))
        if not pc.any(pc.is_in(cells, pa.array(["", name, None]))).as_py():
            return None
        arrays = [
            pc.utf8_trim_whitespace(a.fill_null("")) for a in self._parse(data, range(len(self.names)), first_line)
        ]
        is_blank = reduce(pc.and_, (pc.equal(array, "") for array in arrays))
        is_header = reduce(pc.and_, (pc.is_in(a, pa.array([n, ""])) for a, n in zip(arrays, self.names, strict=True)))
        return np.flatnonzero(~to_numpy(pc.or_(is_blank, is_header) if self.header_line else is_blank))

    def _split_rows(self, data: bytes) -> list[bytes]:
        is_quoted = not self._is_spaced and b'"' in data
        return list(self._quote_rules.iter_rows(data)) if is_quoted else data.splitlines(keepends=True)

    def _make_line_error(self, data: bytes, first_line: int, row: int, cause: str) -> InputError:
        line = first_line + sum(text.count(b"\n") for text in self._split_rows(data)[:row])
        return self.source.make_error(cause, f"line {line:,}")


def read_text(source: Source) -> DelimitedTable | TextLines:
    """A table if one of the first lines names columns. Titles and notes may stand above that line."""
    lines = source.head_lines[:MAX_TITLE_LINES]
    for delimiters, required_count in ((_DELIMITERS, 2), (WHITE_SPACE, 3)):
        for number, line in enumerate(lines, start=1):
            for delimiter in (delimiter for delimiter in delimiters if delimiter in line):
                names = clean_header(split_line(line, delimiter))
                known_count = count_known_names(names, source.options)
                is_prose = delimiter == WHITE_SPACE and (line.startswith("#") or 2 * known_count < len(names))
                if known_count >= required_count and not is_prose:
                    return DelimitedTable(source, names, delimiter, number)
    for delimiter in _DELIMITERS:
        numbers = [n for n, line in enumerate(lines, start=1) if delimiter in line and not line.startswith("#")]
        rows = [split_line(line, delimiter) for line in lines[numbers[0] - 1 :] if line.strip()] if numbers else []
        if rows and is_unfamiliar_header(names := clean_header(rows[0]), rows[1:], source.options):
            return DelimitedTable(source, names, delimiter, numbers[0])
    return TextLines(source)


def iter_headerless_tables(text: TextLines) -> Iterator[tuple[DelimitedTable, list[list[str]]]]:
    """For each delimiter that the text may have: the table of the most common width, and its first rows."""
    lines = text.sample
    delimiters = [WHITE_SPACE, *_DELIMITERS]
    if all(line.split()[0].endswith((",", ";")) for line in lines):
        delimiters.remove(WHITE_SPACE)
    elif _has_spaces_within_tab_fields(lines):
        delimiters.insert(0, "\t")
    for delimiter in delimiters:
        rows = [split_line(line, delimiter) for line in lines]
        for width, _ in Counter(map(len, rows)).most_common(1):
            yield DelimitedTable(text.source, [str(index + 1) for index in range(width)], delimiter), rows


def _has_spaces_within_tab_fields(lines: Sequence[str]) -> bool:
    """Whether tabs alone separate the fields, such as a prompt and an item. TREC files may mix tabs and spaces."""
    rows = [[cell.strip() for cell in line.split("\t")] for line in lines]
    is_mixed_trec = all(re.match(r"\S+( +(Q0|0)\s|\t(Q0|0) )", line) for line in lines)
    is_rectangular = {len(row) for row in rows} in ({3}, {4}, {6})
    return is_rectangular and not is_mixed_trec and any(" " in cell for row in rows for cell in row[:-1])


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of one line, for telling layouts apart."""
    if delimiter == WHITE_SPACE:
        return line.split()
    if '"' not in line:
        return line.split(delimiter)
    data = re.sub(f'(?<![^{delimiter}]) +"', '"', line).encode(errors="replace") + b"\n"
    ragged_rows: list[csv.InvalidRow] = []
    try:
        _parse_csv(data, delimiter, 1, [0], ragged_rows)
        width = ragged_rows[0].actual_columns if ragged_rows else 1
        return [array[0].as_py() for array in _parse_csv(data, delimiter, width, range(width), None)]
    except pa.ArrowException, IndexError:
        return line.split(delimiter)


def _parse_csv(
    data: bytes, delimiter: str, width: int, indices: Sequence[int], ragged_rows: list[csv.InvalidRow] | None
) -> list[pa.Array]:
    """Rows of another width are appended to `ragged_rows`. With None they are an error, and _NULL_CELL is null."""

    def collect_row(row: csv.InvalidRow) -> str:
        if ragged_rows is None:
            return "error"
        ragged_rows.append(row)
        return "skip"

    names = [str(index) for index in range(width)]
    is_quoted = delimiter != WHITE_SPACE and b'"' in data
    table = csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        csv.ParseOptions(
            delimiter=delimiter,
            quote_char='"' if is_quoted else False,
            newlines_in_values=is_quoted,
            ignore_empty_lines=False,
            invalid_row_handler=collect_row,
        ),
        csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            include_columns=list({names[index]: None for index in indices}),
            null_values=[_NULL_CELL.decode()],
            strings_can_be_null=ragged_rows is None,
        ),
    )
    columns = [table[names[index]] for index in indices]
    return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in columns]


def _collapse_white_space(data: bytes) -> bytes:
    """Each run of tabs and spaces as one space, and none at either end of a line."""
    data = data.replace(b"\t", b" ") if b"\t" in data else data
    codes = np.frombuffer(data, np.uint8)
    has_adjacent_blanks = np.maximum(codes[:-1], codes[1:]).min(initial=255) <= ord(" ")
    if not (has_adjacent_blanks or data.startswith(b" ") or data.endswith(b" ")):
        return data
    collapsed: bytes = codes[(codes != ord(" ")) | ~np.append(codes[1:] <= ord(" "), True)].tobytes()
    return collapsed.replace(b"\n ", b"\n").lstrip(b" ")
