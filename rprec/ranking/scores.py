"""The interface between the ranker and a source of scores."""

from collections.abc import Callable
from typing import Protocol

from rprec.utils.arrays import Array

type Index = slice | Array
# Writes the scores of a range of rows and a range of columns into a buffer.
type TileWriter = Callable[[slice, slice, Array], None]


class Scores(Protocol):
    """A matrix of scores that is computed on demand. Higher is better."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def dtype(self) -> type:
        """The type of a tile."""

    @property
    def error(self) -> float:
        """The maximum difference between a score in a tile and the exact score."""

    @property
    def tolerance(self) -> float:
        """The maximum difference between two exact scores that tie."""

    def select_block(self, rows: Index, columns: Index) -> Scores: ...

    def transpose(self) -> Scores: ...

    def create_tile_writer(self) -> TileWriter: ...

    def compute_exact(self, rows: Array, columns: Array) -> Array:
        """The float64 score of each pair `(rows[i], columns[i])`."""

    def compute_exact_matrix(self) -> Array: ...

    def quantize(self, values: Array) -> Array:
        """Integers in the order of `values`, small enough to be shifted left by the bits of a column index."""
