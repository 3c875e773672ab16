"""Row order, aliases and layout never move a value."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rprec

IMAGES = (7, 42, 100)
ALIASES = (
    "{}",
    "{}.0",
    "{:012}",
    "{:012}.jpg",
    "/data/val/{:012}.jpg",
    "C:\\val\\{:012}.jpg",
    "COCO_val2014_{:012}.jpg",
)


def format_table(header, rows, delimiter):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in [header, *rows] if row)


def make_records(header, rows):
    return [dict(zip(header, row, strict=True)) for row in rows]


def sample_layouts(header, rows):
    return st.permutations(rows).flatmap(
        lambda order: st.sampled_from(
            [make_records(header, order), *(format_table(header, order, delimiter) for delimiter in ",;\t")]
        )
    )


def compute_values(truth, output, metric):
    result = rprec.open(":memory:").eval(truth, output, metrics=metric)
    return result.to_arrow()["value"].to_pylist()


@settings(max_examples=10)
@given(data=st.data())
def test_image_retrieval(write, data):
    annotations = [(1000 + row, IMAGES[row // 2], f"caption {row}") for row in range(6)]
    rankings = [data.draw(st.permutations(IMAGES)) for _ in annotations]
    ranked = [
        (annotation, data.draw(st.sampled_from(ALIASES)).format(image), rank)
        for (annotation, _, _), ranking in zip(annotations, rankings, strict=True)
        for rank, image in enumerate(ranking, start=1)
    ]
    truth = write("truth", data.draw(sample_layouts(("id", "image_id", "caption"), annotations)))
    run = write("run", data.draw(sample_layouts(("query", "item", "rank"), ranked)))
    expected = np.mean([1 / (ranking.index(row[1]) + 1) for row, ranking in zip(annotations, rankings, strict=True)])
    assert compute_values(truth, run, "MRR") == pytest.approx([expected])


@settings(max_examples=10)
@given(data=st.data())
def test_tied_scores_on_qrels(write, data):
    scores = {item: data.draw(st.integers(0, 2)) / 2 for item in "abcd"}
    judged = [("q", "b", 1), ("q", "c", 0)]
    truth = write(
        "truth", data.draw(sample_layouts(("query", "item", "grade"), judged) | st.just("q 0 b 1\nq 0 c 0\n"))
    )
    trec = st.permutations([("q", "Q0", item, 1, score, "t") for item, score in scores.items()])
    tables = sample_layouts(("query", "item", "score"), [("q", *pair) for pair in scores.items()])
    run = write("run", data.draw(tables | trec.map(lambda rows: format_table((), rows, " ")) | st.just({"q": scores})))
    order = sorted(scores, key=lambda item: (scores[item], item), reverse=True)
    assert compute_values(truth, run, "MRR") == pytest.approx([1 / (order.index("b") + 1)])


@settings(max_examples=10)
@given(data=st.data())
def test_answers(write, data):
    references, predictions = (
        [(n, data.draw(st.sampled_from(["yes", "no", "NA"]))) for n in range(4)] for _ in range(2)
    )
    truth, run = (
        write(name, data.draw(sample_layouts(("question_id", "answer"), rows)))
        for name, rows in (("truth", references), ("run", predictions))
    )
    assert compute_values(truth, run, "EM") == pytest.approx([len(set(references) & set(predictions)) / 4])
