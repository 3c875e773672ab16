"""Decoding JSON text, with errors that name the line."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from rprec.readers.formats.source import Source

type JsonText = bytes | memoryview | msgspec.Raw

# Python's json module writes these constants, which JSON itself lacks.
_STRING_OR_CONSTANT = re.compile(rb'"(?:[^"\\]++|\\.)*+"|NaN|-?Infinity')
_CONSTANTS = {b"NaN": b"null", b"Infinity": b'"Infinity"', b"-Infinity": b'"-Infinity"'}


def decode_json(
    source: Source, text: JsonText, decode: Callable[[Any], Any], line: int | None = None, location: str = ""
) -> Any:
    """`decode(text)`, with NaN as null and the infinities as strings. `line` is the number of a JSON Lines line."""
    with translate_errors(source, text, line, location):
        try:
            return decode(text)
        except msgspec.DecodeError as error:
            offset = _get_error_offset(error) or 0
            if not re.search(b"NaN|Infinity", memoryview(text)[max(0, offset - 2) : offset + 10]):
                raise
    text = _STRING_OR_CONSTANT.sub(lambda match: _CONSTANTS.get(match[0], match[0]), memoryview(text))
    with translate_errors(source, text, line, location):
        return decode(text)


def _get_error_offset(error: Exception) -> int | None:
    match = re.search(r"\(byte (\d+)\)", str(error))
    return int(match[1]) if match else None


@contextmanager
def translate_errors(
    source: Source, text: JsonText = b"", line: int | None = None, location: str = ""
) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise source.make_encoding_error(error) from error
    except RecursionError as error:
        raise source.make_error("the JSON is nested past the limit of about 1,000 levels.") from error
    except msgspec.ValidationError as error:
        raise source.make_error(
            f"a value has the wrong type: {error}.", f"line {line:,}" if line else location
        ) from error
    except msgspec.DecodeError as error:
        if "UTF-8" in str(error):
            raise source.make_encoding_error(str(error)) from error
        data, offset = bytes(text), _get_error_offset(error)
        advice = "Was it written completely?" if offset is None else "Correct it there."
        offset = len(data.rstrip()) if offset is None else offset
        excerpt = data[max(0, offset - 40) : offset + 20].decode(errors="ignore")
        location = f"line {(line or 1) + data.count(b'\n', 0, offset):,}"
        raise source.make_error(f"it is not valid JSON: {error}, near {excerpt!r}. {advice}", location) from error
