"""Computing an output's default metrics on another thread, while its new dataset is stored."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.metrics.base import Metric, TextInputs, UndefinedMetricError
from rprec.metrics.registry import find_metric
from rprec.storage.outputs import OutputTables
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet
from rprec.tasks.predictions import PredictionTask
from rprec.tasks.registry import get_task
from rprec.utils.arrays import Array, combine_chunks


class _Precomputation(NamedTuple):
    predictions: pa.Array
    statistics: Future[dict[Metric, Array]]


def start_precomputation(session: Session, dataset: Dataset, output: OutputTables) -> None:
    """Does nothing unless the output has a prediction for every query, and its task supports this."""
    task = get_task(dataset.kind, output.task.name)
    if not isinstance(task, PredictionTask):
        return
    predictions = combine_chunks(pa.concat_tables(output.tables["predictions"])["prediction"])
    if len(predictions) != len(dataset.get_id_index(task.query_type)):
        return
    metrics = [metric for name in task.get_default_metrics(dataset) if (metric := find_metric(name))]

    def compute_statistics() -> dict[Metric, Array]:
        inputs = task.make_complete_inputs(dataset, predictions, metrics, session.threads)
        return _compute_defined_statistics(inputs, metrics) if inputs else {}

    # Storing and scoring now need their memory at the same time, so return what reading has freed.
    pa.default_memory_pool().release_unused()
    pool = ThreadPoolExecutor(1)
    session.cache[_Precomputation, task.name] = _Precomputation(predictions, pool.submit(compute_statistics))
    pool.shutdown(wait=False)


def pop_precomputed_statistics(session: Session, queries: QuerySet) -> dict[Metric, Array]:
    """Empty unless they were computed from exactly the predictions of `queries`."""
    started: _Precomputation | None = session.cache.pop((_Precomputation, queries.task.name), None)
    if started and combine_chunks(queries.rows["prediction"]).equals(started.predictions):
        return started.statistics.result()
    return {}


def _compute_defined_statistics(inputs: TextInputs, metrics: list[Metric]) -> dict[Metric, Array]:
    statistics = {}
    for metric in metrics:
        with suppress(UndefinedMetricError):
            statistics[metric] = metric.compute_statistics(inputs)
    return statistics
