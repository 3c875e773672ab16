"""Metrics and logged scalars over steps."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa

from rprec.analysis.scores import build_score_row, format_benchmark
from rprec.core.options import ScoreOptions
from rprec.errors import InputError, format_examples
from rprec.evaluation.evaluator import Evaluator
from rprec.evaluation.results import EvaluationResult
from rprec.evaluation.run_metadata import get_group_label
from rprec.evaluation.scalar_runs import select_runs_and_outputs
from rprec.evaluation.selection import filter_group_members
from rprec.storage.catalog import OutputRecord
from rprec.storage.session import Session
from rprec.utils.arrays import Array, to_numpy

_CURVE_KEY = ["dataset", "task", "metric", "run", "protocol"]
_POINT_SCHEMA = pa.schema(
    {
        "run": pa.string(),
        "step": pa.int64(),
        **dict.fromkeys(("dataset", "task", "metric"), pa.string()),
        "value": pa.float64(),
        "protocol": pa.string(),
    }
)


@dataclass(frozen=True, kw_only=True)
class Curve:
    """One line, in step order. A logged scalar has no benchmark. Only a group has `deviations`."""

    run: str
    metric: str
    dataset: str | None
    task: str | None
    benchmark: str | None
    protocol: str | None
    is_fraction: bool
    steps: Array
    values: Array
    deviations: Array | None

    @property
    def title(self) -> str:
        return f"{self.benchmark}: {self.metric}" if self.benchmark else self.metric


@dataclass(frozen=True)
class History:
    """`points` has one row for each point of `curves`."""

    points: pa.Table
    curves: list[Curve]


def evaluate_history(
    evaluator: Evaluator, patterns: Sequence[str], group_key: str | None, options: ScoreOptions
) -> tuple[dict[str, str], list[EvaluationResult]]:
    """The label of each selected run, which is its name or its group's, and the results of its steps."""
    runs, outputs = select_runs_and_outputs(evaluator, patterns, options)
    if group_key and outputs:
        members = filter_group_members(outputs, patterns, group_key)
        excluded = {output.run.name.name for output in outputs} - {output.run.name.name for output in members}
        runs = [run for run in runs if run.name.name not in excluded]
    labels = {run.name.name: get_group_label(run, group_key) if group_key else run.name.name for run in runs}
    return labels, evaluate_steps(evaluator, [output for output in outputs if output.run.name.name in labels], options)


def evaluate_steps(evaluator: Evaluator, outputs: list[OutputRecord], options: ScoreOptions) -> list[EvaluationResult]:
    checkpoints = [output for output in outputs if output.run.name.step is not None]
    return evaluator.evaluate(checkpoints, options, together=True) if checkpoints else []


def load_history(
    session: Session, labels: Mapping[str, str], results: list[EvaluationResult], is_grouped: bool = False
) -> History:
    """With `is_grouped`, the runs that share a label become one curve, with their standard deviation."""
    scores = pa.Table.from_pylist([asdict(build_score_row(r, score)) for r in results for score in r.scores])
    scalars = session.fetch_table("analysis/scalars", runs=list(labels))
    points = pa.concat_tables([_POINT_SCHEMA.empty_table(), scores, scalars], promote_options="permissive")
    if not len(points):
        raise InputError(
            f"There are no steps in {format_examples(labels)}. "
            "Name each checkpoint `name@step`, or give step= in Python."
        )
    if is_grouped:
        label_table = pa.table({"run": list(labels), "label": list(labels.values())})
        points = session.fetch_table("analysis/curve_points", points=points, labels=label_table)
    else:
        points = points.select([*dict.fromkeys([*scores.column_names, *points.column_names])])
    return _split_curves(points, list(labels.values()), results, is_grouped)


def _split_curves(points: pa.Table, labels: list[str], results: list[EvaluationResult], is_grouped: bool) -> History:
    """Scalars come first, then metrics in the order of `results`. Points under different protocols are never joined."""
    metrics = {
        (result.output.dataset.name, result.task.name, score.metric.name): (
            format_benchmark(result.output),
            score.metric,
        )
        for result in results
        for score in result.scores
    }
    metric_order = {key: index for index, key in enumerate(metrics)}
    points = points.sort_by("step")
    groups = points.select(_CURVE_KEY).append_column("row", pa.array(np.arange(len(points))))
    groups = groups.group_by(_CURVE_KEY, use_threads=False).aggregate([("row", "list")])
    keys = [tuple(key.values()) for key in groups.select(_CURVE_KEY).to_pylist()]
    order = sorted(
        range(len(keys)), key=lambda i: (metric_order.get(keys[i][:3], -1), keys[i][2], labels.index(keys[i][3]))
    )
    curves, tables = [], []
    for index in order:
        dataset, task, name, run, protocol = keys[index]
        benchmark, metric = metrics.get(keys[index][:3], (None, None))
        tables.append(rows := points.take(groups["row_list"][index].values))
        curves.append(
            Curve(
                run=run,
                metric=name,
                dataset=dataset,
                task=task,
                benchmark=benchmark,
                protocol=protocol,
                is_fraction=metric is not None and metric.bounds == (0, 1),
                steps=to_numpy(rows["step"]),
                values=to_numpy(rows["value"], np.nan),
                deviations=to_numpy(rows["std"], np.nan) if is_grouped else None,
            )
        )
    return History(pa.concat_tables(tables), curves)
