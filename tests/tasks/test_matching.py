from itertools import permutations

import numpy as np
import pytest

import rprec

SUGARCREPE = {
    str(index): {"filename": f"{index}.jpg", "caption": f"a cat on {index} mats", "negative_caption": "a mat on a cat"}
    for index in range(3)
}
SCORES = [[0.9, 0.1], [0.5, 0.5], [0.2, 0.3]]


@pytest.mark.parametrize(
    "scores",
    [
        dict(enumerate(SCORES)),
        np.array(SCORES),
        [{"id": index, "caption_score": pair[0], "negative_score": pair[1]} for index, pair in enumerate(SCORES)],
    ],
    ids=["mapping", "array", "records"],
)
def test_true_caption_must_score_strictly_higher(scores):
    db = rprec.open(":memory:")
    db.add_dataset("swap", SUGARCREPE)
    assert db.run("clip").log_answers("swap", scores)["matching/accuracy"] == pytest.approx(1 / 3)


def test_all_orders_of_four_scores_give_chance(write, cli):
    scores = {index: [order[:2], order[2:]] for index, order in enumerate(permutations(range(4)))}
    examples = [{"id": index, "caption_0": "a", "caption_1": "b", "image_0": "x", "image_1": "y"} for index in scores]
    rows = cli.rows("eval", write("examples.json", examples), write("clip.json", scores))
    expected = {"text-score": 1 / 4, "image-score": 1 / 4, "group-score": 1 / 6}
    for column in ("value", "chance"):
        assert {row["metric"]: row[column] for row in rows} == pytest.approx(expected)


@pytest.mark.parametrize("scores", [{"0": "A"}, {"0": [0.1, 0.2, 0.3, 0.4]}, {"0": [0.1, None]}])
def test_other_shapes_are_refused(db, scores):
    db.add_dataset("swap", SUGARCREPE)
    with pytest.raises(rprec.InputError, match="example 0"):
        db.run("clip").log_answers("swap", scores)
