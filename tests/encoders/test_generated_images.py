import base64
import hashlib
import io
import re
import shutil
from pathlib import Path

import imagehash
import numpy as np
import pytest
from PIL import Image
from sklearn.metrics.pairwise import paired_cosine_distances

import rprec

TOY = ("--model", "toy:encoder")


def read_lists(directory):
    return {path.name: path.read_text().splitlines() for path in Path(directory).glob("*.txt")}


def assert_right_wins(cli):
    [row] = cli.rows("compare", "shuffled", "right", "-m", "Rprec-pool@5")
    assert row["delta"] > 0.5
    assert row["p"] < 0.01


def test_the_right_pairing_beats_a_shuffled_one(cli, scenes):
    right = cli.values("encode", "captions.json", "--generated", scenes.generate("right"), *TOY)
    cli("encode", "captions.json", "--generated", scenes.generate("shuffled", shift=1), *TOY)
    assert right["candidates/Rprec-pool@20"] == 1
    assert_right_wins(cli)


def test_the_right_pairing_beats_a_shuffled_one_through_rpdata(cli, scenes):
    for name, shift in (("right", 0), ("shuffled", 1)):
        cli("rpdata", scenes.generate(f"{name}-images", shift), "captions.json", "-o", name, "--candidates", 20)
        cli("encode", name, *TOY)
    assert_right_wins(cli)


def test_a_stored_rpdata_directory_takes_encoders_and_rankings(cli, write):
    cli("rpdata", "images", "captions.json", "-o", "lists", "--candidates", 10)
    cli("ingest", "dataset", "lists", "--name", "rp")
    assert cli.values("encode", "rp", *TOY)["candidates/Rprec-pool@10"] == 1
    assert cli.values("encode", "--generated", "lists", "--run", "again", *TOY)["candidates/Rprec-pool@5"] == 1

    second = {
        name.replace("txt", "png"): [texts[1], texts[0], *texts[2:]] for name, texts in read_lists("lists").items()
    }
    cli("ingest", "rankings", write("second.json", second), "--run", "second", "--dataset", "rp")
    # The one better distractor of 9 must not be among the 4 drawn.
    assert cli.values("score", "second") == pytest.approx(
        {"candidates/Rprec-pool@5": 5 / 9, "candidates/Rprec-pool@10": 0}
    )


@pytest.mark.parametrize("through_rpdata", [False, True])
def test_clip_score_has_the_prefix_and_the_other_metrics_do_not(cli, scenes, toy, through_rpdata):
    """The prefix moves a text to the next scene, so it would ruin the ranks."""
    encode_plain = toy.encode_texts
    toy.encode_texts = lambda texts: [
        np.roll(vector, int(text.startswith("A photo depicts cell")))
        for text, vector in zip(texts, encode_plain(texts), strict=True)
    ]
    inputs = ["captions.json", "--generated", scenes.generate("made")]
    if through_rpdata:
        cli("rpdata", "made", "captions.json", "-o", "lists", "--candidates", 20)
        inputs = ["lists"]
    cli("encode", *inputs, *TOY, "--run", "generator")

    images = toy.encode_images([scenes.draw(scene) for scene in range(scenes.size)])
    plain, prefixed = (
        1 - paired_cosine_distances(images, toy.encode_texts([f"{prefix}cell {n} is lit" for n in range(scenes.size)]))
        for prefix in ("", "A photo depicts ")
    )
    expected = {"CLIPScore": 2.5 * prefixed.mean(), "CLIPScore-100": 100 * plain.mean(), "Rprec-pool@20": 1}
    rows = cli.rows("score", "generator", "-m", ",".join(expected))
    assert {row["metric"]: row["value"] for row in rows} == pytest.approx(expected, rel=1e-6)


def test_an_encoder_that_fails_on_the_prefix_is_scored_without_it(db, scenes, toy):
    encode_plain = toy.encode_texts
    toy.encode_texts = lambda texts: encode_plain([f"cell {int(text.split()[1])}" for text in texts])
    with pytest.warns(rprec.RprecWarning, match="without the paper's prefix"):
        rows = db.encode(
            "captions.json", generated=scenes.generate("made"), model=toy, metrics="CLIPScore,CLIPScore-100"
        )
    paper_scale, torchmetrics_scale = (row["value"] for row in rows)
    assert paper_scale == pytest.approx(torchmetrics_scale / 40)


