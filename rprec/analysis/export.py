"""The content of an export: the selected rows of a view, R values, or a run's metrics."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
from duckdb import FunctionExpression, col, lit

from rprec.core.names import RunName
from rprec.core.options import ScoreOptions
from rprec.errors import InputError, format_examples, format_option, warn
from rprec.evaluation.evaluator import Evaluator
from rprec.evaluation.results import EvaluationResult
from rprec.evaluation.scalar_runs import select_runs_and_outputs
from rprec.evaluation.selection import select_last_steps
from rprec.storage import catalog
from rprec.storage.catalog import OutputRecord
from rprec.storage.scores import load_scorings
from rprec.storage.session import STREAM_ROWS, Session
from rprec.storage.user_sql import list_view_names
from rprec.tasks.registry import get_task, list_tasks

# A view with one of these columns is made from scores.
_SCORE_COLUMNS = {"metric", "protocol", "extractor"}
# These views show each output's primary protocol, and their counterparts every protocol.
_ALL_PROTOCOL_VIEWS = {
    "leaderboard": "all_scores",
    "query_scores": "all_query_scores",
    "slice_scores": "all_slice_scores",
    "caption_statistics": "all_caption_statistics",
}


@dataclass(frozen=True)
class ViewSelection:
    """The rows of `view` that have one of the allowed values in each column of `filters`, and are of one of `runs`."""

    view: str
    filters: dict[str, Collection[str]] = field(default_factory=dict)
    runs: Collection[RunName] = ()


def prepare_view(evaluator: Evaluator, view: str, run: str | None, options: ScoreOptions) -> ViewSelection:
    """Check the filters, and compute the scores that the view lacks."""
    session = evaluator.session
    if view not in (views := list_view_names(session)):
        raise InputError(f'There is no view "{view}". The views are: {", ".join(views)}.')
    columns = set(session.connection.view(view).columns)
    selects_runs = bool(run or options.where or options.select_on)
    for column, is_filtered in {"run": selects_runs, "dataset": options.datasets, "task": options.tasks}.items():
        if is_filtered and column not in columns:
            raise InputError(f"The view {view} has no {column} column to filter by.")
    for dataset in options.datasets:
        catalog.find_dataset(session, dataset)
    selection = ViewSelection(view, {"dataset": options.datasets, "task": options.tasks})
    outputs = catalog.list_outputs(session)
    if selects_runs:
        pattern = run or ("*@best" if options.select_on else "*")
        runs, outputs = select_runs_and_outputs(evaluator, [pattern], options)
        names = [output.run.name for output in outputs] if "@" in pattern else [run.name for run in runs]
        selection = replace(selection, runs={*names} | {RunName.parse(pattern)})
    if not (outputs and columns & _SCORE_COLUMNS):
        return selection
    outputs = evaluator.filter_outputs(outputs, options)
    sets_protocol = replace(options, metrics=(), tasks=(), datasets=(), where={}, select_on=None) != ScoreOptions()
    if not (sets_protocol or options.metrics):
        _score_unscored_outputs(evaluator, outputs, options)
        return selection
    results = evaluator.evaluate(outputs, options, together=True)
    filters = dict(selection.filters)
    if options.metrics and "metric" in columns:
        filters["metric"] = {score.metric.name for result in results for score in result.scores}
    if sets_protocol and (view := _ALL_PROTOCOL_VIEWS.get(view, view)) in _ALL_PROTOCOL_VIEWS.values():
        filters["protocol"] = {result.protocol for result in results}
    elif sets_protocol:
        warn(f"The view {view} is written as it is. Only {', '.join(_ALL_PROTOCOL_VIEWS)} follow the scoring options.")
    return ViewSelection(view, filters, selection.runs)


def read_view(session: Session, selection: ViewSelection) -> pa.RecordBatchReader:
    relation = session.connection.view(selection.view)
    for column, values in (selection.filters | {"run": {run.name for run in selection.runs}}).items():
        if values:
            relation = relation.filter(col(column).isin(*map(lit, values)))
    if "step" in relation.columns and any(run.step is not None for run in selection.runs):
        name = FunctionExpression("concat_ws", lit("@"), col("run"), col("step"))
        relation = relation.filter(name.isin(*(lit(str(run)) for run in selection.runs)))
    return relation.to_arrow_reader(STREAM_ROWS)


def load_r_values(session: Session, options: ScoreOptions) -> dict[str, int]:
    """R by prompt, or by query id for the other tasks."""
    if len(options.datasets) > 1 or len(options.tasks) > 1:
        raise InputError(f"r_values.json takes one {format_option('dataset')} and one {format_option('task')}.")
    kinds = ("captions", "qrels", "labels", "candidates")
    dataset = catalog.find_dataset(session, next(iter(options.datasets), None), kinds)
    default_task = "prompt" if dataset.kind == "captions" else list_tasks(dataset.kind)[0].name
    task = get_task(dataset.kind, next(iter(options.tasks), default_task))
    if task.name == "prompt" and not options.deduplicate:
        rows = session.fetch_rows("export/prompt_annotations", dataset_id=dataset.dataset_id)
    else:
        rows = session.fetch_rows("export/prompt_r_values", dataset=dataset.name, task=task.name)
    return {row["name"]: row["r"] for row in rows}


def compute_metrics_document(evaluator: Evaluator, run: str | None, options: ScoreOptions) -> dict[str, Any]:
    """The top level repeats the first task that has `mean_r_precision` and `std`."""
    runs = select_last_steps(evaluator, [run] if run else [], options)
    if len(runs) > 1:
        names = format_examples((outputs[0].run.name for outputs in runs), 8)
        raise InputError(f"metrics.json is about one run. Choose it with {format_option('run')}: {names}.")
    tasks = list(map(_describe_result, evaluator.evaluate(runs[0], options, together=True)))
    return next((task for task in tasks if "std" in task), tasks[0]) | {"tasks": tasks}


def _describe_result(result: EvaluationResult) -> dict[str, Any]:
    scores = {score.metric.name: score for score in result.scores}
    description = {**result.output.identity, "n": len(result.query_set), "protocol": result.protocol}
    if "Rprec" in scores:
        description |= {"mean_r_precision": scores["Rprec"].value, "std": scores["Rprec"].std}
    return description | {"metrics": {name: score.value for name, score in scores.items()}}


def _score_unscored_outputs(evaluator: Evaluator, outputs: list[OutputRecord], options: ScoreOptions) -> None:
    """An output that was scored, even on a subset or for one metric, is exported as it is."""
    scorings = load_scorings(evaluator.session, [output.output_id for output in outputs])
    errors = []
    for output in outputs:
        try:
            if not scorings[output.output_id]:
                evaluator.evaluate([output], options)
        except InputError as error:
            errors.append(error)
    if errors and len(errors) == len(outputs):
        raise errors[0]
    for reason in errors:
        warn(f"The export leaves out a run that cannot be scored. {reason}")
