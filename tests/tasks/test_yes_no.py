import random

import pytest
from sklearn import metrics

import rprec


def test_metrics_equal_scikit_learn():
    generator = random.Random(0)
    references, texts = generator.choices(["Yes", "No"], k=200), generator.choices(["Yes.", "no", "Perhaps"], k=200)
    db = rprec.open(":memory:")
    db.add_dataset(
        "objects", [{"question_id": index, "answer": text} for index, text in enumerate(references)], layout="yes-no"
    )
    scores = db.run("mine").log_answers("objects", texts)
    actual, predicted = [text == "Yes" for text in references], [text == "Yes." for text in texts]
    expected = {
        "accuracy": metrics.accuracy_score(references, [text.rstrip(".").capitalize() for text in texts]),
        "precision": metrics.precision_score(actual, predicted),
        "recall": metrics.recall_score(actual, predicted),
        "F1": metrics.f1_score(actual, predicted),
        "yes-ratio": texts.count("Yes.") / 200,
        "unparsed": texts.count("Perhaps") / 200,
    }
    assert {name: scores[f"yes-no/{name}"] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("question_id,answer\n1,yes\n2,no\n", [], "vqa"),
        ("question_id,answer\n1,yes\n2,no\n", ["--task", "yes-no", "-m", "EM"], "yes-no"),
        ("index,answer\n1,yes\n2,no\n", [], "yes-no"),
        ("index,answer\n" + "".join(f"{index},yes\n" for index in range(150)) + "150,red\n", [], "vqa"),
        ("question_id,text,label\n1,A cat?,yes\n2,A dog?,no\n", [], "yes-no"),
        ("question_id,answer\n1,A\n2,B\n", [], "choice"),
        ("question_id,answer\n1,A\n2,B\n", ["--task", "vqa"], "vqa"),
        ("question_id,answer\n1,A\n1,B\n2,B\n", [], "vqa"),
    ],
    ids=["plain", "named", "index", "late open answer", "POPE", "letters", "named vqa", "several annotators"],
)
def test_task_follows_the_references(write, cli, table, options, expected):
    files = write("key.csv", table), write("mine.json", {"1": "yes", "2": "no"})
    assert cli.rows("eval", *files, "--missing", "skip", "--db", ":memory:", *options)[0]["task"] == expected
