"""Plain lists of values, and the ids of an array's rows or of a subset."""

import re
from collections.abc import Sequence

from rprec.readers import names
from rprec.readers.formats.cells import unquote_cell
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import Document, NamedArrays, Table, TextLines, ValueList
from rprec.readers.formats.headers import MAX_TITLE_LINES
from rprec.readers.layouts.layout import describe_document
from rprec.readers.resolver import Role, read_columns

_ID_NAMES = (*names.QUERY, *names.QUESTION_ID, *names.ANNOTATION, *names.SAMPLE, *names.IMAGE, *names.ITEM)


def get_id_role(subject: str) -> Role:
    """The id column for the rows of `subject`, such as `images` or `image_ids`."""
    preferred = {
        "imag": ("image", names.IMAGE),
        "item": ("item", (*names.ITEM, "id", *names.IMAGE)),
        "text": ("query", (*names.ANNOTATION, "id", "text_id")),
    }
    role, candidates = preferred.get(subject[:4], ("query", ("query_id", "qid", *names.ANNOTATION, "id")))
    return Role(role, (*candidates, *_ID_NAMES, "text_id", "key"))


def read_id_list(document: Document, subject: str) -> list[str]:
    role = get_id_role(subject)
    if isinstance(document, Table):
        role = Role(role.name, (*role.candidates, *names.CAPTION, *names.ROW_INDEX))
        ids = read_columns(document, [role])[role.name]
    else:
        ids, _ = read_value_list(document, "id", role.candidates).flatten()
    if not len(ids):
        raise document.source.make_error("the list is empty.")
    return list(ids.to_ids(exact=True).to_pylist())


def read_value_list(document: Document, label: str, header_names: Sequence[str]) -> Column:
    """A JSON list, a 1-D array, or the lines of a text file below its header, if it has one."""
    if isinstance(document, NamedArrays) and len(document.arrays) == 1:
        (array,) = document.arrays.values()
        document = ValueList(document.source, array[:, 0].tolist()) if array.shape[1:] == (1,) else document
    if isinstance(document, ValueList):
        return document.to_column(label)
    if isinstance(document, TextLines):
        line_numbers, texts = _read_lines_below_header(document, header_names)
        return Column(texts, label, lambda row, cause: document.source.make_error(cause, f"line {line_numbers[row]:,}"))
    raise document.source.make_error(f"a plain list of values belongs here, and it is {describe_document(document)}.")


def _read_lines_below_header(text: TextLines, header_names: Sequence[str]) -> tuple[list[int], list[str]]:
    lines = {number: line.strip() for number, line in enumerate(text.source.iter_lines(), start=1) if line.strip()}
    line_numbers, cells = list(lines), list(lines.values())
    # A spreadsheet quotes every cell, or those that contain a delimiter or a quote.
    is_all_quoted = all(cell.startswith('"') for cell in cells)
    cells = [
        unquote_cell(cell) if cell[0] == '"' and (is_all_quoted or re.search('[,;"]', cell[1:-1])) else cell
        for cell in cells
    ]
    for index, cell in enumerate(cells[:MAX_TITLE_LINES]):
        # In the middle of the values, `class` or `image` is one of them.
        may_be_header = index < 2 or line_numbers[index] - 1 not in lines
        if may_be_header and names.find_name([cell], header_names) and cells.count(cell) == 1:
            return line_numbers[index + 1 :], cells[index + 1 :]
    return line_numbers, cells
