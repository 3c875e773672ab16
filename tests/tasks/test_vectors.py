"""Embeddings and similarity matrices, from the API to stored scores."""

import itertools
import json
import warnings
from pathlib import Path

import numpy as np
import pytest

import rprec
from tests.reference import (
    compute_full_ranks,
    compute_similarities,
    index_by_query,
    make_coco,
    make_noisy_pairs,
    score_ranks,
)

METRICS = ["Rprec", "R@1", "R@20", "recall@20", "P@3", "MRR", "MAP", "MAP@R", "nDCG@15", "meanR", "Rprec-pool@7"]


def compute_expected_values(scores, relevant, ids, metrics=METRICS):
    ranks = compute_full_ranks(scores)
    return {
        metric: pytest.approx(
            {
                str(i): score_ranks(metric, row[is_relevant], is_relevant.sum(), len(is_relevant))
                for i, row, is_relevant in zip(ids, ranks, relevant, strict=True)
            }
        )
        for metric in metrics
    }


@pytest.fixture
def pairs(db):
    images, texts, owners = make_noisy_pairs(0)
    db.add_dataset("d", make_coco(owners))
    return images, texts, owners


@pytest.mark.parametrize("source", ["cosine", "dot", "l2", "texts by images", "images by texts", "distances"])
def test_every_metric_is_exact_at_any_cut_off(db, pairs, source):
    images, texts, owners = pairs
    run = db.run("r")
    if source in ("cosine", "dot", "l2"):
        scores = compute_similarities(texts, images, source)
        run.log_embeddings("d", images=images, texts=texts, similarity=source, top_k=3)
    else:
        scores = compute_similarities(texts, images)
        matrix = {"texts by images": scores, "images by texts": scores.T, "distances": -scores}[source]
        run.log_similarity("d", matrix, top_k=3, lower_is_better=source == "distances")
    relevant = owners[:, None] == np.arange(len(images))
    rows = db.score(metrics=METRICS, per_query=True)
    assert index_by_query(rows, "t2i") == compute_expected_values(scores, relevant, range(len(texts)))
    assert index_by_query(rows, "i2t") == compute_expected_values(scores.T, relevant.T, 1000 + np.arange(len(images)))

    stored = db.sql("select rank, item, score from rankings where task = 'i2t' and query = '1004' order by rank")
    ranks = compute_full_ranks(scores.T)[4]
    shown = sorted(np.flatnonzero((ranks <= 3) | relevant[:, 4]), key=ranks.__getitem__)
    assert (stored["item"], stored["rank"]) == ([str(n) for n in shown], ranks[shown].tolist())
    input_scores = {"l2": np.sqrt(np.abs(scores)), "distances": -scores}.get(source, scores)
    assert stored["score"] == pytest.approx(input_scores[shown, 4], abs=1e-6)


def test_coco_tiny(cli, real_data):
    directory = real_data / "coco_tiny"
    for texts, tasks in json.loads((directory / "expected.json").read_text()).items():
        found = cli.values(
            "eval", directory / "captions.json", "--images", directory / "images.npy", "--texts", directory / texts
        )
        assert found == pytest.approx(
            {f"{task}/{name}": value for task, values in tasks.items() for name, value in values.items()}
        )


def test_rows_in_any_order_with_their_ids_and_lists_with_the_same_ties(db, pairs):
    images, texts, _ = pairs
    images, texts = np.sign(images[:, :4]), np.sign(texts[:, :4])
    plain = db.run("plain").log_embeddings("d", images=images, texts=texts)
    first, second = (np.random.default_rng(1).permutation(len(vectors)) for vectors in (images, texts))
    assert (
        db.run("named").log_embeddings("d", images[first], texts[second], image_ids=1000 + first, text_ids=second)
        == plain
    )
    lists = {text: {1000 + image: float(texts[text] @ images[image]) for image in first} for text in second}
    assert db.run("lists").log_rankings("d", lists).items() <= plain.items()


def test_part_of_the_gallery_has_its_own_r_and_protocol(db):
    db.add_dataset("d", make_coco([0, 0, 1, 2]))
    images, texts = np.eye(3), np.eye(3)[[0, 0, 1, 2]]
    db.run("whole").log_embeddings("d", images, texts)
    assert db.run("part").log_embeddings("d", images, texts[1:], text_ids=[1, 2, 3], task="i2t")["i2t/Rprec"] == 1
    with pytest.raises(rprec.InputError, match="gallery is whole against 3 items"):
        db.compare("whole", "part")


