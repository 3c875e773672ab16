"""Append-only files of scalars, one per process, which are replayed into the store in bulk.

A process appends to its `.journal` file. Sealing renames that to a `.scalars` segment, which no longer grows.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

OPEN_SUFFIX = ".journal"
SEALED_SUFFIX = ".scalars"
# Bounds the time and memory of one replay.
REPLAY_BYTES = 4 << 20
# Distinguishes equal process ids on different hosts.
_HOST_TOKEN = os.urandom(6).hex()


def append_record(directory: Path, record: object) -> bool:
    """Returns whether a replay is due. On return the record is in the kernel, so it survives `kill -9`."""
    path = directory / f"{_HOST_TOKEN}-{os.getpid()}{OPEN_SUFFIX}"
    # The leading newline separates the record from one that a full disk truncated.
    line = f"\n{json.dumps(record)}".encode()
    while True:
        try:
            with path.open("ab") as file:
                file.write(line)
                file.flush()
                status = os.fstat(file.fileno())
                # A journal that was sealed meanwhile may have been read already. Repeating a record is harmless.
                if os.path.samestat(status, path.stat()):
                    return status.st_size % REPLAY_BYTES < len(line)
        except FileNotFoundError:
            directory.mkdir(parents=True, exist_ok=True)


def list_open_journals(directory: Path) -> list[Path]:
    return list(directory.glob(f"*{OPEN_SUFFIX}"))


def seal_journals(directory: Path) -> None:
    """Each segment is named by the time of its last record, so that it sorts among the spooled submissions."""
    for path in list_open_journals(directory):
        with suppress(FileNotFoundError):
            path.rename(directory / f"{path.stat().st_mtime_ns:020}-{os.urandom(6).hex()}{SEALED_SUFFIX}")


def read_records(path: Path) -> Iterator[Any]:
    for line in path.read_bytes().splitlines():
        # A truncated line belongs to a call that did not return.
        with suppress(ValueError):
            yield json.loads(line)
