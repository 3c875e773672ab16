"""Excel and OpenDocument workbooks."""

import re
import zipfile
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from rprec.errors import format_examples
from rprec.readers.formats.documents import MemoryTable, Table, ValueList
from rprec.readers.formats.headers import MAX_TITLE_LINES, clean_header, count_known_names
from rprec.readers.formats.source import Source

# Calamine allocates the whole rectangle that a sheet's cells span.
MAX_SHEET_CELLS = 50_000_000
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+[0-9]+:([A-Z]{1,3})([0-9]{1,9})"')


def read_workbook(source: Source) -> Table | ValueList:
    """The one visible sheet that has data, or of several the one that has a header of known names."""
    sheets = _load_sheets(source)
    header_rows = {name: _find_header_row(source, rows) for name, rows in sheets.items()}
    candidates = [name for name, row in header_rows.items() if row is not None] or list(sheets)
    if len(candidates) != 1:
        found = f"the sheets {format_examples(candidates, 8)} each have data" if candidates else "it is empty"
        raise source.make_error(f"a workbook needs one sheet with a table, and {found}. Save one sheet by itself.")
    rows, header_row = sheets[candidates[0]], header_rows[candidates[0]]
    filled_rows = [index for index, row in enumerate(rows) if row.count("") < len(row)]
    if (
        header_row is None
        and len(rows[0]) == 1
        and not count_known_names([str(rows[filled_rows[0]][0])], source.options)
    ):
        return ValueList(source, [rows[index][0] for index in filled_rows])
    header_row = filled_rows[0] if header_row is None else header_row
    data_rows = [index for index in filled_rows if index > header_row and rows[index] != rows[header_row]]
    return MemoryTable(
        source,
        _format_header(rows[header_row]),
        lambda column: [rows[index][column] for index in data_rows],
        lambda row: f"row {data_rows[row] + 1:,}",
    )


def check_sheet_sizes(source: Source, archive: zipfile.ZipFile) -> None:
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (match := _DIMENSION.search(archive.open(name).read(4096))):
            column_count = sum(26**power * (letter - 64) for power, letter in enumerate(reversed(match[1])))
            if column_count * int(match[2]) > MAX_SHEET_CELLS:
                raise source.make_error(f"a sheet spans over the limit of {MAX_SHEET_CELLS:,} cells. Save it as CSV.")


def _load_sheets(source: Source) -> dict[str, list[list[Any]]]:
    try:
        with (
            source.open_binary() as stream,
            CalamineWorkbook.from_filelike(stream) as workbook,
        ):
            names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            sheets = {
                name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in names
            }
    except CalamineError as error:
        raise source.make_error(f"it cannot be read as a workbook ({error}). Save it again.") from error
    return {name: rows for name, rows in sheets.items() if any(row.count("") < len(row) for row in rows)}


def _find_header_row(source: Source, rows: list[list[Any]]) -> int | None:
    counts = [min(count_known_names(_format_header(row), source.options), 2) for row in rows[:MAX_TITLE_LINES]]
    return counts.index(2) if 2 in counts else None


def _format_header(row: list[Any]) -> list[str]:
    return clean_header([str(cell) for cell in row])
