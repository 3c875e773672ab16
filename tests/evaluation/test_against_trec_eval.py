import json

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

import rprec
from tests.reference import index_by_query

MEASURES = {
    "Rprec": "Rprec",
    "map": "MAP",
    "recip_rank": "MRR",
    "ndcg": "nDCG",
    "ndcg_cut_10": "nDCG@10",
    "map_cut_10": "MAP@10",
    "P_5": "P@5",
    "recall_20": "recall@20",
    "success_5": "R@5",
}


def make_random_run(seed):
    """With ties, grades, queries on one side only, and lists shorter than R."""
    generator = np.random.default_rng(seed)
    items = [f"d{number}" for number in range(60)] + ["007", "7", "é"]

    def sample_items(max_count):
        return generator.choice(items, generator.integers(1, max_count), replace=False).tolist()

    qrels = {f"q{n}": {item: int(generator.integers(0, 4)) for item in sample_items(30)} for n in range(25)}
    run = {f"q{n}": {item: int(generator.integers(-8, 8)) / 4 for item in sample_items(50)} for n in range(3, 28)}
    return qrels, run


@pytest.mark.filterwarnings("ignore::rprec.RprecWarning")
@pytest.mark.parametrize("min_grade", [1, 2])
@pytest.mark.parametrize("seed", range(5))
def test_per_query_values_equal_pytrec_evals(db, seed, min_grade):
    qrels, run = make_random_run(seed)
    theirs = pytrec_eval.RelevanceEvaluator(qrels, set(MEASURES), relevance_level=min_grade).evaluate(run)
    db.add_dataset("d", qrels)
    db.run("r").log_rankings("d", run, score=False)
    ours = index_by_query(db.score(metrics=list(MEASURES), per_query=True, keep_empty=True, min_grade=min_grade))
    for measure, name in MEASURES.items():
        assert ours[name] == pytest.approx({query: theirs.get(query, {}).get(measure, 0) for query in qrels}, abs=1e-12)


@pytest.mark.filterwarnings("ignore::rprec.RprecWarning")
def test_the_rankings_view_has_trec_evals_order(db):
    qrels, run = make_random_run(7)
    db.add_dataset("d", qrels)
    db.run("r").log_rankings("d", run)
    rows = db.sql("select item, relevant from rankings where query = 'q5' order by rank")
    order = sorted(run["q5"], key=lambda item: (run["q5"][item], item.encode()), reverse=True)
    assert rows["item"] == order
    assert rows["relevant"] == [qrels["q5"].get(item, 0) > 0 for item in order]


@given(
    lists=st.lists(st.tuples(st.lists(st.integers(0, 6)), st.sets(st.integers(0, 6), min_size=1)), min_size=1),
    truncation=st.sampled_from(["strict", "pad"]),
)
def test_r_precision_equals_the_sql(lists, truncation):
    db = rprec.open(":memory:")
    db.add_dataset("d", {n: relevant for n, (_, relevant) in enumerate(lists)})
    db.run("r").log_rankings("d", {n: ranked for n, (ranked, _) in enumerate(lists)}, score=False)
    stored = db.score(metrics="Rprec", per_query=True, truncation=truncation)["value"]
    assert stored == [rprec.r_precision(ranked, relevant, truncation) for ranked, relevant in lists]


@pytest.mark.parametrize(
    ("qrels", "results", "output", "grade"),
    [
        ("qrels.test", "results.test", "out.test.aq", 1),
        ("qrels.test.with-comments", "results.test", "out.test.aq", 1),
        ("qrels.test", "results.trunc", "out.test.aqc", 1),
        ("qrels.rel_level", "results.test", "out.test.aql", 2),
    ],
)
def test_nists_own_test_files(db, real_data, qrels, results, output, grade):
    directory = real_data / "trec_eval"
    ours = index_by_query(
        db.eval(directory / qrels, directory / results, metrics=list(MEASURES), per_query=True, min_grade=grade)
    )
    lines = [line.split() for line in (directory / output).read_text().splitlines()]
    theirs = [
        (MEASURES[name], query, float(value)) for name, query, value in lines if name in MEASURES and query != "all"
    ]
    assert len(theirs) == 3 * len(MEASURES)
    assert [ours[name][query] for name, query, _ in theirs] == pytest.approx(
        [value for *_, value in theirs], abs=5.1e-5
    )


def test_robust03(cli, real_data):
    directory = real_data / "robust03"
    rows = cli.rows("eval", directory / "robust03_qrels.txt", *sorted(directory.glob("input.*.gz")))
    expected = json.loads((directory / "expected.json").read_text())
    assert len(rows) == 24
    assert [row["value"] for row in rows] == pytest.approx(
        [expected[f"{r['run']}.gz"][r["metric"]] for r in rows], abs=1e-9
    )
