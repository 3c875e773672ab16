"""Scores of generated images, against their definition worked out with NumPy and math.comb."""

import hashlib
import sys
from math import comb
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

POOLS = (5, 10, 20, 100)
WIDTH = 12

# 45 images with three captions each. One caption belongs to two images, and one image has a caption twice.
CAPTIONS = [f"prompt {number}" for number in range(135)]
CAPTIONS[3], CAPTIONS[7] = CAPTIONS[0], CAPTIONS[6]
SOURCES = [number // 3 for number in range(135)]
ANNOTATIONS = [str(1000 + number) for number in range(135)]


def compute_prompt_id(text):
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def encode_text(text):
    return np.random.default_rng(int(text.split()[1])).normal(size=WIDTH)


TEXTS = np.stack([encode_text(text) for text in CAPTIONS])


def generate(rows, noise=1.2):
    """A vector near the caption of each of these annotations, in whole numbers that pixels can hold."""
    vectors = TEXTS[rows] + noise * np.random.default_rng(0).normal(size=(len(rows), WIDTH))
    return (vectors * 10).round().clip(-128, 127)


def compute_cosine(vector, text):
    return vector @ encode_text(text) / np.linalg.norm(vector) / np.linalg.norm(encode_text(text))


def compute_reference(vectors, lists):
    """Each list has the true caption first, and then its distractors."""
    values = []
    for vector, (text, *distractors) in zip(vectors, lists, strict=True):
        true_score = compute_cosine(vector, text)
        beaten = sum(compute_cosine(vector, distractor) < true_score for distractor in distractors)
        values.append(
            [comb(beaten, pool - 1) / comb(len(distractors), pool - 1) for pool in POOLS] + [2.5 * max(true_score, 0)]
        )
    names = [f"candidates/Rprec-pool@{pool}" for pool in POOLS] + ["candidates/CLIPScore"]
    return pytest.approx(dict(zip(names, np.mean(values, axis=0), strict=True)), abs=1e-6)


def with_distractors(row):
    sources = {source for source, text in zip(SOURCES, CAPTIONS, strict=True) if text == CAPTIONS[row]}
    related = {text for source, text in zip(SOURCES, CAPTIONS, strict=True) if source in sources}
    return [CAPTIONS[row], *sorted(set(CAPTIONS) - related)]


@pytest.fixture(autouse=True)
def dataset(db):
    records = zip(ANNOTATIONS, SOURCES, CAPTIONS, strict=True)
    db.add_dataset("prompts", [{"id": key, "image_id": source, "caption": text} for key, source, text in records])


@pytest.fixture
def pixel_encoder(monkeypatch):
    """`pixels:encoder` reads an image's one row of pixels as its vector."""
    encoder = SimpleNamespace(
        encode_images=lambda images: [np.asarray(image)[0, :, 0] - 128.0 for image in images],
        encode_texts=lambda texts: [encode_text(text) for text in texts],
    )
    monkeypatch.setitem(sys.modules, "pixels", SimpleNamespace(encoder=encoder))
    return "pixels:encoder"


def save_image(vector, path):
    Path(path).parent.mkdir(exist_ok=True)
    Image.fromarray((vector[None] + 128).astype(np.uint8)).save(path)


def test_one_image_for_each_annotation(cli, write):
    rows = list(range(135))
    files = ("--generated", write("made.npy", generate(rows)), "--texts", write("texts.npy", TEXTS))
    cli("ingest", "embeddings", "--run", "made", *files)
    assert cli.values("score", "made") == compute_reference(generate(rows), map(with_distractors, rows))


SOME_ROWS = [50, 3, 3, 0, 134, 7, 50, 50, 6, 21, 1, 4, 90]


@pytest.mark.parametrize(
    "ids", [ANNOTATIONS, [compute_prompt_id(text) for text in CAPTIONS]], ids=["annotation", "prompt"]
)
def test_several_images_for_some_prompts(cli, db, pixel_encoder, ids):
    vectors, named = generate(SOME_ROWS), [ids[row] for row in SOME_ROWS]
    expected = compute_reference(vectors, map(with_distractors, SOME_ROWS))
    assert db.run("arrays").log_embeddings(generated=vectors, texts=TEXTS, generated_ids=named) == expected
    for number, (vector, name) in enumerate(zip(vectors, named, strict=True)):
        save_image(vector, f"made/{name}_{number}.png")
    assert cli.values("encode", "--generated", "made", "--model", pixel_encoder) == expected


def test_an_rpdata_folder_is_scored_on_its_own_lists(cli, write, pixel_encoder):
    vectors = generate(SOME_ROWS)
    lists = [with_distractors(row)[: 100 + number] for number, row in enumerate(SOME_ROWS)]
    for number, (vector, captions) in enumerate(zip(vectors, lists, strict=True)):
        save_image(vector, f"rpdata/{number}.png")
        write(f"rpdata/{number}.txt", "\n".join(captions))
    assert cli.values("encode", "rpdata", "--model", pixel_encoder) == compute_reference(vectors, lists)


def test_an_image_opposite_to_its_prompt_scores_nothing(db):
    assert set(db.run("opposite").log_embeddings(generated=-TEXTS, texts=TEXTS).values()) == {0}


def test_generators_compare_only_under_one_encoder(cli, db):
    rows = list(range(135))
    close, far = generate(rows, 0.5), generate(rows, 3)
    db.run("close").log_embeddings(generated=close, texts=TEXTS)
    db.run("far").log_embeddings(generated=far, texts=TEXTS)
    [row] = cli.rows("compare", "far", "close", "-m", "Rprec-pool@100")
    pool = [
        compute_reference(vectors, map(with_distractors, rows)).expected["candidates/Rprec-pool@100"]
        for vectors in (close, far)
    ]
    assert row["delta"] == pytest.approx(pool[0] - pool[1])
    assert row["p"] < 0.001

    db.run("other-texts").log_embeddings(generated=close, texts=TEXTS + 1)
    db.run("other-name").log_embeddings(generated=close, texts=TEXTS, encoder="judge")
    for run in ("other-texts", "other-name"):
        assert "encoder" in cli.error("compare", "close", run)


def test_arrays_that_do_not_fit_the_prompts(cli, write):
    ingest = ("ingest", "embeddings", "--run", "made", "--generated", write("made.npy", TEXTS[10:12]))
    texts = ("--texts", write("texts.npy", TEXTS))
    assert "135 captions (133 distinct prompts)" in cli.error(*ingest, *texts)
    assert '"7"' in cli.error(*ingest, *texts, "--generated-ids", write("bad.txt", "1010\n7"))
    ids = write("ids.txt", "1010\n1011")
    assert "needed as distractors" in cli.error(
        *ingest, "--generated-ids", ids, "--texts", "made.npy", "--text-ids", ids
    )
