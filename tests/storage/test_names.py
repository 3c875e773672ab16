"""What happens under a name that is taken, and removing, listing and querying."""

import json
from pathlib import Path

import pytest

import rprec


@pytest.fixture
def qrels(write):
    return write("tiny.txt", "q1 0 a 1\nq1 0 b 1\nq2 0 c 1\n")


def test_same_content_again_changes_nothing(cli, samples, contents):
    directory = samples / "captions"
    command = ["eval", directory / "coco.json", directory / "t2i.json", directory / "generated.json"]
    command += ["--images", directory / "images.npy", "--texts", directory / "run_a.npy"]
    first = cli.rows(*command)
    before = contents()
    assert cli.rows(*command) == first
    assert contents() == before


def test_other_content_needs_replace(cli, write, qrels, lists, contents, r_precisions):
    cli("eval", qrels, write("run.json", lists[0.5]))
    before = contents()
    assert "--replace" in cli.error("eval", qrels, write("run.json", lists[1.0]))
    assert contents() == before
    cli("eval", qrels, "run.json", "--replace")
    assert r_precisions() == {"run": 1}
    assert {table: len(rows) for table, rows in contents().items()} == {t: len(rows) for t, rows in before.items()}


def test_replaced_dataset_stays_with_its_runs(tiny, lists, query):
    tiny.run("a").log_rankings("tiny", lists[0.5])
    with pytest.raises(rprec.InputError, match="other content"):
        tiny.add_dataset("tiny", {"q1": {"c": 1}})
    with pytest.warns(rprec.RprecWarning, match='kept with them as "tiny~1"'):
        tiny.add_dataset("tiny", {"q1": {"c": 1}}, replace=True)
    assert query("select dataset, value from leaderboard where metric = 'Rprec'") == [("tiny~1", 0.5)]
    assert query("select query, r from r_values where dataset = 'tiny'") == [("q1", 1)]


def test_same_annotations_in_another_order_are_refused(db, samples):
    coco = json.loads((samples / "captions/coco.json").read_text(encoding="utf-8"))
    db.add_dataset("coco", coco)
    with pytest.raises(rprec.InputError, match="in another order"):
        db.add_dataset("coco", coco | {"annotations": coco["annotations"][::-1]})


def test_restart_keeps_the_earlier_step_together_with_its_meta(tiny, lists, query, r_precisions):
    def train(rate, loss, rankings):
        run = tiny.run("a", step=5, meta={"lr": rate})
        run.log_scalars(loss=loss)
        run.log_rankings("tiny", rankings)

    train(1, 0.1, lists[0.25])
    train(1, 0.1, lists[0.25])
    for rate, loss, value in ((2, 0.2, 0.5), (3, 0.3, 0.75)):
        with pytest.warns(rprec.RprecWarning, match=f'kept as "a~{rate - 1}@5"'):
            train(rate, loss, lists[value])
    assert r_precisions() == {"a~1@5": 0.25, "a~2@5": 0.5, "a@5": 0.75}
    assert dict(query("select run, meta ->> 'lr' from runs")) == {"a~1": "1", "a~2": "2", "a": "3"}
    assert dict(query("select run, value from scalars")) == {"a~1": 0.1, "a~2": 0.2, "a": 0.3}


def test_outputs_that_are_kept_keep_their_meta(tiny, lists, query):
    tiny.run("a", meta={"lr": 1}).log_rankings("tiny", lists[0.25])
    with pytest.warns(rprec.RprecWarning, match="kept as"):
        tiny.run("a", meta={"lr": 2}).log_rankings("tiny", lists[0.5])
    assert dict(query("select run, meta ->> 'lr' from runs")) == {"a~1": "1", "a": "2"}


@pytest.mark.parametrize("replace", [[], ["--replace"]])
def test_files_that_share_a_name_never_replace_each_other(cli, write, qrels, lists, r_precisions, replace):
    for directory, value in (("a", 0.25), ("b", 0.5), ("a", 0.25), ("b", 0.5)):
        cli("eval", qrels, write(f"{directory}/results.json", lists[value]), *replace)
    assert r_precisions() == {"results": 0.25, "b/results": 0.5}
    cli("eval", qrels, "a/results.json", "b/results.json", "--db", "both.duckdb", *replace)
    assert r_precisions("both.duckdb") == {"a/results": 0.25, "b/results": 0.5}


@pytest.mark.usefixtures("tiny")
def test_failed_eval_leaves_the_store_as_it_was(cli, write, qrels, lists, contents):
    before = contents()
    files = write("good.json", lists[1.0]), write("bad.json", {"other": ["a"]})
    assert "bad.json" in cli.error("eval", qrels, *files, "--name", "new")
    assert contents() == before


def test_names_are_only_data(db, cli, lists, query):
    run, dataset = "x'; drop table rprec_tables.runs; -- $name", 'a "b"; ? %s \\'
    db.add_dataset(dataset, {"q1": {"a": 1, "b": 1}, "q2": {"c": 1}})
    db.run(run).log_rankings(dataset, lists[0.5])
    db.run(run).log_scalars({dataset: 1})
    cli("merge", "rprec.duckdb", "--db", "it's; here.duckdb")
    [row] = cli.rows("score", run, "--dataset", dataset, "-m", "Rprec", "--db", "it's; here.duckdb")
    assert (row["run"], row["dataset"], row["value"]) == (run, dataset, 0.5)
    assert len(cli.rows("export", "rankings", "--run", run)) == 4
    cli("rm", run, dataset)
    assert query("select count(*) from rprec_tables.runs") == [(0,)]


