"""The benchmarks: what each one prepares, what rprec runs, and its peers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

import rprec
from benchmarks import importing, inputs

VECTORS = "eval captions.json --images images.npy --texts texts.npy"


@dataclass(frozen=True)
class Job:
    """`store` is a prepared store to start from. `tolerance` is how far rprec may be from a peer's number."""

    title: str
    prepare: Callable
    command: str
    peers: dict[str, str]
    tolerance: float = 1e-9
    store: str | None = None
    is_long: bool = False


def write_store(directory, count):
    """A store of COCO 5K runs, and the per-query values of its first two for SciPy."""
    inputs.write_embeddings(directory)
    db = rprec.open(directory / "prepared.duckdb")
    db.add_dataset("captions", directory / "captions.json")
    for number in range(count):
        texts = directory / ("texts_b.npy" if number % 2 else "texts.npy")
        db.run(f"run-{number}").log_embeddings("captions", directory / "images.npy", texts)
    paired = db.sql("from diff('run-0', 'run-1') where task = 't2i' and metric = 'MRR'")
    np.save(directory / "paired.npy", [paired["base_value"], paired["run_value"]])


def make_store_job(count, title, command, peers=None):
    return Job(
        title, partial(write_store, count=count), command, peers or {}, store="prepared.duckdb", is_long=count > 2
    )


JOBS = {
    "trec": Job(
        "TREC run, 6,980 x 1,000", inputs.write_trec, "eval qrels.txt run.txt", {"pytrec_eval": "with_pytrec_eval.py"}
    ),
    "embeddings": Job(
        "Embeddings, 5,000 x 25,014 x 512",
        inputs.write_embeddings,
        VECTORS,
        {"faiss": "with_faiss.py", "bare product": "bare_product.py texts.npy images.npy"},
        # faiss works in single precision, which can move a query across a cut-off.
        tolerance=2.1e-4,
    ),
    **{
        f"captions-{images // 1000}k": Job(
            f"Captions, {images:,} images",
            partial(inputs.write_captions, images=images),
            "eval captions.json results.json",
            {"pycocoevalcap": "with_pycocoevalcap.py"},
            tolerance=1e-4,
        )
        for images in (5000, 40_504)
    },
    "vqa": Job(
        "VQA, 214,354 questions",
        inputs.write_vqa,
        "eval annotations.json results.json --questions questions.json",
        {"official evaluator": "with_lavis.py"},
    ),
    "import": Job(
        "Import 14,000 multiple-choice rows from a workbook",
        importing.write_workbook,
        importing.COMMAND,
        {"pandas and a loop": importing.PEER},
    ),
    "compare": make_store_job(
        2, "compare, COCO 5K, 10,000 resamples", "compare run-0 run-1 -m MRR --task t2i", {"SciPy": "with_scipy.py"}
    ),
    **{
        f"{name}-{count}": make_store_job(count, f"{title}, with {count} runs stored", command)
        for name, title, command in (
            ("log", "Log a COCO 5K run", VECTORS),
            ("pair", "compare, 10 metrics", "compare run-0 run-1"),
        )
        for count in (2, 100)
    },
    "classes": Job(
        "50,000 samples in 10 classes, width 512",
        inputs.write_classes,
        "eval labels.npy --samples samples.npy",
        {"bare product": "bare_product.py samples.npy samples.npy"},
        is_long=True,
    ),
    "large-gallery": Job(
        "Embeddings, 50,000 x 250,000 x 512",
        partial(inputs.write_embeddings, images=50_000, texts=250_000),
        VECTORS,
        {"bare product": "bare_product.py texts.npy images.npy"},
        is_long=True,
    ),
    "trec-100m": Job(
        "TREC run, 100 million rows",
        partial(inputs.write_trec, queries=100_000),
        "eval qrels.txt run.txt",
        {},
        is_long=True,
    ),
}
