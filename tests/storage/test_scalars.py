"""The journal behind `log_scalars`: durability, visibility and `if_taken`."""

import math
import os
import signal
import warnings
from pathlib import Path

import pytest

import rprec
from rprec.storage import journal

ALL_SCALARS = "select run, step, name, value from scalars order by all"


def log_steps(db, steps, name="a", offset=0, **arguments):
    for step in steps:
        db.run(name, step=step, **arguments).log_scalars(loss=step + offset)


def make_rows(steps, name="a", offset=0):
    return [(name, step, "loss", step + offset) for step in steps]


def fetch_scalars(db):
    return [tuple(row.values()) for row in db.sql(ALL_SCALARS)]


def test_later_steps_do_not_open_the_store(db, hold_store, query):
    log_steps(db, [0])
    with hold_store(in_process=True), warnings.catch_warnings(action="error"):
        log_steps(db, range(1, 500))
        db.run("a", step=499).log_scalars(diverged=math.nan, limit=math.inf)
    db.close()
    assert query("select run, step, name, value from scalars where name = 'loss' order by all") == make_rows(range(500))
    assert query("select value::varchar from scalars where name != 'loss' order by all") == [("inf",), ("nan",)]
    assert not list(Path("rprec.duckdb.parked").iterdir())


def test_values_survive_a_kill_and_reach_merge(db, fork, cli, query):
    def train():
        log_steps(db, range(50))
        os.kill(os.getpid(), signal.SIGKILL)

    fork(train).join()
    before = Path("rprec.duckdb").read_bytes()
    cli("merge", "rprec.duckdb", "--db", "copy.duckdb")
    assert query(ALL_SCALARS, "copy.duckdb") == make_rows(range(50))
    assert Path("rprec.duckdb").read_bytes() == before
    assert fetch_scalars(db) == make_rows(range(50))


def test_normal_exit_replays_the_journal(db, fork, query):
    log_steps(db, [0], "parent")
    for process in [fork(log_steps, db, range(20), name) for name in "ab"]:
        process.join()
    assert query(ALL_SCALARS) == make_rows(range(20)) + make_rows(range(20), "b") + make_rows([0], "parent")


def test_commands_see_the_journal_beside_a_read_only_connection(db, hold_store):
    log_steps(db, range(5))
    with hold_store(read_only=True, in_process=True), warnings.catch_warnings(action="error"):
        assert fetch_scalars(rprec.open(wait=0)) == make_rows(range(5))
    assert fetch_scalars(db) == make_rows(range(5))


def test_no_value_is_lost_or_repeated_while_another_process_replays(db, fork):
    log_steps(db, [0], "z")
    writer = fork(log_steps, db, range(5000))
    while writer.is_alive():
        db.close()
    assert fetch_scalars(db) == make_rows(range(5000)) + make_rows([0], "z")


def test_large_journal_is_replayed_by_its_writer(db, monkeypatch, query):
    monkeypatch.setattr(journal, "REPLAY_BYTES", 2000)
    log_steps(db, range(100))
    assert 1 < len(query(ALL_SCALARS)) < 100


def test_truncated_record_loses_no_other(db):
    log_steps(db, range(2))
    [path] = Path("rprec.duckdb.parked").iterdir()
    path.write_bytes(path.read_bytes() + b'\n["a", 2, {}, {"lo')
    log_steps(db, [3])
    assert fetch_scalars(db) == make_rows([0, 1, 3])


def test_restart_keeps_the_earlier_values(db):
    log_steps(db, range(5))
    restarted = rprec.open()
    with pytest.warns(rprec.RprecWarning, match='kept as "a~1@2"'):
        log_steps(restarted, [2], offset=10)
    log_steps(restarted, range(3, 7), offset=10)
    with pytest.warns(rprec.RprecWarning, match=r'kept as "a~1@3"\. The same happened 1 more time\.'):
        rows = fetch_scalars(db)
    assert rows == make_rows(range(2)) + make_rows(range(2, 7), offset=10) + make_rows(range(2, 5), "a~1")


def test_replace_and_refuse(db):
    log_steps(db, range(3))
    log_steps(db, range(3), offset=10, if_taken="replace")
    log_steps(db, [2], offset=10, if_taken="refuse")
    with pytest.raises(rprec.InputError, match='"a@2" already has another value of loss'):
        log_steps(db, [2], if_taken="refuse")
    assert fetch_scalars(db) == make_rows(range(3), offset=10)


def test_long_run_is_listed_merged_and_removed(db, cli, query):
    log_steps(db, range(3000), meta={"lr": 0.5})
    assert "0, 1, ..., 2999 (3,000)" in cli("ls").stdout
    assert cli.rows("merge", "rprec.duckdb", "--db", "copy.duckdb")[0]["new_runs"] == 3000
    assert query(ALL_SCALARS, "copy.duckdb") == make_rows(range(3000))
    assert [row["name"] for row in cli.rows("rm", "a", "a@7")] == [f"a@{step}" for step in range(3000)]
    assert fetch_scalars(db) == []
