import numpy as np
import pytest

import rprec


@pytest.mark.parametrize(("size", "k"), [(7, 2), (400, 50)])
def test_ties_are_broken_as_in_a_store(db, size, k):
    matrix = np.random.default_rng(size).integers(0, 3, (size, size))
    db.add_dataset("pairs", [{"image_id": row, "caption": ""} for row in range(size)])
    scores = db.run("matrix").log_similarity("pairs", matrix, rows="images", metrics=f"R@{k}")
    assert rprec.recall_at_k(matrix, k) == pytest.approx((scores[f"i2t/R@{k}"], scores[f"t2i/R@{k}"]))


def test_it_opens_no_store(monkeypatch):
    monkeypatch.setattr("duckdb.connect", None)
    assert rprec.recall_at_k([[1, 2], [-np.inf, 3]], 1) == (0.5, 1)


def test_nan_is_refused():
    with pytest.raises(rprec.InputError, match="row 1, column 0: the score is NaN"):
        rprec.recall_at_k([[1, 0], [np.nan, 1]], 1)
