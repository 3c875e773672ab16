"""Running the files of `sql/` on one connection."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from typing import Any

import duckdb

# Lazy, so that a new store can be built while Arrow loads.
lazy import pyarrow as pa

from rprec.utils.sql_files import read_sql

SCHEMA = "rprec_tables"
STREAM_ROWS = 1 << 17
# DuckDB's row group size. Its threads compress one batch of this size each.
ROW_GROUP_ROWS = 122_880


@cache
def _split_statements(name: str) -> list[tuple[str, set[str]]]:
    """Each statement of a file with its parameters, since DuckDB binds one statement at a time."""
    return _parse_statements(read_sql(name))


def _parse_statements(script: str) -> list[tuple[str, set[str]]]:
    texts = [text for text in re.split(r";\s*$", script, flags=re.MULTILINE) if text.strip()]
    return [(text, set(re.findall(r"\$([a-z_]+)", text))) for text in texts]


def get_utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def iter_tables(reader: pa.RecordBatchReader) -> Iterator[pa.Table]:
    return (pa.Table.from_batches([batch]) for batch in reader)


class Session:
    """Keyword arguments are bound as `$parameters`; Arrow tables are visible under their keyword.

    `directory` is that of the store's file, with a trailing separator.
    """

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, threads: int | None = None, directory: str | None = None
    ) -> None:
        self.connection = connection
        self.threads = threads
        self.directory = directory
        # Lookups that stay valid for the duration of one transaction.
        self.cache: dict[Any, Any] = {}

    def run(self, name: str, /, **arguments: Any) -> None:
        with self._register_tables(arguments):
            self._execute(_split_statements(name), arguments)

    def fetch_table(self, name: str, /, **arguments: Any) -> pa.Table:
        return self._fetch_arrow(_split_statements(name), arguments)

    def fetch_compiled(self, script: str, /, **arguments: Any) -> pa.Table:
        """`fetch_table` for one statement that was assembled from several files."""
        return self._fetch_arrow(_parse_statements(script), arguments)

    def stream(self, name: str, /, **arguments: Any) -> Iterator[pa.Table]:
        [(text, parameters)] = _split_statements(name)
        relation = self.connection.sql(text, params={key: arguments[key] for key in parameters})
        return iter_tables(relation.to_arrow_reader(STREAM_ROWS))

    def fetch_rows(self, name: str, /, **arguments: Any) -> list[dict[str, Any]]:
        with self._register_tables(arguments):
            result = self._execute(_split_statements(name), arguments)
            columns = [column[0] for column in result.description]
            return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]

    def fetch_one(self, name: str, /, **arguments: Any) -> tuple[Any, ...]:
        """The only row of the result."""
        with self._register_tables(arguments):
            return self._execute(_split_statements(name), arguments).fetchall()[0]

    def insert(self, table: str, /, **row: Any) -> None:
        target = self.connection.table(f"{SCHEMA}.{table}")
        target.insert([row[column] for column in target.columns])

    def append(self, table: str, rows: pa.Table | Iterable[pa.Table], /, **constants: Any) -> None:
        """Add rows by column name. A column that is in neither `rows` nor `constants` is null."""
        tables = iter([rows] if isinstance(rows, pa.Table) else rows)
        first = next(tables, None)
        if first is None:
            return
        failures: list[BaseException] = []

        def iter_batches() -> Iterator[pa.RecordBatch]:
            # DuckDB would wrap a reader's error in its own, so it is kept here and raised below.
            try:
                yield from first.to_batches(ROW_GROUP_ROWS)
                for remaining in tables:
                    yield from remaining.to_batches()
            except BaseException as failure:
                failures.append(failure)

        columns = [
            duckdb.ColumnExpression(name)
            if name in first.column_names
            else duckdb.ConstantExpression(constants.get(name))
            for name in self.connection.table(f"{SCHEMA}.{table}").columns
        ]
        source = pa.RecordBatchReader.from_batches(first.schema, iter_batches())
        self.connection.from_arrow(source).select(*columns).insert_into(f"{SCHEMA}.{table}")
        if failures:
            raise failures[0]

    @contextmanager
    def with_settings(self, name: str) -> Iterator[None]:
        """With the settings of a file in `sql/settings/`. After an error, the next session resets them."""
        self.run(f"settings/{name}")
        yield
        self.run("settings/usual")

    def _fetch_arrow(self, statements: list[tuple[str, set[str]]], arguments: dict[str, Any]) -> pa.Table:
        """The last statement runs as a relation, which exports to Arrow without a copy."""
        *leading, (text, parameters) = statements
        with self._register_tables(arguments):
            self._execute(leading, arguments)
            return self.connection.sql(text, params={key: arguments[key] for key in parameters}).to_arrow_table()

    def _execute(self, statements: list[tuple[str, set[str]]], arguments: dict[str, Any]) -> duckdb.DuckDBPyConnection:
        """The connection holds the last result. Unlike a relation, this binds a statement only once."""
        for text, parameters in statements:
            self.connection.execute(text, {key: arguments[key] for key in parameters})
        return self.connection

    @contextmanager
    def _register_tables(self, arguments: dict[str, Any]) -> Iterator[None]:
        tables = [key for key, value in arguments.items() if hasattr(value, "to_batches")]
        for key in tables:
            self.connection.register(key, arguments[key])
        yield
        # After an error the transaction is aborted, and the names are dropped with its connection.
        for key in tables:
            self.connection.unregister(key)
