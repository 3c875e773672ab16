"""A command that is stopped at any moment leaves the store as it was before it, or as it is after it.

RPREC_TEST_KILLS sets the number of kills, and a quarter as many interrupts and full disks are tried.
"""

import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import pytest

import rprec
from rprec.cli import cli as program
from rprec.evaluation.spool import SubmissionSpool

KILLS = int(os.environ.get("RPREC_TEST_KILLS", "16"))
QUERIES, DEPTH = 300, 40
STORE = Path("storage/rprec.duckdb")
COMMANDS = {
    "create": "eval qrels.txt good.txt",
    "ingest": "eval qrels.txt good.txt",
    "embeddings": "eval labels.txt --samples samples.npy --run vectors",
    # Large enough to be committed straight into the file, and not through the log.
    "large": "eval labels.txt --samples samples.npy --run vectors --top-k 300",
    "score": "score -m P@3 -m R@7 -m nDCG@20",
    "replace": "eval qrels.txt good.txt --run half --replace",
    "merge": "merge other.duckdb",
    "migrate": "ls",
    "replay": "ls",
}
# The R-precision of each run after the command. "half" finds the one relevant item of every other query.
AFTER = {
    "create": {"good": 1.0},
    "ingest": {"half": 0.5, "good": 1.0},
    "embeddings": {"half": 0.5, "vectors": 1.0},
    "large": {"half": 0.5, "vectors": 1.0},
    "replace": {"half": 1.0},
    "merge": {"half": 0.5, "good": 1.0},
    "replay": {"half": 0.5, "parked": 1.0},
}


def format_trec_run(is_found):
    return "".join(
        f"q{query} Q0 d{query + rank + (not is_found(query))} {rank + 1} {-rank} run\n"
        for query in range(QUERIES)
        for rank in range(DEPTH)
    )


def get_state():
    """The size and a checksum of each table that has rows, times apart. No store is an empty one."""
    if not STORE.exists():
        return {}
    with duckdb.connect(STORE, read_only=True) as connection:
        tables = connection.sql(
            "select table_name, string_agg(column_name, ', ') from duckdb_columns() "
            "where schema_name = 'rprec_tables' and data_type != 'TIMESTAMP' "
            "and table_name in (select table_name from duckdb_tables()) group by all"
        ).fetchall()
        sums = " union all ".join(
            f"select '{table}', count(*), sum(hash({columns})) from rprec_tables.{table}" for table, columns in tables
        )
        found = {table: row for table, *row in connection.sql(sums).fetchall() if row[0]}
    return {} if found.keys() == {"migrations"} else found


class CrashScenario:
    """One command, run again and again from the same store in a forked process."""

    def __init__(self, name, fork):
        self.name, self.fork = name, fork
        shutil.copytree(STORE.parent, "before")
        self.before = get_state()
        started = time.monotonic()
        assert self.finish(self.start()) == 0, self.read_stderr()
        self.seconds = time.monotonic() - started
        self.after = get_state()
        assert self.after != self.before

    def start(self, size_limit=None):
        shutil.rmtree(STORE.parent)
        shutil.copytree("before", STORE.parent)
        self.ended = multiprocessing.RawValue("b", 0)
        started_event = multiprocessing.Event()
        process = self.fork(self._run, started_event, size_limit)
        assert started_event.wait(60)
        return process

    def finish(self, process):
        process.join(120)
        return process.exitcode

    def read_stderr(self):
        return Path("stderr").read_text()

    def check_outcome(self, cli):
        """Checks the store, and that the command can then be done."""
        found = get_state()
        assert found in (self.before, self.after), self.read_stderr()
        cli(*COMMANDS[self.name].split(), "--db", STORE)
        assert get_state() == self.after
        assert not SubmissionSpool(STORE).list_pending()
        return "whole" if found == self.after else "absent"

    def _run(self, started_event, size_limit):
        sys.stdout = sys.stderr = Path("stderr").open("w", buffering=1)  # noqa: SIM115
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if size_limit is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, size_limit))
        try:
            started_event.set()
            program.main([*COMMANDS[self.name].split(), "--db", str(STORE)])
        finally:
            self.ended.value = 1


