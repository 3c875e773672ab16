"""Small conversions between NumPy and Arrow."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

type Array = NDArray[Any]


def as_array(value: Any) -> Array:
    """A NumPy view of an array, nested lists or a torch tensor, on any device and with any gradient."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = (value.float() if "bfloat16" in str(value.dtype) else value).numpy()
    is_mapped: bool = isinstance(value, np.memmap)
    return np.asanyarray(value) if is_mapped else np.asarray(value)


def combine_chunks(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The column in one piece."""
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def to_numpy(column: pa.Array | pa.ChunkedArray, null: float | None = None) -> Array:
    filled = column if null is None or not column.null_count else column.fill_null(null)
    return np.asarray(combine_chunks(filled).to_numpy(zero_copy_only=False))


def to_string_array(values: Iterable[str | None]) -> pa.Array:
    return pa.array(values if isinstance(values, list) else list(values), pa.string())


def make_keys(size: int) -> Array:
    """0, 1, 2, ... in the width of the store's keys."""
    return np.arange(size, dtype=np.int32)


def get_group_offsets(sizes: Array) -> Array:
    """Each element's place, from 0, in consecutive groups of these sizes."""
    return np.asarray(np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes))


def mark_changes(values: Array) -> NDArray[np.bool_]:
    """Where a run of equal values starts."""
    result = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=result[1:])
    return result


def find_first_occurrences(column: pa.Array) -> Array:
    """For each value, the position of the first one that equals it."""
    codes = to_numpy(column.dictionary_encode().indices)
    # Codes are handed out in order, so each first appearance raises the greatest one so far.
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1)).astype(np.int32)
    return np.asarray(firsts[codes])


def find_first_duplicate(column: pa.Array) -> int | None:
    """The position of the first value that has appeared before, if any."""
    repeats = np.flatnonzero(find_first_occurrences(column) != np.arange(len(column)))
    return int(repeats[0]) if len(repeats) else None
