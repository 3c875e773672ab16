"""Ids of qrels that nearly match, that do not match at all, and rows whose order is ambiguous."""

import numpy as np
import pytest

import rprec


@pytest.mark.parametrize(
    ("judged", "ranked"), [("7", "007"), ("0007", "7"), ("7", "7.0"), ("img_7", "img_7.jpg"), ("doc007.txt", "doc7")]
)
def test_a_near_match_is_refused_and_shown_from_both_sides(db, judged, ranked):
    db.add_dataset("d", {"q": [judged]})
    with pytest.raises(rprec.InputError, match=rf"(?s)differ only in.*in rankings: {ranked}\n  in d: {judged}"):
        db.run("m").log_rankings("d", {"q": ["other", ranked]})


def test_no_overlap_scores_zero_with_a_warning(db):
    db.add_dataset("d", {"q": ["a"]})
    with pytest.warns(rprec.RprecWarning, match="ranks no item that"):
        assert db.run("m").log_rankings("d", {"q": ["b", "c"]}, metrics="MAP") == {"retrieval/MAP": 0}


@pytest.mark.filterwarnings("error")
def test_judged_items_that_are_not_relevant_are_an_overlap(db):
    db.add_dataset("d", {"q": {"7": 1, "007": 0}})
    assert db.run("m").log_rankings("d", {"q": ["007"]}, metrics="MAP") == {"retrieval/MAP": 0}


@pytest.mark.parametrize("results", [["a", "x", "b"], {"a": 3.5, "x": 2.5, "b": 1.5}])
def test_excluding_the_query_id_from_lists(db, results):
    db.add_dataset("d", {"a": ["b"]})
    assert db.run("kept").log_rankings("d", {"a": results}, metrics="MRR") == {"retrieval/MRR": pytest.approx(1 / 3)}
    assert db.run("beir").log_rankings("d", {"a": results}, metrics="MRR", exclude_query_id=True) == {
        "retrieval/MRR": 0.5
    }
    with pytest.raises(rprec.InputError, match="exclude_query_id"):
        db.compare("kept", "beir")


def test_excluding_the_query_id_from_embeddings(db):
    db.add_dataset("d", {"a": ["b"], "z": ["x"]})
    items = np.array([[1, 0], [1, 0.5], [1, 1]])
    arrays = {"queries": items[:2], "query_ids": ["a", "z"], "items": items, "item_ids": ["a", "x", "b"]}
    assert db.run("m").log_embeddings("d", **arrays, metrics="MRR", exclude_query_id=True) == {"retrieval/MRR": 0.75}


@pytest.mark.parametrize("queries", [["1", "10", "2"], ["q1", "q10", "q2"], ["3", "1", "2"]])
def test_two_plausible_row_orders_need_ids(db, queries):
    db.add_dataset("d", {query: [str(row)] for row, query in enumerate(queries)})
    with pytest.raises(rprec.InputError, match=r"either order.*query_ids="):
        db.run("m").log_embeddings("d", queries=np.eye(3), items=np.eye(3))
    assert db.run("m").log_embeddings("d", queries=np.eye(3), query_ids=queries, items=np.eye(3))["retrieval/MAP"] == 1


@pytest.mark.parametrize("queries", [["5", "10", "200"], ["cat", "ant", "bee"], ["900", "12", "55"]])
def test_one_plausible_row_order_is_that_of_the_file(db, queries):
    db.add_dataset("d", {query: [str(row)] for row, query in enumerate(queries)})
    assert db.run("m").log_embeddings("d", queries=np.eye(3), items=np.eye(3))["retrieval/MAP"] == 1


def test_a_similarity_frame_names_its_rows_and_columns(db):
    pandas = pytest.importorskip("pandas")
    db.add_dataset("d", [{"id": f"t{n}", "image_id": f"i{n}", "caption": f"text {n}"} for n in range(3)])
    frame = pandas.DataFrame(np.eye(3), index=["t0", "t1", "t2"], columns=["i0", "i1", "i2"]).iloc[[2, 0, 1], ::-1]
    assert db.run("m").log_similarity("d", frame, metrics="R@1") == {"t2i/R@1": 1, "i2t/R@1": 1}
    assert db.run("n").log_similarity("d", frame.T, metrics="R@1") == {"t2i/R@1": 1, "i2t/R@1": 1}
