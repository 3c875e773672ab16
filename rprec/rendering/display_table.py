"""A table for people: formatted cells that the terminal, Markdown, LaTeX and HTML renderers share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal

DAGGER = "†"


@dataclass(frozen=True, slots=True)
class Cell:
    """Printed as `text ± deviation`, then `mark` (such as `DAGGER`), then `annotation` in small print."""

    text: str
    is_number: bool = False
    is_best: bool = False
    annotation: str = ""
    mark: str = ""
    deviation: str = ""

    def format_value(self) -> str:
        return f"{self.text} ± {self.deviation}" if self.deviation else self.text


@dataclass(frozen=True)
class DisplayTable:
    """`subheader` is a second header line. LaTeX prints `footnotes`, and keeps `title` and `legend` as comments."""

    header: list[str]
    rows: list[list[Cell]]
    title: str = ""
    legend: list[str] = field(default_factory=list)
    footnotes: list[str] = field(default_factory=list)
    subheader: list[str] = field(default_factory=list)

    @property
    def right_aligned(self) -> list[bool]:
        return [any(row[column].is_number for row in self.rows) for column in range(len(self.header))]

    @property
    def header_rows(self) -> list[list[str]]:
        return [self.header, self.subheader] if self.subheader else [self.header]

    @property
    def typeset_footnotes(self) -> list[str]:
        """`footnotes` for the formats that set the best value in bold, with a line that says so."""
        explains_bold = self.footnotes and any(cell.is_best for row in self.rows for cell in row)
        return ["Bold: the best value.", *self.footnotes] if explains_bold else self.footnotes


def make_cell(value: object) -> Cell:
    if isinstance(value, Cell):
        return value
    if isinstance(value, float):
        is_extreme = 1e-9 < abs(value) < 0.00005 or abs(value) >= 1e12
        return Cell(f"{value:.2e}" if is_extreme else f"{value:.4f}", is_number=True)
    if isinstance(value, list):
        return Cell(" | ".join(make_cell(element).text for element in value))
    return Cell("" if value is None else str(value), type(value) in (int, Decimal))


def build_display_table(
    header: list[str], rows: Iterable[Iterable[object]], title: str = "", legend: Iterable[str] = ()
) -> DisplayTable:
    return DisplayTable(header, [list(map(make_cell, row)) for row in rows], title, list(legend))


def escape_control_characters(text: str) -> str:
    """Replace control characters with escape sequences, so that a caption cannot send terminal commands."""
    if text.isprintable():
        return text
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda match: repr(match[0])[1:-1], text)
