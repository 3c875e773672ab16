"""Ranks without sorting: a relevant item's rank is one more than the count of better scores."""

import numpy as np

from rprec.ranking.accumulator import MAX_NEAR_TIES, RankAccumulator
from rprec.ranking.scores import Scores
from rprec.ranking.targets import Targets
from rprec.ranking.tiles import (
    compare_rows,
    count_per_row,
    find_nonzero,
    fold_rows,
    round_up,
    split_evenly,
    take_rows,
)
from rprec.utils.arrays import Array

TILE_SIZE = 1024


def count_block(scores: Scores, sides: list[Targets | None], top_k: int) -> list[RankAccumulator | None]:
    """Process one block in tiles. `sides` has the targets of its rows and of its columns."""
    views = [scores, scores.transpose()]
    counters = [_BlockCounter(view, side, top_k) if side else None for view, side in zip(views, sides, strict=True)]
    write_tile = scores.create_tile_writer()
    buffer: Array = np.empty(TILE_SIZE * TILE_SIZE, scores.dtype)
    for rows in split_evenly(scores.shape[0], TILE_SIZE):
        for columns in split_evenly(scores.shape[1], TILE_SIZE):
            height, width = rows.stop - rows.start, columns.stop - columns.start
            tile = buffer[: round_up(height) * round_up(width)].reshape(round_up(height), -1)
            tile[height:], tile[:, width:] = np.nan, np.nan
            write_tile(rows, columns, tile[:height, :width])
            if counters[0]:
                counters[0].add_tile(tile, rows, columns)
            if counters[1]:
                counters[1].add_tile(tile.T, columns, rows)
    return [counter.finish_block() if counter else None for counter in counters]


