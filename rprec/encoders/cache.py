"""Embeddings on disk, keyed by the model and a hash of each input."""

import hashlib
import os
import zipfile
from collections.abc import Container
from contextlib import suppress

import numpy as np

from rprec.errors import warn
from rprec.utils.arrays import Array
from rprec.utils.files import get_cache_directory, replace_atomically

type VectorsByKey = dict[str, Array]


class EmbeddingCache:
    """A directory of immutable .npz files, which many processes can share."""

    def __init__(self, model_key: str, modality: str) -> None:
        self.directory = get_cache_directory() / hashlib.sha256(model_key.encode()).hexdigest()[:16] / modality

    def read_vectors(self, keys: Container[str]) -> VectorsByKey:
        vectors: VectorsByKey = {}
        for path in sorted(self.directory.glob("*.npz")):
            # The inputs of a corrupt file are encoded again.
            with (
                suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
                path.open("rb") as file,
                np.load(file) as archive,
            ):
                rows = {key: row for row, key in enumerate(archive["keys"].tolist()) if key in keys}
                if rows:
                    vectors.update(zip(rows, archive["vectors"][list(rows.values())], strict=True))
        return vectors

    def write_vectors(self, vectors: VectorsByKey) -> None:
        if not vectors:
            return
        try:
            with replace_atomically(self.directory / f"{os.urandom(8).hex()}.npz") as path, path.open("wb") as file:
                np.savez(file, keys=list(vectors), vectors=np.stack(list(vectors.values())))
        except OSError as error:
            warn(
                f"Embeddings cannot be cached in {self.directory} ({error.strerror}). "
                "Set RPREC_CACHE to another directory."
            )
