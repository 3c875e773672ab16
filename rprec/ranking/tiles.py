"""Fast passes over a tile of scores, which may be a transposed view."""

import numpy as np

from rprec.utils.arrays import Array

# Tiles are padded with NaN to a multiple of this, so that they can be halved five times.
ALIGNMENT = 32


def round_up(length: int, multiple: int = ALIGNMENT) -> int:
    return -(-length // multiple) * multiple


def split_evenly(length: int, max_size: int, min_parts: int = 1, alignment: int = ALIGNMENT) -> list[slice]:
    part_count = max(min_parts, -(-length // max_size))
    step = min(max_size, round_up(-(-length // part_count), alignment))
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def find_nonzero(mask: Array) -> tuple[Array, Array]:
    """`np.nonzero` for a sparse mask, which tests eight elements at a time."""
    words = mask.ravel("K").view(np.uint64)
    word_indices = np.flatnonzero(words != 0)
    byte_indices = np.flatnonzero(words.take(word_indices).view(bool))
    offsets = word_indices.take(byte_indices >> 3) << 3 | byte_indices & 7
    # Unlike `divmod`, floor division by a scalar is vectorized.
    stride = mask.shape[1] if mask.flags.c_contiguous else mask.shape[0]
    outer = offsets // stride
    inner = offsets - outer * stride
    return (outer, inner) if mask.flags.c_contiguous else (inner, outer)


def take_rows(tile: Array, rows: Array, buffer: Array) -> Array:
    if not tile.flags.c_contiguous:
        # `take` would first copy the whole tile.
        return np.asarray(tile[rows])
    output = buffer[: len(rows) * tile.shape[1]].reshape(len(rows), -1)
    return np.take(tile, rows, axis=0, out=output, mode="clip")


def compare_rows(compare: np.ufunc, tile: Array, bounds: Array, buffer: Array) -> Array:
    """Compare each row with its bound. Padding rows have no bound, and compare as false."""
    mask = buffer[: tile.size].reshape(tile.shape, order="C" if tile.flags.c_contiguous else "F")
    column = np.full((len(tile), 1), np.nan, tile.dtype)
    column[: len(bounds), 0] = bounds
    with np.errstate():
        # With a buffer longer than a row, NumPy would broadcast the bounds into a copy of the tile's size.
        np.setbufsize(512)
        return np.asarray(compare(tile, column, out=mask))


def fold_rows(combine: np.ufunc, tile: Array, min_width: int) -> Array:
    """Combine the two halves of each row repeatedly, which is much faster than a reduction."""
    for _ in range(ALIGNMENT.bit_length() - 1):
        half_width = tile.shape[1] // 2
        if half_width < min_width:
            break
        tile = combine(tile[:, :half_width], tile[:, half_width:])
    return tile


def count_per_row(mask: Array) -> Array:
    if mask.flags.c_contiguous:
        # Eight elements at a time. A tile is too narrow for any of the eight sums to overflow its byte.
        return np.asarray(mask.view(np.uint64).sum(axis=1).view(np.uint8).reshape(-1, 8).sum(axis=1, dtype=np.int32))
    return np.asarray(fold_rows(np.add, mask.view(np.uint8), 1).sum(axis=1, dtype=np.int32))
