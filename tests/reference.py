"""Metrics written the slow and obvious way, from their definitions, for other tests to be held against."""

import math

import numpy as np


def score_ranks(name, ranks, r, gallery=None):
    """`ranks` are those of the relevant items that were found, from 1."""
    ranks = sorted(int(rank) for rank in ranks)
    family, _, cutoff = name.partition("@")
    k = r if cutoff == "R" or family == "Rprec" else int(cutoff) if cutoff else math.inf
    if family == "Rprec-pool":
        distractors = gallery - len(ranks)
        beaten = [math.comb(distractors - (rank - hits), k - 1) for hits, rank in enumerate(ranks, 1)]
        return sum(beaten) / math.comb(distractors, k - 1) / r
    within = [rank for rank in ranks if rank <= k]
    ideal = sum(1 / math.log2(rank + 1) for rank in range(1, min(r, k) + 1))
    return {
        "Rprec": len(within) / r,
        "recall": len(within) / r,
        "P": len(within) / k,
        "R": float(bool(within)),
        "MRR": 1 / within[0] if within else 0,
        "MAP": sum(hits / rank for hits, rank in enumerate(within, 1)) / r,
        "nDCG": sum(1 / math.log2(rank + 1) for rank in within) / ideal,
        "medR": ranks[0] if ranks else None,
        "meanR": ranks[0] if ranks else None,
    }[family]


def compute_similarities(left, right, similarity="cosine"):
    """In double precision, one pair at a time, so that equal vectors get equal scores."""
    left, right = np.asarray(left, np.float64), np.asarray(right, np.float64)
    if similarity == "cosine":
        left, right = (side / np.linalg.norm(side, axis=1, keepdims=True) for side in (left, right))
    if similarity == "l2":
        return -np.array([((right - row) ** 2).sum(axis=1) for row in left])
    return np.array([(right * row).sum(axis=1) for row in left])


def compute_full_ranks(scores, ties=None):
    """Each column's rank in each row, by a full sort. The lower tie number wins."""
    ties = np.arange(scores.shape[1]) if ties is None else ties
    return np.array([np.argsort(np.lexsort((ties, -row))) + 1 for row in scores])


def make_coco(owners):
    """Annotations in COCO's layout, in which caption n belongs to image `owners[n]`."""
    return {
        "images": [{"id": 1000 + image} for image in range(max(owners) + 1)],
        "annotations": [
            {"id": n, "image_id": 1000 + int(image), "caption": f"text {n}"} for n, image in enumerate(owners)
        ],
    }


def make_noisy_pairs(seed, images=30, width=12, noise=1.5, per_image=None):
    """Image vectors, text vectors near them, and each text's image."""
    generator = np.random.default_rng(seed)
    owners = generator.permutation(np.repeat(np.arange(images), per_image or generator.integers(1, 6, images)))
    vectors = generator.standard_normal((images, width))
    return vectors, vectors[owners] + noise * generator.standard_normal((len(owners), width)), owners


def index_by_query(result, task=None):
    """`{metric: {query: value}}` of per-query rows."""
    values = {}
    for row in result:
        if task in (None, row["task"]):
            values.setdefault(row["metric"], {})[row["query"]] = row["value"]
    return values
