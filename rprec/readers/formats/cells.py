"""Single cells: numbers, quoted text, and lists written as text."""

import ast
import json
import re
import warnings
from typing import Any

from rprec.core import limits

NUMBER_PATTERN = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|[+-]?(inf|infinity|nan)"
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_STRING_LITERAL = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_NUMPY_ELEMENT = rf"{_STRING_LITERAL}|-?[0-9][0-9.e+-]*+"
_NUMPY_ARRAY = re.compile(rf"\[(?:\s*+(?:{_NUMPY_ELEMENT}))++\s*\]")
_NUMPY_SCALAR = re.compile(rf"({_STRING_LITERAL})|np\.\w+\(({_NUMPY_ELEMENT})\)")
_PLAIN_STRING_LIST = re.compile(r"\['[^'\\]*+'(?:, '[^'\\]*+')*+\]")


def is_number(text: str) -> bool:
    return re.fullmatch(NUMBER_PATTERN, text.strip().lower().replace(",", ".").replace("−", "-")) is not None


def unquote_cell(cell: str) -> str:
    """The text of a cell that a spreadsheet has put in quotes. Any other text is returned unchanged."""
    return cell[1:-1].replace('""', '"') if _QUOTED_CELL.fullmatch(cell) else cell


def parse_list(cell: Any) -> list[Any] | None:
    """The elements of a list, a tuple or an array, or of one written as JSON, Python or NumPy text; otherwise None.

    Nothing in the text is executed.
    """
    if isinstance(cell, list):
        return cell
    if not isinstance(cell, str):
        elements = cell.tolist() if hasattr(cell, "tolist") else cell
        return list(elements) if isinstance(elements, list | tuple | set | frozenset) else None
    text = cell.strip()
    if not (text.startswith(("[", "('", '("')) and text.endswith(("]", ")"))) or len(text) > limits.TEXT_CHARACTERS:
        return None
    if _PLAIN_STRING_LIST.fullmatch(text):
        return text[2:-2].split("', '")
    if _NUMPY_ARRAY.fullmatch(text):
        # NumPy prints no commas, and Python would concatenate the adjacent strings.
        text = f"[{','.join(re.findall(_NUMPY_ELEMENT, text))}]"
    for parse in (json.loads, _parse_python_literal):
        try:
            value = parse(text)
        except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
            continue
        return list(value) if isinstance(value, list | tuple) else None
    return None


def _parse_python_literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        return ast.literal_eval(_NUMPY_SCALAR.sub(r"\1\2", text) if "np." in text else text)
