"""Times logging from a training loop, side by side with an earlier release.

    python -m benchmarks.training --release ../rprec-0.1

Each job runs in its own process and directory, and reports the seconds that its timed part took.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import click
import duckdb
import numpy as np

import rprec

FILL_SQL = """
insert into rprec_tables.runs by name
select step + 2 as run_id, 'long' as name, step, '{{"lr": 1e-05}}' as meta, now() as created_at
from range({step_count}) as steps (step);
insert into rprec_tables.scalars by name
select step + 2 as run_id, 'loss' as name, 1 / (1 + step) as value from range({step_count}) as steps (step);
"""


def create_store(step_count, path="rprec.duckdb"):
    """A store with a run "long" of `step_count` steps. They are inserted with SQL, which any release allows."""
    db = rprec.open(path)
    db.run("first").log_scalars(loss=1)
    with duckdb.connect(path) as connection:
        connection.execute(FILL_SQL.format(step_count=step_count))
    return db


def prepare_logging(stored_step_count, step_count):
    db = create_store(stored_step_count)

    def log_steps():
        for step in range(stored_step_count, stored_step_count + step_count):
            db.run("long", step=step, meta={"lr": 1e-5}).log_scalars(loss=1 / (1 + step))
        db.close()

    return log_steps


def prepare_merge(step_count):
    create_store(step_count, "other.duckdb")
    return partial(create_store(0).merge, "other.duckdb")


def prepare_append(question_count, batch_size):
    db = create_store(0)
    db.add_dataset("vqa", [{"question_id": index, "answer": "yes"} for index in range(question_count)])

    def log_batches():
        for start in range(0, question_count, batch_size):
            metrics = db.run("model").log_answers(
                "vqa", dict.fromkeys(range(start, start + batch_size), "yes"), append=True
            )
        assert set(metrics.values()) == {1}

    return log_batches


def prepare_recall(row_count, call_count):
    images, texts = np.random.default_rng(0).standard_normal((2, row_count, 512), np.float32)
    compute_recall = partial(rprec.recall_at_k, images @ texts.T, 5)
    # The first call imports the libraries.
    compute_recall()
    return lambda: [compute_recall() for _ in range(call_count)]


# Each function prepares a job and returns its timed part. The release would take hours for LONG_JOBS, or lacks them.
JOBS = {
    "log_scalars, 1,000 calls and close": lambda: prepare_logging(0, 1000),
    "log_scalars, 50 calls with 100,000 steps stored": lambda: prepare_logging(100_000, 50),
    "merge, 2,200 steps": lambda: prepare_merge(2200),
    "rm, 2,200 steps": lambda: partial(create_store(2200).rm, "long"),
    "recall_at_k, 10 calls on 256 rows": lambda: prepare_recall(256, 10),
    "ls, 100,000 steps": lambda: create_store(100_000).ls,
}
LONG_JOBS = {
    "log_scalars, 100,000 calls and close": lambda: prepare_logging(0, 100_000),
    "merge, 100,000 steps": lambda: prepare_merge(100_000),
    "rm, 100,000 steps": lambda: partial(create_store(100_000).rm, "long"),
    "log_answers, 200 appended batches of 250": lambda: prepare_append(50_000, 250),
}


def time_job(python, name):
    with tempfile.TemporaryDirectory() as directory:
        return float(subprocess.check_output([python, "-P", __file__, "--job", name], cwd=directory))


@click.command()
@click.option("--release", type=Path, help="A checkout of the release to compare with, installed in its .venv.")
@click.option("--job", hidden=True)
def main(release, job):
    if job:
        run_job = (JOBS | LONG_JOBS)[job]()
        start_time = time.perf_counter()
        run_job()
        click.echo(time.perf_counter() - start_time)
        return
    click.echo("| Job | rprec | Release | Release / rprec |\n|---|---:|---:|---:|")
    for name in JOBS | LONG_JOBS:
        seconds = time_job(sys.executable, name)
        comparison = "| |"
        if release and name in JOBS:
            release_seconds = time_job(release.absolute() / ".venv/bin/python", name)
            comparison = f"{release_seconds:.2f} s | {release_seconds / seconds:.1f} |"
        click.echo(f"| {name} | {seconds:.2f} s | {comparison}")


if __name__ == "__main__":
    main()
