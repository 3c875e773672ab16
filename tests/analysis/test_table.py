"""`score` and `table` for single runs."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from tests.analysis.runs import add_questions, log_hits


def test_table_marks_the_best_with_intervals_and_chance(cli, two_runs):
    rows = cli.rows("table", "-m", "R@1", "-m", "medR", "--task", "t2i", "--ci")
    assert [row["best"] for row in rows] == [True, True, False, False]
    share = rows[0]["value"]
    # Captions of an image are independent here, so the interval is close to the binomial one.
    expected_width = 2 * 1.96 * np.sqrt(share * (1 - share) / 180)
    assert rows[0]["ci_high"] - rows[0]["ci_low"] == pytest.approx(expected_width, rel=0.25)
    arguments = ("table", "-m", "R@1", "--task", "t2i", "--percent", "--format")
    assert f"| good | **{100 * share:.1f}** |" in cli(*arguments, "md").stdout
    latex = cli(*arguments, "latex").stdout
    assert rf"good & \textbf{{{100 * share:.1f}}} \\" in latex
    assert r"chance & 1.7 \\" in latex


def test_five_of_five_has_wilsons_interval_for_any_metric_of_zeros_and_ones(db):
    add_questions(db, "d", 5)
    log_hits(db, "a", "d", [True] * 5)
    ids = [f"d-{n}" for n in range(5)]
    db.run("a").log_scores("d", {"judge": dict.fromkeys(ids, 1), "rating": dict.fromkeys(ids, 4.5)})
    result = db.table(ci=True, percent=True)
    intervals = {row["metric"]: (row["ci_low"], row["ci_high"]) for row in result}
    expected = pytest.approx(tuple(stats.binomtest(5, 5).proportion_ci(method="wilson")))
    assert intervals == {"EM": expected, "judge": expected, "rating": (None, None)}
    assert "4.50" in repr(result)
    assert "image" not in repr(result)


def test_recall_is_shown_with_the_recall_of_image_text_papers(cli, two_runs):
    [success] = two_runs.score("good", metrics="R@1", task="i2t")["value"]
    for command in (["score", "good"], ["table"], ["table", "--summary"], ["compare", "good", "poor"]):
        arguments = (*command, "-m", "Recall@1", "--task")
        assert f"{success:.4f}" in cli(*arguments, "i2t").stdout
        assert {row["metric"] for row in cli.rows(*arguments, "i2t")} - {None} == {"recall@1"}
        assert "R@1" not in cli(*arguments, "t2i").stdout


def test_by_takes_any_kind_of_slice_with_the_metrics_own_aggregation(cli, db):
    labels, answers = np.random.default_rng(0).choice(["yes", "no"], (2, 40)).tolist()
    questions = [{"question_id": n, "image": f"{n}.jpg", "text": "A cat?", "label": labels[n]} for n in range(40)]
    db.add_dataset("d", questions)
    db.add_tags("d", {n: ["odd" if n % 2 else "even"] for n in range(40)})
    db.run("a").log_answers("d", answers)
    expected = {
        tag: f1_score(labels[start::2], answers[start::2], pos_label="yes") for start, tag in enumerate(["even", "odd"])
    }
    assert {row["tag"]: row["value"] for row in db.score(by="tag", metrics="F1")} == pytest.approx(expected)
    assert "only these kinds: length, tag, word" in cli.error("score", "--by", "colour")
