"""Drawing and writing the lists of an RPdata directory: each image's true caption, and then its distractors."""

import os
from collections import defaultdict
from pathlib import Path

import numpy as np

from rprec.core.dataset import Dataset
from rprec.core.image_files import build_image_index, find_images
from rprec.encoders.generated_files import match_generated_files
from rprec.errors import InputError, format_count, format_option, warn
from rprec.tasks.candidates import find_sibling_prompts
from rprec.tasks.retrieval.axes import ArraySide, find_prompts
from rprec.utils.files import write_atomically
from rprec.utils.images import list_image_paths, open_image
from rprec.utils.progress import track_progress


def draw_candidate_lists(
    dataset: Dataset, image_dir: str | os.PathLike[str], candidate_count: int, seed: int
) -> dict[str, list[str]]:
    """The captions for each image path. Distractors are captions of other images."""
    generator = np.random.default_rng(seed)
    texts = dataset.get_id_index("prompt").entries["text"].to_pylist()
    ids = _match_dataset_images(dataset, image_dir, generator) or match_generated_files(dataset, image_dir)
    prompts = find_prompts(dataset, ArraySide(str(image_dir), "generated", len(ids), list(ids.values())))
    siblings = defaultdict(list)
    for prompt, sibling in np.column_stack(find_sibling_prompts(dataset)).tolist():
        siblings[prompt].append(sibling)
    lists = {}
    # In the order of the prompts, so that the lists do not depend on the file names.
    for path, prompt in sorted(zip(ids, prompts.tolist(), strict=True), key=lambda pair: pair[1]):
        if not texts[prompt]:
            raise InputError(f"{path} has an empty caption, which a list cannot hold. Remove the file.")
        distractors = _draw_distractors(texts, {prompt, *siblings[prompt]}, candidate_count - 1, generator)
        if len(distractors) < candidate_count - 1:
            raise InputError(
                f"{dataset.name} has only {format_count(len(distractors), 'caption')} of other images. "
                f"Pass {format_option('candidates', len(distractors) + 1)} or fewer."
            )
        lists[path] = [texts[prompt], *distractors]
    return lists


def write_candidate_lists(lists: dict[str, list[str]], output_directory: Path) -> None:
    with write_atomically(output_directory) as directory, track_progress("Writing", len(lists)) as advance:
        directory.mkdir()
        for index, (path, captions) in enumerate(lists.items()):
            open_image(path).save(directory / f"{index}.png", compress_level=1)
            (directory / f"{index}.txt").write_text("\n".join(captions) + "\n", encoding="utf-8")
            advance(1)


def _match_dataset_images(
    dataset: Dataset, directory: str | os.PathLike[str], generator: np.random.Generator
) -> dict[str, str]:
    """A random annotation id for the path of each of the dataset's images. Empty if the directory has none of them."""
    index = build_image_index(dataset)
    file_names = {Path(name).name for name in index.entries["file_name"].drop_null().to_pylist()}
    if file_names.isdisjoint(path.name for path in list_image_paths(directory)):
        return {}
    paths, missing_message = find_images(index, directory)
    if missing_message:
        warn(missing_message)
    annotations = dataset.get_id_index("annotation").entries
    shuffled = annotations.take(generator.permutation(len(annotations)))
    annotation_ids = dict(zip(shuffled["image"].to_pylist(), shuffled["id"].to_pylist(), strict=True))
    return {path: annotation_ids[image] for image, path in paths.items() if image in annotation_ids}


def _draw_distractors(texts: list[str], excluded: set[int], count: int, generator: np.random.Generator) -> list[str]:
    """Up to `count` random texts. Extra ones are drawn to make up for the excluded and for the empty text."""
    drawn = generator.choice(len(texts), min(len(texts), count + len(excluded) + 1), replace=False)
    return [texts[prompt] for prompt in drawn.tolist() if prompt not in excluded and texts[prompt]][:count]
