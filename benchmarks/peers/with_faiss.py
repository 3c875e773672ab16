"""Flat search, which finds only each query's top 10."""

import json
from pathlib import Path

import faiss
import numpy as np

truth = json.loads(Path("captions.json").read_text())
rows = {image["id"]: row for row, image in enumerate(truth["images"])}
owners = np.array([rows[annotation["image_id"]] for annotation in truth["annotations"]])
images, texts = np.load("images.npy"), np.load("texts.npy")
faiss.normalize_L2(images)
faiss.normalize_L2(texts)


def search_top_ten(queries, items):
    index = faiss.IndexFlatIP(items.shape[1])
    index.add(items)
    return index.search(queries, 10)[1]


hits = {
    "t2i": search_top_ten(texts, images) == owners[:, None],
    "i2t": owners[search_top_ten(images, texts)] == np.arange(len(images))[:, None],
}
print(json.dumps({f"{task}/R@{k}": hit[:, :k].any(axis=1).mean() for task, hit in hits.items() for k in (1, 5, 10)}))
