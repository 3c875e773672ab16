from pathlib import Path

import pytest

import rprec


@pytest.fixture
def other():
    store = rprec.open("other.duckdb")
    store.add_dataset("first", ["x", "x", "y", "y"])
    store.add_dataset("tiny", {"q1": {"a": 1, "b": 1}, "q2": {"c": 1}})
    return store


def test_everything_is_merged_once(unpack_store, db, cli, query, contents):
    before = unpack_store("other.duckdb").read_bytes()
    # So that each id differs between the stores.
    db.add_dataset("mine", {"q": {"a": 1}})
    db.run("mine").log_rankings("mine", {"q": ["a"]})
    [row] = cli.rows("merge", "other.duckdb")
    assert (row["new_datasets"], row["new_runs"]) == (5, 13)
    merged = contents()
    [row] = cli.rows("merge", "other.duckdb")
    assert (row["new_datasets"], row["new_runs"], row["new_outputs"]) == (0, 0, 0)
    assert contents() == merged
    assert Path("other.duckdb").read_bytes() == before

    cli("rm", "mine")
    cli("rm", "--dataset", "mine")
    views = "leaderboard query_scores rankings predictions scalars r_values query_slices protocols"
    parts = ["(select * exclude (created_at) from runs)", "(select bleu(statistics, 4) from caption_statistics)"]
    for view in [*views.split(), *parts]:
        expected = query(f"from {view} order by all", "other.duckdb")
        assert expected
        assert repr(query(f"from {view} order by all")) == repr(expected), view
    assert query("select count(*) from rprec_tables.tags where tag = 'animal' and space = 'image'") == [(4,)]


def test_equal_runs_pool_their_scores_and_scalars(tiny, other, lists, query):
    tiny.run("a").log_rankings("tiny", lists[0.75], metrics=["Rprec"])
    tiny.run("a").log_scalars(loss=1)
    other.run("a").log_rankings("tiny", lists[0.75], metrics=["Rprec", "P@2"])
    other.run("a").log_scalars(loss=1, speed=2)
    tiny.merge(other.path)
    assert query("select metric, value from leaderboard order by all") == [("P@2", 0.5), ("Rprec", 0.75)]
    assert query("select (select count(*) from query_scores), (select count(*) from rankings)") == [(4, 4)]
    assert query("select value from scalars order by all") == [(1,), (2,)]


@pytest.mark.parametrize("conflict", ["output", "scalar", "meta", "dataset"])
def test_conflict_is_refused_by_name_and_nothing_is_merged(tiny, other, lists, cli, contents, conflict):
    for store, value in ((tiny, 0.5), (other, 1.0)):
        run = store.run("same", step=3, meta={"lr": value} if conflict == "meta" else {})
        run.log_rankings("tiny", lists[value if conflict == "output" else 0.25])
        run.log_scalars(loss=value if conflict == "scalar" else 0)
        if conflict == "dataset":
            store.add_dataset("same@3", {"q": {str(value): 1}})
    rprec.open("fine.duckdb").run("fine").log_scalars(loss=1)
    before = contents()
    message = cli.error("merge", "fine.duckdb", "other.duckdb")
    assert "other.duckdb cannot be merged" in message
    assert '"same@3"' in message
    assert "--replace" not in message
    assert contents() == before


@pytest.mark.usefixtures("tiny")
@pytest.mark.parametrize("path", ["rprec.duckdb", "missing.duckdb"])
def test_only_another_store_can_be_merged(cli, path):
    assert "not another store" in cli.error("merge", path)
    assert not Path("missing.duckdb").exists()


def test_run_selects_by_name_step_and_glob(db, other, lists, cli, r_precisions):
    for name in ("clip-a", "clip-b", "bm25@1", "bm25@2"):
        other.run(name).log_rankings("tiny", lists[0.5])
    assert 'matches "typo"' in cli.error("merge", "other.duckdb", "--run", "bm25", "--run", "typo")
    cli("merge", "other.duckdb", "--run", "clip-*", "--run", "bm25@2")
    assert r_precisions() == dict.fromkeys(["clip-a", "clip-b", "bm25@2"], 0.5)
    assert db.sql("from datasets")["dataset"] == ["tiny"]


def test_imported_scores_metrics_and_attributes_are_merged(db, query):
    other = rprec.open("other.duckdb")
    options = {"question": "Which?", "A": "cat", "B": "dog", "answer": "A"}
    other.add_dataset("quiz", [options | {"index": index, "category": f"c{index % 2}"} for index in range(4)])
    rprec.register_metric("length", lambda prediction, _: len(prediction), lower_is_better=True, version="1")
    other.run("a").log_answers("quiz", ["A", "B", "The answer is A", "?"])
    other.run("a").log_scores("quiz", {"judge": dict.fromkeys(range(4), 0.5)}, lower_is_better=True)
    other.run("b").log_scores("ratings", {"stars": {"x": 1, "y": 5}})
    other.score("a", metrics="length")
    db.merge(other.path)
    for table in ("all_scores", "all_query_scores", "metrics", "extracted_answers", "rprec_tables.query_attributes"):
        assert query(f"from {table} order by all") == query(f"from {table} order by all", other.path) != []

    rprec.register_metric("length", lambda prediction, _: 0, lower_is_better=True, version="2")
    other.score("a", metrics="length")
    with pytest.raises(rprec.InputError, match='"length" is already in the store with another definition'):
        db.merge(other.path)
