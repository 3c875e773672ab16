"""`rprec sql` reads the store and files, and writes to neither."""

from pathlib import Path

import pytest

import rprec

PIVOT = "(pivot (select 1 as n) on n)"
COPY = "copy (select 1) to 'notes.csv'"
WRITING_STATEMENTS = [
    "delete from rprec_tables.datasets",
    "with t as (delete from rprec_tables.datasets returning 1) from t",
    "select 1; drop view leaderboard",
    "create table mine as select 1",
    f"create table mine as {PIVOT}",
    "explain analyze delete from rprec_tables.datasets",
    "attach 'new.duckdb'",
    "export database 'exported'",
    "set memory_limit = '1MB'",
    "copy leaderboard to 'rprec.duckdb'",
    f"copy {PIVOT} to 'notes.csv'",
    f"explain analyze {COPY}",
    f"explain (analyze) {COPY}",
    f"with t as ({COPY}) select 1",
    f"(with t as materialized ( /* é */ {COPY.upper()}) select 'é')",
    f"with t as ({COPY}) pivot (select 1 as n) on n",
    f"explain analyze with t as ({COPY}) select 1",
    "with t as (\u200bcopy\u00a0leaderboard\u00a0to'notes.csv') select 1",
    "from enable_logging(storage_path='notes.csv')",
    """from system.main."ENABLE_LOGGING" /**/ (storage_path='notes.csv')""",
    "from enable_profiling(save_location='notes.csv')",
    "from query('from enable_' || 'logging(storage_path=''notes.csv'')')",
    f"from json_execute_serialized_sql(json_serialize_sql($$with t as ({COPY}) select 1$$))",
]
READING_STATEMENTS = {
    "from 'notes.csv'": [{"n": 7}],
    "-- copy to\nselect n from read_csv('notes.csv');": [{"n": 7}],
    "pivot (select 'x' as k, 3 as n) on k using max(n)": [{"x": 3}],
    "select 'copy t to x' as \"a copy t to x\", 'query(' as query": [
        {"a copy t to x": "copy t to x", "query": "query("}
    ],
    "select 'a' as copy where 'a' similar to 'a'": [{"copy": "a"}],
    "((select 1 as n)) union select 1": [{"n": 1}],
    "select(1)as n": [{"n": 1}],
}


def test_sql_writes_nothing(tiny, write):
    write("notes.csv", "n\n7\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for text in WRITING_STATEMENTS:
        with pytest.raises(rprec.InputError, match=r"read-only|one query"):
            tiny.sql(text)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_sql_reads_the_store_and_files(tiny, write):
    write("notes.csv", "n\n7\n")
    for text, expected in READING_STATEMENTS.items():
        assert tiny.sql(text).to_pylist() == expected
    for prefix in ("describe", "summarize", "explain", "explain analyze", "explain (format json)"):
        assert tiny.sql(f"{prefix} from datasets").to_pylist()


@pytest.mark.usefixtures("tiny")
def test_memory_error_names_the_variable(cli, monkeypatch):
    monkeypatch.setenv("RPREC_MEMORY", "20MB")
    message = cli.error("sql", "select len(list(range)) from range(20000000)")
    assert "20MB" in message
    assert "RPREC_MEMORY" in message
