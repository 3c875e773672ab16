"""Atomic writes: a file or directory appears complete under its name, or not at all."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rprec.errors import InputError

# These name an open file descriptor, which may be redirected to a regular file.
_DESCRIPTOR_PATTERNS = ("/dev/std*", "/dev/fd/*", "/proc/*/fd/*")


@contextmanager
def replace_atomically(
    target: Path, *, durable: bool = False, rename: Callable[[Path, Path], object] = os.replace
) -> Iterator[Path]:
    """Yield an unused path beside `target`, at which the caller creates a file or a directory.

    It is renamed to `target` on success and deleted otherwise. `durable` also flushes it to the disk.
    """
    temporary_path = target.with_name(f".{target.name[:48]}.{os.urandom(6).hex()}.tmp")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield temporary_path
        if durable:
            _flush_to_disk(*temporary_path.rglob("*"), temporary_path)
        rename(temporary_path, target)
        if durable:
            _flush_to_disk(target.parent)
    finally:
        if temporary_path.is_dir():
            shutil.rmtree(temporary_path, ignore_errors=True)
        elif temporary_path.exists():
            temporary_path.unlink()


@contextmanager
def write_atomically(path: str | os.PathLike[str], store: Path | None = None) -> Iterator[Path]:
    """`replace_atomically` for an output path that the user gave, which may be a pipe but not `store`."""
    target = Path(path).expanduser()
    if target.resolve() == store:
        raise InputError(f"{path} is the store itself. Write to another file.")
    try:
        if _is_stream(target):
            yield target
        else:
            with replace_atomically(target.resolve()) as temporary_path:
                yield temporary_path
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error


@contextmanager
def open_descriptor(path: Path) -> Iterator[int]:
    """A read-only descriptor of a file or directory. Closing it releases this process's POSIX locks on `path`."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def get_cache_directory() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "rprec"
    return Path(os.environ.get("RPREC_CACHE") or default).expanduser()


def _is_stream(path: Path) -> bool:
    return any(map(path.full_match, _DESCRIPTOR_PATTERNS)) or path.is_fifo() or path.is_char_device()


def _flush_to_disk(*paths: Path) -> None:
    # Windows can neither open a directory nor flush a read-only descriptor.
    for path in paths if os.name == "posix" else ():
        with open_descriptor(path) as descriptor:
            os.fsync(descriptor)
