"""A store names no directory of its user, and can be moved together with its images."""

import shutil
from pathlib import Path

import duckdb
import pytest
from PIL import Image

import rprec
from rprec.storage import catalog
from rprec.storage.datasets import load_dataset


def load_image_paths(db, name):
    def read(session):
        return load_dataset(session, catalog.find_dataset(session, name)).image_files["path"].to_pylist()

    return db._transactions.run_read_transaction(read)


def test_sources_are_relative_or_hide_their_directory(cli, write, lists, query, tmp_path):
    qrels = write("project/qrels.txt", "q1 0 a 1\nq1 0 b 1\nq2 0 c 1\n")
    for directory, value in (("private/a", 0.25), ("private/b", 0.5), ("project/c", 1.0), ("private/a", 0.75)):
        cli("eval", qrels, write(f"{directory}/results.json", lists[value]), "--replace", "--db", "project/s.duckdb")
    sources = dict(query("select run, source from runs", "project/s.duckdb"))
    assert set(sources) == {"results", "b/results", "c/results"}
    assert sources["c/results"] == "c/results.json"
    assert sources["results"].endswith("]/results.json")
    assert query("select source from datasets", "project/s.duckdb") == [("qrels.txt",)]
    assert str(tmp_path).encode() not in Path("project/s.duckdb").read_bytes()


def test_images_follow_a_moved_store_and_a_merge(samples, query):
    shutil.copytree(samples / "rpdata", "project/rpdata")
    for index in range(3):
        Image.new("RGB", (8, 8)).save(f"project/rpdata/{index}.png")
    rprec.open("project/s.duckdb").add_dataset("lists", "project/rpdata", image_dir="project/rpdata")
    Path("project").rename("moved")
    assert query("select min(path) from image_files", "moved/s.duckdb") == [("rpdata/0.png",)]
    merged = rprec.open("elsewhere/s.duckdb")
    merged.merge("moved/s.duckdb")
    for db in (rprec.open("moved/s.duckdb"), merged):
        assert sorted(load_image_paths(db, "lists")) == sorted(map(str, Path("moved/rpdata").absolute().glob("*.png")))
        assert db._find_stored_dataset("lists").source == str(Path("moved/rpdata").absolute())


@pytest.mark.parametrize("is_read_only", [False, True])
def test_migration_converts_paths_as_a_new_store_would(unpack_store, write, samples, tmp_path, is_read_only):
    inside, outside = tmp_path / write("data/run.txt", "q1 Q0 a 1 1 x\n"), samples / "retrieval/run_a.txt"
    with duckdb.connect(path := unpack_store()) as connection:
        connection.execute("update rprec_tables.outputs set source = ?", [f"{inside}, {outside}"])
        connection.execute("insert into rprec_tables.image_files values (1, '1', ?, '0')", [f"{tmp_path}/images/1.png"])
    path.chmod(0o444 if is_read_only else 0o644)
    new = rprec.open("new.duckdb")
    new.eval(samples / "retrieval/qrels.txt", outside)
    [expected] = new.sql("select source from runs")["source"]
    assert str(samples) not in expected
    db = rprec.open()
    assert db.sql("select distinct source from runs where task is not null")["source"] == [f"data/run.txt, {expected}"]
    assert db.sql("select path from image_files")["path"] == ["images/1.png"]
