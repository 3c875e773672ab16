import os
import shutil
from pathlib import Path

import pytest

import rprec

ENCODE = ("encode", "captions.json", "--image-dir", "images", "--model", "toy:encoder")


def test_each_input_is_encoded_once_for_a_version(encode, scenes, toy, contents):
    toy.version = 1
    scenes.write("half.json", range(8))
    encode(captions="half.json")
    assert (toy.images, toy.texts) == (8, 16)
    first = encode()
    stored = contents()
    assert encode() == first
    assert (toy.images, toy.texts) == (16, 32)
    assert contents() == stored


def test_images_are_keyed_by_content(encode, scenes, toy):
    toy.version = 1
    shutil.copy("images/scene0.png", "images/scene1.png")
    encode()
    assert toy.images == 15
    scenes.draw(1).save("images/scene1.png")
    assert encode("--replace")["t2i/R@1"] == 1
    assert toy.images == 16


@pytest.mark.parametrize("versions", [(1, 2), (None, None)])
def test_changed_weights_give_no_stale_vectors(encode, toy, versions):
    toy.version = versions[0]
    assert encode()["t2i/R@1"] == 1
    toy.version, toy.shift = versions[1], 1
    assert encode("--replace")["t2i/R@1"] == 0


def test_without_a_version_nothing_is_cached(encode, toy):
    """The bug affects only the later inputs, so encoding the first one again would not reveal the fix."""
    correct = toy.encode_images
    toy.encode_images = lambda images: correct([*images[:8], *images[:8]])
    assert encode()["i2t/R@1"] == 0.5
    toy.encode_images = correct
    assert encode("--replace")["i2t/R@1"] == 1
    assert not list(Path(os.environ["RPREC_CACHE"]).rglob("*.npz"))


def test_other_image_preprocessing_does_not_share_the_cache(encode, toy, monkeypatch):
    toy.version = 1
    encode()
    monkeypatch.setattr("rprec.encoders.loading.IMAGE_PREPROCESSING", "other")
    encode()
    assert toy.images == 32


def test_work_is_kept_after_the_model_fails(cli, encode, toy):
    toy.version, original = 1, toy.encode_images

    def fail_after_two_batches(images):
        if toy.images >= 8:
            raise RuntimeError("out of memory")
        return original(images)

    toy.encode_images = fail_after_two_batches
    assert "RuntimeError: out of memory" in cli.error(*ENCODE, "--batch-size", 4)
    toy.encode_images = original
    assert encode()["t2i/R@1"] == 1
    assert toy.images == 16


def test_work_is_kept_after_a_broken_image(cli, encode, scenes, toy):
    toy.version = 1
    broken = Path("images/scene13.png")
    broken.write_bytes(broken.read_bytes()[:60])
    assert "scene13.png: the image cannot be read" in cli.error(*ENCODE, "--batch-size", 4)
    assert toy.images == 12
    scenes.draw(13).save(broken)
    assert encode()["t2i/R@1"] == 1
    assert toy.images == 16


def test_a_corrupt_cache_is_filled_again(encode, toy):
    toy.version = 1
    first = encode()
    for path in Path(os.environ["RPREC_CACHE"]).rglob("*.npz"):
        path.write_bytes(path.read_bytes()[:200])
    assert encode() == first
    assert toy.images == 32


def test_a_cache_that_cannot_be_written_only_warns(db, toy, write, monkeypatch):
    toy.version = 1
    monkeypatch.setenv("RPREC_CACHE", str(write("cache", "a file")))
    with pytest.warns(rprec.RprecWarning, match="RPREC_CACHE"):
        rows = db.encode("captions.json", image_dir="images", model=toy, metrics="R@1")
    assert [row["value"] for row in rows] == [1, 1]
