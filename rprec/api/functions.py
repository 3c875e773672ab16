"""Metrics of one list or one matrix, which need no store."""

from collections.abc import Iterable
from typing import Any, get_args

from rprec.core.options import Truncation, check_choice
from rprec.errors import InputError
lazy from rprec.ranking.diagonal import rank_diagonal
lazy from rprec.ranking.precomputed import check_numbers
lazy from rprec.readers import ReadOptions, read_matrix
lazy from rprec.utils.arrays import as_array


def r_precision(retrieved: Iterable[Any], relevant: Iterable[Any], truncation: Truncation = "strict") -> float:
    """The fraction of the R relevant items that are among the first R retrieved.

    A list shorter than R scores 0 under `strict`, and its hits over R under `pad`.
    """
    check_choice("truncation", truncation, get_args(Truncation.__value__))
    ranked_items, relevant_items = _to_list(retrieved), set(_to_list(relevant))
    r = len(relevant_items)
    if not r:
        raise InputError("R-precision is undefined for a query with no relevant item. Leave the query out.")
    if truncation != "pad" and len(ranked_items) < r:
        return 0.0
    return len(relevant_items.intersection(ranked_items[:r])) / r


def recall_at_k(sim_matrix: Any, k: int) -> tuple[float, float]:
    """R@K of rows to columns and of columns to rows, where row i belongs with column i."""
    values = as_array(read_matrix(sim_matrix, "sim_matrix", ReadOptions()).values)
    size = len(values)
    if values.shape != (size, size):
        raise InputError(
            f"sim_matrix must be square, and has shape {values.shape}. For other shapes use log_similarity."
        )
    if not hasattr(k, "__index__") or not 1 <= k <= size:
        raise InputError(f"k must be an integer from 1 to {size}, not {k!r}.")
    check_numbers(values, "sim_matrix")
    row_ranks, column_ranks = rank_diagonal(values)
    return float((row_ranks <= int(k)).mean()), float((column_ranks <= int(k)).mean())


def _to_list(values: Any) -> list[Any]:
    # Tensors hash by identity, so they must become plain numbers.
    items = values.tolist() if hasattr(values, "tolist") else values
    return [item.item() if hasattr(item, "item") else item for item in items]
