"""A column of cells as texts, ids, numbers or lists, however they were spelled."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core import limits
from rprec.errors import InputError, format_examples
from rprec.readers.formats.cells import NUMBER_PATTERN, parse_list
from rprec.readers.names import find_name
from rprec.utils.arrays import Array, combine_chunks, find_first_duplicate, to_numpy, to_string_array

# Makes the error for a row, from the row's index and the cause.
type RowErrorFactory = Callable[[int, str], InputError]

# Python refuses to print an integer much longer than this.
_MAX_INTEGER_BITS = 10_000
_DECIMAL_COMMA = r"^[+-]?[0-9]*,[0-9]+(e[+-]?[0-9]+)?$"
_THOUSANDS_COMMA = r"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$"


@dataclass(frozen=True)
class Column:
    """`values` is an Arrow array or a Python sequence, and `label` is what messages call one of them.

    With `has_decimal_commas`, even `1,234` has a decimal comma. With `is_flat`, no text is parsed as a list.
    """

    values: Any
    label: str
    make_error: RowErrorFactory
    has_decimal_commas: bool = False
    is_flat: bool = False

    def __len__(self) -> int:
        return len(self.values)

    def to_list(self, limit: int | None = None) -> list[Any]:
        values = self.values if limit is None else self.values[:limit]
        return values.to_pylist() if isinstance(values, pa.Array) else values if type(values) is list else list(values)

    def take(self, rows: Array) -> Column:
        """The cells at these indices, whose errors still name their position in the file."""
        is_arrow = isinstance(self.values, pa.Array)
        values = self.values.take(rows) if is_arrow else [self.values[row] for row in rows.tolist()]
        return replace(self, values=values, make_error=lambda row, cause: self.make_error(int(rows[row]), cause))

    def to_text(self, nullable: bool = False, max_length: int = limits.TEXT_CHARACTERS) -> pa.Array:
        """Numbers become text too, an integral one without decimals. A list of one element is that element."""
        if (lists := self.parse_lists()) is not None:
            for row, elements in enumerate(lists):
                if len(elements) > 1:
                    raise self.make_error(row, f"the {self.label} is a list of {len(elements):,} values. Keep one.")
            firsts = [elements[0] if elements else None for elements in lists]
            return replace(self, values=firsts, is_flat=True).to_text(nullable, max_length)
        texts = convert_to_text(self.values)
        if texts is None:
            texts = to_string_array(self._format_cell(row, cell) for row, cell in enumerate(self.to_list()))
        if texts.null_count and not nullable:
            self.check_rows(texts.is_null(), "is missing or null. Fill it in, or drop the row.")
        if (pc.max(pc.binary_length(texts)).as_py() or 0) > max_length:
            is_too_long = pc.greater(pc.utf8_length(texts), max_length)
            self.check_rows(is_too_long, f"is over the limit of {max_length:,} characters. Shorten it.")
        return texts

    def to_ids(self, exact: bool = False, unique: bool = False) -> pa.Array:
        """Trimmed, non-empty texts. Unless ids are `exact`, as in qrels, the text `42.0` is 42."""
        ids = self.to_text()
        if not pc.all(pc.ascii_is_alnum(ids)).as_py():
            ids = pc.utf8_trim_whitespace(ids)
            self.check_rows(pc.equal(pc.binary_length(ids), 0), "is empty. Fill it in, or drop the row.")
            ids = ids if exact else pc.replace_substring_regex(ids, r"^([0-9]+)[.,]0+$", r"\1")
        if unique and (row := find_first_duplicate(ids)) is not None:
            raise self.make_error(row, f"the {self.label} {ids[row]} is used twice. Each row must have its own.")
        return ids

    def to_numbers(self) -> Array:
        """Doubles, none of them NaN."""
        try:
            is_arrow = isinstance(self.values, pa.Array)
            array = self.values.cast(pa.float64()) if is_arrow else pa.array(self.values, pa.float64())
        except pa.ArrowException, OverflowError:
            array = self._parse_numbers(self.to_text())
        numbers = to_numpy(array)
        self.check_rows(np.isnan(numbers), "is NaN or missing. Give a number, or drop the row.")
        return numbers

    def parse_lists(self) -> list[list[Any]] | None:
        """Each cell's elements if this is a list column, in which every non-empty cell is a list; otherwise None."""
        first = self.to_list(1)
        if self.is_flat or not first or not (_is_empty(first[0]) or parse_list(first[0]) is not None):
            return None
        lists = []
        for cell in self.to_list():
            elements = [] if _is_empty(cell) else parse_list(cell)
            if elements is None:
                return None
            lists.append(elements)
        return lists if any(lists) or not _is_empty(first[0]) else None

    def flatten(self, keys: Sequence[str] = ()) -> tuple[Column, Array]:
        """The elements of all cells, and the row of each. A cell that is not a list is one element.

        A cell such as `{"red": 1.0}` lists its keys. Any other object stands for its member with a name in `keys`.
        """
        if isinstance(self.values, pa.Array) and self.values.type == pa.list_(pa.string()):
            return self.make_elements(self.values.flatten(), to_numpy(self.values.value_lengths(), 0))
        cells = None if isinstance(self.values, pa.Array) else self.to_list()
        cell_types = set(map(type, cells or ()))
        lists = cells if cell_types == {list} else self.parse_lists()
        if lists is None:
            if cell_types <= {str, int, float} and (
                cells or not pa.types.is_nested(getattr(self.values, "type", pa.null()))
            ):
                return replace(self, is_flat=True), np.arange(len(self))
            lists = [_wrap_in_list(cell, keys) for cell in self.to_list()]
        elements = list(chain.from_iterable(lists))
        if keys and dict in set(map(type, elements)):
            first_key = find_name(map(str, next(element for element in elements if type(element) is dict)), keys)
            keys = [first_key, *keys] if first_key else keys
            elements = [_get_member(element, keys) for element in elements]
        return self.make_elements(elements, np.fromiter(map(len, lists), np.int64, len(lists)))

    def make_elements(self, elements: Any, counts: Array) -> tuple[Column, Array]:
        """The result of `flatten`, from all the elements and their number in each row."""
        rows = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        return Column(elements, self.label, lambda at, cause: self.make_error(int(rows[at]), cause), is_flat=True), rows

    def check_rows(self, is_invalid: Any, problem: str) -> None:
        """Raise for the first row that the mask selects."""
        mask = is_invalid if isinstance(is_invalid, np.ndarray) else to_numpy(is_invalid, False)
        if mask.any():
            raise self.make_error(int(mask.argmax()), f"the {self.label} {problem}")

    def _format_cell(self, row: int, cell: Any) -> str | None:
        if getattr(cell, "ndim", None) == 0:
            cell = cell.item()
        if isinstance(cell, str) or hasattr(cell, "__fspath__"):
            return str(cell).encode(errors="replace").decode()
        if _is_empty(cell):
            return None
        if isinstance(cell, float) and cell.is_integer():
            return str(int(cell))
        if isinstance(cell, float) or (isinstance(cell, int) and cell.bit_length() < _MAX_INTEGER_BITS):
            return str(cell).lower()
        raise self.make_error(row, f"the {self.label} is a {type(cell).__name__}, where text or a number belongs.")

    def _parse_numbers(self, texts: pa.Array) -> pa.Array:
        def check_cells(is_invalid: pa.Array, problem: str) -> None:
            example = format_examples(texts.filter(is_invalid)[:1].to_pylist())
            self.check_rows(is_invalid, f'"{example}" {problem}')

        spelled = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(texts)), "−", "-")
        has_comma = pc.match_substring_regex(spelled, _DECIMAL_COMMA)
        may_be_thousands = pc.match_substring_regex(spelled, _THOUSANDS_COMMA)
        has_points = pc.any(pc.match_substring(spelled, ".")).as_py()
        if has_points or (not self.has_decimal_commas and has_comma.equals(may_be_thousands)):
            check_cells(may_be_thousands, "may have a decimal or a thousands comma. Write it without one.")
        spelled = pc.if_else(has_comma, pc.replace_substring(spelled, ",", "."), spelled)
        is_number = pc.match_substring_regex(spelled, f"^({NUMBER_PATTERN})$")
        check_cells(pc.invert(is_number), "is not a number. Correct or drop the row.")
        return pc.utf8_ltrim(spelled, "+").cast(pa.float64())


