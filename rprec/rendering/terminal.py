"""A display table as plain text."""

lazy from rich.box import Box
lazy from rich.cells import cell_len
lazy from rich.console import Console
lazy from rich.table import Table

from rprec.rendering.display_table import Cell, DisplayTable, escape_control_characters

MAX_CELL_LENGTH = 100
MIN_WRAPPED_WIDTH = 24
# rich.table takes some 30 times as long as padding does, so a long listing is not wrapped.
MAX_WRAPPED_ROWS = 200
_GAP = "  "
_HEADER_RULE = "    \n    \n -  \n    \n    \n    \n    \n    \n"


def format_text(table: DisplayTable, max_width: int | None = None) -> str:
    """Text columns wrap where the table is wider than `max_width`."""
    title = [escape_control_characters(table.title)] if table.title else []
    lines = _format_rows(table, max_width) if table.header else []
    notes = map(escape_control_characters, table.footnotes + table.legend)
    return "\n".join([*title, *map(str.rstrip, lines), *notes])


def _format_rows(table: DisplayTable, max_width: int | None) -> list[str]:
    right_aligned = table.right_aligned
    columns = [
        _format_column([row[index] for row in table.header_rows], [row[index] for row in table.rows], is_right_aligned)
        for index, is_right_aligned in enumerate(right_aligned)
    ]
    rule_index = len(table.header_rows)
    lines = list(map(_GAP.join, zip(*columns, strict=True)))
    if max_width is None or len(lines[rule_index]) <= max_width or len(table.rows) > MAX_WRAPPED_ROWS:
        return lines
    return _wrap_columns(columns, right_aligned, rule_index, max_width)


def _format_column(header: list[str], cells: list[Cell], is_right_aligned: bool) -> list[str]:
    """The header, its rule and the cells, all padded to one width."""
    texts = [_truncate_text(escape_control_characters(cell.format_value())) for cell in cells]
    if any(cell.mark or cell.annotation or cell.is_best for cell in cells):
        suffixes = list(map(_format_suffix, cells))
        suffix_width = max(map(len, suffixes))
        texts = [text + suffix.ljust(suffix_width) for text, suffix in zip(texts, suffixes, strict=True)]
        # The header stays above the values, not above their suffixes.
        header = [(name + " " * suffix_width)[: max(len(name), *map(len, texts))] for name in header]
    texts[:0] = map(escape_control_characters, header)
    widths = [len(text) if text.isascii() else cell_len(text) for text in texts]
    column_width = max(widths)
    pad = str.rjust if is_right_aligned else str.ljust
    padded = [pad(text, column_width + len(text) - width) for text, width in zip(texts, widths, strict=True)]
    padded.insert(len(header), "-" * column_width)
    return padded


def _format_suffix(cell: Cell) -> str:
    # Plain text has no bold, and an asterisk would be read as a significance mark.
    return (
        cell.mark
        + (f" {escape_control_characters(cell.annotation)}" if cell.annotation else "")
        + " (best)" * cell.is_best
    )


def _truncate_text(text: str) -> str:
    return text if len(text) <= MAX_CELL_LENGTH else text[: MAX_CELL_LENGTH - 3] + "..."


def _wrap_columns(columns: list[list[str]], right_aligned: list[bool], rule_index: int, max_width: int) -> list[str]:
    layout = Table(box=Box(_HEADER_RULE), show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    min_width = -len(_GAP)
    for column, is_right_aligned in zip(columns, right_aligned, strict=True):
        layout.add_column("\n".join(map(str.rstrip, column[:rule_index])), no_wrap=is_right_aligned, overflow="fold")
        width = len(column[rule_index])
        min_width += len(_GAP) + (width if is_right_aligned else min(width, MIN_WRAPPED_WIDTH))
    for row in zip(*(column[rule_index + 1 :] for column in columns), strict=True):
        layout.add_row(*map(str.rstrip, row))
    # Below min_width, rich would cut digits off.
    console = Console(width=max(max_width, min_width), markup=False, emoji=False, highlight=False)
    return "".join(segment.text for segment in console.render(layout)).splitlines()
