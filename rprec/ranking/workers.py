"""Where blocks are ranked: on this process's threads, or on a torch device. `cluster` adds Dask workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

lazy from threadpoolctl import threadpool_limits

from rprec.errors import import_extra
from rprec.utils.arrays import as_array
from rprec.utils.concurrency import get_core_count
lazy from rprec.ranking.gpu.tensors import move_to_device, use_device

# The maximum height and width of a block.
LOCAL_BLOCK_SIZE = 8192
DEVICE_BLOCK_SIZE = 1 << 20


@dataclass(frozen=True)
class Workers:
    """`submit(function, *arguments)` returns an object with `result()`. `device` is the name of a torch device."""

    submit: Callable[..., Any]
    count: int
    block_size: int
    shares_memory: bool = True
    device: str | None = None

    def load_values(self, values: Any) -> Any:
        """An array or a tensor in the form that these workers read fastest."""
        return move_to_device(values, self.device) if self.device else as_array(values)

    def map[T](self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Yield the results in order, with a bounded number of pending calls so that memory stays constant."""
        pending: deque[Any] = deque()
        for arguments in calls:
            pending.append(self.submit(function, *arguments))
            if len(pending) > 2 * self.count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def start_local_workers(threads: int | None) -> Iterator[Workers]:
    count = threads or get_core_count()
    pool = ThreadPoolExecutor(count)
    # With one single-threaded product on each thread, no core is idle while another one counts.
    with threadpool_limits(1, "blas"):
        try:
            yield Workers(pool.submit, count, LOCAL_BLOCK_SIZE)
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def start_device_workers(device: str) -> Iterator[Workers]:
    """Everything runs on the calling thread, and so on the CUDA stream that produced the tensors."""
    import_extra("torch", "encode")
    with use_device(device):
        yield Workers(_call_directly, 1, DEVICE_BLOCK_SIZE, device=device)


def _call_directly[T](function: Callable[..., T], *arguments: Any) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(function(*arguments))
    return future
