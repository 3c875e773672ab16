"""A new metric or task needs nothing but its definition and its registration."""

import numpy as np
import pyarrow as pa
import pytest

import rprec
from rprec.core.dataset import Dataset
from rprec.evaluation.submission import DatasetSubmission, Submission
from rprec.metrics import registry
from rprec.metrics.aggregations import RATIO_OF_SUMS, make_ratio_statistics
from rprec.metrics.base import Metric, TextInputs
from rprec.metrics.retrieval.metric import RetrievalMetric
from rprec.tasks import registry as task_registry
from rprec.tasks.predictions import PredictionTask


class CountingTask(PredictionTask):
    metric_group = "counting"
    prediction_kind = "answers"
    output_noun = "count"

    def get_references(self, dataset):
        return dataset.get_column("queries", "answers")

    def load_metric_inputs(self, session, query_set, metrics):
        return TextInputs(*self.load_texts(session, query_set))


def compute_relative_error(inputs):
    predicted, expected = (
        np.array(texts.to_pylist(), float) for texts in (inputs.predictions, inputs.references.flatten())
    )
    errors = np.abs(predicted - expected)
    return make_ratio_statistics(errors / expected, errors, expected)


def test_a_new_task_with_a_corpus_metric_gets_slices_and_tests(db, monkeypatch):
    task = CountingTask(name="counting", dataset_kind="counts", default_metrics=("WAPE",))
    monkeypatch.setattr(task_registry, "TASKS", [*task_registry.TASKS, task])
    registry.add_metric(
        Metric(
            name="WAPE",
            groups=("counting",),
            compute=compute_relative_error,
            aggregation=RATIO_OF_SUMS,
            lower_is_better=True,
            bounds=None,
            perfect_value=0,
        )
    )
    counts, keys = [1, 4] * 20, np.arange(40, dtype=np.int32)
    queries = {"query_key": keys, "query": keys.astype(str), "topic_key": keys, "answers": [[str(n)] for n in counts]}
    dataset = Dataset("counts", {"queries": pa.table(queries)}, name="crowds")
    db._transactions.log(Submission(new_dataset=DatasetSubmission(dataset)))
    db.add_tags("crowds", dict.fromkeys(range(0, 40, 2), "small") | {1: "other", 2: ["small", "other"]})

    assert db.run("a").log_answers("crowds", [n + 1 for n in counts]) == {"counting/WAPE": pytest.approx(40 / 100)}
    assert db.run("b").log_answers("crowds", [5, *counts[1:]]) == {"counting/WAPE": pytest.approx(4 / 100)}
    [row] = db.compare("a", "b")
    assert (row["verdict"], row["wins"], row["losses"]) == ("better", 39, 1)
    assert row["ci_low"] < row["delta"] < row["ci_high"] < 0
    slices = db.sql("select slice, value from slice_scores where run = 'a' and kind = 'tag'")
    assert {row["slice"]: row["value"] for row in slices} == pytest.approx({"small": 1, "other": 2 / 5})
    assert db.failures("b")["query"] == db.sql("select query from failures where run = 'b'")["query"] == ["0"]
    assert db.sql("select run from leaderboard where place = 1")["run"] == ["b"]


def test_a_retrieval_metric_without_its_sql_fails_at_once():
    with pytest.raises(rprec.RprecError, match=r"no file sql/metrics/absent\.sql"):
        RetrievalMetric(name="absent", sql_file="metrics/absent")
