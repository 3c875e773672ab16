import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rprec

ENCODE = ("encode", "captions.json", "--image-dir", "images")


def test_an_encoder_that_sees_the_scenes_scores_one(encode, toy, cli):
    scores = encode("--batch-size", 5)
    assert (scores["t2i/R@1"], scores["i2t/Rprec"]) == (1, 1)
    assert toy.batch_sizes == [5, 5, 5, 1]
    assert cli.rows("sql", "select distinct run from leaderboard") == [{"run": "toy:encoder"}]


@pytest.mark.parametrize("target", ["Flat", "make", "ready"])
def test_a_class_a_function_or_an_object_is_imported_from_the_current_directory(
    cli, scenes, write, monkeypatch, target
):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    write(
        f"custom_{target}.py",
        "class Flat:\n"
        "    name = 'flat'\n"
        "    def encode_images(self, images): return [[1.0, 0.0]] * len(images)\n"
        "    def encode_texts(self, texts): return [[1.0, 1.0]] * len(texts)\n"
        "def make(): return Flat()\n"
        "ready = Flat()\n",
    )
    rows = cli.rows(*ENCODE, "--model", f"custom_{target}:{target}", "--task", "t2i", "-m", "R@1")
    assert [(row["run"], row["value"]) for row in rows] == [("flat", 1 / scenes.size)]


def test_a_stored_dataset_remembers_its_images(db, cli, toy):
    db.add_dataset("cells", "captions.json", image_dir="images")
    rows = list(db.encode("cells", model=toy, run="mine", step=3, metrics="R@1"))
    assert {(row["run"], row["step"], row["dataset"], row["value"]) for row in rows} == {("mine", 3, "cells", 1)}
    for naming in ([], ["--dataset", "cells"]):
        assert cli.values("encode", *naming, "--model", "toy:encoder")["t2i/R@1"] == 1
    assert cli.rows("sql", "select count(*) as n from datasets") == [{"n": 1}]

    Path("images").rename("moved")
    assert "--image-dir" in cli.error("encode", "--model", "toy:encoder")
    assert cli.values("encode", "--model", "toy:encoder", "--image-dir", "moved")["t2i/R@1"] == 1


def test_class_labels_are_scored_on_images_alone(cli, scenes, toy, write):
    names = {f"{scene}-{variant}.png": (scene, variant) for scene in range(4) for variant in range(3)}
    for name, (scene, variant) in names.items():
        scenes.draw(scene, variant).save(f"images/{name}")
    write("labels.csv", "id,label\n" + "".join(f"{name},{scene}\n" for name, (scene, _) in names.items()))
    scores = cli.values("encode", "labels.csv", "--image-dir", "images", "--model", "toy:encoder")
    assert scores == {"neighbors/Rprec": 1, "neighbors/R@1": 1, "neighbors/MAP@R": 1}
    assert (toy.images, toy.texts) == (12, 0)


def test_caption_pairs_are_scored_by_their_cosines(cli, write):
    """In SugarCrepe's layout. The captions of every fourth pair are swapped."""
    pairs = {}
    for index in range(8):
        captions = [f"cell {index // 2} is lit", f"cell {index + 8} is lit"][:: -1 if index % 4 == 0 else 1]
        pairs[index] = {"filename": f"scene{index // 2}.png", "caption": captions[0], "negative_caption": captions[1]}
    rows = cli.rows("encode", write("swap.json", pairs), "--image-dir", "images", "--model", "toy:encoder")
    assert [(row["run"], row["value"]) for row in rows] == [("toy:encoder", 0.75)]


def test_the_device_goes_to_an_encoder_that_takes_one(db, toy):
    with pytest.warns(rprec.RprecWarning, match="no method to"):
        db.encode("captions.json", image_dir="images", model=toy, device="cuda:1")
    devices = []
    toy.to = devices.append
    db.encode("captions.json", image_dir="images", model=toy, device="cuda:1")
    assert devices == ["cuda:1"]


def test_a_missing_image_is_named_before_the_model_runs(cli, toy):
    Path("images/scene3.png").unlink()
    assert "no file for 1 image: scene3.png" in cli.error(*ENCODE, "--model", "toy:encoder")
    assert "--image-dir" in cli.error("encode", "captions.json", "--model", "toy:encoder")
    assert toy.images == 0


def test_a_dataset_without_images_to_encode_is_refused(cli, samples):
    assert "holds qrels" in cli.error("encode", samples / "retrieval" / "qrels.txt")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("no_such_module:Encoder", "No module named 'no_such_module'"),
        ("json:Encoder", "has no attribute 'Encoder'"),
        ("json:JSONDecoder", "needs encode_images"),
    ],
)
def test_an_encoder_that_cannot_be_loaded(cli, monkeypatch, model, message):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    assert message in cli.error(*ENCODE, "--model", model)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (lambda texts: np.ones((len(texts) + 1, 16)), "one row for each"),
        (lambda texts: np.ones((len(texts), 7, 16)), "one row for each"),
        (lambda texts: np.ones((len(texts), len(texts))), "same width"),
        (lambda texts: np.full((len(texts), 16), np.nan), "NaN"),
        (lambda texts: np.ones((len(texts), 5)), "width 5"),
    ],
)
def test_unusable_embeddings_are_refused(cli, toy, method, message):
    toy.encode_texts = method
    assert message in cli.error(*ENCODE, "--model", "toy:encoder", "--batch-size", 20)
    assert cli.rows("sql", "from runs") == []


def test_a_missing_extra_gives_the_install_line(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert 'pip install ".[encode]"' in cli.error(*ENCODE)


def test_importing_rprec_loads_no_large_library():
    script = "import sys, rprec; print([name for name in ('torch', 'pandas', 'matplotlib') if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
