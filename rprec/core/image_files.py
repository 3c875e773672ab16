"""Matching the images of a dataset with the files in a directory."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.core.ids import UNKNOWN, ImageIndex
from rprec.errors import InputError, format_count, format_examples
from rprec.utils.arrays import combine_chunks, to_string_array
from rprec.utils.images import list_image_paths


def build_image_index(dataset: Dataset) -> ImageIndex:
    """Every entity of the dataset that may be an image."""
    if "images" in dataset.tables:
        ids, file_names = dataset.get_column("images", "image"), dataset.get_column("images", "file_name")
    else:
        columns = [dataset.get_column("queries", "query" if dataset.kind in ("qrels", "labels") else "image")]
        columns += [dataset.tables["judgments"]["item"]] if dataset.kind == "qrels" else []
        ids = file_names = pa.concat_arrays(map(combine_chunks, columns)).unique().drop_null()
    return ImageIndex(pa.table({"id": ids, "file_name": file_names, "phash": pa.nulls(len(ids), pa.string())}))


def find_images(index: ImageIndex, directory: str | os.PathLike[str]) -> tuple[dict[str, str], str]:
    """Each image's absolute path, and a message about the images that have no file."""
    root = Path(directory).expanduser().resolve()
    relative = [path.relative_to(root).as_posix() for path in list_image_paths(directory)]
    ids, present = index.ids.to_pylist(), set(relative)
    paths = dict(zip(ids, index.entries["file_name"].to_pylist(), strict=True))
    if not present.issuperset(paths.values()):
        exact = {image: path for image, path in paths.items() if path in present}
        claimed = set(exact.values())
        others = [path for path in relative[::-1] if path not in claimed]
        rows = index.find(to_string_array(others))
        paths = {ids[rows[position]]: others[position] for position in np.flatnonzero(rows != UNKNOWN)} | exact
    absent = [image for image in ids if image not in paths]
    if not paths:
        raise InputError(
            f"{directory} has none of the dataset's images.\n  in the directory: {format_examples(relative)}\n"
            f"  in the dataset: {format_examples(ids)}"
        )
    message = f"{directory} has no file for {format_count(len(absent), 'image')}: {format_examples(absent)}"
    return {image: str(root / paths[image]) for image in ids if image in paths}, message if absent else ""
