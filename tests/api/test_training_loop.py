import numpy as np
import pytest

import rprec
from tests.reference import make_coco


def test_logging_gives_a_flat_dict_of_floats(db):
    db.add_dataset("d", make_coco(range(3)))
    metrics = db.run("m", step=np.int64(5), meta={"lr": np.float32(0.5)}).log_embeddings(
        "d", images=np.eye(3), texts=np.eye(3)
    )
    assert metrics == {
        f"{task}/{name}": 1.0 for task in ("t2i", "i2t") for name in ("Rprec", "R@1", "R@5", "R@10", "MRR")
    }
    assert {type(value) for value in metrics.values()} == {float}
    assert db.sql("select distinct step, meta ->> 'lr' as lr from runs").to_pylist() == [{"step": 5, "lr": "0.5"}]


def test_an_undefined_metric_is_left_out_with_a_warning(db):
    db.add_dataset("d", make_coco(range(3)))
    with pytest.warns(rprec.RprecWarning, match="R@2 is undefined"):
        assert db.run("m").log_rankings("d", {n: [1000] for n in range(3)}, metrics=["R@1", "R@2"]) == {
            "t2i/R@1": 1 / 3
        }


@pytest.mark.parametrize(
    "mistake",
    [
        lambda db: db.run(""),
        lambda db: db.run("m", step=-1),
        lambda db: db.run("m@1", step=2),
        lambda db: db.run("m").log_scalars(loss="high"),
        lambda db: db.run("m").log_embeddings("absent", np.eye(2), np.eye(2)),
        lambda db: db.run("m").log_embeddings("d"),
        lambda db: db.run("m").log_rankings("d", {0: {1000, 1001}}),
        lambda db: db.run("m").log_rankings("d", None),
        lambda db: db.run("m").log_captions("d", ["only one"]),
        lambda db: db.run("m").log_answers("d", {0: "a"}),
        lambda db: db.score(missing="drop"),
        lambda db: db.sql("select nothing"),
        lambda db: db.add_dataset("e", object()),
        lambda _: rprec.r_precision([1], []),
    ],
)
def test_mistakes_are_rprec_errors(db, mistake):
    db.add_dataset("d", make_coco(range(2)))
    with pytest.raises(rprec.RprecError):
        mistake(db)
    assert db.ls()["type"] == ["dataset"]


def test_functions_that_need_no_store(tmp_path):
    assert rprec.r_precision(np.array([0, 3, 1, 4, 2]), {0, 1, 2}) == 2 / 3
    assert rprec.vqa_exact_match(["Red.", "blue"], ["red", "green"]) == 0.5
    assert rprec.bleu4(["a dog runs on grass"], [["a dog runs on grass"]]) == 1
    assert rprec.recall_at_k(np.eye(3), 1) == (1, 1)
    assert not list(tmp_path.iterdir())


def test_a_misspelled_keyword_is_not_ignored(db):
    with pytest.raises(TypeError, match="truncaton"):
        db.score(truncaton="pad")
