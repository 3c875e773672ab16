"""A submission as files: `submission.json`, with its arrays and tables beside it as .npy and Arrow files.

Each object is stored under its class and field names, and an unknown one is an error. So renaming or removing a
field of these types needs the next VERSION and an upgrade, as spool_format_1.py has. A new field needs a default.
"""

import json
from collections.abc import Iterator
from dataclasses import fields
from itertools import count
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.core.names import RunName
from rprec.core.options import ScoreOptions
from rprec.core.outputs import Matrix, ModelOutput, Shard
from rprec.errors import InputError
from rprec.evaluation.spool_format_1 import upgrade_job
from rprec.evaluation.submission import DatasetSubmission, RunSubmission, Submission
from rprec.utils.arrays import as_array

VERSION = 2
# Not `job.json`, as in format 1: a release that knows no versions would read that as an empty job, and delete it.
_FILE_NAME = "submission.json"
_CLASSES = (Submission, RunSubmission, DatasetSubmission, Dataset, RunName, ScoreOptions, Matrix)
_TYPES = {cls.__name__: cls for cls in (*_CLASSES, *get_args(ModelOutput.__value__))}


def write_submission(submission: Submission, directory: Path) -> None:
    content = {"version": VERSION, "submission": _encode(submission, directory, count())}
    (directory / _FILE_NAME).write_text(json.dumps(content), encoding="utf-8")


def read_submission(directory: Path) -> Submission:
    if (directory / "job.json").exists():
        content = {"version": VERSION, "submission": upgrade_job(json.loads((directory / "job.json").read_bytes()))}
    else:
        content = json.loads((directory / _FILE_NAME).read_bytes())
    if content["version"] != VERSION:
        raise InputError(f"it has format {content['version']}, and this rprec reads up to {VERSION}. Upgrade rprec.")
    submission = _decode(content["submission"], directory)
    if not (isinstance(submission, Submission) and (submission.runs or submission.new_dataset)):
        raise ValueError("it holds no submission")
    return submission


def _encode(value: Any, directory: Path, numbers: Iterator[int]) -> Any:
    """Every JSON object is `{tag: content}`, so that a user's dict is never taken for one of these types."""

    def encode(child: Any) -> Any:
        return _encode(child, directory, numbers)

    match value:
        case str() | int() | float() | None:
            return value
        case list():
            return list(map(encode, value))
        case tuple():
            return {"tuple": list(map(encode, value))}
        case dict():
            return {"dict": {key: encode(child) for key, child in value.items()}}
        case Shard():
            return {"Shard": {"label": value.label, "tables": list(map(encode, value))}}
        case pa.Table():
            with pa.ipc.new_file(str(directory / (name := f"{next(numbers)}.arrow")), value.schema) as writer:
                writer.write_table(value)
            return {"table": name}
        case _ if type(value).__name__ in _TYPES:
            # The machine that replays it may have no GPU, and the CPU gives the same ranks.
            names = [field.name for field in fields(value) if field.name != "device"]
            return {type(value).__name__: {name: encode(getattr(value, name)) for name in names}}
    np.save(directory / (name := f"{next(numbers)}.npy"), as_array(value), allow_pickle=False)
    return {"array": name}


def _decode(value: Any, directory: Path) -> Any:
    if isinstance(value, list):
        return [_decode(child, directory) for child in value]
    if not isinstance(value, dict):
        return value
    [(tag, content)] = value.items()
    match tag:
        case "json":
            return content
        case "tuple":
            return tuple(_decode(content, directory))
        case "table":
            # Not mapped, since a dataset outlives the directory.
            with pa.OSFile(str(directory / content)) as file:
                return pa.ipc.open_file(file).read_all()
        case "Shard":
            return Shard(content["label"], lambda: (_decode(table, directory) for table in content["tables"]))
        case "array":
            return np.load(directory / content, mmap_mode="r")
    members = {name: _decode(child, directory) for name, child in content.items()}
    return members if tag == "dict" else _TYPES[tag](**members)
