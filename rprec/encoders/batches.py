"""Encoding many inputs in batches, each distinct input once."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any, Literal

import numpy as np

from rprec.encoders.cache import EmbeddingCache, VectorsByKey
from rprec.encoders.loading import NamedEncoder
from rprec.errors import InputError, RprecError, format_count, format_option
from rprec.utils.arrays import Array, as_array
from rprec.utils.concurrency import get_core_count
from rprec.utils.images import compute_perceptual_hash, convert_to_rgb, decode_image, hash_image_files
from rprec.utils.progress import track_progress

SAVE_INTERVAL_SECONDS = 10


class EncoderError(RprecError):
    """The encoder raised an exception."""


def encode_images(model: NamedEncoder, paths: Sequence[str], batch_size: int) -> tuple[Array, list[str]]:
    """Each file's embedding and perceptual hash, for which it is decoded only once."""
    hashes: dict[str, str] = {}

    def read_image(path: str) -> Any:
        image = decode_image(path)
        hashes[path] = compute_perceptual_hash(image)
        return convert_to_rgb(image)

    keys = [_hash_file(path) for path in paths]
    with ThreadPoolExecutor(get_core_count()) as pool:
        inputs = dict(zip(keys, paths, strict=True))
        job = _EncodingJob(model, "images", inputs, batch_size, lambda batch: list(pool.map(read_image, batch)))
        vectors = job.compute_vectors(keys)
    unread_paths = [path for path in paths if path not in hashes]
    hashes.update(zip(unread_paths, hash_image_files(unread_paths), strict=True))
    return vectors, [hashes[path] for path in paths]


def encode_texts(model: NamedEncoder, texts: Sequence[str], batch_size: int) -> Array:
    keys = [_hash_bytes(text.encode()) for text in texts]
    # Texts of similar length share a batch, which saves padding. The longest go first, to run out of memory early.
    inputs = dict(sorted(zip(keys, texts, strict=True), key=lambda pair: -len(pair[1])))
    return _EncodingJob(model, "texts", inputs, batch_size).compute_vectors(keys)


@dataclass(frozen=True)
class _EncodingJob:
    """`inputs` has paths or texts by their cache keys. `load_batch` turns a list of them into the encoder's input."""

    model: NamedEncoder
    modality: Literal["images", "texts"]
    inputs: dict[str, str]
    batch_size: int
    load_batch: Callable[[list[str]], list[Any]] = list

    def compute_vectors(self, keys: list[str]) -> Array:
        """One row for each key. New vectors are cached periodically, so that a failure loses little work."""
        cache = EmbeddingCache(self.model.cache_key, self.modality) if self.model.cache_key else None
        vectors = cache.read_vectors(self.inputs) if cache else {}
        missing_keys = [key for key in self.inputs if key not in vectors]
        unsaved: VectorsByKey = {}
        saved_at = time.monotonic()
        try:
            with track_progress(f"Encoding {self.modality}", len(missing_keys)) as advance:
                for batch in self._iterate_batches(missing_keys):
                    self._check_width(batch, vectors)
                    vectors |= batch
                    unsaved |= batch
                    advance(len(batch))
                    if cache and time.monotonic() - saved_at > SAVE_INTERVAL_SECONDS:
                        cache.write_vectors(unsaved)
                        unsaved, saved_at = {}, time.monotonic()
        finally:
            if cache:
                cache.write_vectors(unsaved)
        return np.stack([vectors[key] for key in keys])

    def _iterate_batches(self, keys: list[str]) -> Iterator[VectorsByKey]:
        batches = list(batched(keys, self.batch_size, strict=False))
        with ThreadPoolExecutor(1) as pool:
            # The next batch is read while the model encodes this one. A larger buffer would only cost memory.
            loaded = pool.map(lambda batch: self.load_batch([self.inputs[key] for key in batch]), batches, buffersize=1)
            for batch, inputs in zip(batches, loaded, strict=True):
                yield dict(zip(batch, self._encode_batch(inputs), strict=True))

    def _encode_batch(self, inputs: list[Any]) -> Array:
        model = self.model
        try:
            output = (model.encoder.encode_images if self.modality == "images" else model.encoder.encode_texts)(inputs)
            rows = np.array(as_array(output), np.float32)
        # The model is the user's code, and can raise anything.
        except Exception as error:
            raise EncoderError(
                f"The encoder {model.name} failed on {self.modality}: {type(error).__name__}: {error}\n"
                + ("The vectors encoded so far are cached. " if model.cache_key else "")
                + f"If memory ran out, lower {format_option('batch_size')}."
            ) from error
        if getattr(output, "is_cuda", False):
            model.cuda_device = str(output.device)
        if rows.ndim != 2 or len(rows) != len(inputs):
            raise InputError(
                f"The encoder {model.name} returned shape {rows.shape} for "
                f"{format_count(len(inputs), self.modality[:-1])}. It must return one row for each."
            )
        if not np.isfinite(rows).all():
            raise InputError(f"The encoder {model.name} returned NaN or infinity for some {self.modality}.")
        return rows

    def _check_width(self, batch: VectorsByKey, earlier: VectorsByKey) -> None:
        width, earlier_width = (len(next(iter(vectors.values()))) for vectors in (batch, earlier or batch))
        if width != earlier_width:
            raise InputError(
                f"The encoder {self.model.name} returned width {earlier_width:,} and then {width:,} for "
                f"{self.modality}. All must have the same width. If the model has changed, change its version."
            )


def _hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _hash_file(path: str) -> str:
    try:
        return _hash_bytes(Path(path).read_bytes())
    except OSError as error:
        raise InputError(
            f"{path}: the image cannot be read ({error.strerror}). "
            f"If it has moved, pass {format_option('image_dir', 'DIR')}."
        ) from error
