"""Finding the thing that an id means, under each of the names that people use for it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.errors import InputError, format_examples
from rprec.utils.arrays import Array, combine_chunks, to_numpy, to_string_array
from rprec.utils.images import IMAGE_EXTENSION

UNKNOWN = -1

_SPACE = r"\t-\r\x1c-\x1f\x85\xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}"
_WHOLE_NUMBER = re.compile(r"([0-9]+)[.,]0+")
_NUMBERED = re.compile(r"(?:COCO_[a-z]+[0-9]{4}_)?0*(?P<number>[1-9][0-9]*|0)")


def clean_prompts(texts: pa.Array) -> pa.Array:
    """Captions as prompts: trimmed, with each run of white space made one space."""
    # A lone space is left alone, so most captions have no match to replace.
    spaced = pc.replace_substring_regex(texts, f"[ {_SPACE}]{{2,}}|[{_SPACE}]", " ")
    return pc.utf8_trim(spaced, " ")


def normalize_image_names(names: pa.Array) -> pa.Array:
    """What images are called in every layout: the file's stem, or its number without padding."""
    # The same steps as `_parse_image_number`, on a whole array.
    file_names = pc.replace_substring_regex(normalize_unicode(names), r"(?s)^.*[/\\]", "")
    stems = pc.replace_substring_regex(file_names, f"(?i){IMAGE_EXTENSION.pattern}", "")
    return pc.coalesce(pc.extract_regex(stems, f"^{_NUMBERED.pattern}$").flatten()[0], stems)


def normalize_unicode(texts: pa.Array) -> pa.Array:
    """Each accent joined to its letter, as most systems but macOS write it."""
    if pc.all(pc.string_is_ascii(texts)).as_py():
        return texts
    return to_string_array(text and unicodedata.normalize("NFC", text) for text in texts.to_pylist())


def strip_zero_decimals(text: str) -> str:
    """42 for the `42.0` that a spreadsheet or a data frame makes of it."""
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


class IdIndex:
    """Ids that match exactly, as in qrels. `entries` has one row a thing, with the column `id`."""

    def __init__(self, entries: pa.Table) -> None:
        self.entries = entries
        self.ids = combine_chunks(entries["id"])

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def keys(self) -> Array:
        return to_numpy(self.entries["key"])

    def find(self, names: pa.Array) -> Array:
        """Each given id's row in `entries`, or UNKNOWN."""
        rows = to_numpy(pc.index_in(names, value_set=self.ids), UNKNOWN).copy()
        missed = np.flatnonzero((rows == UNKNOWN) & to_numpy(names.is_valid()))
        if len(missed):
            rows[missed] = self._find_aliases(names.take(missed))
        return rows

    def _find_aliases(self, names: pa.Array) -> Iterable[int]:
        return np.full(len(names), UNKNOWN)


class NumericIdIndex(IdIndex):
    """Annotations, questions and samples, whose number may be written `42.0`."""

    def _find_aliases(self, names: pa.Array) -> Iterable[int]:
        spelled = to_string_array(strip_zero_decimals(text.strip()) for text in names.to_pylist())
        return to_numpy(pc.index_in(spelled, value_set=self.ids), UNKNOWN)


class PromptIndex(IdIndex):
    """Prompts, which their text names as well as their id."""

    def _find_aliases(self, names: pa.Array) -> Iterable[int]:
        texts, cleaned = combine_chunks(self.entries["text"]), clean_prompts(names)
        rows = pc.index_in(cleaned, value_set=texts)
        if rows.null_count:
            rows = pc.coalesce(rows, pc.index_in(normalize_unicode(cleaned), value_set=normalize_unicode(texts)))
        return to_numpy(rows, UNKNOWN)


class ImageIndex(IdIndex):
    """Images, known also by `file_name`, a path that ends in it, stem, number and `phash`."""

    def _find_aliases(self, names: pa.Array) -> Iterable[int]:
        return [self._remembered(name) for name in names.to_pylist()]

    @cached_property
    def _remembered(self) -> Callable[[str], int]:
        return cache(self._find_alias)

    def _find_alias(self, name: str) -> int:
        for spelling in _iter_alias_keys(name):
            rows = self._aliases.get(spelling)
            if rows and len(rows) > 1:
                raise InputError(
                    f'"{name}" could be any of the images {format_examples(self.ids.take(rows).to_pylist())}, '
                    "which share that name or perceptual hash. Name the images by id."
                )
            if rows:
                return rows[0]
        return UNKNOWN

    @cached_property
    def _aliases(self) -> dict[tuple[str, str], list[int]]:
        aliases: dict[tuple[str, str], list[int]] = {}
        columns = self.entries.select(["id", "file_name", "phash"]).to_pydict().values()
        for row, (image, file_name, phash) in enumerate(zip(*columns, strict=True)):
            path = _normalize_path(file_name or image)
            stem = IMAGE_EXTENSION.sub("", path)
            known = {("id", image), ("path", path), ("stem", stem)}
            known |= {("ending", ending) for text in (path, stem) for ending in _list_path_suffixes(text)}
            if phash:
                known.add(("phash", phash))
            if number := _parse_image_number(image):
                known.add(("number", number))
            for alias in known:
                aliases.setdefault(alias, []).append(row)
        return aliases


def _iter_alias_keys(name: str) -> Iterator[tuple[str, str]]:
    """The aliases that a name may be, the most exact first."""
    path = _normalize_path(strip_zero_decimals(name.strip()))
    yield "id", path
    yield from (("path", ending) for ending in _list_path_suffixes(path))
    yield "ending", path
    yield from (("stem", ending) for ending in _list_path_suffixes(IMAGE_EXTENSION.sub("", path)))
    yield "phash", path.lower()
    if number := _parse_image_number(path):
        yield "number", number


def _normalize_path(path: str) -> str:
    """The same text for a path, whether Linux, Windows or macOS wrote it."""
    return unicodedata.normalize("NFC", path.replace("\\", "/"))


def _list_path_suffixes(path: str) -> list[str]:
    parts = path.split("/")[-32:]
    return [path] + ["/".join(parts[start:]) for start in range(1, len(parts))]


def _parse_image_number(name: str) -> str | None:
    """42 for `0042`, `val/000042.jpg` and `COCO_val2014_000000000042.jpg`."""
    numbered = _NUMBERED.fullmatch(IMAGE_EXTENSION.sub("", name.rpartition("/")[2]))
    return numbered["number"] if numbered else None
