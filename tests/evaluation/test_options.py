"""An option or a metric that cannot apply is never ignored."""

import pytest


@pytest.fixture(autouse=True)
def use_caption_samples(samples, monkeypatch, tmp_path):
    monkeypatch.setenv("RPREC_DB", str(tmp_path / "rprec.duckdb"))
    monkeypatch.chdir(samples / "captions")


@pytest.mark.parametrize(
    "arguments",
    [
        "generated.json --folds 2",
        "generated.json --top-k 5",
        "generated.json --similarity dot",
        "generated.json --lower-is-better",
        "generated.json --truncation pad",
        "generated.json --keep-empty",
        "generated.json --extractor mmmu",
        "t2i.json --top-k 5",
        "t2i.json --exclude-query-id",
        "similarity.npy --similarity l2",
        "--images images.npy --texts run_a.npy --min-grade 2",
        "--images images.npy --texts run_a.npy --include-self",
        "--images images.npy --texts run_a.npy --rows texts",
    ],
)
def test_an_option_that_cannot_apply_is_named(cli, arguments):
    option = [argument for argument in arguments.split() if argument.startswith("--")][-1]
    assert option in cli.error("eval", "coco.json", *arguments.split())


def test_an_option_need_only_apply_to_some_output(cli, write, tmp_path):
    config = tmp_path / write("config.yaml", "evaluation:\n  truncation_policy: pad\n")
    assert cli.rows("eval", "coco.json", "generated.json", "--config", config)
    assert cli.rows("eval", "coco.json", "generated.json", "similarity.npy", "--top-k", 3, "--truncation", "pad")
    assert "does not apply to the task caption" in cli.error("score", "generated", "--keep-empty")


def test_repeated_filters_accumulate(cli):
    for name in "abc":
        cli("eval", "coco.json", "similarity.npy", "--name", name, "--run", "m")
    rows = cli.rows("score", "--dataset", "a", "--dataset", "c", "--task", "T2I", "--task", "i2t", "-m", "MRR")
    assert [(row["dataset"], row["task"]) for row in rows] == [("a", "t2i"), ("a", "i2t"), ("c", "t2i"), ("c", "i2t")]
    assert "no dataset" in cli.error("score", "--dataset", "a", "--dataset", "typo")
    cli("ingest", "captions", "generated.json", "--run", "m", "--dataset", "a", "--dataset", "b", status=2)


def test_soft_accuracy_is_undefined_for_single_references(cli):
    [row] = cli.rows("eval", "../vqa/gqa.json", "../vqa/answers.json", "-m", "VQA", "--missing", "zero")
    assert row["value"] is None
    assert "human answers" in row["note"]
    assert cli.rows("sql", "from leaderboard") == []
