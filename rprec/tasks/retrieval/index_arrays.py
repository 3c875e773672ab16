"""An array of gallery row numbers, as ranked lists."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from rprec.core.outputs import Shard, make_ranking_rows
from rprec.storage.session import STREAM_ROWS
from rprec.tasks.retrieval.axes import ArraySide, Axis
from rprec.utils.arrays import Array


def make_index_shard(indices: Array, side: ArraySide, queries: Axis, gallery: pa.Array | None) -> Shard:
    """`gallery` has the id of each row number. Without it, the numbers are the ids."""
    size, width = None if gallery is None else len(gallery), indices.shape[1]

    def read_tables() -> Iterator[pa.Table]:
        step = max(1, STREAM_ROWS // width)
        for start in range(0, len(queries), step):
            batch = queries.select(np.arange(start, min(start + step, len(queries))))
            block = np.asarray(indices[batch.rows], np.int64)
            if (is_invalid := (block < -1) | (block >= (size or np.inf))).any():
                raise side.make_row_error(
                    batch.rows[is_invalid.any(axis=1).argmax()],
                    f"{block[is_invalid][0]} is not a row of the gallery{f', which has {size:,}' if size else ''}. "
                    "An array holds row numbers from 0, or -1 for an empty position; ids go in JSON or CSV.",
                )
            numbers = pa.array(block.ravel(), mask=block.ravel() < 0)
            yield make_ranking_rows(
                batch.ids.take(np.repeat(np.arange(len(batch)), width)),
                numbers.cast(pa.string()) if gallery is None else gallery.take(numbers),
                ranks=np.tile(np.arange(1, width + 1, dtype=np.int32), len(batch)),
            )

    return Shard(side.label, read_tables)
