"""Formats, migrations, other clients. RPREC_TEST_OLD_PYTHON names an interpreter that has DuckDB 1.4."""

import hashlib
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pytest

import rprec
from rprec.storage import schema
from tests.fixtures import make_store
from tests.fixtures.make_store import load_sample

STORE = Path("rprec.duckdb")
IDENTIFIER_QUERIES = [
    "select name, fingerprint from rprec_tables.datasets order by all",
    "select output_id, protocol from rprec_tables.scorings order by all",
]
LATER = "alter table rprec_tables.runs add column note varchar;"


def execute(text):
    with duckdb.connect(STORE) as connection:
        connection.execute(text)


def create_newer_store(unpack_store):
    unpack_store()
    execute("insert into rprec_tables.migrations values (99, 'future', now())")


def create_sqlite_file(_):
    with closing(sqlite3.connect(STORE)) as connection:
        connection.execute("create table mine (n)")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (create_newer_store, "format 99, from a newer rprec"),
        (lambda _: execute("create table mine as select 1 as n"), "not an rprec store"),
        (lambda _: STORE.write_text("notes\n"), "not an rprec store"),
        (create_sqlite_file, "not an rprec store"),
    ],
    ids=["newer", "other DuckDB", "text", "SQLite"],
)
def test_other_files_are_refused_untouched(make, message, unpack_store, cli, samples):
    make(unpack_store)
    before = STORE.read_bytes()
    assert message in cli.error("ls")
    assert message in cli.error("eval", samples / "retrieval/qrels.txt", samples / "retrieval/run_a.txt")
    assert message in cli.error("merge", STORE, "--db", ":memory:")
    with pytest.raises(rprec.StoreError, match=message):
        rprec.open().run("a").log_scalars(loss=1)
    assert STORE.read_bytes() == before
    assert list(Path().iterdir()) == [STORE]


@pytest.mark.parametrize("is_older", [False, True], ids=["current", "older"])
def test_read_only_store_is_read_and_scored_in_a_copy(tiny, lists, cli, add_migration, is_older):
    tiny.run("a").log_rankings("tiny", lists[0.75], score=False)
    STORE.chmod(0o444)
    before = STORE.read_bytes()
    if is_older:
        add_migration(LATER)
    assert cli.values("score", "-m", "Rprec") == {"retrieval/Rprec": 0.75}
    assert cli.rows("sql", "select count(*) as n from rankings") == [{"n": 4}]
    assert "is read-only" in cli.error("rm", "a")
    assert STORE.read_bytes() == before


def test_migration_keeps_results_and_the_users_own_objects(unpack_store, add_migration, cli, query):
    unpack_store()
    execute("create table notes as select 'bm25' as run; create view mine as from leaderboard join notes using (run)")
    before = query("from mine order by all")
    add_migration(LATER)
    cli("ls")
    cli("ls")
    ledger = query("select version, name from rprec_tables.migrations order by all")
    assert ledger == [(number, file.name) for number, file in enumerate(schema.list_migrations(), start=1)]
    assert query("select distinct note from rprec_tables.runs") == [(None,)]
    assert query("from mine order by all") == before != []


def test_failing_migration_changes_nothing(unpack_store, add_migration, cli, contents):
    unpack_store()
    cli("ls")
    before = contents()
    add_migration(f"{LATER}\ndelete from rprec_tables.scores;\nselect error('it broke');")
    assert "it broke" in cli.error("ls")
    assert contents() == before


def test_merge_reads_an_older_store_without_migrating_it(unpack_store, add_migration, cli):
    before = unpack_store("old.duckdb").read_bytes()
    add_migration("create table rprec_tables.later (n integer);")
    assert cli.rows("merge", "old.duckdb")[0]["new_datasets"] == 5
    assert Path("old.duckdb").read_bytes() == before


def test_released_migrations_are_never_edited():
    """At a release: `(cd migrations && sha256sum *.sql) > tests/fixtures/migrations.sha256`."""
    pinned = (Path(make_store.__file__).parent / "migrations.sha256").read_text().splitlines()
    actual = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}" for file in schema.list_migrations()]
    assert pinned == actual[: len(pinned)]


