"""Locks and parking. RPREC_TEST_WRITERS sets how many processes log at once, as in `16x10`."""

import os
import pickle
import random
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import duckdb
import numpy as np
import pytest

import rprec
from rprec.evaluation import pipeline, transactions
from rprec.evaluation.spool import SubmissionSpool
from tests.fixtures import make_store

SPOOL = Path("rprec.duckdb.parked")
RPREC = "retrieval/Rprec"

pytestmark = pytest.mark.filterwarnings("ignore:.*is busy, so results are parked")


@pytest.fixture(autouse=True)
def shorten_spool_timeout(monkeypatch, request):
    if "fork" not in request.fixturenames:
        monkeypatch.setattr(transactions, "SPOOL_TIMEOUT_SECONDS", 0.01)


@pytest.mark.usefixtures("tiny")
def test_command_times_out_and_names_the_holder(cli, hold_store, monkeypatch):
    monkeypatch.setenv("RPREC_WAIT", "0.1")
    with hold_store() as holder:
        assert re.search(rf"held by .*\(PID {holder.pid}\); gave up after 0.1 s", cli.error("rm", "tiny"))
        with pytest.raises(rprec.RprecError, match=r"gave up after 0\.1 s"):
            rprec.open().ls()


@pytest.mark.usefixtures("tiny")
def test_command_waits_and_says_for_whom(hold_store):
    command = [sys.executable, "-m", "rprec", "rm", "tiny"]
    with hold_store(read_only=True) as holder:
        waiting = subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert f"(PID {holder.pid}); waiting up to 60 s" in waiting.stderr.readline()
    assert "tiny" in waiting.communicate()[0]
    assert waiting.returncode == 0


@pytest.mark.parametrize("in_process", [False, True], ids=["other process", "same process"])
@pytest.mark.parametrize("read_only", [False, True], ids=["read-write", "read-only"])
def test_logs_are_parked_and_replayed_once(tiny, lists, hold_store, cli, r_precisions, read_only, in_process):
    with hold_store(read_only, in_process):
        with pytest.warns(rprec.RprecWarning, match="parked in"):
            assert tiny.run("a").log_rankings("tiny", lists[0.75])[RPREC] == 0.75
        assert tiny.run("a").log_rankings(None, lists[0.25])[RPREC] == 0.25
    cli("ls")
    cli("ls")
    assert r_precisions() == {"a~1": 0.75, "a": 0.25}
    assert not list(SPOOL.iterdir())


def test_every_kind_of_log_gives_the_same_when_parked(db, hold_store, query):
    direct = rprec.open("direct.duckdb")
    for store in (direct, db):
        store.run("start").log_scalars(loss=1)
    make_store.add_datasets(direct)
    with hold_store():
        make_store.add_datasets(db)
        for name, log in make_store.list_loggers().items():
            expected = log(direct.run(name))
            assert expected
            assert log(db.run(name)) == pytest.approx(expected, nan_ok=True)
    db.close()
    for view in ("leaderboard", "query_scores", "rankings", "predictions", "scalars", "r_values"):
        assert repr(query(f"from {view} order by all")) == repr(query(f"from {view} order by all", direct.path))


@pytest.mark.usefixtures("tiny")
def test_new_handle_scores_only_where_it_can_read(lists, hold_store, cli, r_precisions):
    with hold_store(), pytest.warns(rprec.RprecWarning, match="has not read their dataset"):
        assert rprec.open().run("unscored").log_rankings("tiny", lists[0.5]) == {}
    with hold_store(read_only=True):
        assert rprec.open().run("scored").log_rankings("tiny", lists[1.0])[RPREC] == 1
        assert "leaves out 2 submissions still parked" in cli("ls").stderr
    cli("ls")
    assert r_precisions() == {"unscored": 0.5, "scored": 1}


def test_bad_input_is_refused_immediately_where_that_can_be_known(tiny, lists, hold_store):
    with hold_store(read_only=True):
        with pytest.raises(rprec.InputError, match="q1"):
            tiny.run("a").log_rankings("tiny", {"other": ["a"]})
        with pytest.raises(rprec.InputError, match='no dataset "typo"'):
            tiny.run("a").log_rankings("typo", lists[1.0])
        with pytest.raises(rprec.InputError, match="other content"):
            tiny.add_dataset("tiny", {"q1": {"c": 1}})
    assert not SPOOL.exists()


