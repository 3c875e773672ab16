"""Reference texts in any of their arrangements, and the choice of a split. Captions and answers share these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import starmap

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.errors import format_examples, format_option
from rprec.readers.formats.cells import parse_list
from rprec.readers.formats.column import Column, concatenate_columns
from rprec.readers.formats.documents import Table
from rprec.readers.formats.source import Source
from rprec.readers.names import get_name_stem, normalize_name
from rprec.readers.options import format_column_option
from rprec.readers.resolver import Role, find_column, find_named_column, read_columns
from rprec.utils.arrays import Array, to_numpy

SPLIT = Role("split", ["split"])
_STRING_LIST_STARTS = ("['", '["')


@dataclass(frozen=True)
class References:
    """`texts` has all references in row order, and `rows` the row of each. `columns` has the other roles."""

    texts: Column
    rows: Array
    columns: dict[str, Column]
    is_one_per_row: bool


def include_numbered_columns(table: Table, role: Role) -> Role:
    """The role, also under names such as `caption_1`."""
    stems = {*map(normalize_name, role.candidates)}
    return replace(role, candidates=[*role.candidates, *(name for name in table.names if get_name_stem(name) in stems)])


def read_references(
    table: Table, role: Role, required: Sequence[Role], optional: Sequence[Role], requires_split: bool = False
) -> References:
    """A row's references are a cell, a list in a cell, texts joined by `|`, or the cells of numbered columns."""
    role = include_numbered_columns(table, role)
    name, is_named = find_column(table, role) or "", find_named_column(table, role) is not None
    siblings = [other for other in table.names if get_name_stem(other) == get_name_stem(name) and other != name]
    sibling_roles = [] if is_named else [Role(f"{role.name} ({other})", [other]) for other in siblings]
    splits = [SPLIT] if requires_split or table.source.options.split is not None else []
    columns = read_columns(table, [role, *required], [*optional, *sibling_roles, *splits])
    columns = select_split(table.source, columns)
    cells = columns.pop(role.name)
    if sibling_roles:
        texts, rows = _merge_columns([cells, *(columns.pop(sibling.name) for sibling in sibling_roles)])
        return References(texts, rows, columns, is_one_per_row=False)
    is_plural = normalize_name(name).endswith("s")
    if not (is_plural or is_named):
        _check_not_joined(cells, name)
    texts, rows = (_split_joined_cells(cells) if is_plural else cells).flatten(role.candidates)
    is_one_per_row = texts.values is cells.values
    if is_one_per_row:
        _check_not_damaged_lists(cells)
    return References(texts, rows, columns, is_one_per_row)


def select_split(source: Source, columns: dict[str, Column]) -> dict[str, Column]:
    """The rows of the split that the user chose. A `split` column with several values requires a choice."""
    if "split" not in columns:
        return columns
    requested = source.options.split
    source.options.used_roles.add("split")
    splits = pc.utf8_lower(columns["split"].to_ids())
    present = splits.unique().to_pylist()
    if requested is None and len(present) < 2:
        return columns
    rows = np.flatnonzero(to_numpy(pc.equal(splits, (requested or "").lower())))
    if not len(rows):
        advice = f"Choose one with {format_option('split', 'NAME')}."
        raise source.make_error(f"it has the splits {format_examples(present, 8)}. {advice}")
    return {role: column.take(rows) for role, column in columns.items()}


def strip_count_decimals(texts: pa.Array) -> pa.Array:
    """`2` for `2.0`, where every non-empty text is such a count: pandas writes integers so if a cell is missing."""
    pattern = r"^(?:(-?[0-9]+)\.0)?$"
    if all(pc.all(pc.match_substring_regex(part, pattern)).as_py() for part in (texts[:100], texts)):
        return pc.replace_substring_regex(texts, pattern, r"\1")
    return texts


def _merge_columns(columns: list[Column]) -> tuple[Column, Array]:
    """The non-empty cells of numbered columns, row by row."""
    parts = [column.flatten() for column in columns]
    texts = concatenate_columns([replace(part, values=part.to_text(nullable=True)) for part, _ in parts])
    rows = np.concatenate([part_rows for _, part_rows in parts])
    filled = np.flatnonzero(to_numpy(pc.binary_length(pc.utf8_trim_whitespace(texts.values)), 0))
    order = filled[np.argsort(rows[filled], kind="stable")]
    return replace(texts, is_flat=True).take(order), rows[order]


def _split_joined_cells(cells: Column) -> Column:
    """In a column with a plural name, text is a list in brackets or several references joined by `|`."""
    if not any(isinstance(cell, str) for cell in cells.to_list(1)):
        return cells

    def split_cell(row: int, cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        if (elements := parse_list(cell)) is None and cell.startswith(_STRING_LIST_STARTS):
            raise cells.make_error(row, f"the {cells.label} is not a valid JSON or Python list. Correct it.")
        return [text.strip() for text in cell.split("|")] if elements is None else elements

    return replace(cells, values=list(starmap(split_cell, enumerate(cells.to_list()))))


def _check_not_damaged_lists(cells: Column) -> None:
    """One damaged cell among lists of strings would otherwise turn every list into a single reference."""
    sample = cells.to_list(100)
    if 2 * sum(isinstance(cell, str) and cell.startswith(_STRING_LIST_STARTS) for cell in sample) > len(sample):
        is_damaged = [bool(cell) and parse_list(cell) is None for cell in cells.to_list()]
        cells.check_rows(np.array(is_damaged), "is not a valid JSON or Python list, as most in its column are.")


def _check_not_joined(cells: Column, name: str) -> None:
    def is_joined(cell: object) -> bool:
        return isinstance(cell, str) and "|" in cell and parse_list(cell) is None

    sample = cells.to_list(100)
    if len(sample) > 1 and 2 * sum(map(is_joined, sample)) > len(sample):
        raise cells.make_error(
            0,
            f'the typical {cells.label} contains "|". If that separates references, rename the column to "{name}s". '
            f"If it is part of the text, pass {format_column_option(cells.label, name)}.",
        )
