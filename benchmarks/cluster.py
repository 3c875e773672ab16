"""Ranks 20,000 images and 100,000 captions on a Dask cluster on this machine, and prints the rate of one core."""

import json
import tempfile
from pathlib import Path

from distributed import LocalCluster

from benchmarks import inputs
from benchmarks.__main__ import measure_process
from benchmarks.jobs import VECTORS
from rprec.utils.concurrency import get_core_count

IMAGES, CAPTIONS = 20_000, 100_000


def main():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    command = ["-m", "rprec", *VECTORS.split(), "--db", ":memory:", "--format", "json"]
    with tempfile.TemporaryDirectory() as directory:
        inputs.write_embeddings(Path(directory), IMAGES, CAPTIONS)
        # Before the cluster starts, since that sets allocator options in this process's environment.
        local = measure_process(command, directory)
        with LocalCluster(
            n_workers=get_core_count(), threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **loopback
        ) as cluster:
            remote = measure_process([*command, "--scheduler", cluster.scheduler_address], directory)
    if local.printed != remote.printed:
        raise SystemExit(f"The results differ:\n{json.dumps(local.printed)}\n{json.dumps(remote.printed)}")
    rate = IMAGES * CAPTIONS / remote.seconds / get_core_count() / 1e6
    print(
        f"Local: {local.seconds:.1f} s. On {get_core_count()} workers: {remote.seconds:.1f} s, "
        f"{rate:.0f} million pairs a second a core."
    )


if __name__ == "__main__":
    main()
