"""Scores as the product of two sets of vectors."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar

import numpy as np

from rprec.core.options import Similarity
from rprec.core.outputs import Matrix
from rprec.errors import InputError
from rprec.ranking.rows import Rows, split_rows
from rprec.ranking.scores import Index, TileWriter
from rprec.utils.arrays import Array
lazy from rprec.ranking.gpu.tensors import compute_tensor_dots

EXACT_BLOCK_SIZE = 2048


@dataclass(frozen=True)
class Vectors:
    """The score of two rows is their dot product times both factors, plus both offsets."""

    rows: Rows
    factors: Array
    offsets: Array

    def __getitem__(self, selection: Index) -> Vectors:
        return Vectors(self.rows[selection], self.factors[selection], self.offsets[selection])

    def read_scaled(self, dtype: type) -> Array:
        scaled: Array = np.empty((len(self.rows), self.rows.width), dtype)
        for part in split_rows(*scaled.shape):
            np.multiply(self.rows.read(part), self.factors[part, None], out=scaled[part], casting="unsafe")
        return scaled


@dataclass(frozen=True)
class Product:
    """Scores are scaled to lie between -1 and 1, and `unit` scales them back."""

    left: Vectors
    right: Vectors
    unit: float
    tolerance: float
    dtype: ClassVar[type] = np.float32

    @classmethod
    def from_matrices(cls, left: Matrix, right: Matrix, similarity: Similarity) -> Product:
        """This reads every value once, to validate it. The values are arrays or tensors."""
        if left.values.shape[1] != right.values.shape[1]:
            raise InputError(
                f"{left.label} has vectors of width {left.values.shape[1]:,}, and {right.label} of width "
                f"{right.values.shape[1]:,}. Both must come from the model's shared space, after projection."
            )
        left_norms = _compute_norms(left)
        right_norms = left_norms if right is left else _compute_norms(right)
        sides = [(Rows.select_all(left.values), left_norms), (Rows.select_all(right.values), right_norms)]
        if similarity == "cosine":
            unit = 1.0
            vectors = [Vectors(rows, 1 / norms, 0 * norms) for rows, norms in sides]
        elif similarity == "dot":
            unit = float(left_norms.max() * right_norms.max())
            vectors = [Vectors(rows, np.full(len(norms), 1 / norms.max()), 0 * norms) for rows, norms in sides]
        else:
            # The negated squared distance is twice the dot product minus both squared norms.
            unit = float(left_norms.max() + right_norms.max()) ** 2
            factor = math.sqrt(2 / unit)
            vectors = [Vectors(rows, np.full(len(norms), factor), -(norms**2) / unit) for rows, norms in sides]
        # Above the rounding error of float64, and large enough for a quantized score and an index to fit in int64.
        index_bits = max(len(left_norms), len(right_norms)).bit_length()
        return cls(vectors[0], vectors[1], unit, 2.0 ** max(-44, index_bits - 61))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left.rows), len(self.right.rows)

    @property
    def error(self) -> float:
        # Rounding errors add up like a random walk. Counting verifies this bound on every relevant pair.
        return (2 * math.sqrt(self.left.rows.width) + 8) * 2.0**-24

    @property
    def has_offsets(self) -> bool:
        return bool(self.left.offsets.any() or self.right.offsets.any())

    def select_block(self, rows: Index, columns: Index) -> Product:
        return replace(self, left=self.left[rows], right=self.right[columns])

    def transpose(self) -> Product:
        return replace(self, left=self.right, right=self.left)

    def create_tile_writer(self, dtype: type = np.float32) -> TileWriter:
        left, right = self.left.read_scaled(dtype), self.right.read_scaled(dtype)
        row_offsets: Array = self.left.offsets.astype(dtype)
        column_offsets: Array = self.right.offsets.astype(dtype)
        has_offsets = self.has_offsets

        def write_tile(rows: slice, columns: slice, output: Array) -> None:
            np.matmul(left[rows], right[columns].T, out=output)
            if has_offsets:
                output += row_offsets[rows, None]
                output += column_offsets[columns]

        return write_tile

    def compute_exact(self, rows: Array, columns: Array) -> Array:
        left, right = self.left[rows], self.right[columns]
        return _scale_dots(_compute_dots(left.rows, right.rows), left, right)

    def compute_exact_by_row(self, rows: Array, columns: Array) -> Array:
        """`compute_exact` where `rows` is ascending and repeats often: one matrix-vector product for each."""
        left, right = self.left[rows], self.right[columns]
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        dots, gallery = np.empty(len(rows)), np.asarray(right.rows.values)
        for vector, bounds in zip(left.rows.read(starts).astype(np.float64), pairwise([*starts, None]), strict=True):
            dots[slice(*bounds)] = gallery[right.rows.index[slice(*bounds)]].astype(np.float64) @ vector
        return _scale_dots(dots, left, right)

    def compute_exact_matrix(self) -> Array:
        scores = np.empty(self.shape)
        for start in range(0, self.shape[1], EXACT_BLOCK_SIZE):
            columns = slice(start, start + EXACT_BLOCK_SIZE)
            write_tile = self.select_block(slice(None), columns).create_tile_writer(np.float64)
            write_tile(slice(None), slice(None), scores[:, columns])
        return scores

    def quantize(self, values: Array) -> Array:
        return np.asarray(np.rint(values * (1 / self.tolerance)).astype(np.int64))


def _compute_norms(matrix: Matrix) -> Array:
    """The Euclidean norm of each row. A row with no defined similarity is an error."""
    rows = Rows.select_all(matrix.values)
    with np.errstate(all="ignore"):
        norms = np.sqrt(_compute_dots(rows, rows))
    for is_invalid, cause, advice in (
        (~np.isfinite(norms), "has NaN or infinity", "Did the model overflow? Encode it again in float32."),
        (norms == 0, "is all zeros", "Was it left unfilled, or is it padding?"),
    ):
        if is_invalid.any():
            raise InputError(
                f"{matrix.label}, row {is_invalid.argmax()}: the vector {cause} ({is_invalid.sum():,} in all). {advice}"
            )
    return np.asarray(norms)


def _scale_dots(dots: Array, left: Vectors, right: Vectors) -> Array:
    return np.asarray(dots * left.factors * right.factors + left.offsets + right.offsets)


def _compute_dots(left: Rows, right: Rows) -> Array:
    """The float64 dot product of each row of `left` with the same row of `right`."""
    if left.is_tensor or right.is_tensor:
        return compute_tensor_dots(left, right)
    dots = np.empty(len(left))
    for part in split_rows(len(left), left.width):
        left_values = left.read(part).astype(np.float64, copy=False)
        right_values = left_values if right is left else right.read(part).astype(np.float64, copy=False)
        np.vecdot(left_values, right_values, out=dots[part])
    return dots
