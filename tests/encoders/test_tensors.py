import numpy as np
import pytest

import rprec

pytestmark = pytest.mark.encoders

# Text 2 is nearer to image 0 than to its own, while each image is nearest to its own text.
SIMILARITY = [[1, 0, 0], [0, 1, 0], [0.75, 0, 0.5]]
EXPECTED = {"t2i/R@1": 2 / 3, "i2t/R@1": 1}


@pytest.fixture(params=["float32", "float16", "bfloat16"])
def tensor(request, device):
    import torch

    dtype = getattr(torch, request.param)
    return lambda values: torch.tensor(values, dtype=dtype, device=device, requires_grad=True) * 1


@pytest.fixture
def run(db):
    db.add_dataset("three", [{"id": row, "image_id": row, "caption": f"text {row}"} for row in range(3)])
    return db.run("model", 0)


def test_embeddings_and_similarity(run, db, tensor):
    images, texts = tensor(np.eye(3)), tensor(SIMILARITY)
    assert run.log_embeddings("three", images, texts, metrics="R@1") == pytest.approx(EXPECTED)
    assert db.run("matrix").log_similarity("three", texts.T, rows="images", metrics="R@1") == pytest.approx(EXPECTED)
    assert rprec.recall_at_k(texts, 1) == pytest.approx((2 / 3, 1))


def test_scalars(run, db, tensor):
    assert run.log_scalars(loss=tensor([0.25, 0.75]).mean()) == {"loss": 0.5}
    assert [row["value"] for row in db.sql("from scalars")] == [0.5]


def test_rankings(run, db, tensor):
    top = tensor(SIMILARITY).topk(2)
    expected = pytest.approx({"t2i/R@1": 2 / 3})
    assert run.log_rankings("three", top.indices, task="t2i", metrics="R@1") == expected
    assert db.run("rows").log_rankings("three", dict(enumerate(top.indices)), task="t2i", metrics="R@1") == expected
    scored = {row: dict(enumerate(scores)) for row, scores in enumerate(tensor(SIMILARITY))}
    assert db.run("scores").log_rankings("three", scored, task="t2i", metrics="R@1") == expected


def test_r_precision(device):
    import torch

    retrieved, relevant = torch.tensor([0, 3, 1, 4, 2], device=device), torch.tensor([0, 1, 2], device=device)
    assert rprec.r_precision(retrieved, relevant) == rprec.r_precision(list(retrieved), set(relevant)) == 2 / 3


def test_a_custom_encoder_may_return_tensors(encode, toy, tensor):
    plain = toy.encode_images
    toy.encode_images = lambda images: tensor(plain(images))
    assert encode()["t2i/R@1"] == 1
