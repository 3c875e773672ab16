"""Creating a store's file, so that neither a crash nor a concurrent process leaves a partial one."""

import hashlib
import os
import tempfile
import zlib
from contextlib import ExitStack, suppress
from pathlib import Path
lazy import fcntl

import duckdb

from rprec.storage import schema
from rprec.storage.engine import Engine
from rprec.storage.wal import get_wal_path, provide_wal_directory
from rprec.utils.files import get_cache_directory, open_descriptor, replace_atomically
from rprec.version import __version__

_EMPTY_STORE_BY_VERSION: dict[int, bytes] = {}


def is_initialized(path: Path) -> bool:
    # An empty file, such as mktemp creates, counts as absent.
    return path.exists() and path.stat().st_size > 0


def build_empty_store(engine: Engine) -> bytes:
    """The content of a store file of the current format with no rows."""
    version = len(schema.list_migrations())
    if version not in _EMPTY_STORE_BY_VERSION:
        _EMPTY_STORE_BY_VERSION[version] = _read_cached_store() or _build_and_cache_store(engine)
    return _EMPTY_STORE_BY_VERSION[version]


def _get_cache_path() -> Path:
    """Running the migrations and binding the views takes longer than a small job, so the result is cached."""
    migrations = [migration.read_text(encoding="utf-8") for migration in schema.list_migrations()]
    key = repr((__version__, duckdb.__version__, migrations, schema.read_definitions()))
    return get_cache_directory() / f"empty-store-{hashlib.sha256(key.encode()).hexdigest()[:16]}.zlib"


def _read_cached_store() -> bytes | None:
    # zlib's checksum rejects a damaged file. RuntimeError means that there is no home directory.
    with suppress(OSError, RuntimeError, zlib.error):
        return zlib.decompress(_get_cache_path().read_bytes())
    return None


def _build_and_cache_store(engine: Engine) -> bytes:
    with tempfile.TemporaryDirectory() as directory, provide_wal_directory(path := Path(directory, "empty.duckdb")):
        attach_new_store(engine, str(path))
        engine.get_control_session().run("storage/checkpoint")
        engine.get_control_session().run("storage/detach")
        content = path.read_bytes()
    with suppress(OSError, RuntimeError), replace_atomically(_get_cache_path()) as temporary_path:
        temporary_path.write_bytes(zlib.compress(content, 1))
    return content


def attach_new_store(engine: Engine, path: str) -> None:
    try:
        engine.get_control_session().run("storage/attach_new", path=path)
        with engine.open_session() as session:
            schema.migrate(session, 0)
    except BaseException:
        engine.stop()
        raise


def create_store(path: Path, content: bytes) -> None:
    """Does nothing if another process creates the store first."""
    with replace_atomically(path, durable=True, rename=_link_if_absent) as temporary_path:
        temporary_path.write_bytes(content)


def _link_if_absent(source: Path, path: Path) -> None:
    with ExitStack() as stack:
        # Windows and some network file systems cannot lock a directory.
        with suppress(ImportError, OSError):
            fcntl.flock(stack.enter_context(open_descriptor(path.parent)), fcntl.LOCK_EX)
        if is_initialized(path):
            return
        # The log of a store that crashed and was deleted would be replayed into the new one.
        get_wal_path(path).unlink(missing_ok=True)
        try:
            # Unlike a rename, a link never replaces a store, even without the directory lock.
            os.link(source, path)
        except OSError:
            if not is_initialized(path):
                source.replace(path)
