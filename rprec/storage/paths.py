"""Paths as a store records them, so that it can be moved together with its files and shared without a user name."""

import hashlib
import os
import re
from pathlib import Path

import pyarrow as pa

from rprec.storage.session import Session

_ROOT = r"(?:/|\\|[A-Za-z]:\\)"


def make_relative(session: Session, path: str) -> str:
    """Relative to the store's directory if `path` is in or below it, and otherwise unchanged."""
    return path.removeprefix(session.directory or "")


def resolve_path(session: Session, path: str) -> str:
    return os.path.join(session.directory or "", path)  # noqa: PTH118 (several times faster for a large dataset)


def make_paths_relative(session: Session, files: pa.Table) -> pa.Table:
    return _replace_paths(files, [make_relative(session, path) for path in files["path"].to_pylist()])


def resolve_paths(session: Session, files: pa.Table) -> pa.Table:
    return _replace_paths(files, [resolve_path(session, path) for path in files["path"].to_pylist()])


def make_portable_source(session: Session, source: str) -> str:
    """`source` lists files with commas. A hash of its directory tells a file outside the store's from its namesakes."""
    paths = (make_relative(session, path) for path in re.split(f", (?={_ROOT})", source))
    return ", ".join(_hash_directory(path) if re.match(_ROOT, path) else path for path in paths)


def _hash_directory(path: str) -> str:
    name = Path(path).name
    return f"[{hashlib.md5(os.fsencode(path.removesuffix(name)), usedforsecurity=False).hexdigest()[:8]}]/{name}"


def _replace_paths(files: pa.Table, paths: list[str]) -> pa.Table:
    return files.set_column(files.column_names.index("path"), "path", pa.array(paths, pa.string())) if paths else files
