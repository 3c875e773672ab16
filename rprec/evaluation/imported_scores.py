"""Attaching scores that were made elsewhere to the task that their ids belong to."""

import numpy as np
import pyarrow as pa

from rprec.core.ids import UNKNOWN
from rprec.core.names import RunName, validate_name
from rprec.core.options import IfTaken
from rprec.core.outputs import QueryScores
from rprec.errors import InputError, format_examples, format_option
from rprec.metrics import registry
from rprec.metrics.aggregations import MEAN
from rprec.storage import catalog
from rprec.storage.catalog import DatasetRecord, OutputRecord
from rprec.storage.datasets import load_dataset
from rprec.storage.imported_scores import add_imported_scores
from rprec.storage.scores import MetricRecord, define_metrics, list_metric_records
from rprec.storage.session import Session
from rprec.tasks.base import Task
from rprec.tasks.predictions import PredictionTask
from rprec.tasks.registry import get_task, list_tasks
from rprec.tasks.unknown_ids import UnknownIds
from rprec.utils.arrays import find_first_duplicate, to_numpy, to_string_array


def attach_scores(
    session: Session, record: DatasetRecord, run: RunName, scores: QueryScores, if_taken: IfTaken
) -> OutputRecord:
    task, tables, definitions = match_scores(session, record, run, scores)
    define_metrics(session, definitions)
    return add_imported_scores(session, record, task.record, run, tables, scores.source, if_taken)


def match_scores(
    session: Session, record: DatasetRecord, run: RunName, scores: QueryScores
) -> tuple[Task, dict[str, pa.Table], list[MetricRecord]]:
    """The task, each metric's rows of `query_key, value` in key order, and the metrics' definitions."""
    dataset, ids = load_dataset(session, record), to_string_array(scores.queries)
    task = get_task(record.kind, scores.task) if scores.task else _choose_task(session, record, run, ids, scores.label)
    index = dataset.get_id_index(task.query_type)
    unknown_ids = UnknownIds(scores.label, dataset, index, task.query_nouns)
    entries = unknown_ids.find(ids)
    unknown_ids.report()
    rows = np.flatnonzero(entries != UNKNOWN)
    if (repeat := find_first_duplicate(pa.array(entries[rows]))) is not None:
        raise InputError(
            f'{scores.label}: "{ids[rows[repeat]]}" is a second id for the query {index.ids[entries[rows[repeat]]]}. '
            "Keep one row for each query."
        )
    rows = rows[np.argsort(entries[rows])]
    keys, stored = index.keys[entries[rows]], list_metric_records(session)
    tables = {
        name: pa.table({"query_key": keys, "value": scores.values[name].take(rows)})
        for name in scores.values.column_names
    }
    return task, tables, [_define_metric(task, name, scores, stored) for name in tables]


def _choose_task(session: Session, record: DatasetRecord, run: RunName, ids: pa.Array, label: str) -> Task:
    """The task that knows most of the ids. Of equals, one that the run has an output for, then one of predictions."""
    dataset = load_dataset(session, record)
    logged = {o.task for o in catalog.list_outputs(session) if o.run.name == run and o.dataset == record}

    def rate_task(task: Task) -> tuple[int, bool, bool, bool]:
        index = dataset.get_id_index(task.query_type)
        known_count = int(np.count_nonzero(index.find(ids) != UNKNOWN))
        is_logged = task.record in logged and not task.name.endswith("-folds")
        return known_count, known_count == len(index), is_logged, isinstance(task, PredictionTask)

    tasks = [
        task
        for task in list_tasks(record.kind)
        if task.record in logged or not (task.query_type == "generated" or task.name.endswith("-folds"))
    ]
    ratings = {task: rate_task(task) for task in tasks}
    best = max(tasks, key=ratings.__getitem__)
    ties = [task for task in tasks if ratings[task][:3] == ratings[best][:3]]
    if ratings[best][0] and len({task.query_type for task in ties}) > 1:
        names = format_examples(task.name for task in ties)
        raise InputError(
            f"{label}: its ids fit the tasks {names} equally well. Choose one with {format_option('task')}."
        )
    return best


def _define_metric(task: Task, name: str, scores: QueryScores, stored: list[MetricRecord]) -> MetricRecord:
    """Scores of only 0 and 1 are verdicts, of which one value is a failure. Any others are graded."""
    if "," in validate_name(name, "metric") or ":" in name:
        raise InputError(f'{scores.label}: the metric name "{name}" cannot contain a comma or a colon. Rename it.')
    if (metric := registry.find_metric(name, task.metric_group)) and metric.version is None:
        raise InputError(
            f'{scores.label}: "{name}" names the built-in metric {metric.name} of the task {task.name}. '
            f'Rename it, as in "my-{name}", so that the two are never mixed.'
        )
    for other in stored:
        if other.metric == name and other.lower_is_better != scores.lower_is_better:
            direction, advice = ("lower", "Give") if other.lower_is_better else ("higher", "Leave out")
            raise InputError(
                f'{scores.label}: the store has "{name}" as a metric for which {direction} is better. '
                f"{advice} {format_option('lower_is_better', True)}, or rename the metric."
            )
    are_verdicts = np.isin(to_numpy(scores.values[name]), (0, 1)).all() and not any(
        (other.task, other.metric, other.perfect_value) == (task.name, name, None) for other in stored
    )
    perfect_value = float(not scores.lower_is_better) if are_verdicts else None
    return MetricRecord(task.name, name, scores.lower_is_better, MEAN.name, None, name, perfect_value, None)
