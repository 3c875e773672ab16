"""Checking embeddings or a similarity matrix, and presenting them to the ranker as scores."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rprec.core.outputs import Embeddings, Matrix, SimilarityMatrix
from rprec.ranking.precomputed import PrecomputedScores, check_numbers
from rprec.ranking.product import Product
from rprec.ranking.relevance import RankedItems
from rprec.ranking.rows import Rows
from rprec.ranking.scores import Scores
from rprec.ranking.workers import Workers, start_device_workers, start_local_workers
from rprec.tasks.base import ExecutionContext
from rprec.tasks.retrieval.axes import ArraySide
from rprec.utils.arrays import Array, as_array
lazy from rprec.ranking.cluster import connect_cluster_workers

COSINE_SAMPLE_SIZE = 256


@dataclass(frozen=True)
class ScoreSource:
    """The scores of an output's `row_role` against its `column_role`. A matrix may have them transposed."""

    output: Embeddings | SimilarityMatrix
    row_role: str
    column_role: str
    is_transposed: bool = False

    def get_side(self, role: str) -> ArraySide:
        output = self.output
        if isinstance(output, Embeddings):
            matrix = output.matrices[role]
            return ArraySide(matrix.label, role, len(matrix.values), output.ids.get(role, matrix.ids))
        axis = int((role != self.row_role) != self.is_transposed)
        size = output.matrix.values.shape[axis]
        return ArraySide(output.matrix.label, role, size, output.ids.get(role), ("row", "column")[axis])

    @contextmanager
    def open_scores(self, context: ExecutionContext) -> Iterator[tuple[Scores, Workers]]:
        """All rows against all columns, and the workers that rank them. This validates every value."""
        output = self.output
        roles = dict.fromkeys((self.row_role, self.column_role))
        matrices = [output.matrices[role] for role in roles] if isinstance(output, Embeddings) else [output.matrix]
        with _start_workers(output.device, matrices, context) as workers:
            matrices = [replace(matrix, values=workers.load_values(matrix.values)) for matrix in matrices]
            if isinstance(output, Embeddings):
                yield Product.from_matrices(matrices[0], matrices[-1], output.similarity), workers
            else:
                values, sign = matrices[0].values, -1 if output.lower_is_better else 1
                check_numbers(values, output.matrix.label)
                columns = np.arange(values.shape[1])
                yield PrecomputedScores(Rows.select_all(values), columns, sign, self.is_transposed), workers

    @cached_property
    def details(self) -> dict[str, Any]:
        output = self.output
        has_ids = all(self.get_side(role).ids is not None for role in (self.row_role, self.column_role))
        if isinstance(output, SimilarityMatrix):
            return {"lower_is_better": output.lower_is_better, "has_ids": has_ids}
        cosines = {
            role: _compute_mean_cosine(output.matrices[role].values) for role in (self.row_role, self.column_role)
        }
        details = {
            "similarity": output.similarity,
            "lower_is_better": output.similarity == "l2",
            "mean_cosine": cosines,
            "has_ids": has_ids,
        }
        return details | ({"encoder": output.encoder} if output.encoder else {})

    def to_stored_scores(self, scores: Scores, items: RankedItems, keeps_all_digits: bool) -> Array:
        """The scores to store for items that the ranker found in `scores`."""
        if not isinstance(scores, Product) or not isinstance(self.output, Embeddings):
            return items.scores
        if self.output.similarity == "cosine" and not keeps_all_digits:
            # Further digits of a top score are rounding noise, which takes space to store.
            return items.scores.round(7)
        # Multiplied by `unit`, a float32 score would not be accurate to the digits that it shows.
        is_cosine = self.output.similarity == "cosine"
        exact = items.scores if is_cosine else scores.compute_exact(items.queries, items.items)
        exact = scores.quantize(exact) * scores.tolerance * scores.unit
        return np.asarray(-np.sqrt(np.maximum(-exact, 0)) if self.output.similarity == "l2" else exact)


def _start_workers(
    device: str | None, matrices: list[Matrix], context: ExecutionContext
) -> AbstractContextManager[Workers]:
    """In order of precedence: the `device` option, a Dask scheduler, the device of CUDA tensors, local threads."""
    if device is None and not context.scheduler:
        device = next((str(m.values.device) for m in matrices if not isinstance(m.values, np.ndarray)), None)
    if device is not None and str(device) != "cpu":
        return start_device_workers(str(device))
    return connect_cluster_workers(context.scheduler) if context.scheduler else start_local_workers(context.threads)


def _compute_mean_cosine(values: Any) -> float | None:
    """Between different rows of a sample: 1 where the model has collapsed to a point."""
    sample = np.asarray(as_array(values[:: -(-len(values) // COSINE_SAMPLE_SIZE)]), np.float64)
    size = len(sample)
    total = (sample / np.linalg.norm(sample, axis=1, keepdims=True)).sum(axis=0)
    return round(float(total @ total - size) / (size * (size - 1)), 6) if size > 1 else None
