"""The task of a dataset that is nothing but the ids of imported scores."""

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.core.options import ScoreOptions
from rprec.core.outputs import ModelOutput, QueryScores
from rprec.metrics.base import Metric
from rprec.storage.catalog import OutputRecord
from rprec.storage.datasets import load_id_index
from rprec.storage.outputs import OutputTables
from rprec.storage.session import Session
from rprec.tasks.base import ExecutionContext, QuerySet, Task
from rprec.utils.arrays import make_keys, to_string_array


class ScoresTask(Task):
    """It takes no model output and computes nothing. Imported scores attach to it as they do to any task."""

    metric_group = "scores"
    output_noun = "score"

    def accepts(self, output: ModelOutput) -> bool:
        return False

    def prepare_output(self, dataset: Dataset, output: ModelOutput, context: ExecutionContext) -> list[OutputTables]:
        return []

    def load_queries(self, session: Session, output: OutputRecord, options: ScoreOptions) -> pa.Table:
        keys = load_id_index(session, output.dataset, self.query_type).keys
        return pa.table({"query_key": keys, "r": np.ones_like(keys), "has_output": np.zeros(len(keys), bool)})

    def load_metric_inputs(self, session: Session, query_set: QuerySet, metrics: list[Metric]) -> None:
        return None


def make_dataset(name: str, scores: QueryScores) -> Dataset:
    """The ids are sorted, so that files with the same ids in any order make the same dataset."""
    ids = to_string_array(sorted(scores.queries, key=lambda query: (len(query), query)))
    queries = pa.table({"query_key": make_keys(len(ids)), "query": ids, "topic_key": make_keys(len(ids))})
    return Dataset(TASK.dataset_kind, {"queries": queries}, scores.source, name=name)


TASK = ScoresTask(name="scores", dataset_kind="scores")
