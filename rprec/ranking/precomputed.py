"""Scores from a similarity matrix that the user computed."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from rprec.errors import InputError
from rprec.ranking.rows import Rows, release_pages, split_rows, to_slice
from rprec.ranking.scores import Index, TileWriter
from rprec.utils.arrays import Array, as_array

RESIDENT_BYTES = 64 << 20
CHECKED_ELEMENTS = 1 << 23


@dataclass(frozen=True)
class PrecomputedScores:
    """Part of a matrix whose values are compared as they are. `sign` is -1 for distances."""

    rows: Rows
    columns: Array
    sign: int
    is_transposed: bool = False
    error: ClassVar[float] = 0.0
    tolerance: ClassVar[float] = 0.0

    @property
    def shape(self) -> tuple[int, int]:
        height, width = len(self.rows), len(self.columns)
        return (width, height) if self.is_transposed else (height, width)

    @property
    def dtype(self) -> type:
        return np.float32 if np.can_cast(self.rows.read(slice(0)).dtype, np.float32) else np.float64

    def select_block(self, rows: Index, columns: Index) -> PrecomputedScores:
        rows, columns = (columns, rows) if self.is_transposed else (rows, columns)
        return replace(self, rows=self.rows[rows], columns=self.columns[columns])

    def transpose(self) -> PrecomputedScores:
        return replace(self, is_transposed=not self.is_transposed)

    def create_tile_writer(self) -> TileWriter:
        sign = self.dtype(self.sign)

        def write_tile(rows: slice, columns: slice, output: Array) -> None:
            np.multiply(as_array(self.select_block(rows, columns).read_values()), sign, out=output)

        return write_tile

    def compute_exact(self, rows: Array, columns: Array) -> Array:
        pairs = self.select_block(rows, columns)
        values, scores = self.rows.values, np.empty(len(rows))
        # In file order and in parts, so that the pages of a mapped file can be released.
        for part in np.array_split(np.argsort(pairs.rows.index), 1 + values.nbytes // RESIDENT_BYTES):
            scores[part] = as_array(values[pairs.rows.index[part], pairs.columns[part]])
            release_pages(values)
        return scores * self.sign

    def compute_exact_matrix(self) -> Array:
        return np.asarray(np.multiply(as_array(self.read_values()), self.sign, dtype=np.float64, order="C"))

    def quantize(self, values: Array) -> Array:
        return np.asarray(np.unique(values, return_inverse=True)[1], np.int64)

    def read_values(self) -> Any:
        """The values without `sign`, as an array or a tensor like `rows.values`."""
        rows, columns = to_slice(self.rows.index), to_slice(self.columns)
        if not isinstance(rows, slice) and not isinstance(columns, slice):
            rows = rows[:, None]
        block = self.rows.values[rows, columns]
        if not self.rows.is_tensor:
            block = np.array(block)
            release_pages(self.rows.values)
        return block.T if self.is_transposed else block


def check_numbers(values: Any, label: str) -> None:
    """Refuse a matrix with NaN. `values` is an array or a tensor."""
    for part in split_rows(len(values), values.shape[1], CHECKED_ELEMENTS):
        if (is_nan := values[part] != values[part]).any():
            row, column = np.argwhere(as_array(is_nan))[0]
            raise InputError(
                f"{label}, row {part.start + row}, column {column}: the score is NaN. "
                "Did the model overflow? Use -inf for a pair that must rank last."
            )
        release_pages(values)
