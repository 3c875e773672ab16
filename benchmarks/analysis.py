"""Times the analysis commands and views, beside another checkout of rprec: `python -m benchmarks.analysis`."""

import json
import os
import shlex
import statistics
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks import inputs

WORST_FAILURES = "select query, value, expected, got from failures where {} order by value limit 10"
WEAKEST_WORDS = "from slice_scores where kind = 'word' and metric = 'CIDEr' and n >= 10 order by value limit 10"
# For each workload, what writes its inputs and the arguments that store the run with a given index.
WORKLOADS = {
    "vqa": (inputs.write_vqa, "annotations.json results_{0}.json --questions questions.json --run r{0}"),
    "captions": (partial(inputs.write_captions, images=40_504), "captions.json results_{0}.json --run r{0}"),
    "coco": (inputs.write_embeddings, "captions.json --images images.npy --texts texts.npy --run clip@{0}"),
    "trec": (inputs.write_trec, "qrels.txt run.txt --run r{0}"),
}


@dataclass(frozen=True)
class Job:
    workload: str
    run_count: int
    command: str


def list_jobs(many):
    """`many` is the number of runs in the large stores."""
    return {
        **{f"slices-{name}": Job(name, 2, "compare r0 r1 --slices") for name in ("vqa", "captions")},
        **{f"report-{name}": Job(name, 2, "report -o report.html") for name in ("vqa", "captions")},
        "report-vqa-many": Job("vqa", many, "report -o report.html"),
        "failures-vqa": Job("vqa", 2, f'sql "{WORST_FAILURES.format("run = 'r1'")}"'),
        "failures-vqa-many": Job("vqa", many, f'sql "{WORST_FAILURES.format("run = 'r1'")}"'),
        "failures-coco-many": Job("coco", many, f'sql "{WORST_FAILURES.format("run = 'clip' and step = 1")}"'),
        "slice-scores-many": Job("captions", many, f'sql "{WEAKEST_WORDS}"'),
        "hubs": Job("trec", 1, 'sql "from hubs limit 10"'),
        "rankings": Job("trec", 1, 'sql "from rankings limit 10"'),
    }


def write_results(directory, run_index):
    """A run's own predictions: those of `results.json`, with a twentieth of them exchanged."""
    rows = json.loads((directory / "results.json").read_text())
    field = "answer" if "answer" in rows[0] else "caption"
    indices = np.random.default_rng(run_index).permutation(len(rows))[: len(rows) // 20].tolist()
    for index, text in zip(indices, [rows[index][field] for index in reversed(indices)], strict=True):
        rows[index][field] = text
    (directory / f"results_{run_index}.json").write_text(json.dumps(rows))


def prepare_store(job, python, label, work_directory):
    """Each checkout writes a store of its own format, once."""
    write_inputs, arguments = WORKLOADS[job.workload]
    directory = work_directory / f"analysis-{job.workload}"
    if not (directory / "ready").exists():
        directory.mkdir(parents=True, exist_ok=True)
        write_inputs(directory)
        (directory / "ready").touch()
    store = directory / f"{label}-{job.run_count}.duckdb"
    if not store.exists():
        partial_store = directory / "partial.duckdb"
        partial_store.unlink(missing_ok=True)
        for run_index in range(job.run_count):
            if "results_" in arguments:
                write_results(directory, run_index)
            if measure_cpu_seconds(python, f"eval {arguments.format(run_index)}", partial_store) is None:
                raise click.ClickException(f"The {label} checkout could not store the {job.workload} workload.")
        partial_store.rename(store)
    return store


def measure_cpu_seconds(python, command, store):
    """Of the whole process. None where it fails, as it does when it runs out of memory."""
    arguments = [python, "-m", "rprec", *shlex.split(command), "--db", store]
    before = os.times()
    process = subprocess.run(arguments, cwd=store.parent, capture_output=True, text=True, check=False)
    after = os.times()
    if process.returncode:
        click.echo(process.stderr[:300], err=True)
        return None
    return after.children_user + after.children_system - before.children_user - before.children_system


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(list_jobs(0))))
@click.option("--release", type=Path, help="A checkout of rprec to compare with, which has its own .venv.")
@click.option("--runs", "many", default=10, show_default=True, help="How many runs the jobs named *-many store.")
@click.option("--repeats", default=3, show_default=True, help="Runs of each command; the median counts.")
@click.option("--work", type=Path, default=Path(__file__).parent / "work", help="Where inputs and stores are kept.")
def main(names, release, many, repeats, work):
    """Run the named jobs, or all of them, and print their CPU times."""
    pythons = {"current": sys.executable} | ({"release": release.resolve() / ".venv/bin/python"} if release else {})
    jobs = list_jobs(many)
    click.echo("| Job | Runs | rprec | Release | Release / rprec |\n|---|---:|---:|---:|---:|")
    for name in names or jobs:
        job = jobs[name]
        stores = {label: prepare_store(job, python, label, work.resolve()) for label, python in pythons.items()}
        # The checkouts take turns, so that a slow period of the machine affects both.
        rounds = [
            [measure_cpu_seconds(pythons[label], job.command, store) for label, store in stores.items()]
            for _ in range(repeats)
        ]
        medians = [None if None in times else statistics.median(times) for times in zip(*rounds, strict=True)]
        cells = ["fails" if seconds is None else f"{seconds:.2f} s" for seconds in medians]
        ratio = f"{medians[1] / medians[0]:.1f}" if release and all(medians) else ""
        click.echo(f"| {name} | {job.run_count} | {cells[0]} | {cells[1] if release else ''} | {ratio} |")


if __name__ == "__main__":
    main()