def test_prompts_on_request(db):
    db.add_dataset("d", [{"image_id": n, "caption": text} for n, text in enumerate(["a dog", "a dog ", "a cat"])])
    texts = np.array([[3, 1, 2], [3, 1, 2], [0, 1, 2]])
    assert db.run("r").log_embeddings("d", np.eye(3), texts, task="prompt", metrics="Rprec") == {"prompt/Rprec": 0.75}


def test_folds_are_ranked_apart_and_averaged(db, pairs):
    images, texts, owners = pairs
    found = db.run("r").log_embeddings("d", images, texts, folds=5, metrics=["R@1", "medR"])
    firsts = {"t2i": [], "i2t": []}
    for fold in np.split(np.arange(30), 5):
        in_fold = np.isin(owners, fold)
        scores, relevant = compute_similarities(texts[in_fold], images[fold]), owners[in_fold, None] == fold
        firsts["t2i"].append(compute_full_ranks(scores)[relevant])
        firsts["i2t"].append(np.where(relevant.T, compute_full_ranks(scores.T), 99).min(axis=1))
    for task, folds in firsts.items():
        assert found[f"{task}-folds/R@1"] == pytest.approx(np.mean([np.mean(ranks == 1) for ranks in folds]))
        assert found[f"{task}-folds/medR"] == pytest.approx(np.mean([np.median(ranks) for ranks in folds]))
        assert found[f"{task}/R@1"] < found[f"{task}-folds/R@1"]


def test_pooled_r_precision_agrees_with_the_sampled_protocol(db):
    images, texts, owners = make_noisy_pairs(3, images=60, noise=3, per_image=1)
    db.add_dataset("d", make_coco(owners))
    exact = db.run("r").log_embeddings("d", images, texts, metrics="Rprec-pool@10")["t2i/Rprec-pool@10"]
    generator, scores = np.random.default_rng(0), compute_similarities(texts, images)
    wins = [
        row[target] > generator.choice(np.delete(row, target), 9, replace=False).max()
        for row, target in zip(scores, owners, strict=True)
        for _ in range(300)
    ]
    assert exact == pytest.approx(np.mean(wins), abs=0.01)


def test_chance_is_the_mean_over_every_order(db):
    db.add_dataset("d", make_coco([0, 0, 0, 1, 1, 2]))
    metrics = [*METRICS[:-1], "R@2", "MRR@2", "MAP@3", "P@9", "Rprec-pool@3"]
    db.run("r").log_similarity("d", np.eye(6, 3), task="i2t", score=False)
    for row in db.score(metrics=metrics):
        means = [
            np.mean([score_ranks(row["metric"], ranks, r, 6) for ranks in itertools.combinations(range(1, 7), r)])
            for r in (3, 2, 1)
        ]
        assert row["chance"] == pytest.approx(np.mean(means)), row["metric"]


def test_a_collapsed_model_scores_chance(db):
    db.add_dataset("d", make_coco(np.repeat(np.arange(200), 2)))
    db.run("r").log_embeddings("d", np.ones((200, 8)), np.ones((400, 8)))
    rows = db.score(task="t2i", metrics=["R@1", "R@10", "MRR", "medR", "Rprec-pool@100"])
    assert rows["value"] == pytest.approx(rows["chance"])
    assert rows["value"][:2] == [1 / 200, 10 / 200]


def test_the_eccv_caption_package_agrees(db):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        eccv = pytest.importorskip("eccv_caption")
    path = Path(eccv.__file__).parent / "data" / "eccv_caption_to_image.json"
    judged = json.loads(path.read_text())
    gallery = sorted({image for images in judged.values() for image in images})
    generator = np.random.default_rng(0)
    items = generator.standard_normal((len(gallery), 32))
    queries = np.array([items[np.searchsorted(gallery, item_ids)].sum(axis=0) for item_ids in judged.values()])
    order = np.array(gallery)[np.argsort(-(queries @ (items / np.linalg.norm(items, axis=1, keepdims=True)).T))[:, :60]]
    theirs = eccv.Metrics().eccv_metrics({"t2i": dict(zip(map(int, judged), order.tolist(), strict=True))}, "t2i")

    db.add_dataset("eccv", path)
    ours = db.run("r").log_embeddings(queries=queries, items=items, item_ids=gallery, metrics=["R@1", "Rprec", "MAP@R"])
    assert list(ours.values()) == pytest.approx(
        [theirs[name]["t2i"] for name in ("eccv_r1", "eccv_rprecision", "eccv_map_at_r")]
    )
    assert 0.05 < ours["retrieval/MAP@R"] < 0.9


