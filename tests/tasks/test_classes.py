import numpy as np
import pytest
from sklearn import metrics as sklearn

import rprec
from tests.reference import compute_full_ranks, compute_similarities, index_by_query, score_ranks


def make_labelled_samples(classes, size=150):
    generator = np.random.default_rng(classes)
    labels = generator.integers(0, classes, size)
    return labels, generator.standard_normal((classes, 8))[labels] + 1.5 * generator.standard_normal((size, 8))


def compute_expected_values(labels, vectors, metrics, include_self=False):
    scores, relevant = compute_similarities(vectors, vectors), labels[:, None] == labels
    if not include_self:
        np.fill_diagonal(scores, -np.inf)
        np.fill_diagonal(relevant, False)
    rows = [
        (str(n), ranks[is_relevant])
        for n, (ranks, is_relevant) in enumerate(zip(compute_full_ranks(scores), relevant, strict=True))
        if is_relevant.any()
    ]
    gallery = len(labels) - (not include_self)
    return {
        name: pytest.approx({n: score_ranks(name, ranks, len(ranks), gallery) for n, ranks in rows}) for name in metrics
    }


@pytest.mark.parametrize("classes", [3, 60])
@pytest.mark.parametrize("include_self", [False, True])
@pytest.mark.parametrize("asked", [[], ["MAP", "nDCG@40", "Rprec-pool@5"]])
def test_neighbours_from_embeddings(db, classes, include_self, asked):
    labels, vectors = make_labelled_samples(classes)
    db.add_dataset("d", labels)
    db.run("r").log_embeddings(samples=vectors, include_self=include_self, metrics=asked, score=False)
    names = ["Rprec", "R@1", "MAP@R", "R@100", "MRR", "meanR", "P@10", "nDCG@5", *asked]
    assert index_by_query(db.score(metrics=names, per_query=True)) == compute_expected_values(
        labels, vectors, names, include_self
    )


def test_no_pairs_are_stored_and_deep_metrics_need_another_ingest(db):
    labels, vectors = make_labelled_samples(2)
    db.add_dataset("d", labels)
    db.run("r").log_embeddings(samples=vectors, top_k=5)
    for table, max_count in (("judgments", 1), ("relevant_ranks", 5), ("rankings", 6)):
        assert len(db.sql(f"from rprec_tables.{table}")) <= max_count * len(labels)
    assert sorted(set(db.sql("select r from r_values")["r"])) == sorted(np.bincount(labels) - 1)
    with pytest.raises(rprec.InputError, match="Ingest again with -m MAP"):
        db.score(metrics="MAP")


@pytest.mark.parametrize("form", ["with self", "without self", "scores", "matrix"])
def test_neighbours_from_lists(db, form):
    labels, vectors = make_labelled_samples(5, 40)
    scores = compute_similarities(vectors, vectors)
    order = np.argsort(-scores)
    db.add_dataset("d", labels)
    if form == "matrix":
        db.run("r").log_similarity("d", scores)
    else:
        scored = {n: dict(enumerate(row)) for n, row in enumerate(scores.tolist())}
        db.run("r").log_rankings("d", {"with self": order, "without self": order[:, 1:], "scores": scored}[form])
    assert index_by_query(db.score(per_query=True)) == compute_expected_values(
        labels, vectors, ["Rprec", "R@1", "MAP@R"]
    )


@pytest.mark.parametrize(("classes", "clusters"), [(4, 6), (3, 1), (1, 1), (1, 5), (5, 10**6), (3, None)])
def test_clusters_equal_scikit_learn(db, classes, clusters):
    generator = np.random.default_rng(0)
    labels = generator.integers(0, classes, 200)
    found = (
        labels + 7
        if clusters is None
        else (
            labels * (generator.random(200) < 0.6)
            + generator.integers(0, clusters, 200) * (generator.random(200) < 0.5)
        )
        % clusters
    )
    db.add_dataset("d", labels)
    theirs = {
        "ARI": sklearn.adjusted_rand_score,
        "NMI": sklearn.normalized_mutual_info_score,
        "FMI": sklearn.fowlkes_mallows_score,
    }
    assert db.run("r").log_clusters("d", found) == pytest.approx(
        {f"cluster/{name}": score(labels, found) for name, score in theirs.items()}, abs=1e-12
    )


def test_eval_tells_embeddings_from_clusters(cli, samples):
    directory = samples / "classes"
    rows = cli.rows("eval", directory / "labels.csv", directory / "samples.npy", directory / "clusters.txt")
    assert {(row["run"], row["task"]) for row in rows} == {("samples", "neighbors"), ("clusters", "cluster")}
