"""Runs each job with rprec and with its peers, checks that their numbers agree, and prints a table."""

import compileall
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import click

import rprec
from benchmarks.jobs import JOBS

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: object


def measure_process(command, directory, python=sys.executable):
    """From the start of the process to its end."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen([python, *command], cwd=directory, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = status
        output.seek(0)
        errors.seek(0)
        if status:
            raise click.ClickException(f"{' '.join(command)} failed:\n{errors.read().decode()}")
        return Timing(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), json.load(output))


def prepare_job(job, work):
    """Jobs with the same preparation share a directory."""
    function, options = getattr(job.prepare, "func", job.prepare), getattr(job.prepare, "keywords", {})
    directory = work / "-".join([function.__name__, *map(str, options.values())])
    if not (directory / "ready").exists():
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        # In another process, as a child's peak memory starts from that of its parent.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(job.prepare, directory).result()
        (directory / "ready").touch()
    return directory


def measure_job(job, directory, repeats, release):
    """rprec and its peers take turns, so that a slow period of the machine affects them all."""
    store = directory / "timed.duckdb"
    timings = {name: [] for name in ("rprec", *job.peers)}
    for _ in range(repeats):
        store.unlink(missing_ok=True)
        if job.store:
            shutil.copy(directory / job.store, store)
            os.sync()
        timings["rprec"].append(
            measure_process(["-m", "rprec", *job.command.split(), "--db", str(store), "--format", "json"], directory)
        )
        if release and not job.store and job.command.startswith("eval"):
            command = ["-m", "rprec", *job.command.split(), "--db", "release.duckdb", "--format", "json"]
            (directory / "release.duckdb").unlink(missing_ok=True)
            timings.setdefault("release", []).append(
                measure_process(command, directory, release.absolute() / ".venv/bin/python")
            )
        for name, line in job.peers.items():
            script, *arguments = line.split()
            timings[name].append(measure_process([str(HERE / "peers" / script), *arguments], directory))
    values = {
        f"{row['task']}/{row['metric']}": row.get("delta", row.get("value")) for row in timings["rprec"][0].output
    }
    for name in job.peers:
        for metric, value in timings[name][0].output.items():
            if abs(values[metric] - value) > job.tolerance:
                raise click.ClickException(f"{job.title}: {metric} is {values[metric]} in rprec and {value} in {name}.")
    return timings, store.stat().st_size / 1e6


def summarize_timings(timings):
    return statistics.median(timing.seconds for timing in timings), max(timing.megabytes for timing in timings)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(JOBS)))
@click.option("--long", "with_long", is_flag=True, help="Also run the jobs that take minutes.")
@click.option("--repeats", default=5, show_default=True, help="Runs of each program; the median counts.")
@click.option("--work", type=Path, default=HERE / "work", help="Where the inputs are kept.")
@click.option("--release", type=Path, help="A checkout of a release, with its own .venv, to time as one more peer.")
def main(names, with_long, repeats, work, release):
    """Run the named jobs, or all that take seconds."""
    compileall.compile_dir(Path(rprec.__file__).parent, quiet=1)
    click.echo("| Job | rprec | Memory | Store | Peer | Peer's time | Peer's memory | Peer / rprec |")
    click.echo("|---|---:|---:|---:|---|---:|---:|---:|")
    for name in names or [name for name, job in JOBS.items() if with_long or not job.is_long]:
        job = JOBS[name]
        timings, stored = measure_job(
            job, prepare_job(job, work.resolve()), 1 if job.is_long and not job.store else repeats, release
        )
        seconds, megabytes = summarize_timings(timings["rprec"])
        head = f"| {job.title} | {seconds:.2f} s | {megabytes:,.0f} MB | {stored:,.1f} MB "
        for peer in list(timings)[1:]:
            peer_seconds, peer_megabytes = summarize_timings(timings[peer])
            click.echo(
                f"{head}| {peer} | {peer_seconds:.2f} s | {peer_megabytes:,.0f} MB | {peer_seconds / seconds:.2f} |"
            )
            head = "| | | | "
        if len(timings) == 1:
            click.echo(f"{head}| | | | |")


if __name__ == "__main__":
    main()