def test_embeddings_on_qrels_have_its_ties_grades_and_absent_items(db):
    db.add_dataset("d", {"q": {"a": 2, "gone": 1}})
    with pytest.warns(rprec.RprecWarning, match="1 query unknown"):
        found = db.run("r").log_embeddings(
            queries=[[1, 0], [0, 1]], items=[[1, 0]] * 3, query_ids=["q", "unjudged"], item_ids=["a", "b", "c"]
        )
    assert found["retrieval/MAP"] == pytest.approx(1 / 3 / 2)
    assert found["retrieval/nDCG@10"] == pytest.approx((2 / np.log2(4)) / (2 + 1 / np.log2(3)))


def test_rows_that_could_mean_either_need_ids(db):
    db.add_dataset("d", {"1": ["zebra"], "0": ["ant"]})
    with pytest.raises(rprec.InputError, match="query_ids="):
        db.run("r").log_embeddings(queries=np.eye(2), items=np.eye(2))
    with pytest.raises(rprec.InputError, match="item_ids="):
        db.run("r").log_embeddings(queries=np.eye(2), items=np.eye(2), query_ids=[0, 1])


def with_value(array, value):
    changed = np.array(array, float)
    changed[2] = value
    return changed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"texts": with_value(np.eye(4), np.nan)}, "texts, row 2: the vector has NaN"),
        ({"images": with_value(np.eye(4), 0)}, "images, row 2: the vector is all zeros"),
        ({"texts": np.ones((4, 5))}, "width 4, and texts of width 5"),
        ({"texts": np.ones((5, 4))}, 'texts has 5 rows, and dataset "d" has 4 captions'),
        ({"text_ids": [0, 1, 9, 3]}, 'row 2: the id "9" is not in dataset'),
        ({"image_ids": [1000, 1001, "01000", 1003]}, "row 2: .* repeats that of row 0"),
        ({"image_ids": [1000]}, "4 rows, and 1 id"),
        ({"images": np.ones(4)}, "2-D array"),
        ({"images": None}, "takes no embeddings of texts. Give embeddings of images and texts"),
        ({"folds": 9}, "9 folds need at least"),
        ({"similarity": "angle"}, "one of cosine"),
    ],
)
def test_bad_embeddings_leave_the_store_as_it_was(db, contents, arguments, message):
    db.add_dataset("d", make_coco(range(4)))
    before = contents()
    with pytest.raises(rprec.InputError, match=message):
        db.run("r").log_embeddings("d", **{"images": np.eye(4), "texts": np.eye(4)} | arguments)
    assert contents() == before


@pytest.mark.parametrize(
    ("matrix", "rows", "message"),
    [
        (np.eye(4), None, "rows="),
        (with_value(np.eye(4), np.nan), "texts", "row 2, column 0"),
        (np.ones((5, 7)), None, r"(?s)\(5, 7\).*images="),
    ],
)
def test_bad_matrices(db, matrix, rows, message):
    db.add_dataset("d", make_coco(range(4)))
    with pytest.raises(rprec.InputError, match=message):
        db.run("r").log_similarity("d", matrix, rows=rows)


def test_recall_at_k_gives_rows_and_then_columns():
    matrix = [[3, 2, 1], [9, 8, 0], [0, 0, 5]]
    assert rprec.recall_at_k(matrix, 1) == pytest.approx((2 / 3, 2 / 3))
    assert rprec.recall_at_k([[1, 0], [3, 2]], 1) == (0.5, 0.5)
    assert rprec.recall_at_k([[5, 0, 0], [9, 8, 0], [9, 0, 1]], 1) == pytest.approx((1 / 3, 2 / 3))
    for k in (0, 4, 1.5):
        with pytest.raises(rprec.InputError, match="from 1 to 3"):
            rprec.recall_at_k(matrix, k)


def test_ids_beside_a_matrix_name_its_rows_and_columns(db):
    db.add_dataset("d", make_coco([0, 1, 1]))
    np.savez("scores.npz", scores=[[1.0, 0], [1, 0], [0, 1]], text_ids=[2, 1, 0], image_ids=[1001, 1000])
    np.savez("other.npz", scores=[[1.0, 0], [0, 1], [1, 0]], text_ids=[1, 0, 2], image_ids=[1001, 1000])
    for name in ("scores", "other"):
        assert db.run(name).log_similarity("d", f"{name}.npz")["t2i/R@1"] == 1
