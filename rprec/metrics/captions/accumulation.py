"""Run the n-gram counter in threads and add up what each metric takes from the counts."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rprec.metrics.captions.corpus import Corpus, Images
from rprec.metrics.captions.ngrams import NgramCounter, NgramCounts


class Addition(NamedTuple):
    """`totals[indices] += values`, yet to be done."""

    totals: NDArray[Any]
    indices: NDArray[Any]
    values: NDArray[Any]


class Accumulator(Protocol):
    def compute_additions(self, counts: NgramCounts) -> list[Addition]: ...


def accumulate_ngrams(
    corpus: Corpus, images: Images, accumulators: Sequence[Accumulator], pool: Executor | None = None
) -> None:
    counter = NgramCounter(corpus, images)

    def compute_shard_additions(shard: int) -> list[Addition]:
        return [
            addition
            for counts in counter.count(shard)
            for accumulator in accumulators
            for addition in accumulator.compute_additions(counts)
        ]

    # Only this thread adds, and in the order of the shards, so rounding is the same in every run.
    for additions in (pool.map if pool else map)(compute_shard_additions, counter.shards):
        for addition in additions:
            np.add.at(*addition)
