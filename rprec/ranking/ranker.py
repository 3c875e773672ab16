"""Dividing the scores into blocks for the workers, and merging the results."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from rprec.ranking.accumulator import RankAccumulator
from rprec.ranking.counting import count_block
from rprec.ranking.partial_sorting import PartialSorter
from rprec.ranking.product import Product
from rprec.ranking.relevance import RankedBatch, RelevanceIndex
from rprec.ranking.rows import split_rows
from rprec.ranking.scores import Scores
from rprec.ranking.sorting import RankLimits, sort_exact_rows
from rprec.ranking.targets import Targets, compute_targets
from rprec.ranking.tiles import split_evenly
from rprec.ranking.workers import Workers
from rprec.utils.arrays import Array
from rprec.utils.progress import track_progress
lazy from rprec.ranking.gpu.counting import count_on_device
lazy from rprec.ranking.gpu.sorting import sort_on_device

# The size of one sorting task. Each reads the whole gallery, so it has as many rows as memory allows.
MAX_SORTED_ROWS = 384
MAX_SORTED_ELEMENTS = 1 << 24
# Below this, splitting the scores between workers costs more than it saves.
MIN_PARALLEL_ELEMENTS = 1 << 22


def rank_scores(
    scores: Scores, sides: list[RelevanceIndex | None], top_k: int, workers: Workers, depth: int | None = None
) -> Iterator[tuple[int, RankedBatch]]:
    """Rank the columns for each row (side 0) and the rows for each column (side 1), and yield `(side, batch)`.

    A `depth` is for classes, where no item occurs twice in `RelevanceIndex.items`. Relevant items below the top
    `max(depth, top_k, R)` may then be left out. Those below the top k have exact ranks but approximate scores, and
    near ties among them may be swapped. A query's first relevant item is always exact.
    """
    views = [scores, scores.transpose()]
    limits = RankLimits(min(top_k, max(scores.shape)), depth)
    targets = [compute_targets(view, side, workers) if side else None for view, side in zip(views, sides, strict=True)]
    count, sort = (count_on_device, sort_on_device) if workers.device else (_count_on_cpu, _sort_on_cpu)
    batches = count(scores, targets, limits.top_k, workers) if any(targets) else [None, None]
    for side, (view, relevance, batch) in enumerate(zip(views, sides, batches, strict=True)):
        if relevance is None:
            continue
        is_pending = np.ones(view.shape[0], bool)
        if batch:
            is_pending[batch.queries] = False
            yield side, batch
        if is_pending.any():
            with track_progress("Ranking", int(is_pending.sum())) as advance:
                for batch in sort(view, relevance, np.flatnonzero(is_pending), limits, workers):
                    yield side, batch
                    advance(len(batch.queries))


def _count_on_cpu(
    scores: Scores, sides: list[Targets | None], top_k: int, workers: Workers
) -> list[RankedBatch | None]:
    accumulators = [RankAccumulator(side, top_k, scores) if side else None for side in sides]
    blocks = _split_blocks(scores.shape, workers)

    def select_targets(block: tuple[slice, slice]) -> list[Targets | None]:
        return [side and side.select_block(*ranges) for side, ranges in zip(sides, (block, block[::-1]), strict=True)]

    calls = ((scores.select_block(*block), select_targets(block), top_k) for block in blocks)
    with track_progress("Ranking", len(blocks)) as advance:
        for block, parts in zip(blocks, workers.map(count_block, calls), strict=True):
            for accumulator, part, (queries, items) in zip(accumulators, parts, (block, block[::-1]), strict=True):
                if accumulator and part:
                    accumulator.add_block(part, queries, items.start)
            advance(1)
    return [
        accumulator.create_batch(view, side) if accumulator and side else None
        for accumulator, side, view in zip(accumulators, sides, (scores, scores.transpose()), strict=True)
    ]


def _split_blocks(shape: tuple[int, int], workers: Workers) -> list[tuple[slice, slice]]:
    """The longer side is split so that every worker gets the same number of blocks."""
    short_length, long_length = sorted(shape)
    short_slices = split_evenly(short_length, workers.block_size)
    part_count = -(-long_length // workers.block_size)
    while short_length * long_length > MIN_PARALLEL_ELEMENTS and part_count * len(short_slices) % workers.count:
        part_count += 1
    long_slices = split_evenly(long_length, workers.block_size, part_count)
    return list(product(short_slices, long_slices) if shape[0] == short_length else product(long_slices, short_slices))


def _sort_on_cpu(
    scores: Scores, relevance: RelevanceIndex, queries: Array, limits: RankLimits, workers: Workers
) -> Iterator[RankedBatch]:
    max_elements = min(MAX_SORTED_ELEMENTS, MAX_SORTED_ROWS * scores.shape[1])
    parts = [queries[part] for part in split_rows(len(queries), scores.shape[1], max_elements)]
    if isinstance(scores, Product) and limits.depth is not None and workers.shares_memory and len(parts) > 1:
        return workers.map(PartialSorter(scores, relevance, limits).sort_rows, zip(parts, strict=True))
    calls = ((scores.select_block(part, slice(None)), relevance.select_queries(part), part, limits) for part in parts)
    return workers.map(sort_exact_rows, calls)
