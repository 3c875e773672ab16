"""Which prompt each file in a directory of generated images was generated from."""

import os
import re
from pathlib import Path

import numpy as np

from rprec.core.dataset import Dataset, EntityType
from rprec.core.ids import UNKNOWN
from rprec.errors import InputError, format_count, format_examples
from rprec.utils.arrays import to_string_array
from rprec.utils.images import list_image_paths

_ENTITY_TYPES: tuple[EntityType, ...] = ("annotation", "prompt")


def match_generated_files(dataset: Dataset, directory: str | os.PathLike[str]) -> dict[str, str]:
    """The annotation or prompt id of each path, which is named `ID.png`, `ID_2.png` or `ID/anything.png`."""
    paths = sorted(list_image_paths(directory), key=lambda path: (path.parent, len(path.name), path.name))
    root = Path(directory).expanduser().resolve()
    # In order of precedence: the parent directory, the stem, the stem without a counter, and each without padding.
    spellings = [
        [path.parent.name if path.parent != root else "" for path in paths],
        [path.stem for path in paths],
        [re.sub(r"[_\-#. ][0-9]+$", "", path.stem) for path in paths],
    ]
    spellings += [[re.sub(r"^0+(?=[0-9])", "", name) for name in names] for names in spellings]
    indexes = [dataset.get_id_index(entity_type) for entity_type in _ENTITY_TYPES]
    ids: dict[int, str] = {}
    for names in spellings:
        for index in indexes:
            entries = index.find(to_string_array(names))
            rows = np.flatnonzero(entries != UNKNOWN)
            ids = dict(zip(rows.tolist(), index.ids.take(entries[rows]).to_pylist(), strict=True)) | ids
    if unknown := [path.name for row, path in enumerate(paths) if row not in ids]:
        annotation_id, prompt_id = (index.ids[0] for index in indexes)
        raise InputError(
            f"{directory} has {format_count(len(unknown), 'image')} named after no annotation or prompt of "
            f'"{dataset.name}": {format_examples(unknown)}\nName them like {annotation_id}.png or {prompt_id}_2.png. '
            "`rprec export prompts` lists the ids."
        )
    return {str(path): ids[row] for row, path in enumerate(paths)}
