"""The image files and texts that an encoder is given for each kind of dataset."""

import os
from dataclasses import dataclass, field

import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.core.image_files import build_image_index, find_images
from rprec.encoders.generated_files import match_generated_files
from rprec.errors import InputError, format_count, format_examples, format_option
from rprec.tasks.retrieval.axes import ArraySide, find_prompts

type PathLike = str | os.PathLike[str]

DATASET_KINDS = ("captions", "candidates", "labels", "matching")


@dataclass(frozen=True)
class EncoderInputs:
    """`image_role` is the images' key in `Embeddings.matrices`. `prompts` has the prompt of each generated image."""

    image_role: str
    paths: list[str]
    image_ids: list[str]
    texts: list[str] = field(default_factory=list)
    text_ids: list[str] | None = None
    prompts: list[str] = field(default_factory=list)


def list_inputs(dataset: Dataset, image_dir: PathLike | None, generated: PathLike | None) -> EncoderInputs:
    """The images of `generated`, or else the dataset's, from `image_dir` or from their stored paths."""
    if dataset.kind not in DATASET_KINDS or (generated is not None and "annotations" not in dataset.tables):
        raise InputError(
            f'Dataset "{dataset.name}" holds {dataset.kind}. encode takes captions or an RPdata directory, '
            f"or without {format_option('generated')} class labels or caption pairs."
        )
    if generated is not None:
        return _list_generated_inputs(dataset, generated)
    texts, text_ids = [], None
    if dataset.kind == "matching":
        texts = _list_matching_captions(dataset)
    elif dataset.kind != "labels":
        texts, text_ids = (dataset.get_column("annotations", name).to_pylist() for name in ("text", "annotation"))
    paths = _find_all_images(dataset, image_dir)
    return EncoderInputs("images" if texts else "samples", list(paths.values()), list(paths), texts, text_ids)


def _list_generated_inputs(dataset: Dataset, directory: PathLike) -> EncoderInputs:
    if dataset.kind == "captions":
        ids_by_path = match_generated_files(dataset, directory)
        paths, ids = list(ids_by_path), list(ids_by_path.values())
        index = dataset.get_id_index("prompt")
        entries = find_prompts(dataset, ArraySide(str(directory), "generated", len(ids), ids))
    else:
        paths_by_id = _find_all_images(dataset, directory)
        paths, ids = list(paths_by_id.values()), list(paths_by_id)
        index = dataset.get_id_index("query")
        entries = pc.index_in(ids, value_set=index.ids)
    texts, text_ids = (dataset.get_id_index("prompt").entries[name].to_pylist() for name in ("text", "id"))
    return EncoderInputs("generated", paths, ids, texts, text_ids, index.entries["text"].take(entries).to_pylist())


def _list_matching_captions(dataset: Dataset) -> list[str]:
    """The true and then the negative caption of each query."""
    if pc.max(dataset.get_column("queries", "answers").value_lengths()).as_py() > 1:
        raise InputError(
            f'Dataset "{dataset.name}" has two images for each query, and encode takes one. '
            "Compute the four scores of each query, and pass them to eval."
        )
    return list(dataset.get_column("queries", "options").flatten().to_pylist())


def _find_all_images(dataset: Dataset, directory: PathLike | None) -> dict[str, str]:
    """The path of every image by its id, in the dataset's order."""
    index = build_image_index(dataset)
    if directory is not None:
        paths, location = find_images(index, directory)[0], str(directory)
    elif len(dataset.image_files):
        paths = {row["image"]: row["path"] for row in dataset.image_files.to_pylist()}
        location = f'Dataset "{dataset.name}"'
    else:
        raise InputError(f'Dataset "{dataset.name}" has no image paths. Pass {format_option("image_dir", "DIR")}.')
    images = index.entries.select(["id", "file_name"]).to_pylist()
    if missing := [image["file_name"] or image["id"] for image in images if image["id"] not in paths]:
        raise InputError(
            f"{location} has no file for {format_count(len(missing), 'image')}: {format_examples(missing)}\n"
            "Add the files, or pass the directory that has them."
        )
    return {image["id"]: paths[image["id"]] for image in images}