def test_every_way_to_name_a_generated_image(cli, scenes):
    prompt = hashlib.sha256(b"cell 5 is lit").hexdigest()[:16]
    names = ["100.png", "101_0.png", "101_1.jpg", "000102.png", "203/a.png", "203/104.png", f"{prompt}-2.png"]
    for name, scene in zip(names, [0, 1, 1, 2, 3, 3, 5], strict=True):
        Path("out", name).parent.mkdir(parents=True, exist_ok=True)
        scenes.draw(scene).save(f"out/{name}")
    rows = cli.rows("encode", "captions.json", "--generated", "out", *TOY, "-m", "Rprec-pool@20", "--missing", "skip")
    assert [(row["value"], row["n"]) for row in rows] == [(1, 7)]

    scenes.draw(0).save("out/grid.png")
    assert "1 image named after no annotation or prompt" in cli.error(
        "encode", "captions.json", "--generated", "out", *TOY
    )


def test_another_version_of_the_encoder_is_another_protocol(cli, scenes, toy):
    for toy.version in ("a", "b"):
        cli("encode", "captions.json", "--generated", scenes.generate(toy.version), *TOY)
    message = cli.error("compare", "a", "b")
    assert "toy:encoder@a" in message
    assert "toy:encoder@b" in message


def test_rpdata_is_seeded_and_draws_distractors_from_other_images(cli, scenes):
    for directory, seed in (("first", 1), ("again", 1), ("other", 2)):
        cli("rpdata", "images", "captions.json", "-o", directory, "--candidates", 31, "--seed", seed)
    assert read_lists("first") == read_lists("again") != read_lists("other")
    assert len(read_lists("first")) == scenes.size
    for name, captions in read_lists("first").items():
        scene, *others = (int(caption.split()[1]) for caption in captions)
        assert len(set(captions)) == 31
        assert scene not in others
        assert np.array_equal(Image.open(f"first/{name[:-4]}.png"), scenes.draw(scene))


def test_rpdata_that_fails_leaves_nothing(cli, write):
    before = set(Path().iterdir())
    assert "--candidates 31 or fewer" in cli.error("rpdata", "images", "captions.json", "-o", "out")
    assert "not an empty directory" in cli.error("rpdata", "images", "captions.json", "-o", "images")
    write("images/scene9.png", "no image")
    assert "scene9.png" in cli.error("rpdata", "images", "captions.json", "-o", "out", "--candidates", 5)
    assert set(Path().iterdir()) == before


def test_stored_hashes_equal_imagehash_with_and_without_the_cache(cli, encode, scenes, toy):
    toy.version = 1
    encode()
    cli("encode", "captions.json", "--generated", scenes.generate("made", shift=3), *TOY)
    cli("ingest", "dataset", "captions.json", "--name", "plain", "--image-dir", "images")
    rows = cli.rows("sql", "from image_files")
    assert len(rows) == 3 * scenes.size
    assert [row["phash"] for row in rows] == [str(imagehash.phash(Image.open(row["path"]))) for row in rows]


def test_a_hash_names_its_image_in_rankings_unless_two_share_it(cli, scenes, write):
    hashes = [str(imagehash.phash(scenes.draw(scene))) for scene in range(scenes.size)]
    lists = {first + scene: [hashes[scene]] for first in (100, 200) for scene in range(scenes.size)}
    write("lists.json", lists)
    evaluate = ("eval", "captions.json", "lists.json", "--image-dir", "images", "--task", "t2i", "-m", "R@1")
    assert cli.values(*evaluate) == {"t2i/R@1": 1}

    shutil.copy("images/scene0.png", "images/scene1.png")
    assert f'"{hashes[0]}" could be any of the images 0, 1' in cli.error(*evaluate, "--db", ":memory:")


def test_doctor_reports_near_identical_images(cli, encode, scenes):
    def get_finding(run):
        return next(row for row in cli.rows("doctor", run) if "near-identical" in row["message"])

    encode("--run", "distinct")
    assert get_finding("distinct")["level"] == "ok"

    scenes.generate("made")
    Path("made/101.png").unlink()
    scenes.draw(0).save("made/101.jpg", quality=80)
    cli("encode", "captions.json", "--generated", "made", *TOY)
    assert get_finding("made")["level"] == "warning"
    assert "100.png and 101.jpg" in get_finding("made")["message"]


def test_the_report_shows_a_generated_image_that_failed(cli, scenes):
    scenes.generate("made")
    scenes.draw(9).save("made/100.png")
    cli("encode", "captions.json", "--generated", "made", *TOY)
    cli("report", "made", "-o", "report.html")
    embedded = re.findall(r"data:image/(?:jpeg|webp|png);base64,([\w+/=]+)", Path("report.html").read_text())
    shown = [Image.open(io.BytesIO(base64.b64decode(data))).convert("L").resize((4, 4), Image.BOX) for data in embedded]
    assert 9 in [np.argmax(image) for image in shown]
