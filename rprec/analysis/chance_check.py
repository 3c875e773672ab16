"""The check of `doctor` for a score at chance level, and its likely cause."""

import math
from dataclasses import replace

import numpy as np

from rprec.analysis.checks import CheckResult
from rprec.analysis.text_checks import MIN_QUERY_COUNT, TEXT_GROUPS, sample_queries
from rprec.evaluation.evaluator import Evaluator, compute_metrics
from rprec.metrics.base import MetricResult
from rprec.metrics.registry import find_metric, get_metric
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet

SHUFFLED_SAMPLE_SIZE = 2000
# The checks whose warning accounts for a score at chance level.
CAUSES = ("reversed_order", "collapsed", "ties", "text_length", "repeated_predictions", "unparsed")


def check_chance_level(session: Session, queries: QuerySet, failed_checks: list[str]) -> CheckResult | None:
    if queries["has_output"].sum() < MIN_QUERY_COUNT:
        return None
    if queries.task.metric_group == "retrieval":
        [score] = Evaluator(session).evaluate_queries(queries, [get_metric("MRR")]).scores
    elif queries.task.metric_group in TEXT_GROUPS:
        queries = sample_queries(queries, SHUFFLED_SAMPLE_SIZE)
        score = _score_against_shuffled(session, queries)
    else:
        return None
    max_value = score.metric.bounds[1] if score.metric.bounds else math.inf
    if score.value is None or score.chance is None or score.chance > 0.95 * max_value:
        return None
    measurement = f"{score.metric.name} is {score.value:.4f}, and chance is {score.chance:.4f}."
    noise = 4 * (score.std or 0) / math.sqrt(len(queries))
    # On few queries the noise exceeds a margin that is clearly above chance.
    if score.value - score.chance > min(noise, 0.25 * max(1 - score.chance, 0.5)) + 1e-9:
        return "ok", measurement
    return "warning", f"{measurement} {_describe_cause(queries, failed_checks)}"


def _score_against_shuffled(session: Session, queries: QuerySet) -> MetricResult:
    """The chance level of texts is their score as the predictions of other queries."""
    task, dataset = queries.task, queries.output.dataset
    primary_name = task.choose_primary_metric(dataset, task.get_default_metrics(dataset))
    metric = find_metric("accuracy", task.metric_group) or get_metric(primary_name, task.metric_group)
    order = np.random.default_rng(0).permutation(len(queries))
    predictions = queries.rows["prediction"].take(np.roll(order, 1)[np.argsort(order)])
    shuffled = replace(queries, rows=queries.rows.drop_columns("prediction").append_column("prediction", predictions))
    [score], [shuffled_score] = (compute_metrics(session, query_set, [metric])[0] for query_set in (queries, shuffled))
    return replace(score, chance=shuffled_score.value)


def _describe_cause(queries: QuerySet, failed_checks: list[str]) -> str:
    output = queries.output
    if causes := [name for name in CAUSES if name in failed_checks]:
        return f"The warning of the check {causes[0]} is the likely cause."
    if output.details.get("has_ids", output.kind == "lists"):
        return (
            "The output was matched by its ids. Unless the model is untrained, check that they are this dataset's "
            "own ids and not row numbers, and that the model was given the right input for each."
        )
    return (
        "Unless the model is untrained, its rows are out of order: without ids they must follow the dataset's file. "
        "Turn the loader's shuffling off, or give ids."
    )
