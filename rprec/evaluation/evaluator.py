"""Scoring outputs. It only reads the store, and keeps what is new until `save`."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from rprec.core.options import ScoreOptions
from rprec.errors import InputError, format_examples, format_option
from rprec.evaluation.metric_lookup import MetricLookup
from rprec.evaluation.precomputation import pop_precomputed_statistics
from rprec.evaluation.protocols import compute_protocol
from rprec.evaluation.query_sets import restrict_to_shared_queries, select_queries
from rprec.evaluation.results import EvaluationResult
from rprec.metrics.base import Metric, MetricResult, UndefinedMetricError
from rprec.storage.catalog import OutputRecord, find_dataset
from rprec.storage.imported_scores import load_imported_scores
from rprec.storage.scores import ScoringRecord, load_scorings
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet
from rprec.tasks.registry import get_output_task, list_task_names
from rprec.utils.arrays import Array
from rprec.utils.progress import track_progress


class Evaluator:
    """Valid for one session. `outputs` are those scored, and `unsaved` has the results that the store lacks."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.metrics = MetricLookup(session)
        self.unsaved: list[EvaluationResult] = []
        self.outputs: list[OutputRecord] = []
        self._scorings: dict[int, dict[str, ScoringRecord]] = {}
        self._computed: dict[tuple[int, str], dict[Metric, MetricResult]] = {}

    def evaluate(
        self, outputs: list[OutputRecord], options: ScoreOptions, *, together: bool = False
    ) -> list[EvaluationResult]:
        """Score the outputs that the options select.

        Outputs that are shown `together` share their queries under `missing="skip"`. With no policy
        given, each keeps the one under which it was last scored in spite of missing queries.
        """
        outputs = self.filter_outputs(outputs, options)
        self._load_scorings(outputs)
        query_sets = [
            queries for output in outputs if (queries := self.select_queries(output, options, together=together))
        ]
        if not query_sets:
            raise InputError(
                f"The subset has no query of {outputs[0]}. It starts: {format_examples(options.subset or ())}"
            )
        if together and options.missing == "skip":
            query_sets = restrict_to_shared_queries(self.session, query_sets)
        results = []
        with track_progress("Scoring", len(query_sets)) as advance:
            for queries in query_sets:
                if queries.output.kind != "scores":
                    queries = queries.task.annotate_queries(queries)
                results.append(self.evaluate_queries(queries, self.metrics.list_requested(queries.output, options)))
                advance(1)
        return results

    def evaluate_queries(self, queries: QuerySet, metrics: list[Metric]) -> EvaluationResult:
        """Score a set of queries that was selected before, as for other metrics."""
        self._load_scorings([queries.output])
        self.outputs.append(queries.output)
        protocol, terms = compute_protocol(self.session, queries)
        scoring = self._scorings[queries.output.output_id].get(protocol)
        is_new = scoring is None and (queries.output.output_id, protocol) not in self._computed
        known = self._computed.setdefault((queries.output.output_id, protocol), {})
        planned = plan_metrics(queries, metrics)
        for metric in planned:
            if scoring and (stored := scoring.scores.get(metric.name)) and stored.version == metric.version:
                known[metric] = MetricResult(metric, stored.value, stored.std, stored.chance)
        needed = [metric for metric, reason in planned.items() if reason is None and metric not in known]
        computed, tables = compute_metrics(self.session, queries, needed)
        known |= {score.metric: score for score in computed}
        scores = [
            MetricResult(metric, None, reason=reason) if reason else known[metric] for metric, reason in planned.items()
        ]
        result = EvaluationResult(queries, protocol, terms, scores)
        if is_new or any(score.value is not None for score in computed):
            self.unsaved.append(replace(result, scores=computed, tables=tables))
        return result

    def filter_outputs(self, outputs: list[OutputRecord], options: ScoreOptions) -> list[OutputRecord]:
        """The outputs of the options' tasks and datasets, to which one of their metrics applies."""
        if not outputs:
            raise InputError("There is no run to score. Add one with `rprec eval` or `rprec ingest`.")
        for name in options.datasets:
            find_dataset(self.session, name)
        if unknown := set(options.tasks) - set(list_task_names()):
            raise InputError(f'"{unknown.pop()}" is not a task. The tasks are: {", ".join(list_task_names())}.')
        selected = [
            output
            for output in outputs
            if output.task.name in (options.tasks or [output.task.name])
            and output.dataset.name in (options.datasets or [output.dataset.name])
        ]
        if not selected:
            present = format_examples(dict.fromkeys(f"{o.task.name} on {o.dataset.name}" for o in outputs), 8)
            raise InputError(
                f"The runs have nothing for that {format_option('task')} or {format_option('dataset')}. "
                f"They have: {present}."
            )
        self.metrics.check_names(selected, options.metrics)
        return [output for output in selected if self.metrics.list_requested(output, options)]

    def save(self, session: Session) -> None:
        for result in self.unsaved:
            result.save(session)

    def check_options(self, options: ScoreOptions) -> None:
        """Refuse an option that was passed, and applies to none of the outputs that were scored."""
        tasks = list(dict.fromkeys(map(get_output_task, self.outputs)))
        for name in options.explicit_options:
            if tasks and not any(task.uses_option(name, options) for task in tasks):
                names = format_examples(dict.fromkeys(task.name for task in tasks), 8)
                raise InputError(f"{format_option(name)} does not apply to the task {names}. Leave it out.")

    def _load_scorings(self, outputs: list[OutputRecord]) -> None:
        if output_ids := [output.output_id for output in outputs if output.output_id not in self._scorings]:
            self._scorings |= load_scorings(self.session, output_ids)

    def select_queries(self, output: OutputRecord, options: ScoreOptions, *, together: bool = False) -> QuerySet | None:
        """The queries that `evaluate` would score. None where the subset has none of them."""
        self._load_scorings([output])
        task = get_output_task(output)
        policies = [scoring.missing for scoring in self._scorings[output.output_id].values() if scoring.missing]
        if together and policies and options.missing is None and task.default_missing_policy == "error":
            options = replace(options, missing=policies[-1])
        requested = self.metrics.list_requested(output, options) if options.metrics else []
        required_scores = [metric.name for metric in requested if metric.name in output.imported_metrics]
        return select_queries(self.session, output, options, required_scores)


