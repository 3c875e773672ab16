"""Keeping the processor's cores busy."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

PREFETCH_DEPTH = 6


def get_core_count() -> int:
    return os.process_cpu_count() or 1


def prefetch[T](items: Iterator[T]) -> Iterator[T]:
    """The same items, made a few steps early on another thread."""
    pool = ThreadPoolExecutor(1)
    try:
        for item in pool.map(next, repeat(items), repeat(None), buffersize=PREFETCH_DEPTH):
            if item is None:
                return
            yield item
    finally:
        pool.shutdown(cancel_futures=True)
