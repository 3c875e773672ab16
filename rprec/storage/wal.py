"""The location of DuckDB's write-ahead log."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def get_wal_path(path: Path) -> Path:
    """DuckDB treats the text from a `?` on as a URL query, and inserts the suffix before it."""
    head, separator, tail = str(path).partition("?")
    return Path(f"{head}.wal{separator}{tail}")


@contextmanager
def provide_wal_directory(path: Path) -> Iterator[None]:
    """Create the log's directory for the duration of the block, if a `?` makes it differ from that of `path`."""
    directory = get_wal_path(path).parent
    if directory == path.parent:
        yield
        return
    # The marker keeps other writers from removing the directory while it is in use.
    marker = directory / f".{os.urandom(6).hex()}"
    while not marker.exists():
        with suppress(FileNotFoundError):
            directory.mkdir(parents=True, exist_ok=True)
            marker.touch()
    try:
        yield
    finally:
        marker.unlink()
        with suppress(OSError):
            os.removedirs(directory)