@pytest.fixture(params=COMMANDS)
def scenario(request, cli, write, fork, hold_store, add_migration, r_precisions):
    name = request.param
    write("qrels.txt", "".join(f"q{query} 0 d{query} 1\n" for query in range(QUERIES)))
    write("good.txt", format_trec_run(lambda _: True))
    write("half.txt", format_trec_run(lambda query: query % 2))
    write("labels.txt", "".join(f"class{row % 20}\n" for row in range(400)))
    write("samples.npy", np.eye(20, dtype=np.float32)[np.arange(400) % 20])
    STORE.parent.mkdir()
    if name != "create":
        cli("eval", "qrels.txt", "half.txt", "--db", STORE)
    if name == "merge":
        cli("eval", "qrels.txt", "good.txt", "half.txt", "--db", "other.duckdb")
    if name == "replay":
        with hold_store(in_process=True, path=STORE), pytest.warns(rprec.RprecWarning, match="parked"):
            rprec.open(STORE, wait=0).run("parked").log_rankings("qrels", "good.txt")
    if name == "migrate":
        add_migration(
            "create table rprec_tables.later as from rprec_tables.rankings;"
            "update rprec_tables.rankings set item = upper(item);"
        )
    scenario = CrashScenario(name, fork)
    assert r_precisions(STORE) == AFTER.get(name, {"half": 0.5})
    return scenario


def iter_signalled_statuses(scenario, number, count):
    """Each process that was running when the signal came, at a random moment."""
    generator = random.Random(f"{scenario.name} {number}")
    latest = scenario.seconds
    while count > 0:
        process = scenario.start()
        time.sleep(delay := generator.uniform(0.02, 1) * latest)
        os.kill(process.pid, signal.SIGSTOP)
        is_running = not scenario.ended.value
        os.kill(process.pid, number if is_running else signal.SIGKILL)
        os.kill(process.pid, signal.SIGCONT)
        status = scenario.finish(process)
        if is_running:
            count -= 1
            yield status
        else:
            latest = (latest + delay) / 2


def test_stopped_commands_leave_runs_whole_or_absent(scenario, cli):
    kills = -(-KILLS // len(COMMANDS))
    others = -(-kills // 4)
    outcomes = Counter()
    for status in iter_signalled_statuses(scenario, signal.SIGKILL, kills):
        assert status == -signal.SIGKILL
        outcomes["kill left a log"] += Path(f"{STORE}.wal").exists()
        outcomes[f"kill, {scenario.check_outcome(cli)}"] += 1

    for status in iter_signalled_statuses(scenario, signal.SIGINT, others):
        assert status in (0, 1)
        assert "Traceback" not in scenario.read_stderr()
        outcomes[f"interrupt, {scenario.check_outcome(cli)}"] += 1

    generator, size = random.Random(scenario.name), STORE.stat().st_size
    for attempt in range(others):
        # A low limit stops the log, and one near the file's size stops the checkpoint.
        limit = generator.randrange(2000, size if attempt % 2 else 30_000)
        status = scenario.finish(scenario.start(limit))
        assert status in (0, 1)
        assert "Traceback" not in scenario.read_stderr()
        reports_success = status == 0 and "still parked" not in scenario.read_stderr()
        outcome = scenario.check_outcome(cli)
        assert outcome == "whole" or not reports_success
        outcomes[f"full disk, {outcome}"] += 1
    print(scenario.name, dict(sorted(outcomes.items())))


def test_log_of_a_deleted_store_is_not_replayed_into_a_new_one(tiny, fork, query):
    def crash():
        connection = duckdb.connect("rprec.duckdb")
        connection.execute("insert into rprec_tables.runs values (7, 'stale', null, '{}', now())")
        os.kill(os.getpid(), signal.SIGKILL)

    fork(crash).join()
    assert Path("rprec.duckdb.wal").exists()
    Path("rprec.duckdb").unlink()
    tiny.run("fresh").log_scalars(loss=1)
    assert query("select name from rprec_tables.runs") == [("fresh",)]


_FILL_DISK_SCRIPT = """
import json, sys, warnings
import rprec
from pathlib import Path

warnings.simplefilter("ignore")
db = rprec.open("disk/rprec.duckdb")
db.add_dataset("d", {f"q{n}": {f"d{n}": 1} for n in range(300)})
Path("disk/filler").write_bytes(bytes(int(sys.argv[1]) - Path("disk/rprec.duckdb").stat().st_size - 400_000))
logged = 0
try:
    while True:
        lists = {f"q{n}": [f"d{n}", *(f"{logged}-{n}-{k}" for k in range(20))] for n in range(300)}
        db.run("run", step=logged).log_rankings("d", lists)
        logged += 1
except rprec.StoreError as error:
    message = str(error)
Path("disk/filler").unlink()
db.run("later").log_scalars(loss=1)
rows = db.sql("select step, count(*) as n from rankings group by all order by all").to_arrow().to_pylist()
print(json.dumps([logged, message, rows]))
"""


def test_real_full_disk_keeps_every_run_that_was_logged():
    size = 12 << 20
    Path("disk").mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size={size} tmpfs disk && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("a small tmpfs cannot be mounted here")
    done = subprocess.run(
        [*mounted, sys.executable, "-c", _FILL_DISK_SCRIPT, str(size)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    logged, message, rows = json.loads(done.stdout)
    assert "No space left" in message
    assert rows == [{"step": step, "n": 300 * 21} for step in range(logged)]
