"""The in-memory DuckDB instance to which a store's file is attached for the duration of one operation."""

import ctypes
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakSet

import duckdb

from rprec.errors import InputError
from rprec.storage.session import Session
from rprec.utils.concurrency import get_core_count

# DuckDB spills to disk past its memory limit, so the limit depends on the thread count and not on the data.
MIN_MEGABYTES = 1000
MEGABYTES_PER_CORE = 200
FORK_TIMEOUT_SECONDS = 30.0


def get_memory_limit() -> str:
    return os.environ.get("RPREC_MEMORY") or f"{max(MIN_MEGABYTES, MEGABYTES_PER_CORE * get_core_count())}MB"


def is_out_of_memory(error: Exception) -> bool:
    """A commit and an Arrow stream wrap OutOfMemoryException in other types."""
    pattern = r"Out of Memory Error|Failed to commit: (could not|failed to) (allocate|pin)"
    return re.search(pattern, str(error).partition("\n")[0]) is not None


def connect_in_memory() -> duckdb.DuckDBPyConnection:
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        # A larger commit bypasses the write-ahead log. Detaching would checkpoint it anyway.
        "checkpoint_threshold": "1MB",
        "memory_limit": get_memory_limit(),
        "temp_directory": str(Path(tempfile.gettempdir(), f"rprec-{os.urandom(8).hex()}")),
        "python_enable_replacements": False,
    }
    try:
        return duckdb.connect(config=config)
    except duckdb.Error as error:
        raise InputError(f"DuckDB did not start: {error}\nRPREC_MEMORY takes a size such as 8GB.") from error


class Engine:
    """Connects on first use. A thread holds `mutex` for as long as it uses the engine."""

    def __init__(self, has_in_memory_store: bool) -> None:
        self.mutex = threading.RLock()
        self.has_in_memory_store = has_in_memory_store
        self.connection: duckdb.DuckDBPyConnection | None = None
        _FORK_HANDLER.register_engine(self)

    def get_control_session(self) -> Session:
        """The session that attaches and detaches."""
        if self.connection is None:
            self.connection = connect_in_memory()
        return Session(self.connection)

    @contextmanager
    def open_session(self, threads: int | None = None, directory: str | None = None) -> Iterator[Session]:
        """A session on the attached store. Closing it rolls back an uncommitted transaction."""
        with self.get_control_session().connection.cursor() as connection:
            session = Session(connection, threads, directory)
            try:
                session.run("storage/use", threads=threads or get_core_count())
                session.run("settings/usual")
                yield session
            except BaseException:
                # After Ctrl-C the query would otherwise continue, and closing would wait for it.
                connection.interrupt()
                raise

    def stop(self) -> None:
        """Close the connection and all attached files. The next use reconnects."""
        connection, self.connection = self.connection, None
        if connection is not None:
            with suppress(duckdb.Error):
                connection.close()


class _ForkHandler:
    """A forked child inherits an engine's mutexes and file descriptors, but none of its threads."""

    def __init__(self) -> None:
        self._mutex = threading.RLock()
        self._engines: WeakSet[Engine] = WeakSet()
        self._paused = threading.local()

    def register_engine(self, engine: Engine) -> None:
        with self._mutex:
            self._engines.add(engine)

    def pause_engines(self) -> None:
        with self._mutex:
            engines = list(self._engines)
        self._paused.engines = [engine for engine in engines if engine.mutex.acquire(timeout=FORK_TIMEOUT_SECONDS)]

    def resume_in_parent(self) -> None:
        for engine in vars(self._paused).pop("engines", ()):
            engine.mutex.release()

    def reset_in_child(self) -> None:
        self._mutex = threading.RLock()
        for engine in self._engines:
            engine.mutex = threading.RLock()
            # Leaked on purpose: the destructor would join threads that do not exist in the child.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(engine.connection))
            if not engine.has_in_memory_store:
                engine.connection = None
        # Cleared last, since this list may hold the only reference to an engine.
        vars(self._paused).clear()


_FORK_HANDLER = _ForkHandler()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_FORK_HANDLER.pause_engines,
        after_in_parent=_FORK_HANDLER.resume_in_parent,
        after_in_child=_FORK_HANDLER.reset_in_child,
    )
