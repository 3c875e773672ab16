"""Failures as cards."""

import re
from dataclasses import dataclass
from string import ascii_uppercase

from rprec.analysis.failures import FailureRow
from rprec.analysis.galleries import Gallery
from rprec.rendering.failures import MAX_LISTED_TEXTS, format_expected, format_failure_title, format_option_letter


@dataclass(frozen=True)
class Entry:
    """A text, or the image that stands for it."""

    text: str
    path: str | None = None
    is_relevant: bool = False


@dataclass(frozen=True)
class Card:
    """`fields` are labelled lists of entries, such as what was expected."""

    row: FailureRow
    query: Entry
    fields: list[tuple[str, list[Entry]]]

    @property
    def paths(self) -> list[str]:
        return [entry.path for entry in (self.query, *(*entries for _, entries in self.fields)) if entry.path]


def build_card(gallery: Gallery, row: FailureRow) -> Card:
    def build_entries(texts: list[str], ids: list[str], marks_relevant: bool = True) -> list[Entry]:
        ids = ids[:MAX_LISTED_TEXTS]
        entries = [
            Entry(text, gallery.item_paths.get(item), marks_relevant and item in row["expected_ids"])
            for text, item in zip(texts, ids, strict=False)
        ]
        return entries + list(map(Entry, texts[len(entries) :]))

    def build_answer(texts: list[str], ids: list[str], extracted: str | None) -> list[Entry]:
        """The extracted answer is added where it is not simply the text."""
        entries = build_entries(texts[:MAX_LISTED_TEXTS], ids)
        if extracted is None or not texts:
            return entries
        answer = format_option_letter(row, extracted)
        is_verbatim = _normalize_answer(texts[0]) in map(_normalize_answer, (extracted, answer))
        return [Entry(answer)] if is_verbatim else [*entries, Entry(f"→ read as {answer}")]

    options = [Entry(f"{letter}. {text}") for letter, text in zip(ascii_uppercase, row["options"], strict=False)]
    fields = [("Options", options)] if options else []
    if row["expected"]:
        fields.append(("Expected", build_entries(format_expected(row), row["expected_ids"], marks_relevant=False)))
    if gallery.failures.result.output.kind != "scores":
        fields.append(("Got", build_answer(row["got"], row["got_ids"], row["extracted"])))
    if row.get("base_got"):
        fields.append(("Base got", build_answer(row["base_got"], row["base_got_ids"], row["base_extracted"])))
    return Card(row, Entry(row["query_text"] or "", gallery.query_paths.get(row["query"])), fields)


def format_gallery_title(gallery: Gallery) -> str:
    title, regressions = format_failure_title(gallery.failures), gallery.regressions
    if regressions and regressions.base:
        return f"{title}; {regressions.total:,} scored worse than in {regressions.base.output.run.name}"
    return title


def _normalize_answer(text: str) -> str:
    return re.sub(r"\W", "", text).lower()
