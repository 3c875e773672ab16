"""Times import, imported scores, groups and the summary through each interface: `python -m benchmarks.features`."""

import csv
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import click
import numpy as np

import rprec
from benchmarks import importing

BENCHMARK_COUNT, SEED_COUNT, QUERY_COUNT = 6, 3, 5000
SUMMARY_SQL = "pivot leaderboard on dataset using first(value) group by run"
GROUPS_SQL = """
select meta ->> 'method', dataset, avg(value), stddev(value)
from leaderboard inner join runs using (run, dataset, task) group by all
"""

# For each job its command, its Python call, and the SQL that gives its values without the tests.
JOBS = {
    "import": (f"import {importing.WORKBOOK}", lambda db: db.import_logs(importing.WORKBOOK), None),
    "ingest scores": (
        "ingest scores scores.csv --run judged --dataset new",
        lambda db: db.run("judged").log_scores("new", "scores.csv", score=False),
        None,
    ),
    "table --summary --base": (
        "table --summary --base base-0",
        lambda db: db.table(summary=True, base="base-0"),
        SUMMARY_SQL,
    ),
    "table --group-by": ("table --group-by method", lambda db: db.table(group_by="method"), GROUPS_SQL),
    "compare --group-by": (
        "compare base ours --group-by method",
        lambda db: db.compare("base", "ours", group_by="method"),
        None,
    ),
}


def write_inputs(scale):
    generator = np.random.default_rng(0)
    importing.write_workbook(Path(), importing.ROW_COUNT * scale)
    with Path("scores.csv").open("w", newline="") as file:
        rows = enumerate(generator.random(QUERY_COUNT * scale).round(4).tolist())
        csv.writer(file).writerows([("id", "judge"), *rows])
    db = rprec.open("prepared.duckdb")
    for method, accuracy in (("base", 0.6), ("ours", 0.62)):
        for seed, benchmark in np.ndindex(SEED_COUNT, BENCHMARK_COUNT):
            verdicts = dict(enumerate((1.0 * (generator.random(QUERY_COUNT * scale) < accuracy)).tolist()))
            db.run(f"{method}-{seed}", meta={"method": method}).log_scores(f"b{benchmark}", {"correct": verdicts})


def time_call(function, *arguments, **options):
    """On a fresh copy of the prepared store."""
    Path("prepared.duckdb").copy("rprec.duckdb")
    start_time = time.perf_counter()
    function(*arguments, **options)
    return f"{time.perf_counter() - start_time:.2f} s"


@click.command()
def main():
    click.echo("| Job | Size | CLI | Python | SQL |\n|---|---:|---:|---:|---:|")
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as directory, chdir(directory):
            write_inputs(scale)
            for name, (command, call, query) in JOBS.items():
                arguments = [sys.executable, "-m", "rprec", *shlex.split(command)]
                cli = time_call(subprocess.run, arguments, check=True, capture_output=True)
                sql = time_call(rprec.open().sql, query) if query else ""
                click.echo(f"| `{name}` | {scale}x | {cli} | {time_call(call, rprec.open())} | {sql} |")


if __name__ == "__main__":
    main()
