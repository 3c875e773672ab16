"""The tables of a captions dataset, which every layout of captions builds through."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.core.fingerprints import hash_pairs, hash_texts
from rprec.core.ids import UNKNOWN, NumericIdIndex, clean_prompts, normalize_image_names
from rprec.readers.formats.column import Column
from rprec.readers.formats.source import Source
from rprec.utils.arrays import Array, find_first_occurrences, get_group_offsets, make_keys


@dataclass(frozen=True)
class Gallery:
    """Each image's id and file name. A file name may be null."""

    ids: pa.Array
    file_names: pa.Array


def make_gallery(ids: pa.Array, file_names: Column | None) -> Gallery:
    """The distinct images, in order of first occurrence."""
    rows = np.flatnonzero(find_first_occurrences(ids) == np.arange(len(ids)))
    if file_names is None:
        return Gallery(ids.take(rows), pa.nulls(len(rows), pa.string()))
    return Gallery(ids.take(rows), pc.utf8_trim_whitespace(file_names.to_text(nullable=True).take(rows)))


def build_caption_dataset(
    source: Source, gallery: Gallery, images: pa.Array, captions: Column, annotation_ids: Column | None = None
) -> Dataset:
    """`images`, `captions` and `annotation_ids` have one row for each caption."""
    texts = captions.to_text()
    if not len(texts):
        raise source.make_error("it has no captions.")
    with ThreadPoolExecutor(1) as pool:
        # Hashing holds the GIL, so the steps that release it run on the other thread.
        keys_and_ids = pool.submit(_identify_annotations, gallery, images, captions, annotation_ids)
        prompts = clean_prompts(texts)
        prompt_keys = pool.submit(find_first_occurrences, prompts)
        image_names = pool.submit(normalize_image_names, pc.coalesce(gallery.file_names, gallery.ids))
        text_hashes = hash_texts(prompts)
    image_keys, annotations = keys_and_ids.result()
    image_hashes = hash_texts(image_names.result())
    tables = {
        "images": {
            "image_key": make_keys(len(gallery.ids)),
            "image": gallery.ids,
            "file_name": gallery.file_names,
            "hash": image_hashes,
        },
        "annotations": {
            "annotation_key": make_keys(len(texts)),
            "annotation": annotations,
            "image_key": image_keys,
            "text": texts,
            "cleaned": pc.if_else(pc.equal(prompts, texts), None, prompts),
            "prompt_key": prompt_keys.result(),
            "hash": hash_pairs(image_hashes[image_keys], text_hashes),
        },
    }
    return Dataset("captions", {name: pa.table(columns) for name, columns in tables.items()}, source.origin)


def _identify_annotations(
    gallery: Gallery, images: pa.Array, captions: Column, annotation_ids: Column | None
) -> tuple[Array, pa.Array]:
    """Each caption's image key and annotation id."""
    image_keys = _find_image_keys(gallery, images, captions)
    return image_keys, annotation_ids.to_ids(unique=True) if annotation_ids else _number_annotations(images, image_keys)


def _find_image_keys(gallery: Gallery, images: pa.Array, captions: Column) -> Array:
    image_keys = NumericIdIndex(pa.table({"id": gallery.ids})).find(images)
    if (image_keys == UNKNOWN).any():
        row = int(image_keys.argmin())
        cause = f"image {images[row]} is not in the list of images. Add it there, or drop the caption."
        raise captions.make_error(row, cause)
    return image_keys


def _number_annotations(images: pa.Array, image_keys: Array) -> pa.Array:
    numbers = np.empty(len(images), np.int64)
    numbers[np.argsort(image_keys, kind="stable")] = get_group_offsets(np.bincount(image_keys))
    return pc.binary_join_element_wise(images, pa.array(numbers).cast(pa.string()), "#")
