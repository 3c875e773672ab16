"""Ranking on the workers of a Dask cluster."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from rprec.errors import RprecError, import_extra
from rprec.ranking.workers import Workers

# Larger than a local block, so that sending a block costs little beside ranking it.
REMOTE_BLOCK_SIZE = 32768
# For a cluster without workers, or a scheduler that does not answer. Dask restarts a dead worker sooner.
TIMEOUT_SECONDS = 20.0
POLL_INTERVAL_SECONDS = 1.0


@contextmanager
def connect_cluster_workers(scheduler: Any) -> Iterator[Workers]:
    """`scheduler` is an address, or a Dask client, which is left open."""
    distributed = import_extra("distributed", "cluster")
    try:
        client = scheduler
        if isinstance(scheduler, str):
            client = distributed.Client(scheduler, timeout=TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RprecError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    try:
        thread_count = _count_threads(client)
        if not thread_count:
            raise RprecError("The Dask scheduler has no workers. Start some with `dask worker ADDRESS`.")
        yield Workers(partial(_RemoteCall, client), thread_count, REMOTE_BLOCK_SIZE, shares_memory=False)
    except (
        OSError,
        ImportError,
        CancelledError,
        distributed.KilledWorker,
        distributed.client.ClosedClientError,
    ) as error:
        # A lost scheduler, which this reports, also surfaces as one of these errors.
        _count_threads(client)
        raise RprecError(
            f"The cluster could not rank: {error}\nEach worker needs rprec, enough memory, "
            "and the files at the same paths."
        ) from error
    finally:
        if client is not scheduler:
            client.close()


class _RemoteCall:
    """A Dask future that stops waiting when the cluster can no longer compute it."""

    def __init__(self, client: Any, function: Callable[..., Any], *arguments: Any) -> None:
        self.client = client
        # Bound beforehand, so that Dask does not search the arguments for its own tasks.
        self.future = client.submit(partial(function, *arguments), pure=False)

    def result(self) -> Any:
        last_seen = time.monotonic()
        while time.monotonic() - last_seen < TIMEOUT_SECONDS:
            with suppress(TimeoutError):
                return self.future.result(POLL_INTERVAL_SECONDS)
            if _count_threads(self.client):
                last_seen = time.monotonic()
        raise RprecError(
            f"The Dask cluster has had no workers for {TIMEOUT_SECONDS:g} seconds, and nothing was stored. "
            "Start some with `dask worker ADDRESS`, and try again."
        )


def _count_threads(client: Any) -> int:
    """Raises RprecError if the scheduler does not answer."""
    if client.status == "running":
        with suppress(OSError):
            return sum(client.nthreads(callback_timeout=TIMEOUT_SECONDS).values())
    raise RprecError("The Dask scheduler no longer answers, and nothing was stored. Restart it, and try again.")