@pytest.mark.parametrize("fixture", sorted(path.name for path in make_store.FIXTURE_DIRECTORY.glob("*.duckdb.gz")))
def test_store_of_each_format_opens_whole(unpack_store, db, query, fixture):
    unpack_store(fixture=fixture)
    identifiers = [query(text) for text in IDENTIFIER_QUERIES]

    def fetch_rows(text):
        return [tuple(row.values()) for row in db.sql(text)]

    annotations = load_sample("captions/coco.json")["annotations"]
    assert set(fetch_rows("select annotation, text from annotations where dataset = 'coco'")) == {
        (str(row["id"]), row["caption"]) for row in annotations
    }
    qrels, scores = load_sample("retrieval/qrels.json"), load_sample("retrieval/scores.json")
    assert set(fetch_rows("select query, item, score from rankings where run = 'bm25'")) == {
        (query, item, score) for query, items in scores.items() for item, score in items.items()
    }
    assert set(fetch_rows("select query, prediction from predictions where run = 'captioner'")) == {
        (str(row["image_id"]), row["caption"]) for row in load_sample("captions/generated.json")
    }
    assert {row["name"] for row in db.ls() if row["type"] == "run"} >= {*make_store.list_loggers(), "judge"}
    assert fetch_rows("select value from scalars where not isnan(value)") == [(0.83,)]

    def compute_r_precision(query):
        ranked = sorted(scores[query], key=scores[query].get, reverse=True)
        return len(qrels[query].keys() & ranked[: len(qrels[query])]) / len(qrels[query])

    images = load_sample("captions/images.npy")
    nearest = (load_sample("captions/run_b.npy") @ (images.T / np.linalg.norm(images, axis=1))).argmax(axis=1)
    found = np.mean(nearest == np.arange(36) // 3)
    expected = {
        ("bm25", "retrieval", "Rprec"): np.mean([compute_r_precision(query) for query in qrels if qrels[query]]),
        ("judge", "candidates", "Rprec-pool@5"): 2 / 3,
        **{(run, "t2i", "R@1"): found for run in ("clip@500", "matrix", "lists", "indices")},
    }
    assert [query(text) for text in IDENTIFIER_QUERIES] == identifiers
    everything = "select concat_ws('@', run, step), task, metric, value from leaderboard where metric != 'length'"
    stored = {row[:3]: row[3] for row in fetch_rows(everything)}
    assert {key: stored[key] for key in expected} == pytest.approx(expected)

    # The stored outputs still give the stored scores.
    execute(
        ";".join(f"delete from rprec_tables.{t}" for t in ("scores", "query_scores", "scorings", "query_statistics"))
    )
    db.score()
    again = {row[:3]: row[3] for row in fetch_rows(everything)}
    assert {key: again[key] for key in stored} == pytest.approx(stored)
    assert [query(text) for text in IDENTIFIER_QUERIES] == identifiers


_READ_ALL_SCRIPT = """
import json, duckdb
connection = duckdb.connect("rprec.duckdb", read_only=True)
calls = {"diff": "from diff('clip@0', 'clip@500')", "bleu": "select bleu(statistics, 4) from caption_statistics"}
macros = "select function_name from duckdb_functions() where database_name = 'rprec' and schema_name = 'main'"
views = "select view_name from duckdb_views() where database_name = 'rprec' and schema_name = 'main'"
queries = {name: calls[name] for name, in connection.execute(macros).fetchall()}
queries |= {name: f"from {name}" for name, in connection.execute(views).fetchall()}

def fetch_rows(query):
    try:
        rows = connection.execute(query).fetchall()
    except duckdb.Error as error:
        return f"failed: {error}"
    return sorted(repr([round(value, 9) if isinstance(value, float) else value for value in row]) for row in rows)

print(json.dumps([duckdb.__version__, {name: fetch_rows(query) for name, query in queries.items()}]))
"""


def test_duckdb_1_4_reads_every_view_and_macro(db):
    if not (old_python := os.environ.get("RPREC_TEST_OLD_PYTHON")):
        pytest.skip("RPREC_TEST_OLD_PYTHON does not name an interpreter that has DuckDB 1.4")
    make_store.fill_store(db)
    (version, old), (_, new) = (
        json.loads(subprocess.run([python, "-c", _READ_ALL_SCRIPT], stdout=subprocess.PIPE, check=True).stdout)
        for python in (old_python, sys.executable)
    )
    assert version.startswith("1.4.")
    assert {name: rows for name, rows in old.items() if isinstance(rows, str)} == {}
    assert all(old[name] for name in ("diff", "bleu", "leaderboard", "rankings", "failures"))
    assert old == new
