"""Ranking on a real Dask scheduler, with worker processes on loopback."""

import os
import pickle
import signal
from contextlib import contextmanager

import numpy as np
import pytest

import rprec
from rprec.ranking import cluster
from rprec.ranking.rows import Rows
from tests.reference import make_coco, make_noisy_pairs

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

RANKINGS = "select task, query, rank, item from rankings where run = ? order by all"


@contextmanager
def start_cluster(directory, **options):
    with distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(directory),
        threads_per_worker=1,
        **options,
    ) as local_cluster:
        yield local_cluster


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        start_cluster(tmp_path_factory.mktemp("dask"), n_workers=2, processes=True) as local_cluster,
        distributed.Client(local_cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def eval_arguments(write):
    images, texts, owners = make_noisy_pairs(0, images=300)
    arrays = "--images", write("images.npy", images), "--texts", write("texts.npy", texts)
    return "eval", write("coco.json", make_coco(owners)), *arrays


def inject_failure(monkeypatch, call_number, fail):
    """Calls `fail` before that call is submitted. Returns the list of submitted calls."""
    submit, calls = cluster._RemoteCall, []

    def submit_or_fail(*arguments):
        if len(calls) == call_number:
            fail()
        calls.append(submit(*arguments))
        return calls[-1]

    monkeypatch.setattr(cluster, "_RemoteCall", submit_or_fail)
    return calls


def test_results_equal_the_local_ones_although_a_worker_is_killed(cli, db, eval_arguments, client, monkeypatch):
    expected = cli.values(*eval_arguments, "--run", "local")
    monkeypatch.setattr(cluster, "REMOTE_BLOCK_SIZE", 128)
    worker_pid = min(client.run(os.getpid).values())
    calls = inject_failure(monkeypatch, 12, lambda: os.kill(worker_pid, signal.SIGKILL))
    assert cli.values(*eval_arguments, "--run", "remote", "--scheduler", client.scheduler.address) == expected
    assert len(calls) > 24
    assert db.sql(RANKINGS, ["remote"]).to_pylist() == db.sql(RANKINGS, ["local"]).to_pylist()
    client.wait_for_workers(2)
    assert worker_pid not in client.run(os.getpid).values()


@pytest.mark.parametrize(
    ("failure", "message"), [("workers", "has had no workers"), ("scheduler", "no longer answers")]
)
def test_a_cluster_that_dies_is_an_error(failure, message, cli, db, eval_arguments, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "TIMEOUT_SECONDS", 1)
    # Closing the cluster would otherwise wait for its dead scheduler.
    short_timeout = dask.config.set({"distributed.comm.timeouts.connect": "2s"})
    with short_timeout, start_cluster(tmp_path, n_workers=1, processes=False) as local_cluster:
        servers = [local_cluster.workers[0], *([local_cluster.scheduler] if failure == "scheduler" else [])]
        inject_failure(monkeypatch, 1, lambda: [local_cluster.sync(server.close) for server in servers])
        assert message in cli.error(*eval_arguments, "--scheduler", local_cluster.scheduler_address)
    assert not db.sql("from runs").to_pylist()


def test_a_client_ranks_arrays_in_memory(db, client):
    generator = np.random.default_rng(0)
    db.add_dataset("classes", generator.integers(0, 3, 200))
    vectors = generator.standard_normal((200, 8))
    remote = rprec.open(scheduler=client).run("remote").log_embeddings(samples=vectors)
    assert remote == db.run("local").log_embeddings(samples=vectors)
    assert client.status == "running"


def test_workers_get_a_mapped_file_by_its_path(write):
    values = np.load(write("vectors.npy", np.arange(400_000.0).reshape(-1, 400)), mmap_mode="r")
    pickled = pickle.dumps(Rows(values, np.arange(500, 600)))
    assert len(pickled) < 2000
    assert np.array_equal(pickle.loads(pickled).read(), values[500:600])
