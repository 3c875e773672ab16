"""Spooled submissions of other versions, and the files of a replayed one."""

import json
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

import rprec
from tests.fixtures import make_store

SPOOL = Path("rprec.duckdb.parked")


def test_spool_of_format_1_gives_what_its_release_stored(db):
    with tarfile.open(make_store.FIXTURE_DIRECTORY / "format_1.parked.tar.gz") as archive:
        archive.extractall(filter="data")
    expected = json.loads(Path("expected.json").read_text())

    def fetch_rows(text):
        return [list(row.values()) for row in db.sql(f"{text} order by all")]

    with pytest.warns(rprec.RprecWarning, match='kept as "training~1@1"'):
        assert fetch_rows("select dataset, fingerprint from datasets") == expected["datasets"]
    assert not list(SPOOL.iterdir())
    assert fetch_rows("select distinct run, step, meta::varchar from runs") == expected["runs"]
    assert fetch_rows("select run, step, name, value::varchar from scalars") == expected["scalars"]
    rows = fetch_rows("select run, step, dataset, task, protocol, metric, value from all_scores")
    scores = {tuple(row[:-1]): row[-1] for row in rows}
    expected_scores = {tuple(row[:-1]): row[-1] for row in expected["scores"]}
    assert {key: scores.get(key) for key in expected_scores} == pytest.approx(expected_scores)


def test_unreadable_entries_are_kept(tiny, lists, hold_store, cli):
    with hold_store(in_process=True), pytest.warns(rprec.RprecWarning, match="parked"):
        rprec.open(wait=0).run("a").log_rankings("tiny", lists[0.5])
    [path] = SPOOL.glob("*/submission.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 99}))
    (SPOOL / "1.scalars").write_text('["too", "few"]')
    message = cli("ls").stderr
    assert "format 99" in message
    assert "damaged" in message
    assert {"submission.json", "1.scalars"} < {path.name for path in SPOOL.glob("*.rejected/*")}


@pytest.mark.filterwarnings("ignore:.*are parked")
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/maps")
def test_arrays_are_unmapped_before_their_directory_is_renamed(db, hold_store, monkeypatch):
    db.add_dataset("classes", ["x", "y", "x", "y"])
    with hold_store(in_process=True):
        for row_count in (4, 3):
            rprec.open(wait=0).run("a").log_embeddings("classes", samples=np.eye(row_count))
    rename, is_mapped = Path.rename, []

    def record_rename(path, target):
        is_mapped.append(str(path) in Path("/proc/self/maps").read_text())
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", record_rename)
    with pytest.warns(rprec.RprecWarning, match="could not be stored"):
        db.close()
    assert is_mapped == [False, False]
