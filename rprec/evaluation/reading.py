"""The read stage: the user's files, values and options become the parts of a submission."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.core.names import validate_name
from rprec.core.outputs import ID_OPTIONS, Embeddings, Matrix, ModelOutput, Predictions, RankedLists, SimilarityMatrix
from rprec.errors import InputError, format_examples, format_option, warn
from rprec.evaluation.file_names import list_name_choices
from rprec.evaluation.submission import DatasetSubmission
from rprec.readers import ReadOptions, is_path, read_dataset, read_ids, read_matrix
from rprec.tasks.image_text import FOLDS_NEED_SCORES
lazy from rprec.core.image_files import build_image_index, find_images
lazy from rprec.utils.images import hash_image_files


def read_dataset_submission(
    data: Any,
    options: ReadOptions,
    *,
    name: str | None,
    questions: Any = None,
    image_dir: str | os.PathLike[str] | None = None,
    replace_existing: bool = False,
) -> DatasetSubmission:
    """Without a name, it is named after its file."""
    dataset = read_dataset(data, options, questions)
    first_choice, *fallback_names = (
        [name] if name is not None else list_name_choices(data) if is_path(data) else ["dataset"]
    )
    image_files = dataset.image_files if image_dir is None else _find_image_files(dataset, image_dir)
    dataset = replace(dataset, name=validate_name(first_choice, "dataset"), image_files=image_files)
    return DatasetSubmission(dataset, fallback_names if name is None else None, replace_existing)


def read_embeddings(arrays: Mapping[str, Any], options: ReadOptions) -> Embeddings:
    """`arrays` may have any keys; those of ID_OPTIONS that are not None are read."""
    values = {role: arrays[role] for role in ID_OPTIONS if arrays.get(role) is not None}
    if not values:
        raise InputError("Give embeddings: images and texts, queries and items, samples, or generated and texts.")
    source = ", ".join(describe_source(value, role) for role, value in values.items())
    return Embeddings(
        source=source, matrices={role: read_matrix(value, role, options) for role, value in values.items()}
    )


def format_descriptions(descriptions: list[str]) -> list[str]:
    """One note that says which layouts and columns were used."""
    return [f"Read {'; '.join(filter(None, descriptions))}."] if any(descriptions) else []


def describe_source(value: Any, default: str) -> str:
    return os.path.realpath(os.path.expanduser(value)) if is_path(value) else default  # noqa: PTH111


def read_row_ids(arguments: Mapping[str, Any], options: ReadOptions) -> dict[str, list[str]]:
    """By role, from the arguments `image_ids`, `text_ids` and the like."""
    return {
        role: read_ids(arguments[name], name, options)
        for role, name in ID_OPTIONS.items()
        if arguments.get(name) is not None
    }


def merge_shards(outputs: Sequence[ModelOutput]) -> list[ModelOutput]:
    """The shards of each kind of output as one output."""
    by_kind: dict[str, list[ModelOutput]] = {}
    for output in outputs:
        by_kind.setdefault(output.kind, []).append(output)
    return [shards[0] if len(shards) == 1 else _concatenate(shards) for shards in by_kind.values()]


def configure_outputs(outputs: list[ModelOutput], ids: dict[str, list[str]], **options: Any) -> list[ModelOutput]:
    """Give each output the options that its variant has. An option that none of them has is an error."""
    options = {name: value for name, value in options.items() if value is not None and value is not False}
    for name in options:
        if outputs and not any(_has_field(output, name) for output in outputs):
            kinds = " or ".join(dict.fromkeys(output.kind for output in outputs))
            is_folded_lists = name == "folds" and isinstance(outputs[0], RankedLists)
            raise InputError(
                FOLDS_NEED_SCORES
                if is_folded_lists
                else f"{format_option(name)} does not apply to {kinds}. Leave it out."
            )
    configured = [
        replace(o, **{name: value for name, value in options.items() if _has_field(o, name)}) for o in outputs
    ]
    return [_add_row_ids(output, ids) for output in configured]


def _has_field(output: ModelOutput, name: str) -> bool:
    return any(field.name == name for field in fields(output))


def _add_row_ids(output: ModelOutput, ids: dict[str, list[str]]) -> ModelOutput:
    if isinstance(output, SimilarityMatrix):
        return replace(output, ids=output.matrix.side_ids | output.ids | ids)
    if not ids:
        return output
    if isinstance(output, Embeddings) and (unused := ids.keys() - output.matrices.keys()):
        expected = " and ".join(format_option(ID_OPTIONS[role]) for role in output.matrices)
        raise InputError(
            f"{format_option(ID_OPTIONS[unused.pop()])} does not go with these embeddings, which take {expected}."
        )
    if isinstance(output, Embeddings) or (isinstance(output, RankedLists) and output.indices):
        return replace(output, ids=output.ids | ids)
    option = format_option(ID_OPTIONS[next(iter(ids))])
    raise InputError(f"{option} names the rows of an array, and these {output.kind} have ids of their own.")


def _concatenate(shards: list[ModelOutput]) -> ModelOutput:
    first, source = shards[0], ", ".join(shard.source for shard in shards)
    streams = [shard.shards for shard in shards if isinstance(shard, RankedLists | Predictions) and shard.shards]
    if isinstance(first, RankedLists | Predictions) and len(streams) == len(shards):
        return replace(first, source=source, shards=[shard for stream in streams for shard in stream])
    arrays = [shard.indices for shard in shards if isinstance(shard, RankedLists) and shard.indices]
    if len(arrays) < len(shards) or len({matrix.values.shape[1] for matrix in arrays}) > 1:
        raise InputError(
            f"{format_examples(shard.source for shard in shards)} cannot be shards of one run. "
            "Arrays can be only if all are row numbers of one width; otherwise give each its own run."
        )
    indices = Matrix(format_examples(matrix.label for matrix in arrays), np.concatenate([m.values for m in arrays]))
    return RankedLists(source=source, description=first.description, indices=indices)


def _find_image_files(dataset: Dataset, directory: str | os.PathLike[str]) -> pa.Table:
    paths, message = find_images(build_image_index(dataset), directory)
    # Of qrels, only the queries or only the items are images.
    if message and dataset.kind != "qrels":
        warn(message)
    return pa.table(
        {"image": list(paths), "path": list(paths.values()), "phash": hash_image_files(list(paths.values()))}
    )