@pytest.mark.usefixtures("tiny")
def test_bad_parked_jobs_are_kept_and_reported(lists, hold_store, cli, r_precisions):
    with hold_store():
        for name, rankings in (("unknown ids", {"other": ["a"]}), ("damaged", lists[0.5]), ("fine", lists[1.0])):
            rprec.open().run(name).log_rankings("tiny", rankings)
    damaged = sorted(SPOOL.iterdir())[1] / "submission.json"
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:20])
    assert cli("ls").stderr.count("could not be stored, and are kept in") == 2
    assert r_precisions() == {"fine": 1}
    assert sum("could not be stored" in row["message"] for row in cli.rows("doctor")) == 2

    damaged.parent.with_suffix(".rejected").rename(damaged.parent)
    damaged.write_bytes(whole)
    cli("ls")
    assert r_precisions() == {"fine": 1, "damaged": 0.5}


@pytest.mark.usefixtures("tiny")
def test_parked_run_is_never_stored_against_another_dataset_of_its_name(lists, hold_store, cli, r_precisions):
    job = rprec.open()
    with hold_store():
        job.add_dataset("tiny", {"q1": {"c": 1}, "q2": {"a": 1}})
        assert job.run("a").log_rankings("tiny", lists[0.25])[RPREC] == 1
    assert cli("ls").stderr.count("other content") == 2
    assert r_precisions() == {}


def test_kill_between_commit_and_clean_up_repeats_nothing(tiny, lists, hold_store, fork, cli, r_precisions):
    with hold_store(in_process=True):
        rprec.open(wait=0).run("a").log_rankings("tiny", lists[0.5])
    shutil.copytree(SPOOL, "copy")

    def replay():
        SubmissionSpool.remove = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
        tiny.ls()

    (process := fork(replay)).join()
    assert (process.exitcode, len(list(SPOOL.iterdir()))) == (-signal.SIGKILL, 1)
    assert r_precisions() == {"a": 0.5}
    cli("rm", "a")
    # Even a copy that comes back, as from a backup, is known.
    shutil.copytree("copy", SPOOL, dirs_exist_ok=True)
    cli("ls")
    assert r_precisions() == {}
    assert not list(SPOOL.iterdir())


def run_during_ranking(monkeypatch, action):
    """Calls `action` once, when the next ranking starts."""
    original = pipeline.prepare_outputs

    def prepare_outputs(*arguments):
        monkeypatch.setattr(pipeline, "prepare_outputs", original)
        action()
        return original(*arguments)

    monkeypatch.setattr(pipeline, "prepare_outputs", prepare_outputs)


def test_dataset_can_be_replaced_during_ranking(db, monkeypatch):
    db.add_dataset("classes", ["x", "y", "x", "y"])
    run_during_ranking(
        monkeypatch, lambda: rprec.open(wait=0).add_dataset("classes", ["x", "x", "y", "y"], replace=True)
    )
    assert db.run("a").log_embeddings("classes", samples=np.eye(2)[[0, 0, 1, 1]])["neighbors/Rprec"] == 1


def test_dataset_can_be_added_during_ranking(db, samples, monkeypatch, query):
    run_during_ranking(monkeypatch, lambda: rprec.open(wait=0).add_dataset("first", ["x", "y", "x", "y"]))
    texts = np.load(samples / "captions/run_b.npy")
    prompts = ["A sliced pizza.", "A horse eats hay."]
    db.eval(samples / "captions/coco.json", generated=texts[[17, 35]], texts=texts, generated_ids=prompts)
    rows = query("select dataset, query_text from r_values where task = 'candidates'")
    assert [dataset for dataset, _ in rows] == ["coco", "coco"]


def test_no_lock_is_held_between_calls(tiny, lists, hold_store):
    tiny.run("a").log_rankings("tiny", lists[0.5])
    kept = [tiny.sql("from rankings"), tiny.export("rankings"), tiny.table()]
    with pytest.raises(rprec.InputError) as failure:
        tiny.run("a").log_rankings("tiny", {"other": ["a"]})
    with hold_store() as holder:
        assert holder.poll() is None, (kept, failure)


