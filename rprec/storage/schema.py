"""The format version, and the migrations that upgrade a file to it."""

from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

import duckdb

from rprec.errors import StoreError
from rprec.storage.session import Session, get_utc_now


def _list_sql_files(directory: Traversable) -> list[Traversable]:
    return sorted((file for file in directory.iterdir() if file.name.endswith(".sql")), key=lambda file: file.name)


@cache
def list_migrations() -> list[Traversable]:
    """Migration n, counted from 1, takes a file from format n - 1 to format n."""
    return _list_sql_files(files("rprec.migrations"))


@cache
def read_definitions() -> str:
    """The views and macros."""
    directories = (files("rprec.sql") / name for name in ("internal", "views"))
    return "\n".join(
        file.read_text(encoding="utf-8") for directory in directories for file in _list_sql_files(directory)
    )


def check_version(session: Session, label: str) -> int:
    """Return the file's format version, or raise if this rprec does not support it."""
    try:
        version: int | None = session.fetch_one("storage/version")[0]
    except duckdb.CatalogException, duckdb.BinderException:
        version = None
    if version is None:
        raise StoreError(f"{label} is a DuckDB file, but not an rprec store. It was not modified.")
    if version > len(list_migrations()):
        raise StoreError(
            f"{label} has format {version}, from a newer rprec; this one reads up to format "
            f"{len(list_migrations())}. It was not modified; upgrade rprec to open it."
        )
    return version


def migrate(session: Session, version: int) -> None:
    """Apply each later migration in a transaction of its own."""
    connection = session.connection
    for number, migration in enumerate(list_migrations()[version:], start=version + 1):
        session.run("storage/set_directory", directory=session.directory)
        connection.begin()
        connection.execute(migration.read_text(encoding="utf-8"))
        session.insert("migrations", version=number, name=migration.name, applied_at=get_utc_now())
        if number == len(list_migrations()):
            # In the last transaction, so that a file at the current format always has its views.
            connection.execute(read_definitions())
        connection.commit()
