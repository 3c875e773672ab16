"""Images with reference captions: COCO, Karpathy splits, MSR-VTT, tables and mappings."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.readers import names
from rprec.readers.formats.cells import parse_list
from rprec.readers.formats.documents import KeyedValues, Table
from rprec.readers.layouts.caption_dataset import Gallery, build_caption_dataset, make_gallery
from rprec.readers.layouts.layout import Layout, make_ambiguity_error
from rprec.readers.layouts.references import SPLIT, include_numbered_columns, read_references, select_split
from rprec.readers.resolver import Role, find_column, find_named_column, has_columns, read_columns
from rprec.utils.arrays import to_numpy

IMAGE = Role("image", (*names.IMAGE, "id", "key", *names.ROW_INDEX))
CAPTION = Role("caption", names.CAPTION)
FILE_NAME = Role("file name", names.FILE_NAME)
SENTENCES = Role("caption", ["sentences"])
_FILE_EXTENSION = re.compile(r"\.(jpe?g|png|gif|bmp|webp|tiff?|mp4|avi|wav|flac|pdf|txt)$", re.IGNORECASE)
# A word, or one character of a script that is written without spaces.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\s\u0e00-\u0e7f\u3040-\u9fff]+")


def count_words(value: Any) -> int:
    """The words in a caption. A number or a file name has one."""
    return len(_WORD.findall(value)) if isinstance(value, str) and not _FILE_EXTENSION.search(value) else 1


def has_caption_member(value: Any) -> bool:
    """Whether the value is an object such as pycocoevalcap's `{"caption": ...}`, and not a ranked item."""
    if not isinstance(value, dict) or names.find_name(map(str, value), (*names.ITEM, *names.SCORE, *names.RANK)):
        return False
    return isinstance(value.get(names.find_name(map(str, value), names.CAPTION)), str | list)


def _matches_captions(document: Table | KeyedValues) -> bool:
    if isinstance(document, KeyedValues):
        return _is_caption_mapping(document)
    name = find_column(document, include_numbered_columns(document, CAPTION))
    if name is None or find_named_column(document, CAPTION) or "caption" in name.lower():
        return name is not None
    # Beside class labels, a `text` or a `title` describes the sample.
    is_msr_vtt = has_columns(document, Role("video", ["video_id"]), Role("sentence", ["sentence"]))
    return is_msr_vtt or not has_columns(document, Role("label", names.LABEL))


def _is_caption_mapping(document: KeyedValues) -> bool:
    """`{image: [captions]}` has the shape of `{query: [items]}`, so the keys and the lengths of the texts decide."""
    elements = [element for value in document.sample for element in (parse_list(value) or [value])[:5]]
    if any(map(has_caption_member, elements[:1])):
        return True
    keys = [key for key in document.keys[:100] if isinstance(key, str)]
    has_file_keys = bool(keys) and all(map(_FILE_EXTENSION.search, keys))
    if not elements or parse_list(document.sample[0]) is None or (not has_file_keys and any(" " in k for k in keys)):
        return False
    word_count = float(np.median(list(map(count_words, elements))))
    if not has_file_keys and 2 < word_count < 4:
        raise make_ambiguity_error(document.source, "captions", "qrels")
    return word_count >= (2 if has_file_keys else 4)


def _read_captions(document: Table | KeyedValues) -> Dataset:
    """One record for each caption, or one for each image with several captions."""
    table = document if isinstance(document, Table) else document.to_table("caption")
    annotation_names = [*names.ANNOTATION, *(["id"] if has_columns(table, Role("image", names.IMAGE)) else [])]
    optional = [Role("annotation id", annotation_names), FILE_NAME]
    references = read_references(table, CAPTION, [IMAGE], optional, requires_split=True)
    images = references.columns["image"].to_ids()
    gallery = _read_gallery(table) or make_gallery(images, references.columns.get("file name"))
    annotation_ids = references.columns.get("annotation id") if references.is_one_per_row else None
    return build_caption_dataset(table.source, gallery, images.take(references.rows), references.texts, annotation_ids)


def _read_gallery(annotations: Table) -> Gallery | None:
    """COCO's list of images beside the annotations."""
    images = annotations.parent.get_table("images") if annotations.parent and annotations.key != "images" else None
    if images is None:
        return None
    columns = read_columns(images, [Role("image id", ("id", "image_id"))], [FILE_NAME])
    return make_gallery(columns["image id"].to_ids(unique=True), columns.get("file name"))


def _read_karpathy(table: Table) -> Dataset:
    optional = [Role("image id", ("cocoid", "imgid")), SPLIT]
    image = Role("image", (*names.FILE_NAME, *names.IMAGE))
    columns = select_split(table.source, read_columns(table, [image, SENTENCES], optional))
    captions, rows = columns["caption"].flatten(["raw"])
    sentence_ids = None
    if any(isinstance(sentence, dict) for cell in columns["caption"].to_list(1) for sentence in parse_list(cell) or ()):
        sentence_ids = replace(columns["caption"].flatten(["sentid"])[0], label="sentid")
        sentence_ids = None if sentence_ids.to_text(nullable=True).null_count else sentence_ids
    ids = columns.get("image id", columns["image"]).to_ids(unique=True)
    gallery = make_gallery(ids, columns["image"])
    return build_caption_dataset(table.source, gallery, ids.take(rows), captions, sentence_ids)


def _read_msr_vtt(sentences: Table) -> Dataset:
    """The split is a property of the videos, which are listed beside the sentences."""
    videos = sentences.parent.get_table("videos") if sentences.parent else None
    if videos is None:
        return _read_captions(sentences)
    ids = select_split(videos.source, read_columns(videos, [IMAGE], [SPLIT]))["image"].to_ids(unique=True)
    columns = read_columns(sentences, [IMAGE, CAPTION], [Role("annotation id", names.ANNOTATION)])
    rows = np.flatnonzero(to_numpy(pc.is_in(columns["image"].to_ids(), ids)))
    columns = {role: column.take(rows) for role, column in columns.items()}
    gallery = Gallery(ids, pa.nulls(len(ids), pa.string()))
    images = columns["image"].to_ids()
    return build_caption_dataset(sentences.source, gallery, images, columns["caption"], columns.get("annotation id"))


COCO = Layout("coco", (Table,), lambda t: t.key == "annotations" and _matches_captions(t), _read_captions, "caption")
KARPATHY = Layout("karpathy", (Table,), lambda t: "sentences" in map(names.normalize_name, t.names), _read_karpathy)
MSR_VTT = Layout("msr-vtt", (Table,), lambda table: table.key == "sentences", _read_msr_vtt, "caption")
CAPTIONS = Layout("captions", (Table, KeyedValues), _matches_captions, _read_captions, "caption")
