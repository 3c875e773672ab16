"""Sorting whole rows on a torch device, for any number of relevant items."""

from collections.abc import Iterator

import numpy as np
import torch

from rprec.ranking.gpu.tensors import (
    Tensor,
    get_memory_budget,
    get_vector_bytes,
    restore_infinity,
    to_host,
    to_tensor,
    write_tile,
)
from rprec.ranking.gpu.top_k import sort_columns
from rprec.ranking.relevance import RankedBatch, RankedItems, RelevanceIndex
from rprec.ranking.rows import split_rows
from rprec.ranking.scores import Scores
from rprec.ranking.sorting import RankLimits
from rprec.ranking.ties import invert_permutation
from rprec.ranking.workers import Workers
from rprec.utils.arrays import Array

# An upper bound for each score, with the sort's temporary tensors and the result for a relevant item.
SORTED_ELEMENT_BYTES = 160


def sort_on_device(
    scores: Scores, relevance: RelevanceIndex, queries: Array, limits: RankLimits, workers: Workers
) -> Iterator[RankedBatch]:
    tie_order = invert_permutation(relevance.ties)
    # The tie number of each relevant item is its column.
    relevant_columns = relevance.ties[relevance.items].astype(np.int64)
    row_bytes = SORTED_ELEMENT_BYTES * len(tie_order) + get_vector_bytes(scores)
    for part in split_rows(len(queries), row_bytes, get_memory_budget(workers.device)):
        selected = relevance.select_queries(queries[part])
        matrix = _compute_matrix(scores.select_block(queries[part], tie_order), selected, workers.device)
        values, order = sort_columns(matrix, scores.tolerance)
        positions = _map_positions(selected, relevant_columns, matrix).gather(1, order)

        is_included = values > -torch.inf
        is_relevant = is_included & (positions >= 0)
        depths = to_tensor(limits.get_sort_depths(selected), matrix.device)[:, None]
        is_within_depth = torch.arange(matrix.shape[1], device=matrix.device) < depths
        is_relevant &= is_within_depth | (is_relevant.cumsum(dim=1, dtype=torch.int32) == 1)
        top, relevant = (
            _collect_items(mask, queries[part], tie_order, order, values)
            for mask in (is_included[:, : limits.top_k], is_relevant)
        )
        batch = RankedBatch(queries[part], top, relevant, to_host(positions[is_relevant]))
        del matrix, values, order, positions
        yield batch


def _compute_matrix(scores: Scores, relevance: RelevanceIndex, device: str | None) -> Tensor:
    matrix = torch.empty(scores.shape, dtype=torch.float64, device=device)
    column_bytes = get_vector_bytes(scores) + 16 * len(matrix)
    for columns in split_rows(scores.shape[1], column_bytes, get_memory_budget(device)):
        write_tile(scores.select_block(slice(None), columns), matrix[:, columns])
    excluded_queries, excluded_items = relevance.excluded_pairs.T
    matrix[excluded_queries, relevance.ties[excluded_items]] = -torch.inf
    return matrix


def _map_positions(relevance: RelevanceIndex, relevant_columns: Array, matrix: Tensor) -> Tensor:
    """For each element of `matrix`, its position in `relevance.items`, or -1 if it is not relevant."""
    # Queries of one class share their items, so each distinct range is expanded once.
    ranges, inverse = np.unique(np.column_stack([relevance.starts, relevance.stops]), axis=0, return_inverse=True)
    positions = np.full((len(ranges), matrix.shape[1]), -1, np.int32)
    for row, (start, stop) in zip(positions, ranges, strict=True):
        row[relevant_columns[start:stop]] = np.arange(start, stop)
    return to_tensor(positions, matrix.device)[inverse]


def _collect_items(mask: Tensor, queries: Array, tie_order: Array, order: Tensor, values: Tensor) -> RankedItems:
    rows, offsets = mask.nonzero(as_tuple=True)
    return RankedItems(
        to_host(to_tensor(queries, mask.device).int()[rows]),
        to_host(to_tensor(tie_order, mask.device)[order[rows, offsets]]),
        to_host(offsets.int() + 1),
        to_host(restore_infinity(values[rows, offsets])),
    )
