"""The ranker, with NumPy and with torch, against a full sort in float64."""

import numpy as np
import pytest

from rprec.core.outputs import Matrix
from rprec.ranking import counting, partial_sorting, ranker, workers
from rprec.ranking.precomputed import PrecomputedScores
from rprec.ranking.product import Product
from rprec.ranking.relevance import RankedItems, RelevanceIndex
from rprec.ranking.rows import Rows
from tests.reference import compute_full_ranks, compute_similarities

EXCLUDED_RANK = 10**9


@pytest.fixture(autouse=True)
def use_small_blocks(monkeypatch):
    """Small inputs then span tiles and blocks that do not divide them."""
    monkeypatch.setattr(counting, "TILE_SIZE", 96)
    monkeypatch.setattr(workers, "LOCAL_BLOCK_SIZE", 160)
    monkeypatch.setattr(ranker, "MAX_SORTED_ELEMENTS", 5000)
    monkeypatch.setattr(partial_sorting, "RESCORING_COST", 3)


@pytest.fixture(params=["numpy", *(pytest.param(name, marks=pytest.mark.encoders) for name in ("cpu:0", "cuda"))])
def pool(request, monkeypatch):
    if request.param == "numpy":
        context = workers.start_local_workers(2)
    else:
        import torch

        from rprec.ranking.gpu import counting, tensors, top_k

        if request.param == "cuda" and not torch.cuda.is_available():
            pytest.skip("there is no CUDA device")
        monkeypatch.setattr(tensors, "MAX_STEP_BYTES", 1 << 20)
        monkeypatch.setattr(counting, "GROUP_SIZE", 4)
        monkeypatch.setattr(top_k, "SUBGROUP_SIZE", 2)
        context = workers.start_device_workers(request.param)
    with context as started:
        yield started


def create_product(left, right, similarity, pool):
    return Product.from_matrices(*(Matrix("", pool.load_values(values)) for values in (left, right)), similarity)


def create_matrix(values, sign, pool):
    return PrecomputedScores(Rows.select_all(pool.load_values(values)), np.arange(values.shape[1]), sign)


def list_triples(items):
    return sorted(zip(items.queries.tolist(), items.items.tolist(), items.ranks.tolist(), strict=True))


def assert_exact_ranks(scores, exact, generator, pool, top_k=10, max_relevant=6, excludes=False):
    """Returns the top items of the rows."""
    relevant = generator.random(exact.shape) < generator.random((len(exact), 1)) * max_relevant / exact.shape[1]
    sides, expected = [], []
    for is_relevant, matrix in ((relevant, exact), (relevant.T, exact.T))[: 1 if excludes else 2]:
        ties, counts = generator.permutation(matrix.shape[1]), is_relevant.sum(axis=1)
        is_excluded = generator.random(matrix.shape) < 0.05 * excludes
        stops, items = np.cumsum(counts), np.nonzero(is_relevant)[1]
        sides.append(RelevanceIndex(stops - counts, stops, items, ties, np.argwhere(is_excluded)))
        ranks = np.where(is_excluded, EXCLUDED_RANK, compute_full_ranks(np.where(is_excluded, np.nan, matrix), ties))
        expected.append((is_relevant & ~is_excluded, ranks))
    results = list(ranker.rank_scores(scores, [*sides, None][:2], top_k, pool))
    for side, (is_relevant, ranks) in enumerate(expected):
        batches = [batch for batch_side, batch in results if batch_side == side]
        assert sorted(np.concatenate([batch.queries for batch in batches])) == list(range(len(ranks)))
        assert all(np.array_equal(sides[side].items[batch.positions], batch.relevant.items) for batch in batches)
        for name, mask in (("relevant", is_relevant), ("top", ranks <= top_k)):
            actual = list_triples(RankedItems.concatenate([getattr(batch, name) for batch in batches]))
            assert actual == [(query, item, ranks[query, item]) for query, item in np.argwhere(mask).tolist()]
    return RankedItems.concatenate([batch.top for side, batch in results if side == 0])


