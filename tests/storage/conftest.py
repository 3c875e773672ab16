import gzip
import multiprocessing
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest

from rprec.storage import schema

_HOLDER_SCRIPT = """
import sys, duckdb
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="session")
def hold_store():
    """Holds a store open for the length of a `with`, in another process unless `in_process`. Yields that process."""

    @contextmanager
    def hold_store(read_only=False, in_process=False, path="rprec.duckdb"):
        if in_process:
            with duckdb.connect(path, read_only=read_only) as connection:
                yield connection
            return
        command = [sys.executable, "-c", _HOLDER_SCRIPT, path, str(read_only)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline(), "the store could not be opened"
            yield process

    return hold_store


@pytest.fixture
def fork():
    """Starts a function in a forked process, which is ended with the test."""
    started = []

    def fork(function, *arguments):
        started.append(multiprocessing.get_context("fork").Process(target=function, args=arguments))
        started[-1].start()
        return started[-1]

    yield fork
    for process in started:
        process.kill()
        process.join()


@pytest.fixture(scope="session")
def query():
    """Rows from a store, read with DuckDB alone."""

    def query(text, path="rprec.duckdb"):
        with duckdb.connect(str(path), read_only=True) as connection:
            return connection.execute(text).fetchall()

    return query


@pytest.fixture
def tiny(db):
    """A store with the dataset "tiny", whose queries q1 and q2 have the relevant items a, b and c."""
    db.add_dataset("tiny", {"q1": {"a": 1, "b": 1}, "q2": {"c": 1}})
    return db


@pytest.fixture(scope="session")
def lists():
    """Rankings for "tiny" by their R-precision, which is the mean of hits / 2 on q1 and hits / 1 on q2."""
    return {
        1.0: {"q1": ["a", "b"], "q2": ["c", "a"]},
        0.75: {"q1": ["a", "c"], "q2": ["c", "a"]},
        0.5: {"q1": ["a", "b"], "q2": ["a", "c"]},
        0.25: {"q1": ["c", "a"], "q2": ["a", "c"]},
    }


@pytest.fixture(scope="session")
def r_precisions(query):
    """The stored R-precision of each run."""

    def r_precisions(path="rprec.duckdb"):
        rows = query("select concat_ws('@', run, step), value from leaderboard where metric = 'Rprec'", path)
        assert len(dict(rows)) == len(rows)
        return dict(rows)

    return r_precisions


@pytest.fixture
def unpack_store():
    """Unpacks the fixture store of a format, and returns its path."""

    def unpack_store(name="rprec.duckdb", fixture="format_1.duckdb.gz"):
        archive = Path(__file__).parent.parent / "fixtures" / fixture
        Path(name).write_bytes(gzip.decompress(archive.read_bytes()))
        return Path(name)

    return unpack_store


@pytest.fixture
def add_migration(monkeypatch, tmp_path):
    """Makes this rprec a later one, with one more migration."""

    def add_migration(text):
        earlier = schema.list_migrations()
        file = tmp_path / f"{len(earlier) + 1:04}_later.sql"
        file.write_text(text, encoding="utf-8")
        monkeypatch.setattr(schema, "list_migrations", lambda: [*earlier, file])
        return file

    return add_migration
