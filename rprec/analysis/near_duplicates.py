"""Finding images that are nearly the same."""

from functools import cache

import numpy as np
import pyarrow as pa

from rprec.core.fingerprints import hash_id_set
from rprec.errors import InputError
from rprec.storage.session import Session
from rprec.utils.arrays import Array
from rprec.utils.images import open_image

# The greatest difference, of 255, between the same pixels of two images that are resized to 8 by 8.
COLOUR_TOLERANCE = 28


def find_near_duplicates(session: Session, files: pa.Table) -> dict[str, str]:
    """The path of each image that has a near-duplicate, with that of one. `files` has `path` and `phash`."""
    key = ("near_duplicates", hash_id_set(files["path"]))
    if key not in session.cache:
        rows = session.fetch_rows("analysis/near_duplicates", files=files)
        session.cache[key] = _filter_by_colour({row["path"]: row["paths"] for row in rows})
    return dict(session.cache[key])


def _filter_by_colour(candidates: dict[str, list[str]]) -> dict[str, str]:
    """A perceptual hash ignores colour, so the pixels are compared where the files can be read."""

    @cache
    def load_thumbnail(path: str) -> Array | None:
        try:
            return np.asarray(open_image(path).resize((8, 8)), np.int16)
        except InputError:
            return None

    def is_duplicate(path: str, other_path: str) -> bool:
        first, second = load_thumbnail(path), load_thumbnail(other_path)
        return first is None or second is None or bool(np.abs(first - second).max() <= COLOUR_TOLERANCE)

    return {
        path: duplicate
        for path, other_paths in candidates.items()
        if (duplicate := next((other for other in other_paths if other != path and is_duplicate(path, other)), None))
    }