def generate_vectors(generator, shape, kind):
    values = generator.standard_normal(shape)
    if kind == "duplicates":
        return values[generator.integers(0, max(1, len(values) // 3), len(values))].astype(np.float32)
    if kind == "near ties":
        return values[generator.integers(0, 9, len(values)) % len(values)] + 1e-7 * generator.standard_normal(shape)
    if kind == "collapsed":
        return np.full(shape, 0.3, np.float32)
    return values.astype(kind)


@pytest.mark.parametrize("kind", ["float32", "float16", "float64", "duplicates", "collapsed"])
@pytest.mark.parametrize("similarity", ["cosine", "dot", "l2"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 7), (131, 389)])
def test_embeddings(kind, similarity, shape, pool):
    generator = np.random.default_rng(shape)
    left, right = (generate_vectors(generator, (row_count, 24), kind) for row_count in shape)
    scores, exact = create_product(left, right, similarity, pool), compute_similarities(left, right, similarity)
    top = assert_exact_ranks(scores, exact, generator, pool)
    assert top.scores == pytest.approx(exact[top.queries, top.items] / scores.unit, abs=2e-6)


def test_differences_too_small_for_float32(pool):
    generator = np.random.default_rng(0)
    left, right = generate_vectors(generator, (40, 16), "float64"), generate_vectors(generator, (60, 16), "near ties")
    assert_exact_ranks(create_product(left, right, "cosine", pool), compute_similarities(left, right), generator, pool)


@pytest.mark.parametrize("similarity", ["cosine", "dot", "l2"])
@pytest.mark.parametrize("max_relevant", [6, 400])
def test_equal_scores_of_different_vectors_tie_despite_rounding(similarity, max_relevant, pool):
    generator = np.random.default_rng(4)
    left, right = (generator.integers(1, 6, (row_count, 5)) for row_count in (150, 400))
    dots = left @ right.T
    # Integers, or one correctly rounded quotient of integers, so equal scores are equal here.
    cosines = dots**2 / np.outer((left**2).sum(axis=1), (right**2).sum(axis=1))
    exact = cosines if similarity == "cosine" else compute_similarities(left, right, similarity)
    assert_exact_ranks(create_product(left, right, similarity, pool), exact, generator, pool, 10, max_relevant)


@pytest.mark.parametrize(
    ("top_k", "max_relevant", "excludes"),
    [(1, 3, False), (70, 3, False), (500, 3, True), (5, 40, False), (5, 300, True), (10, 6, True)],
)
def test_any_top_k_any_r_and_excluded_items(top_k, max_relevant, excludes, pool):
    generator = np.random.default_rng(top_k)
    left, right = generate_vectors(generator, (170, 8), "float32"), generate_vectors(generator, (333, 8), "duplicates")
    scores = create_product(left, right, "cosine", pool)
    assert_exact_ranks(scores, compute_similarities(left, right), generator, pool, top_k, max_relevant, excludes)


@pytest.mark.parametrize("kind", ["float32", "duplicates", "near ties", "collapsed"])
@pytest.mark.parametrize("similarity", ["cosine", "l2"])
def test_classes_are_ranked_to_depth_r(kind, similarity, pool):
    generator = np.random.default_rng(5)
    queries, items = generate_vectors(generator, (90, 16), "float32"), generate_vectors(generator, (400, 16), kind)
    labels, ties = np.sort(generator.integers(0, 8, 400)), generator.permutation(400)
    query_labels = generator.integers(0, 8, 90)
    starts, stops = (np.searchsorted(labels, query_labels, side) for side in ("left", "right"))
    relevance = RelevanceIndex(starts, stops, np.arange(400), ties, np.column_stack([np.arange(90), starts]))
    scores, exact = create_product(queries, items, similarity, pool), compute_similarities(queries, items, similarity)
    exact[np.arange(90), starts] = np.nan
    ranks = compute_full_ranks(exact, ties)

    batches = [batch for _, batch in ranker.rank_scores(scores, [relevance, None], 3, pool, depth=0)]
    top, relevant = (RankedItems.concatenate([getattr(b, name) for b in batches]) for name in ("top", "relevant"))
    assert list_triples(top) == [(query, item, ranks[query, item]) for query, item in np.argwhere(ranks <= 3).tolist()]
    for query, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        expected, actual = np.sort(ranks[query, start + 1 : stop]), relevant.select(relevant.queries == query)
        assert actual.ranks.tolist() == expected[expected <= max(stop - start, expected[0])].tolist()
        assert ranks[query, actual.items[0]] == expected[0]
        assert actual.scores[0] == pytest.approx(exact[query, actual.items[0]] / scores.unit, abs=1e-13)


@pytest.mark.parametrize("kind", ["float16", "float32", "float64", "int8", "uint16", "bool", "infinite", "tiny"])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("max_relevant", [6, 200])
def test_matrices(kind, sign, max_relevant, pool):
    generator = np.random.default_rng(1)
    values = 3 * generator.standard_normal((100, 190))
    if kind == "infinite":
        values = np.where(np.abs(values) > 0.1, values * np.inf, values)
    elif kind == "tiny":
        values = np.exp(-50 * np.abs(values))
    else:
        values = (values > 2 if kind == "bool" else np.abs(values) if kind == "uint16" else values).astype(kind)
    exact, top_k = sign * values.astype(float), 100 if kind == "infinite" else 10
    top = assert_exact_ranks(create_matrix(values, sign, pool), exact, generator, pool, top_k, max_relevant)
    assert np.array_equal(top.scores, exact[top.queries, top.items])


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("fraction", [0.03, 1])
def test_scores_that_rise_or_fall_from_tile_to_tile(direction, fraction, pool):
    generator = np.random.default_rng(3)
    slopes = direction * (generator.random((150, 1)) < fraction)
    values = generator.standard_normal((150, 400)) + slopes * np.arange(400) / 10
    assert_exact_ranks(create_matrix(values, 1, pool), values, generator, pool, top_k=3)


def test_a_score_outside_the_error_bound_is_still_ranked_exactly(monkeypatch, pool):
    monkeypatch.setattr(Product, "error", 1e-12)
    generator = np.random.default_rng(2)
    left, right = generate_vectors(generator, (50, 64), "float32"), generate_vectors(generator, (90, 64), "float32")
    assert_exact_ranks(create_product(left, right, "cosine", pool), compute_similarities(left, right), generator, pool)