def plan_metrics(queries: QuerySet, metrics: list[Metric]) -> dict[Metric, str | None]:
    """The metrics to report, each with the reason why it is undefined, if it is."""
    computable = [metric for metric in metrics if queries.task.metric_group in metric.groups]
    if queries.output.kind == "scores":
        planned: dict[Metric, str | None] = dict.fromkeys(computable, "this run has only imported scores.")
    else:
        planned = queries.task.plan_metrics(queries, computable) if computable else {}
    return planned | dict.fromkeys(metric for metric in metrics if metric not in computable)


def compute_metrics(
    session: Session, queries: QuerySet, metrics: list[Metric]
) -> tuple[list[MetricResult], dict[str, pa.Table]]:
    """The scores, and the task's further rows for the scoring. Nothing is stored."""
    task = queries.task
    computable = [metric for metric in metrics if task.metric_group in metric.groups]
    inputs = task.load_metric_inputs(session, queries, computable) if computable else None
    precomputed = pop_precomputed_statistics(session, queries)
    scores = []
    for metric in metrics:
        try:
            _check_missing_policy(queries, metric)
            if metric.name in queries.output.imported_metrics:
                scores.append(MetricResult.from_statistics(metric, _load_imported_statistics(session, queries, metric)))
            else:
                statistics = precomputed[metric] if metric in precomputed else metric.compute_statistics(inputs)
                scores.append(task.summarize(queries, metric, statistics, inputs))
        except UndefinedMetricError as error:
            scores.append(MetricResult(metric, None, reason=str(error)))
    return scores, task.get_scoring_tables(inputs) if computable else {}


def _check_missing_policy(queries: QuerySet, metric: Metric) -> None:
    """A user's metric gives a missing query 0, which must not be its best value."""
    if metric.lower_is_better and metric.version and not queries["has_output"].all():
        raise UndefinedMetricError(
            f"lower is better, so a missing query cannot score 0. Use {format_option('missing', 'skip')}."
        )


def _load_imported_statistics(session: Session, queries: QuerySet, metric: Metric) -> Array:
    values = queries.align(load_imported_scores(session, queries.output, metric.name), "value")
    is_zero_policy = (queries.options.missing or queries.task.default_missing_policy) == "zero"
    if np.isnan(values).any() and (metric.lower_is_better or not is_zero_policy):
        raise UndefinedMetricError(
            f"it covers {np.isfinite(values).sum():,} of {queries.task.format_query_count(len(queries))}. "
            f"Request it by name with {format_option('missing', 'skip')} to score those."
        )
    return np.nan_to_num(values)[:, None]
