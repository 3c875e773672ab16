"""A display table as one LaTeX `tabular` that pdflatex compiles without any package."""

import re
import textwrap
import unicodedata
from functools import cache

from rprec.rendering.display_table import Cell, DisplayTable, escape_control_characters

MIN_FOOTNOTE_WIDTH = 40
_SYMBOLS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    # At the start of a row these would be arguments of the preceding line break. The last two form ligatures.
    **{character: f"{{{character}}}" for character in "[]*`-"},
    **{"†": r"$^\dagger$", "‡": r"$^\ddagger$", "±": r"$\pm$", "×": r"$\times$", "·": r"$\cdot$", "−": "$-$"},
    **{"→": r"$\rightarrow$", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "≤": r"$\leq$", "≥": r"$\geq$"},
    **{"–": "--", "—": "---", "‘": "{`}", "’": "'", "“": "{``}", "”": "''", "°": r"$^\circ$"},
    **{"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "æ": r"\ae{}", "œ": r"\oe{}"},
    **{
        letter: rf"$\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    },
    **{
        letter: rf"$\{unicodedata.name(letter).split()[-1].title().replace('Lamda', 'Lambda')}$"
        for letter in "ΓΔΘΛΞΠΣΥΦΨΩ"
    },
}
_SPECIAL = re.compile(r"[&%$#_{}\\~^<>|\[\]*`]|-(?=-)|[^\x00-\x7f]")
# Combining characters, and the accent commands that the default font encoding has for them.
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def format_latex(table: DisplayTable) -> str:
    comments = [f"% {_escape_latex(line)}" for line in (table.title, *table.legend) if line]
    if not table.header:
        return "\n".join(comments)
    alignments = "".join("r" if is_right_aligned else "l" for is_right_aligned in table.right_aligned)
    return "\n".join(
        [
            *comments,
            # The rules of booktabs where the document loads it, and \hline where it does not.
            "".join(rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom")),
            rf"\begin{{tabular}}{{{alignments}}}",
            r"\toprule",
            *(" & ".join(map(_escape_latex, row)) + r" \\" for row in table.header_rows),
            r"\midrule",
            *(" & ".join(map(_format_cell, row)) + r" \\" for row in table.rows),
            r"\bottomrule",
            *_format_footnotes(table),
            r"\end{tabular}",
        ]
    )


def _format_cell(cell: Cell) -> str:
    text = _escape_latex(cell.text)
    if cell.is_number and re.match(r"-\d", text):
        text = f"$-${text[1:]}"
    if cell.is_best:
        text = rf"\textbf{{{text}}}"
    if cell.deviation:
        text += rf"\,$\pm$\,{_escape_latex(cell.deviation)}"
    if cell.mark:
        # A mark of zero width keeps the digits of a column aligned.
        text += rf"\rlap{{{_escape_latex(cell.mark)}}}" + r"\ " * bool(cell.annotation)
    return text + (rf" {{\scriptsize {_escape_latex(cell.annotation)}}}" if cell.annotation else "")


def _format_footnotes(table: DisplayTable) -> list[str]:
    """The lines are wrapped at about the table's width, since a longer line would widen the last column."""
    if not table.footnotes:
        return []
    rows = [*table.header_rows, *([cell.format_value() for cell in row] for row in table.rows)]
    width = sum(max(map(len, column)) + 3 for column in zip(*rows, strict=True))
    lines = textwrap.wrap(" ".join(table.typeset_footnotes), max(width, MIN_FOOTNOTE_WIDTH))
    return [rf"\multicolumn{{{len(table.header)}}}{{l}}{{\footnotesize {_escape_latex(line)}}} \\" for line in lines]


def _escape_latex(text: str) -> str:
    text = unicodedata.normalize("NFC", escape_control_characters(text))
    return _SPECIAL.sub(lambda match: _escape_character(match[0]), text)


@cache
def _escape_character(character: str) -> str:
    """A character that pdflatex has no glyph for is printed as its code point."""
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    text = ""
    for component in unicodedata.normalize("NFKD", character):
        if component in _ACCENTS and text.isalpha():
            text = rf"\{_ACCENTS[component]}{{{text}}}"
        elif component.isascii() or component in _SYMBOLS:
            text += _SYMBOLS.get(component, component)
        else:
            return f"{{[}}U+{ord(character):04X}{{]}}"
    return text