def test_ls_and_rm(tiny, lists, cli, r_precisions):
    def list_runs():
        return [(row["name"], row["dataset"]) for row in cli.rows("ls") if row["type"] == "run"]

    tiny.add_dataset("second", {"q1": {"a": 1}, "q2": {"a": 1}})
    for name, dataset in (("a@10", "tiny"), ("a@2", "tiny"), ("b", "tiny"), ("b", "second")):
        tiny.run(name).log_rankings(dataset, lists[0.5])
    tiny.run("c").log_scalars(loss=1)
    assert list_runs() == [("a@2", "tiny"), ("a@10", "tiny"), ("b", "tiny"), ("b", "second"), ("c", None)]
    assert 'no run "typo"' in cli.error("rm", "a", "typo")
    assert "has no results of a@2" in cli.error("rm", "a", "--dataset", "second")
    assert "--force" in cli.error("rm", "--dataset", "tiny")
    cli("rm", "b", "--dataset", "second")
    cli("rm", "a@2")
    assert r_precisions() == {"a@10": 0.5, "b": 0.5}
    cli("rm", "a", "a@10", "c")
    assert list_runs() == [("b", "tiny")]


def test_removing_everything_leaves_no_row(unpack_store, cli, contents):
    unpack_store()
    cli("rm", "training", "coco", "qrels", "classes", "vqa", "rpdata", "--force")
    assert [table for table, rows in contents().items() if rows] == ["rprec_tables.migrations"]


def test_reading_makes_no_store(cli):
    assert "There is no store" in cli("ls").stderr
    assert "nothing to remove" in cli.error("rm", "a")
    assert not list(Path().iterdir())


def test_other_metadata_moves_the_whole_earlier_step_to_a_backup_run(tiny, lists, query, r_precisions):
    tiny.run("a", step=5, meta={"lr": 1}).log_rankings("tiny", lists[0.25])
    restarted = tiny.run("a", step=5, meta={"lr": 2})
    with pytest.warns(rprec.RprecWarning, match='lr was 1 and is now 2.*kept as "a~1@5"'):
        restarted.log_scalars(loss=1)
    restarted.log_rankings("tiny", lists[0.25])
    assert r_precisions() == {"a~1@5": 0.25, "a@5": 0.25}
    assert dict(query("select run, meta ->> 'lr' from runs")) == {"a~1": "1", "a": "2"}


def test_new_metadata_keys_do_not_reach_the_earlier_output(tiny, lists, query):
    tiny.run("a").log_rankings("tiny", lists[0.25])
    with pytest.warns(rprec.RprecWarning, match="kept as"):
        tiny.run("a", meta={"resumed": 1}).log_rankings("tiny", lists[0.5])
    assert dict(query("select run, meta ->> 'resumed' from runs")) == {"a~1": None, "a": "1"}


def test_eval_with_other_metadata_needs_replace(cli, write, qrels, lists):
    command = ["eval", qrels, write("run.json", lists[0.5]), "--meta"]
    cli(*command, "lr=1")
    cli(*command, "seed=7")
    assert "lr was 1 and is now 2" in cli.error(*command, "lr=2")
    assert "lr=1, seed=7" in cli("ls").stdout
    assert "which is replaced" in cli(*command, "lr=2", "--replace").stderr
    assert json.loads(cli.rows("ls")[-1]["meta"]) == {"lr": 2, "seed": 7}


def test_mv(tiny, lists, cli, r_precisions):
    tiny.add_dataset("second", {"q1": {"a": 1}})
    for name, value in (("a@1", 0.25), ("a@2", 0.5), ("b", 1.0)):
        tiny.run(name).log_rankings("tiny", lists[value])
    for arguments, message in {
        "a b": 'already has a run "b"',
        "a@1 a@2": 'already has a run "a@2"',
        "a c@1": "has 2 steps",
        "* c": "matches several runs",
        "typo c": 'no run "typo"',
        "tiny c": "Give --dataset",
        "--dataset tiny second": 'already has a dataset "second"',
    }.items():
        assert message in cli.error("mv", *arguments.split())
    for arguments in ("a c", "c@1 d", "b c@3", "--dataset tiny small"):
        cli("mv", *arguments.split())
    assert r_precisions() == {"d@1": 0.25, "c@2": 0.5, "c@3": 1.0}
    assert cli.values("score", "d", "--dataset", "small", "-m", "Rprec") == {"retrieval/Rprec": 0.25}


def test_rm_prefers_an_exact_name_to_a_glob(db, cli):
    for name in ("a1", "a2", "a[12]", "b"):
        db.run(name).log_scalars(loss=1)
    assert [[row["name"] for row in cli.rows("rm", "a[12]")] for _ in range(2)] == [["a[12]"], ["a1", "a2"]]