class _BlockCounter:
    """One direction of one block. `rows` are query indices in the block, and `tile_rows` are indices in a tile."""

    def __init__(self, scores: Scores, targets: Targets, top_k: int) -> None:
        self.scores, self.targets = scores, targets
        self.accumulator = RankAccumulator(targets, top_k, scores)
        # Indexed by slot, then query. A score between a target's bounds is a near tie.
        self.lower: Array = (targets.scores.T - scores.error).astype(scores.dtype, "C")
        self.upper: Array = (targets.scores.T + scores.error).astype(scores.dtype, "C")
        # Arrays of queries, slots and items.
        self.near_ties: list[tuple[Array, Array, Array]] = []
        # Reused for each tile: Dask workers return freed memory to the system at once, and page faults are slow.
        self.mask_buffers: Array = np.empty((2, TILE_SIZE * TILE_SIZE), bool)
        self.row_buffer: Array = np.empty(TILE_SIZE * TILE_SIZE, scores.dtype)

    def add_tile(self, tile: Array, queries: slice, items: slice) -> None:
        if len(self.targets.excluded_pairs):
            tile[tuple(self.targets.select_block(queries, items).excluded_pairs.T)] = np.nan
        rows = np.arange(queries.start, queries.stop)
        thresholds, tile_rows, columns = self._find_candidates(tile, queries, rows, is_first=not items.start)
        values, columns = tile[tile_rows, columns], columns + items.start
        self.accumulator.candidates.append((rows[tile_rows].astype(np.int32), columns.astype(np.int32), values))

        # Scores above the top-k threshold are already in the candidate list, so only lower targets need a full scan.
        lower = np.where(self.accumulator.needs_full_sort[queries], np.nan, self.lower[:, queries])
        needs_scan = lower < thresholds
        reaches_target = values >= np.where(needs_scan, np.nan, lower).take(tile_rows, axis=1)
        slots, candidates = np.divmod(np.flatnonzero(reaches_target), len(tile_rows))
        self._count_candidates(rows[tile_rows[candidates]], slots, columns[candidates], values[candidates])
        self._scan_tile(tile, rows, needs_scan, items.start)
        if sum(len(near_rows) for near_rows, _, _ in self.near_ties) > TILE_SIZE * TILE_SIZE:
            self._resolve_near_ties()

    def finish_block(self) -> RankAccumulator:
        self.accumulator.prune_candidates()
        self._resolve_near_ties()
        return self.accumulator

    def _find_candidates(self, tile: Array, queries: slice, rows: Array, is_first: bool) -> tuple[Array, Array, Array]:
        """Each query's top-k threshold, and where the tile reaches it. Maxima of column groups raise the threshold."""
        accumulator, group_count = self.accumulator, 2 * self.accumulator.top_k
        if not is_first:
            # Usually few scores reach the thresholds from earlier tiles, and only those can raise them.
            thresholds = accumulator.get_thresholds(queries)
            mask = compare_rows(np.greater_equal, tile, thresholds, self.mask_buffers[0])
            if np.count_nonzero(mask) <= group_count * len(rows):
                tile_rows, columns = find_nonzero(mask)
                maxima = np.full(len(rows) * group_count, -np.inf, tile.dtype)
                np.maximum.at(maxima, tile_rows * group_count + columns % group_count, tile[tile_rows, columns])
                accumulator.update_top_scores(queries, maxima.reshape(-1, group_count))
                return thresholds, tile_rows, columns
        accumulator.update_top_scores(queries, fold_rows(np.fmax, tile, group_count)[: len(rows)])
        thresholds = accumulator.get_thresholds(queries)
        mask = compare_rows(np.greater_equal, tile, thresholds, self.mask_buffers[0])
        return thresholds, *self._find_sparse(mask, rows, group_count + MAX_NEAR_TIES)

    def _count_candidates(self, rows: Array, slots: Array, items: Array, values: Array) -> None:
        is_better = values > self.upper[slots, rows]
        np.add.at(self.accumulator.better_counts, (rows[is_better], slots[is_better]), np.int32(1))
        self.near_ties.append((rows[~is_better], slots[~is_better], items[~is_better]))

    def _scan_tile(self, tile: Array, rows: Array, needs_scan: Array, first_item: int) -> None:
        # Gathering rows is cheap in a row-major tile, and expensive in a transposed one.
        is_dense = needs_scan.mean(axis=1) > (0.6 if tile.flags.c_contiguous else 0.1)
        for slot in np.flatnonzero(is_dense):
            self._scan_rows(tile, rows, np.full(len(rows), slot), needs_scan[slot], first_item)
        slots, tile_rows = np.nonzero(needs_scan & ~is_dense[:, None])
        for start in range(0, len(tile_rows), TILE_SIZE):
            part = slice(start, start + TILE_SIZE)
            gathered = take_rows(tile, tile_rows[part], self.row_buffer)
            self._scan_rows(gathered, rows[tile_rows[part]], slots[part], True, first_item)

    def _scan_rows(self, tile: Array, rows: Array, slots: Array, is_selected: Array | bool, first_item: int) -> None:
        """Compare each selected row of the tile with one target."""
        lower, upper = (np.where(is_selected, bounds[slots, rows], np.nan) for bounds in (self.lower, self.upper))
        is_better = compare_rows(np.greater, tile, upper, self.mask_buffers[0])
        is_near = compare_rows(np.greater_equal, tile, lower, self.mask_buffers[1])
        is_near ^= is_better
        self.accumulator.better_counts[rows, slots] += count_per_row(is_better)[: len(rows)]
        tile_rows, columns = self._find_sparse(is_near, rows, MAX_NEAR_TIES)
        self.near_ties.append((rows[tile_rows], slots[tile_rows], columns + first_item))

    def _resolve_near_ties(self) -> None:
        """Compare each near tie exactly. A target that is a near tie of itself has passed the error bound."""
        if not self.near_ties:
            return
        targets, accumulator, tolerance = self.targets, self.accumulator, self.scores.tolerance
        rows, slots, items = (np.concatenate(column) for column in zip(*self.near_ties, strict=True))
        self.near_ties = []
        is_target = items == targets.items[rows, slots]
        accumulator.is_verified[rows[is_target], slots[is_target]] = True
        is_kept = ~is_target & ~accumulator.needs_full_sort[rows]
        rows, slots, items = rows[is_kept], slots[is_kept], items[is_kept]
        exact, target_scores = self.scores.compute_exact(rows, items), targets.scores[rows, slots]
        wins_tie = targets.item_ties[items] < targets.ties[rows, slots]
        is_better = np.where(wins_tie, exact >= target_scores - tolerance, exact > target_scores + tolerance)
        np.add.at(accumulator.better_counts, (rows[is_better], slots[is_better]), np.int32(1))

    def _find_sparse(self, mask: Array, rows: Array, max_count: int) -> tuple[Array, Array]:
        """The mask's nonzero elements. In a dense mask, rows with more than `max_count` are left to the full sort."""
        if np.count_nonzero(mask) > len(rows) * max_count // 4:
            dense_rows = np.flatnonzero(count_per_row(mask) > max_count)
            self.accumulator.needs_full_sort[rows[dense_rows]] = True
            mask[dense_rows] = False
        return find_nonzero(mask)