def test_connection_in_this_process_keeps_its_lock(tiny, lists, hold_store):
    with hold_store(in_process=True):
        tiny.run("a").log_rankings("tiny", lists[0.5])
        command = [sys.executable, "-c", "import duckdb; duckdb.connect('rprec.duckdb')"]
        assert "Could not set lock" in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.parametrize("shared", [True, False], ids=["one handle", "a handle each"])
def test_threads(tiny, lists, r_precisions, shared):
    expected = {f"run@{step}": value for step, value in enumerate([*lists, *lists])}

    def log(name):
        return (tiny if shared else rprec.open()).run(name).log_rankings("tiny", lists[expected[name]])

    with ThreadPoolExecutor(4) as pool:
        returned = list(pool.map(log, expected))
    tiny.close()
    assert r_precisions() == expected
    assert not shared or [metrics[RPREC] for metrics in returned] == list(expected.values())


def test_fork_while_another_thread_writes(tiny, lists, fork, r_precisions):
    inside = threading.Event()

    def write():
        with tiny._transactions.store.write():
            inside.set()
            time.sleep(0.2)

    (thread := threading.Thread(target=write)).start()
    inside.wait()
    (child := fork(lambda: tiny.run("child").log_rankings("tiny", lists[0.5]))).join(60)
    thread.join()
    assert child.exitcode == 0
    assert r_precisions() == {"child": 0.5}


def test_forked_child_can_exit_with_a_handle():
    script = """
import os, sys, rprec
db, memory = rprec.open(), rprec.open(":memory:")
for store in (db, memory):
    store.run("parent").log_scalars(loss=1)
if os.fork() == 0:
    for store in (db, memory):
        store.run("child").log_scalars(loss=2)
        print(len(store.ls().to_arrow()))
    sys.exit(7)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert done.stdout.split() == ["2", "2", "7"], done.stderr


def test_pickled_handles_keep_their_store(tiny, lists, r_precisions, monkeypatch):
    pickled = pickle.dumps((tiny, tiny.run("b")))
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    db, run = pickle.loads(pickled)
    db.run("a").log_rankings("tiny", lists[0.5])
    run.log_rankings("tiny", lists[1.0])
    assert r_precisions(tiny.path) == {"a": 0.5, "b": 1}
    with pytest.raises(rprec.RprecError, match="Give it a path"):
        pickle.dumps(rprec.open(":memory:"))


def test_many_processes_log_while_a_reader_connects_repeatedly(fork, cli, r_precisions, query):
    writers, runs = map(int, os.environ.get("RPREC_TEST_WRITERS", "4x3").split("x"))
    total = writers * runs
    # An empty file, as from mktemp, so that the writers race to make the store as well.
    Path("rprec.duckdb").touch()

    def log(writer):
        warnings.simplefilter("ignore")
        db = rprec.open()
        db.add_dataset("d", {f"q{n}": {"right": 1} for n in range(total)})
        for step in range(runs):
            hits = writer * runs + step
            rankings = {f"q{n}": ["right", "wrong"] if n < hits else ["wrong", "right"] for n in range(total)}
            assert db.run(f"w{writer}", step=step).log_rankings("d", rankings)[RPREC] == pytest.approx(hits / total)

    processes = [fork(log, writer) for writer in range(writers)]
    generator, holds = random.Random(7), 0
    while any(process.is_alive() for process in processes):
        with suppress(duckdb.IOException), duckdb.connect("rprec.duckdb", read_only=True):
            time.sleep(generator.uniform(0.1, 0.5) if holds % 4 else transactions.SPOOL_TIMEOUT_SECONDS + 0.5)
            holds += 1
        time.sleep(generator.uniform(0.02, 0.5))
    assert [process.exitcode for process in processes] == [0] * writers
    cli("ls")
    assert r_precisions() == pytest.approx({f"w{hits // runs}@{hits % runs}": hits / total for hits in range(total)})
    assert query("select count(*) from rankings") == [(total * total * 2,)]
    assert not list(SPOOL.glob("*"))
    print(f"{total} runs, {holds} holds by the reader, parked: {query('select count(*) from rprec_tables.intakes')}")
