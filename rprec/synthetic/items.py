"""The entries of the suite's three lists."""

from typing import Any, NamedTuple

import numpy as np

from rprec.synthetic.drawing import Pixels
from rprec.synthetic.templates import get_answer_type


class RetrievalItem(NamedTuple):
    image: Pixels
    caption: str

    def __eq__(self, other: object) -> bool:
        return _is_equal(self, other)

    def __ne__(self, other: object) -> bool:
        return not _is_equal(self, other)


class VqaItem(NamedTuple):
    image: Pixels
    question: str
    answer: str

    @property
    def answer_type(self) -> str:
        """`color`, `shape`, `count` or `position`."""
        return get_answer_type(self.question)

    def __eq__(self, other: object) -> bool:
        return _is_equal(self, other)

    def __ne__(self, other: object) -> bool:
        return not _is_equal(self, other)


class CaptioningItem(NamedTuple):
    image: Pixels
    references: list[str]

    def __eq__(self, other: object) -> bool:
        return _is_equal(self, other)

    def __ne__(self, other: object) -> bool:
        return not _is_equal(self, other)


def _is_equal(item: tuple[Any, ...], other: object) -> bool:
    """Tuple equality, which would otherwise fail on the image."""
    return isinstance(other, tuple) and item[1:] == other[1:] and np.array_equal(item[0], other[0])
