"""Flickr token files: `name.jpg#0`, a tab and a caption on each line."""

import re

from rprec.core.dataset import Dataset
from rprec.errors import InputError
from rprec.readers.formats.cells import unquote_cell
from rprec.readers.formats.column import Column
from rprec.readers.formats.delimited import DelimitedTable
from rprec.readers.formats.documents import TextLines
from rprec.readers.layouts.caption_dataset import build_caption_dataset, make_gallery
from rprec.readers.layouts.layout import Layout

_TOKEN_LINE = re.compile(r'\s*+"?(.+?)#(\d+)("?[\t ,;]+)(.*)')


def _matches_flickr(document: TextLines | DelimitedTable) -> bool:
    lines = TextLines(document.source).sample
    return 2 * sum(bool(_TOKEN_LINE.fullmatch(line[:500])) for line in lines) > len(lines)


def _read_flickr(document: TextLines | DelimitedTable) -> Dataset:
    source = document.source
    rows, line_numbers = [], []
    for number, line in enumerate(source.iter_lines(), start=1):
        if match := _TOKEN_LINE.fullmatch(line):
            rows.append(match.groups())
            line_numbers.append(number)
        elif line.strip(" \t,;") and (rows or "#" in line.partition("\t")[0].lstrip("#")):
            raise source.make_error("it is not `name.jpg#0`, a tab and a caption. Correct it.", f"line {number:,}")

    def make_error(row: int, cause: str) -> InputError:
        return source.make_error(cause, f"line {line_numbers[row]:,}")

    if rows and all("\t" in text.strip() for *_, text in rows):
        raise make_error(0, "it has more columns than `name.jpg#0` and a caption. Drop the others.")
    images = Column([image for image, *_ in rows], "image", make_error).to_ids()
    annotation_ids = Column([f"{image}#{number}" for image, number, *_ in rows], "annotation id", make_error)
    # After a plain tab, quotes belong to the caption. Otherwise a spreadsheet added them.
    texts = [text if separator == "\t" and '""' not in text else unquote_cell(text) for *_, separator, text in rows]
    gallery = make_gallery(images, Column(images, "image", make_error))
    return build_caption_dataset(source, gallery, images, Column(texts, "caption", make_error), annotation_ids)


FLICKR = Layout("flickr", (TextLines, DelimitedTable), _matches_flickr, _read_flickr)
