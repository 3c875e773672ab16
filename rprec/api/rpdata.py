"""Building an RPdata directory, which needs no store."""

from dataclasses import replace
from pathlib import Path

from rprec.api.arguments import Encoding, PathLike, build_read_options
from rprec.encoders.rpdata import draw_candidate_lists, write_candidate_lists
from rprec.errors import InputError, format_option
from rprec.readers import read_dataset


def build_rpdata(
    images: PathLike,
    captions: PathLike,
    output: PathLike,
    *,
    candidates: int = 100,
    seed: int = 0,
    split: str | None = None,
    encoding: Encoding = None,
) -> int:
    """Write `{i}.png` and `{i}.txt` for each image in the directory `images`, and return their count.

    Images are named by annotation or prompt id, or are the dataset's own, each with one of its captions.
    Distractors are captions of other images. The same prompts and seed give the same lists.
    """
    read_options = build_read_options(locals())
    output_directory = Path(output).expanduser()
    if output_directory.exists() and (not output_directory.is_dir() or any(output_directory.iterdir())):
        raise InputError(f"{output} exists and is not an empty directory. Pass a new one.")
    if candidates < 2 or seed < 0:
        raise InputError(f"{format_option('candidates')} must be at least 2, and {format_option('seed')} at least 0.")
    dataset = replace(read_dataset(captions, read_options), name=Path(captions).name)
    if dataset.kind != "captions":
        raise InputError(f"{captions} holds {dataset.kind}, and an RPdata directory needs image captions.")
    lists = draw_candidate_lists(dataset, images, candidates, seed)
    write_candidate_lists(lists, output_directory)
    return len(lists)
