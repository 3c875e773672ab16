"""Counting on a torch device. One product serves both directions, and ties need no second pass."""

import math

import numpy as np
import torch

from rprec.ranking.gpu.tensors import (
    LOWEST_SCORE,
    Tensor,
    get_memory_budget,
    get_vector_bytes,
    restore_infinity,
    to_host,
    to_tensor,
    write_tile,
)
from rprec.ranking.gpu.top_k import select_top_columns, sort_columns
from rprec.ranking.relevance import RankedBatch, RankedItems
from rprec.ranking.scores import Scores
from rprec.ranking.targets import Targets
from rprec.ranking.ties import invert_permutation
from rprec.ranking.tiles import round_up, split_evenly
from rprec.ranking.workers import Workers
from rprec.utils.arrays import Array
from rprec.utils.progress import track_progress

# Columns are compared and reduced in groups of this size, whose count fits in a byte.
GROUP_SIZE = 128
# Upper bounds, temporary tensors included: for an element of a tile, and for a target or a top item of a query.
TILE_ELEMENT_BYTES = 32
SLOT_BYTES = 96


def count_on_device(
    scores: Scores, sides: list[Targets | None], top_k: int, workers: Workers
) -> list[RankedBatch | None]:
    device = workers.device
    rows, columns = (
        invert_permutation(side.item_ties) if side else np.arange(length)
        for length, side in zip(scores.shape, sides[::-1], strict=True)
    )
    counters = [
        _DeviceCounter(side, *orders, top_k, scores.tolerance, device) if side else None
        for side, orders in zip(sides, [(rows, columns), (columns, rows)], strict=True)
    ]
    tile_size = _choose_tile_size(scores, top_k, device)
    row_slices, column_slices = (split_evenly(length, tile_size, alignment=GROUP_SIZE) for length in scores.shape)
    max_height, max_width = (round_up(slices[0].stop, GROUP_SIZE) for slices in (row_slices, column_slices))
    buffer = torch.empty(max_height * max_width, dtype=torch.float64, device=device)
    with track_progress("Ranking", len(row_slices) * len(column_slices)) as advance:
        for row_slice in row_slices:
            for column_slice in column_slices:
                block = scores.select_block(rows[row_slice], columns[column_slice])
                height, width = block.shape
                tile = buffer[: round_up(height, GROUP_SIZE) * round_up(width, GROUP_SIZE)]
                tile = tile.view(round_up(height, GROUP_SIZE), -1)
                tile[height:], tile[:, width:] = -torch.inf, -torch.inf
                write_tile(block, tile[:height, :width])
                if counters[0]:
                    counters[0].add_tile(tile[:height], row_slice, column_slice)
                if counters[1]:
                    counters[1].add_tile(tile.T[:width], column_slice, row_slice)
                advance(1)
    buffer = tile = None
    return [counter.create_batch() if counter else None for counter in counters]


