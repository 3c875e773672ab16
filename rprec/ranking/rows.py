"""Rows of a NumPy array, a memory-mapped file or a torch tensor, read in chunks."""

import mmap
from dataclasses import dataclass
from typing import Any

import numpy as np

from rprec.ranking.scores import Index
from rprec.utils.arrays import Array, as_array

# Elements that are gathered or converted at a time, which keeps the work in the CPU cache.
CHUNK_ELEMENTS = 1 << 17


@dataclass(frozen=True)
class Rows:
    """The rows `values[index]`. Pickled for a worker, rows of a mapped file are sent as its path."""

    values: Any
    index: Array

    @classmethod
    def select_all(cls, values: Any) -> Rows:
        return cls(values, np.arange(len(values)))

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, selection: Index) -> Rows:
        return Rows(self.values, self.index[selection])

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def is_tensor(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    def read(self, selection: Index = slice(None)) -> Array:
        """A NumPy array, which may be a view of `values`."""
        return np.asarray(as_array(self.values[to_slice(self.index[selection])]))

    def __reduce__(self) -> tuple[Any, ...]:
        values = self.values
        if _is_mapped_file(values):
            order = "C" if values.flags.c_contiguous else "F"
            return _map_rows, (values.filename, values.dtype, values.offset, values.shape, order, self.index)
        return Rows, (self.read(), np.arange(len(self)))


def release_pages(values: Any) -> None:
    """Pages of a mapped file that have been read would otherwise count as this process's memory."""
    if _is_mapped_file(values) and hasattr(mmap, "MADV_DONTNEED"):
        values.base.madvise(mmap.MADV_DONTNEED)


def split_rows(row_count: int, width: int, max_elements: int = CHUNK_ELEMENTS) -> list[slice]:
    step = max(1, max_elements // width)
    return [slice(start, min(start + step, row_count)) for start in range(0, row_count, step)]


def to_slice(index: Array) -> Index:
    """A slice if `index` is consecutive, which selects a view and not a copy."""
    is_consecutive = len(index) and index[-1] - index[0] == len(index) - 1 and (np.diff(index) == 1).all()
    return slice(int(index[0]), int(index[-1]) + 1) if is_consecutive else index


def _is_mapped_file(values: Any) -> bool:
    return isinstance(values, np.memmap) and isinstance(values.base, mmap.mmap) and values.mode == "r"


def _map_rows(path: str, dtype: Any, offset: int, shape: Any, order: Any, index: Array) -> Rows:
    return Rows(np.memmap(path, dtype, "r", offset, shape, order), index)
