"""The rules for quotes in delimited text. Arrow accepts any quoting, so they are applied before it parses a chunk."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from rprec.core import limits

# Files with these delimiters are often written without quoting, so a quote may be plain text.
_UNQUOTED_DELIMITERS = "\t|"


class UnclosedQuoteError(ValueError):
    """`line_offset` counts the lines of the chunk before the quote."""

    def __init__(self, line_offset: int) -> None:
        self.line_offset = line_offset


class QuoteRules:
    def __init__(self, delimiter: str, width: int) -> None:
        self._delimiter, self._width = delimiter.encode(), width
        self._allows_stray_quotes = delimiter in _UNQUOTED_DELIMITERS
        end = rf"\x{ord(delimiter):02x}\n"
        content = r'[^"\n]' if self._allows_stray_quotes else '[^"]'
        cell = rf'(?:"(?:{content}|"")*"|[^" {end}][^{end}]*)?'
        self._regular_chunk = rf"\A{cell}(?:[{end}]{cell})*\z"
        self._cell_start = re.compile(rf'(?<![^{end}])(?=[ "]) *+(")?'.encode())
        self._quoted_rest = re.compile(rf'((?:[^"]++|"")*+)(?:(") *+(?![^{end}])|(\Z))'.encode())
        self._plain_rest = re.compile(rf"[^{end}]*+".encode())
        row_cell = rf'(?:"(?:[^"]++|"")*+")?[^{end}]*+'
        self._row = re.compile(rf"(?:{row_cell}{re.escape(delimiter)})*+{row_cell}(?:\n|\Z)".encode())

    def normalize(self, data: bytes, is_last: bool) -> tuple[bytes, bytes]:
        """The whole rows as strict CSV without spaces before cells, and a last row whose quoted cell is still open."""
        if (
            b'"' not in data
            or pc.match_substring_regex(pa.scalar(data, pa.large_binary()), self._regular_chunk).as_py()
        ):
            return data, b""
        output = bytearray()
        position = row_start = output_row_start = 0
        while start := self._cell_start.search(data, position):
            if (line_end := data.rfind(b"\n", position, start.start())) >= 0:
                row_start, output_row_start = line_end + 1, len(output) + line_end + 1 - position
            output += data[position : start.start()]
            position = start.end()
            if not start[1]:
                continue
            quoted = self._quoted_rest.match(data, position)
            if quoted and not quoted[2] and not is_last and len(data) - row_start < limits.LINE_CHARACTERS:
                return bytes(output[:output_row_start]), data[row_start:]
            if quoted and quoted[2] and not self._merges_rows(data, position, quoted[1]):
                output += b'"%b"' % quoted[1]
                position = quoted.end()
            elif self._allows_stray_quotes and (text := self._plain_rest.match(data, position)):
                output += b'"""%b"' % text[0].replace(b'"', b'""')
                position = text.end()
            else:
                raise UnclosedQuoteError(data.count(b"\n", 0, position))
        return bytes(output + data[position:]), b""

    def iter_rows(self, data: bytes) -> Iterator[bytes]:
        """The rows of a normalized chunk, with their line ends."""
        return (match[0] for match in self._row.finditer(data))

    def _merges_rows(self, data: bytes, position: int, content: bytes) -> bool:
        """Whether the lines on which a quoted cell opens and closes are both complete rows by themselves."""
        if not self._allows_stray_quotes or b"\n" not in content or self._delimiter not in content:
            return False
        for offset in (position, position + len(content)):
            line_end = data.find(b"\n", offset)
            line = data[data.rfind(b"\n", 0, offset) + 1 : line_end if line_end >= 0 else None]
            if line.count(self._delimiter) + 1 < self._width:
                return False
        return True
