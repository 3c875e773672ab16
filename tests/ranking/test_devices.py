"""Ranking on a torch device through the public API. "cpu:0" runs the GPU's code on CPU tensors."""

import numpy as np
import pytest

import rprec
from tests.reference import make_coco, make_noisy_pairs

pytestmark = pytest.mark.encoders

RANKINGS = "select task, query, rank, item from rankings where run = ? order by all"


@pytest.fixture
def torch():
    import torch

    return torch


@pytest.fixture
def cuda(torch):
    if not torch.cuda.is_available():
        pytest.skip("there is no CUDA device")
    return torch.cuda


@pytest.fixture(params=["cpu:0", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("cuda")
    return request.param


@pytest.fixture
def tile_devices(monkeypatch):
    """The device type of each tile that torch computes."""
    from rprec.ranking.gpu import counting, sorting, tensors

    devices = []

    def write_tile(scores, output):
        devices.append(output.device.type)
        tensors.write_tile(scores, output)

    for module in (counting, sorting):
        monkeypatch.setattr(module, "write_tile", write_tile)
    return devices


def add_pairs(db, image_count=300, width=12):
    """Half of the images are duplicates, so there are ties."""
    images, texts, owners = make_noisy_pairs(0, images=image_count, width=width)
    images[1::2] = images[::2]
    db.add_dataset("pairs", make_coco(owners))
    return images.astype(np.float32), texts.astype(np.float32)


def assert_same_rankings(db):
    assert db.sql(RANKINGS, ["device"]).to_pylist() == db.sql(RANKINGS, ["cpu"]).to_pylist()


def test_files_are_ranked_on_the_named_device(cli, db, write, device, tile_devices):
    images, texts = add_pairs(db)
    command = "eval", "pairs", "--images", write("images.npy", images), "--texts", write("texts.npy", texts)
    expected = cli.values(*command, "--folds", 2, "--run", "cpu", "--device", "cpu")
    assert not tile_devices
    assert cli.values(*command, "--folds", 2, "--run", "device", "--device", device) == expected
    assert set(tile_devices) == {device.removesuffix(":0")}
    assert_same_rankings(db)


@pytest.mark.parametrize(("dtype", "similarity"), [("bfloat16", "dot"), ("float32", "cosine"), ("float16", "l2")])
def test_autocast_and_tf32_change_no_rank(db, torch, device, dtype, similarity, request):
    tensors = [torch.tensor(array, dtype=getattr(torch, dtype), requires_grad=True) for array in add_pairs(db)]
    expected = db.run("cpu").log_embeddings("pairs", *tensors, similarity=similarity)
    torch.set_float32_matmul_precision("medium")
    request.addfinalizer(lambda: torch.set_float32_matmul_precision("highest"))
    with torch.autocast(torch.device(device).type):
        moved = [tensor.to(device) for tensor in tensors]
        assert db.run("device").log_embeddings("pairs", *moved, similarity=similarity, device=device) == expected
    assert_same_rankings(db)


def test_a_similarity_tensor_is_ranked_and_left_unchanged(db, torch, device):
    images, texts = add_pairs(db)
    values = (texts @ images.T).round()
    tensor = torch.tensor(values, dtype=torch.float64, device=device)
    expected = db.run("cpu").log_similarity("pairs", values, lower_is_better=True)
    assert db.run("device").log_similarity("pairs", tensor, lower_is_better=True, device=device) == expected
    assert_same_rankings(db)
    assert np.array_equal(tensor.cpu().numpy(), values)


@pytest.mark.parametrize("metrics", [None, "MAP,nDCG@200"])
def test_large_classes(db, torch, device, metrics):
    generator = np.random.default_rng(0)
    db.add_dataset("classes", generator.integers(0, 4, 500))
    samples = generator.integers(1, 4, (500, 6)).astype(np.float32)
    expected = db.run("cpu").log_embeddings(samples=samples, metrics=metrics)
    tensor = torch.tensor(samples, device=device)
    assert db.run("device").log_embeddings(samples=tensor, metrics=metrics, device=device) == expected
    assert_same_rankings(db)


def test_arrays_and_state_that_do_not_fit_stay_on_the_host(db, device, monkeypatch):
    arrays = add_pairs(db)
    monkeypatch.setattr("rprec.ranking.gpu.tensors.MAX_STEP_BYTES", 20_000)
    expected = db.run("cpu").log_embeddings("pairs", *arrays)
    assert db.run("device").log_embeddings("pairs", *arrays, device=device) == expected
    assert_same_rankings(db)


def test_invalid_values_are_named(db, torch, device):
    images, texts = (torch.tensor(array, device=device) for array in add_pairs(db, 10))
    texts[7, 1] = torch.nan
    with pytest.raises(rprec.InputError, match="row 7: the vector has NaN"):
        db.run("model").log_embeddings("pairs", images, texts, device=device)
    with pytest.raises(rprec.InputError, match="row 7, column 0: the score is NaN"):
        db.run("model").log_similarity("pairs", texts @ images.T, device=device)


@pytest.mark.parametrize("name", ["cuda:99", "abacus", "meta"])
def test_an_unavailable_device_is_an_error(db, name):
    with pytest.raises(rprec.InputError, match=f'The device "{name}" cannot be used'):
        db.run("model").log_embeddings("pairs", *add_pairs(db, 10), device=name)


def test_running_out_of_memory_is_an_error(db, torch, monkeypatch):
    def fail(*_, **__):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(torch, "mm", fail)
    with pytest.raises(rprec.RprecError, match=r'too little free memory.*device="cpu"'):
        db.run("model").log_embeddings("pairs", *add_pairs(db, 10), device="cpu:0")


def test_cuda_tensors_are_ranked_on_their_device_within_its_free_memory(db, torch, cuda, tile_devices):
    """The float64 scores would take about 400 MB."""
    arrays = add_pairs(db, 4000, width=64)
    expected = db.run("cpu").log_embeddings("pairs", *arrays)
    tensors = [torch.tensor(array, device="cuda") for array in arrays]
    cuda.empty_cache()
    cuda.set_per_process_memory_fraction((cuda.memory_reserved() + (128 << 20)) / cuda.mem_get_info()[1])
    try:
        assert db.run("device").log_embeddings("pairs", *tensors) == expected
    finally:
        cuda.set_per_process_memory_fraction(1.0)
    assert set(tile_devices) == {"cuda"}
    assert_same_rankings(db)