def _choose_tile_size(scores: Scores, top_k: int, device: str | None) -> int:
    budget = get_memory_budget(device)
    row_bytes = 2 * get_vector_bytes(scores) + SLOT_BYTES * (top_k + GROUP_SIZE)
    size = min(math.isqrt(max(budget, 0) // TILE_ELEMENT_BYTES), budget // (2 * row_bytes))
    return max(GROUP_SIZE, size - size % GROUP_SIZE)


class _DeviceCounter:
    """One direction. Queries are indexed in `query_order`, and items by their tie numbers."""

    def __init__(
        self, targets: Targets, query_order: Array, item_order: Array, top_k: int, tolerance: float, device: str | None
    ) -> None:
        self.targets, self.item_order, self.tolerance = targets, item_order, tolerance
        self.query_indices = invert_permutation(query_order)
        self.has_target = (targets.positions >= 0)[query_order]
        excluded_queries, excluded_items = targets.excluded_pairs.T
        self.excluded_pairs = np.column_stack([self.query_indices[excluded_queries], targets.item_ties[excluded_items]])
        top_shape = len(query_order), min(top_k, len(item_order))
        state_bytes = SLOT_BYTES * (math.prod(top_shape) + targets.scores.size)
        # State that does not fit stays on the host, and each tile copies its part.
        self.device = device if state_bytes <= get_memory_budget(device) else "cpu"
        self.scores = to_tensor(targets.scores[query_order], self.device).clamp(min=LOWEST_SCORE)
        self.items = to_tensor(targets.ties[query_order], self.device).long()
        self.ranks = torch.zeros_like(self.items)
        self.top_scores = torch.full(top_shape, -torch.inf, dtype=torch.float64, device=self.device)
        self.top_items = torch.zeros(top_shape, dtype=torch.int64, device=self.device)

    def add_tile(self, tile: Tensor, queries: slice, items: slice) -> None:
        """A query's tiles must be added in the order of their items."""
        start, stop = [queries.start, items.start], [queries.stop, items.stop]
        excluded = self.excluded_pairs[((self.excluded_pairs >= start) & (self.excluded_pairs < stop)).all(axis=1)]
        if len(excluded):
            tile[tuple((excluded - start).T)] = -torch.inf
        scores, columns = self.scores[queries].to(tile.device), self.items[queries].to(tile.device) - items.start
        for slot, has_target in enumerate(self.has_target[queries].T):
            if not has_target.any():
                continue
            # Few queries use the last slots, and gathering their rows is cheaper than a pass over all.
            rows = slice(None) if has_target.mean() > 0.25 else np.flatnonzero(has_target)
            counts = _count_preceding(tile[rows], scores[rows, slot], columns[rows, slot], self.tolerance)
            self.ranks[queries][rows, slot] += counts.to(self.device)
        self._update_top_items(tile, queries, items.start)

    def create_batch(self) -> RankedBatch:
        """Where the counts contradict the top items, as within a chain of near ties, the query is left to sorting."""
        top_scores, order = sort_columns(self.top_scores, self.tolerance)
        top_items, top_k = self.top_items.gather(1, order), order.shape[1]
        top_items[top_scores == -torch.inf] = -1
        is_in_top = top_items.gather(1, (self.ranks - 1).clamp(0, top_k - 1)) == self.items
        is_below_top = self.scores <= top_scores[:, -1:] + self.tolerance
        is_consistent = torch.where(self.ranks > top_k, is_below_top & (self.items != top_items[:, -1:]), is_in_top)
        is_ranked = (is_consistent | self.scores.isnan()).all(dim=1)

        indices = to_tensor(self.query_indices, self.device)
        top_items, top_scores = top_items[indices], restore_infinity(top_scores[indices])
        queries, offsets = (top_items >= 0).nonzero(as_tuple=True)
        items = to_tensor(self.item_order, self.device)[top_items[queries, offsets]]
        top = RankedItems(*map(to_host, (queries.int(), items, offsets.int() + 1, top_scores[queries, offsets])))
        return self.targets.create_batch(to_host(is_ranked[indices]), to_host(self.ranks[indices]), top)

    def _update_top_items(self, tile: Tensor, queries: slice, first_item: int) -> None:
        top_k = self.top_items.shape[1]
        columns = select_top_columns(tile, top_k, self.tolerance, GROUP_SIZE)
        scores = torch.cat([self.top_scores[queries].to(tile.device), tile.gather(1, columns)], dim=1)
        items = torch.cat([self.top_items[queries].to(tile.device), columns + first_item], dim=1)
        kept = select_top_columns(scores, top_k, self.tolerance, group_size=1)
        self.top_scores[queries], self.top_items[queries] = scores.gather(1, kept), items.gather(1, kept)


def _count_preceding(tile: Tensor, scores: Tensor, columns: Tensor, tolerance: float) -> Tensor:
    """Count each row's elements that rank above its target, and the target itself if it is in the tile.

    A tie counts up to the target's column. So each group of columns has one bound, except the target's own group.
    """
    upper = (scores + tolerance)[:, None]
    lower = torch.nextafter(scores - tolerance, torch.full_like(scores, -torch.inf))[:, None]
    groups = tile.unflatten(1, (-1, GROUP_SIZE))
    target_groups = columns[:, None] // GROUP_SIZE
    bounds = torch.where(torch.arange(groups.shape[1], device=tile.device) < target_groups, lower, upper)
    counts = (groups > bounds[:, :, None]).view(torch.uint8).sum(dim=2, dtype=torch.uint8).sum(dim=1)

    group_columns = target_groups * GROUP_SIZE + torch.arange(GROUP_SIZE, device=tile.device)
    values = tile.gather(1, group_columns.clamp(0, tile.shape[1] - 1))
    is_counted = (group_columns <= columns[:, None]) & (group_columns >= 0) & (group_columns < tile.shape[1])
    return counts + (is_counted & (values > lower) & (values <= upper)).sum(dim=1)
