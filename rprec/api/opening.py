"""Opening a store."""

import os
from typing import Any

from rprec.errors import InputError
from rprec.storage.store import Store
lazy from rprec.api.database import Database
lazy from rprec.evaluation.transactions import TransactionManager

DEFAULT_PATH = "rprec.duckdb"
DEFAULT_WAIT = 60.0


def open(
    path: str | os.PathLike[str] | None = None,
    *,
    wait: float | None = None,
    park: bool = True,
    threads: int | None = None,
    scheduler: Any = None,
) -> Database:
    """A handle on the store at `path`, `$RPREC_DB` or ./rprec.duckdb. `":memory:"` keeps nothing.

    The file is made on the first write, and no lock is held between calls. A call waits up to `wait`
    seconds (`$RPREC_WAIT`, or 60) for a busy store, but with `park`, `add_dataset` and `log_*` park
    their work instead.
    `scheduler` is the address of a Dask scheduler, or a Dask client, to rank embeddings on.
    """
    if wait is None:
        wait = _get_default_wait()
    if not wait >= 0 or (threads is not None and threads < 1):
        raise InputError("wait must be 0 or more seconds, and threads 1 or more.")
    store = Store(os.fspath(path or os.environ.get("RPREC_DB") or DEFAULT_PATH), wait, threads)
    # The rest of rprec, NumPy and Arrow load meanwhile.
    store.start_in_background()
    return Database(TransactionManager(store, scheduler, allows_spooling=park))


def _get_default_wait() -> float:
    text = os.environ.get("RPREC_WAIT")
    try:
        return float(text) if text else DEFAULT_WAIT
    except ValueError:
        raise InputError(f"RPREC_WAIT takes a number of seconds, not {text!r}.") from None