def concatenate_columns(parts: Sequence[Column]) -> Column:
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *map(len, parts)])

    def make_error(row: int, cause: str) -> InputError:
        part = int(np.searchsorted(starts, row, side="right")) - 1
        return parts[part].make_error(row - int(starts[part]), cause)

    is_arrow = all(isinstance(part.values, pa.Array) for part in parts)
    values = pa.concat_arrays([part.values for part in parts]) if is_arrow else [*part.to_list() for part in parts]
    return Column(values, parts[0].label, make_error, parts[0].has_decimal_commas)


def convert_to_text(values: Any) -> pa.Array | None:
    """The values as an Arrow string array, or None where they need converting one by one."""
    try:
        array = combine_chunks(values if isinstance(values, pa.Array) else _make_array(values))
        if pa.types.is_dictionary(array.type):
            array = array.dictionary_decode()
        if pa.types.is_floating(array.type):
            array = array.cast(pa.int64())
        is_text = array.type in (pa.string(), pa.large_string(), pa.string_view())
        return array.cast(pa.string()) if is_text or pa.types.is_integer(array.type) else None
    except pa.ArrowException, OverflowError, UnicodeError:
        return None


def _make_array(cells: Sequence[Any]) -> pa.Array:
    """Arrow's own type inference is slower, and does not terminate on a list that contains itself."""
    values = cells if isinstance(cells, list) else list(cells)
    if not values or isinstance(values[0], str):
        return pa.array(values, pa.string())
    is_integer = all(kind is int or issubclass(kind, np.integer) for kind in set(map(type, values)) - {type(None)})
    return pa.array(values, pa.int64() if is_integer else pa.string())


def _is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell) or (isinstance(cell, float) and math.isnan(cell))


def _wrap_in_list(cell: Any, keys: Sequence[str]) -> list[Any]:
    if isinstance(cell, dict) and cell and all(isinstance(weight, int | float) for weight in cell.values()):
        return list(cell)
    cell = _get_member(cell, keys)
    elements = None if isinstance(cell, str) else parse_list(cell)
    return [cell] if elements is None else elements


def _get_member(cell: Any, keys: Sequence[str]) -> Any:
    if not (keys and isinstance(cell, dict)):
        return cell
    return cell[keys[0]] if keys[0] in cell else cell.get(find_name(map(str, cell), keys))
