"""DuckDB's file lock: waiting for it, and keeping the one that another connection of this process holds."""

import os
import random
import re
import struct
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import fcntl

import duckdb

from rprec.errors import StoreBusyError, StoreError, format_option, warn

WARNING_DELAY_SECONDS = 1.0
# A separate generator, so that waiting never advances a training job's seeded one.
_JITTER = random.SystemRandom()
_DESCRIPTOR_MUTEX = threading.Lock()


def retry_while_locked(attach: Callable[[], None], path: Path, label: str, timeout: float, show_warning: bool) -> None:
    """Call `attach` until it succeeds or `timeout` seconds have elapsed. DuckDB has no lock timeout."""
    start_time = time.monotonic()
    while True:
        try:
            return attach()
        except (duckdb.IOException, duckdb.ResourceInUseException) as error:
            holder = _describe_lock_holder(error, path, label)
            if holder is None:
                raise
        elapsed = time.monotonic() - start_time
        if elapsed >= timeout:
            raise StoreBusyError(
                f"{label} is held by {holder}; gave up after {timeout:g} s.\n"
                f"Close that connection, or raise the timeout with {format_option('wait', 'SECONDS')}."
            )
        if show_warning and elapsed > WARNING_DELAY_SECONDS:
            warn(f"{label} is held by {holder}; waiting up to {timeout:g} s.")
            show_warning = False
        time.sleep(_JITTER.uniform(0.01, 0.1))


@contextmanager
def preserve_shared_lock(path: Path) -> Iterator[None]:
    """Keep the lock of this process's other read-only connections while the block closes a descriptor of `path`.

    Closing any descriptor of a file releases all of the process's POSIX locks on it, so the lock is taken again
    afterwards. On Linux an open file description lock, which that does not release, covers the interval.
    """
    if sys.platform == "win32":
        yield
        return
    with _DESCRIPTOR_MUTEX:
        for descriptor in _find_read_only_descriptors(path):
            _set_description_lock(descriptor, fcntl.F_RDLCK)
        try:
            yield
        finally:
            for descriptor in _find_read_only_descriptors(path):
                with suppress(OSError):
                    fcntl.lockf(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
                # Forked children would inherit this kind of lock.
                _set_description_lock(descriptor, fcntl.F_UNLCK)


def _find_read_only_descriptors(path: Path) -> list[int]:
    descriptors = []
    with suppress(OSError):
        file_status = path.stat()
        for descriptor in (int(entry.name) for entry in Path("/dev/fd").iterdir()):
            # Another thread may have closed it since the listing.
            with suppress(OSError):
                is_same_file = os.path.samestat(os.fstat(descriptor), file_status)
                if is_same_file and fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
                    descriptors.append(descriptor)
    return descriptors


def _set_description_lock(descriptor: int, lock_type: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            # A `struct flock` whose zero start and length mean the whole file.
            fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, struct.pack("h30x", lock_type))


def _describe_lock_holder(error: duckdb.Error, path: Path, label: str) -> str | None:
    """None if `error` is not about a lock. Raises if the file system has no locks."""
    if isinstance(error, duckdb.ResourceInUseException):
        return "another connection in this process"
    if match := re.search(r"(?:lock is held in|already open in)\s+(.*?\(PID \d+\))", str(error), re.DOTALL):
        return match[1]
    match = re.search(r'Could not set lock on file ".*": (.*?)(?:\. See also|$)', str(error))
    if match is None:
        return None
    # DuckDB also reports a failed lock call as a conflict with PID 0.
    if cause := _probe_locking(path.parent) if match[1].startswith("Conflicting lock") else match[1]:
        raise StoreError(
            f"{label} is on a file system that does not support file locks ({cause}). Keep the store on a local "
            "disk, or mount the file system with locking enabled."
        ) from error
    return "another process"


def _probe_locking(directory: Path) -> str | None:
    """The reason why a new file in `directory` cannot be locked, if there is one."""
    with suppress(OSError), tempfile.TemporaryFile(dir=directory) as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return error.strerror
    return None
