"""Finding the header of a text table or a sheet, below any title."""

import re
from collections.abc import Sequence

from rprec.readers.formats.cells import is_number
from rprec.readers.names import PANDAS_INDEX, is_known_name, normalize_name
from rprec.readers.options import ReadOptions

MAX_TITLE_LINES = 50
_IDENTIFIER = re.compile(r"([^\W\d][\w @/:()%+-]{0,60})?")


def clean_header(cells: Sequence[str]) -> list[str]:
    names = [cell.strip().lstrip("# ") for cell in cells]
    return [PANDAS_INDEX, *names[1:]] if len(names) > 1 and names[0] in ("", "Unnamed: 0") and names[1] else names


def count_known_names(names: Sequence[str], options: ReadOptions) -> int:
    """The number of names that a role goes by, or 0 if a cell is a number, as in a row of data."""
    named = {normalize_name(str(name)) for name in options.columns.values()}
    count = sum(name != PANDAS_INDEX and (is_known_name(name) or normalize_name(name) in named) for name in names)
    return 0 if count and any(map(is_number, names)) else count


def is_unfamiliar_header(names: Sequence[str], rows: Sequence[Sequence[str]], options: ReadOptions) -> bool:
    """Whether a first row with fewer than two known names is a header all the same, going by the rows below it."""
    full_rows = [row for row in rows if len(row) == len(names)]
    if sum(map(bool, names)) < 2 or not full_rows or 2 * len(full_rows) < len(rows):
        return False
    if any(name.strip() == cell.strip() != "" for row in full_rows for name, cell in zip(names, row, strict=True)):
        return False
    if count_known_names(names, options):
        return True
    has_digits = [all(re.search("[0-9]", cell) for cell in cells) for cells in zip(*full_rows, strict=True)]
    names_digits = any(digits and not re.search("[0-9]", name) for name, digits in zip(names, has_digits, strict=True))
    return names_digits and all(_IDENTIFIER.fullmatch(name) and not is_number(name) for name in names)
