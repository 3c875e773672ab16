import pytest

from tests.reference import make_coco, make_noisy_pairs


@pytest.fixture
def two_runs(db):
    """`good` and `poor`, on 60 images with three captions each."""
    for name, noise in (("good", 1.0), ("poor", 2.5)):
        images, texts, owners = make_noisy_pairs(0, images=60, noise=noise, per_image=3)
        db.add_dataset("d", make_coco(owners))
        db.run(name).log_embeddings("d", images, texts)
    return db


@pytest.fixture
def two_steps(db):
    """From step 0 to 5 of the run `m`, the dog goes from right to wrong and the cat back. The bus stays wrong."""
    names = ["dog", "cat", "bus"]
    images = [{"id": index, "file_name": f"{name}.jpg"} for index, name in enumerate(names)]
    annotations = [{"id": 10 + index, "image_id": index, "caption": f"a {name}"} for index, name in enumerate(names)]
    db.add_dataset("d", {"images": images, "annotations": annotations})
    db.run("m", 0).log_rankings("d", {query: [0, 1, 2] for query in (10, 11, 12)})
    db.run("m", 5).log_rankings("d", {query: [1, 0, 2] for query in (10, 11, 12)})
    return db


@pytest.fixture
def fetch_tuples(db):
    return lambda query: [tuple(row.values()) for row in db.sql(query)]
