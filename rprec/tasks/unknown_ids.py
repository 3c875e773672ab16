"""Counting the ids that a dataset does not know, and the error for when it knows none."""

import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.core.ids import UNKNOWN, IdIndex
from rprec.errors import InputError, format_count, format_examples, warn
from rprec.utils.arrays import Array


class UnknownIds:
    """`label` names the file, and `nouns` are the singular and plural of what its ids stand for."""

    def __init__(self, label: str, dataset: Dataset, index: IdIndex, nouns: tuple[str, str]) -> None:
        self._label, self._dataset_name, self._index, self._nouns = label, dataset.name, index, nouns
        self._ids: dict[str, None] = {}
        self._has_known_id = False

    def find(self, ids: pa.Array) -> Array:
        """`IdIndex.find`, which also records the unknown ids."""
        return self.record(ids, self._index.find(ids))

    def record(self, ids: pa.Array, rows: Array) -> Array:
        self._ids |= dict.fromkeys(ids.filter(rows == UNKNOWN).to_pylist())
        self._has_known_id |= bool((rows != UNKNOWN).any())
        return rows

    def report(self, consequence: str = "left out") -> int:
        """Warn, and return their number. It is an error if no id was known."""
        counted = format_count(len(self._ids), *self._nouns)
        if self._ids and not self._has_known_id:
            raise InputError(
                f'{self._label} has {counted}, and dataset "{self._dataset_name}" has none of them.\n'
                f"  in {self._label}: {format_examples(self._ids)}\n"
                f"  in {self._dataset_name}: {format_examples(self._index.ids.slice(0, 4).to_pylist())}\n"
                "Were they made from another split? `rprec ls` lists the datasets."
            )
        if self._ids:
            warn(
                f'{self._label} has {counted} unknown to "{self._dataset_name}" ({consequence}): '
                f"{format_examples(self._ids)}"
            )
        return len(self._ids)
