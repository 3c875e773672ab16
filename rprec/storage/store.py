"""Sessions and transactions on a store. No lock is held between operations."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

import duckdb

from rprec.errors import ReadOnlyStoreError, RprecError, StoreError, warn
from rprec.storage import creation, schema
from rprec.storage.engine import Engine, get_memory_limit, is_out_of_memory
from rprec.storage.locks import preserve_shared_lock, retry_while_locked
from rprec.storage.session import Session
from rprec.storage.wal import get_wal_path, provide_wal_directory

MEMORY = ":memory:"


class Store:
    """A method's `wait` is the lock timeout in seconds. None selects the store's default."""

    def __init__(self, path: str, wait: float, threads: int | None = None) -> None:
        self.label = path
        self.path = None if path == MEMORY else Path(path).expanduser().resolve()
        self.wait = wait
        self.threads = threads
        self._directory = str(self.path.parent).removesuffix(os.sep) + os.sep if self.path else None
        self._engine = Engine(has_in_memory_store=self.path is None)
        self._is_verified = False
        self._lock_owner_pid: int | None = None

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        if self.path is None:
            raise StoreError("A store in memory cannot be sent to another process. Give it a path.")
        return Store, (str(self.path), self.wait, self.threads)

    def start_in_background(self) -> None:
        """On a background thread, start DuckDB and build an empty store if one will be needed."""

        def initialize() -> None:
            # An error recurs on first use, where it can be reported.
            with suppress(RprecError, OSError, duckdb.Error), self._engine.mutex:
                self._start_engine()
                if not self.exists():
                    creation.build_empty_store(self._engine)

        # Read on this thread, since the other would wait for the GIL after every file.
        schema.read_definitions()
        threading.Thread(target=initialize).start()

    @contextmanager
    def read(self, wait: float | None = None, *, may_migrate: bool = True) -> Iterator[Session]:
        """A read-only session. A file of an older format is migrated first, or else a copy of it is."""
        if self.exists():
            with self._attach(wait, writable=False) as session:
                if schema.check_version(session, self.label) == len(schema.list_migrations()):
                    session.run("storage/begin_read_only")
                    yield session
                    return
            migrated = self if may_migrate and self.is_writable() else self.copy_to_memory()
            with migrated.hold_write_lock(wait):
                pass
        else:
            warn(f"There is no store at {self.label} yet.")
            migrated = Store(MEMORY, 0, self.threads)
        with migrated.read(wait) as session:
            yield session

    @contextmanager
    def write(self, wait: float | None = None, *, commit: bool = True) -> Iterator[Session]:
        """One transaction, which an error rolls back. The file is created or migrated as needed."""
        with (
            self.hold_write_lock(wait),
            self._translate_errors(),
            self._engine.open_session(self.threads, self._directory) as session,
        ):
            session.connection.begin()
            yield session
            if commit:
                session.connection.commit()

    @contextmanager
    def hold_write_lock(self, wait: float | None = None) -> Iterator[None]:
        """Hold the write lock, so that several transactions share one checkpoint."""
        with self._engine.mutex:
            if self._lock_owner_pid == os.getpid():
                yield
                return
            self._prepare_to_write(wait)
            with self._attach(wait, writable=True) as session:
                schema.migrate(session, schema.check_version(session, self.label))
                try:
                    self._is_verified, self._lock_owner_pid = True, os.getpid()
                    yield
                finally:
                    self._lock_owner_pid = None

    def copy_to_memory(self) -> Store:
        """A copy of the store in memory."""
        copy = Store(MEMORY, 0, self.threads)
        copy.label, copy._directory = self.label, self._directory
        with self._translate_errors():
            control = copy._engine.get_control_session()
            control.run("storage/attach_new", path=MEMORY)
            self._retry_attach(control, "storage/attach_original", None)
            try:
                control.run("storage/copy_original")
            finally:
                self._run_file_statement(control, "storage/detach_original")
        return copy

    def exists(self) -> bool:
        with self._translate_errors():
            return self.path is None or creation.is_initialized(self.path)

    def is_writable(self) -> bool:
        if self.path is None or not self.exists():
            return True
        # The mode bits are checked too, because os.access is always true for root.
        return all(os.access(path, os.W_OK) for path in (self.path, self.path.parent)) and bool(
            self.path.stat().st_mode & 0o222
        )

    def _prepare_to_write(self, wait: float | None) -> None:
        if self.path is None:
            return
        if not self.exists():
            with self._translate_errors():
                creation.create_store(self.path, creation.build_empty_store(self._engine))
            return
        # Attaching read-write could modify a file that is not an rprec store.
        if not self._is_verified:
            with self._attach(wait, writable=False) as session:
                schema.check_version(session, self.label)
        if not self.is_writable():
            raise ReadOnlyStoreError(f"{self.label} is read-only. Make it writable, or use another store.")

    def _start_engine(self) -> Session:
        if self.path is None and self._engine.connection is None:
            creation.attach_new_store(self._engine, MEMORY)
        return self._engine.get_control_session()

    @contextmanager
    def _attach(self, wait: float | None, writable: bool) -> Iterator[Session]:
        with self._engine.mutex, self._translate_errors(), ExitStack() as stack:
            control = self._start_engine()
            if self.path is not None:
                if writable:
                    stack.enter_context(provide_wal_directory(self.path))
                stack.callback(self._detach, control, self.path, writable)
                self._retry_attach(
                    control, "storage/attach" if writable else "storage/attach_read_only", wait, writable
                )
            yield stack.enter_context(self._engine.open_session(self.threads, self._directory))

    def _retry_attach(self, control: Session, statement: str, wait: float | None, writable: bool = False) -> None:
        assert self.path
        retry_while_locked(
            lambda: self._run_file_statement(control, statement, writable),
            self.path,
            self.label,
            timeout=self.wait if wait is None else wait,
            show_warning=wait is None,
        )

    def _detach(self, control: Session, path: Path, writable: bool) -> None:
        try:
            self._run_file_statement(control, "storage/detach", writable)
        except BaseException as error:
            self._engine.stop()
            if _is_interrupt(error) or not isinstance(error, duckdb.Error):
                raise
            # Committed transactions are in the write-ahead log, which the next writer checkpoints.
            warn(f"{self.label} could not be checkpointed, so keep {get_wal_path(path)} with it: {error}")

    def _run_file_statement(self, control: Session, statement: str, writable: bool = False) -> None:
        """Attach or detach. DuckDB refuses a read-write attach beside any other connection of this process."""
        assert self.path
        with nullcontext() if writable else preserve_shared_lock(self.path):
            control.run(statement, path=str(self.path))

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if _is_interrupt(error):
                raise KeyboardInterrupt from None
            if isinstance(error, BrokenPipeError) or not isinstance(error, duckdb.Error | OSError):
                raise
            if is_out_of_memory(error):
                raise StoreError(
                    f"DuckDB exceeded its memory limit of {get_memory_limit()}. Set RPREC_MEMORY to a larger size, "
                    f"as in RPREC_MEMORY=8GB.\n{str(error).partition('\n')[0]}"
                ) from error
            if "not a valid DuckDB database" in str(error):
                raise StoreError(f"{self.label} is not an rprec store. It was not modified.") from error
            raise StoreError(f"{self.label} could not be used, and nothing in it was lost: {error}") from error


def _is_interrupt(error: BaseException | None) -> bool:
    """DuckDB reports Ctrl-C as one of several exception types, depending on when it arrives."""
    if error is None:
        return False
    return (
        isinstance(error, KeyboardInterrupt | duckdb.InterruptException)
        or (isinstance(error, duckdb.Error | RuntimeError) and str(error).endswith("Query interrupted"))
        or _is_interrupt(error.__cause__)
    )
