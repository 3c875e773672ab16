"""A display table as Markdown or HTML."""

import html
import re
from collections.abc import Iterable

from rprec.rendering.display_table import Cell, DisplayTable, escape_control_characters


def format_markdown(table: DisplayTable) -> str:
    def format_cell(cell: Cell) -> str:
        value = _escape_markdown(cell.format_value())
        annotation = f" {escape_control_characters(cell.annotation)}" if cell.annotation else ""
        return (f"**{value}**" if cell.is_best else value) + cell.mark + annotation

    columns = zip(table.header, table.subheader or [""] * len(table.header), strict=True)
    rows = [
        [_escape_markdown(f"{name} ({detail})" if name and detail else name or detail) for name, detail in columns],
        ["---:" if is_right_aligned else "---" for is_right_aligned in table.right_aligned],
        *(list(map(format_cell, row)) for row in table.rows),
    ]
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows) if table.header else ""
    notes = map(_escape_markdown, table.typeset_footnotes + table.legend)
    return "\n\n".join(filter(None, [_escape_markdown(table.title), body, *notes]))


def format_html(table: DisplayTable) -> str:
    alignments = ["right" if is_right_aligned else "left" for is_right_aligned in table.right_aligned]

    def format_cell(cell: Cell) -> str:
        value = html.escape(cell.format_value())
        annotation = f" <small>{html.escape(cell.annotation)}</small>" if cell.annotation else ""
        return (f"<b>{value}</b>" if cell.is_best else value) + html.escape(cell.mark) + annotation

    def format_row(tag: str, contents: Iterable[str]) -> str:
        cells = zip(contents, alignments, strict=True)
        return f"<tr>{''.join(f'<{tag} style="text-align:{side}">{content}</{tag}>' for content, side in cells)}</tr>"

    caption = f"<caption>{html.escape(table.title)}</caption>" if table.title else ""
    head = "".join(format_row("th", map(html.escape, row)) for row in table.header_rows)
    body = "".join(format_row("td", map(format_cell, row)) for row in table.rows)
    notes = "".join(f"<p><small>{html.escape(note)}</small></p>" for note in table.typeset_footnotes + table.legend)
    return f"<table>{caption}<thead>{head}</thead><tbody>{body}</tbody></table>{notes}"


def _escape_markdown(text: str) -> str:
    return html.escape(re.sub(r"([\\`*_\[\]|~$])", r"\\\1", escape_control_characters(text)), quote=False)
