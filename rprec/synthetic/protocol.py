"""What a model must do to be evaluated on the synthetic suite."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray


@runtime_checkable
class Model(Protocol):
    """Any object with these four methods. `images` is a uint8 RGB array (n, height, width, 3)."""

    def encode_images(self, images: NDArray[np.uint8]) -> ArrayLike:
        """An array (n, d) of image embeddings, which are compared with the texts' by cosine."""

    def encode_texts(self, texts: Sequence[str]) -> ArrayLike:
        """An array (n, d) of text embeddings."""

    def answer(self, images: NDArray[np.uint8], questions: Sequence[str]) -> list[str]:
        """For each image, the answer to the question at the same index."""

    def caption(self, images: NDArray[np.uint8]) -> list[str]:
        """One caption for each image."""
