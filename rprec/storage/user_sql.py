"""The user's queries, which may read the store and files, and write to neither."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import duckdb
import pyarrow as pa

from rprec.errors import InputError, format_examples
from rprec.storage.engine import is_out_of_memory
from rprec.storage.session import Session

# The patterns match the output of `_normalize_tokens`. The read-only transaction protects the store itself.
# Statement types are not enough: anything that contains a PIVOT is MULTI, and EXPLAIN ANALYZE runs its statement.
_QUERY = re.compile(
    r"(explain (analy[sz]e )?(\( (format|analy[sz]e) [^()]*\) )?)?(\( )*"
    r"(select|from|with|values|table|(un)?pivot\w*|desc(ribe)?|show|summarize) "
)
# COPY can be the body of a CTE.
_COPY_TO = re.compile(r" copy .*(?<! similar) to ")
# Table functions that write files or change the engine, and those that execute SQL which is built at run time.
_UNSAFE_CALL = re.compile(
    r' "?(enable_logging|enable_profiling|\w+_grammar_extension|\w+_external_resource(?:_type)?'
    r'|query|json_execute_serialized_sql)"? \( '
)
# DuckDB's parser treats these as spaces, and its tokenizer does not.
_UNICODE_SPACES = re.compile("[\u00a0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]")


def run_query(session: Session, text: str, parameters: Any = None) -> pa.Table:
    with _translate_query_errors(session):
        statements = session.connection.extract_statements(text)
        if len(statements) != 1:
            raise InputError(f"Give one query, not {len(statements)}.")
        _check_read_only(text)
        relation = session.connection.sql(text, params=parameters)
        return _deduplicate_column_names(relation.to_arrow_table())


def list_view_names(session: Session) -> list[str]:
    return [row["view_name"] for row in session.fetch_rows("export/views")]


def _check_read_only(text: str) -> None:
    tokens = _normalize_tokens(text)
    if call := _UNSAFE_CALL.search(tokens):
        raise InputError(f"SQL through rprec is read-only, so it cannot call {call[1]}(). Use a DuckDB client.")
    if not _QUERY.match(tokens.lstrip("; ")) or _COPY_TO.search(tokens):
        raise InputError(
            "SQL through rprec is read-only. `rprec export` writes files and `rprec rm` removes runs; "
            "for tables of your own, open the store with any DuckDB client."
        )


def _normalize_tokens(text: str) -> str:
    """The lower-cased tokens of `text`, each followed by one space, without comments and string literals."""
    text = _UNICODE_SPACES.sub(" ", text)
    content = text.encode()
    tokens = [
        # A quoted identifier stays one word.
        re.sub(r"\s+", "_", content[start:end].decode().strip().lower())
        for (start, token_type), (end, _) in pairwise([*duckdb.tokenize(text), (len(content), None)])
        if token_type not in (duckdb.token_type.comment, duckdb.token_type.string_const)
    ]
    return "".join(f"{token} " for token in tokens)


def _deduplicate_column_names(table: pa.Table) -> pa.Table:
    names = table.column_names
    return table.rename_columns(
        [f"{name}_{names[:index].count(name)}" if name in names[:index] else name for index, name in enumerate(names)]
    )


@contextmanager
def _translate_query_errors(session: Session) -> Iterator[None]:
    # Listed first, since an error aborts the transaction.
    views = list_view_names(session)
    try:
        yield
    except duckdb.Error as error:
        if isinstance(error, duckdb.InterruptException) or is_out_of_memory(error):
            raise
        hint = f"\nThe views are: {format_examples(views, 50)}." if isinstance(error, duckdb.CatalogException) else ""
        raise InputError(f"{error}{hint}") from error
