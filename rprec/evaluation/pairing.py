"""Scoring a base and other runs so that each pair has one protocol and the same metrics."""

import math
from dataclasses import dataclass, replace
from itertools import groupby

from rprec.core.options import ScoreOptions
from rprec.errors import InputError, format_count
from rprec.evaluation.evaluator import Evaluator
from rprec.evaluation.protocols import describe_differences
from rprec.evaluation.results import EvaluationResult
from rprec.evaluation.run_metadata import describe_values, find_value, get_group_label, normalize_value
from rprec.metrics.base import Metric, MetricResult
from rprec.metrics.retrieval.metric import RetrievalMetric
from rprec.storage.catalog import OutputRecord
from rprec.storage.datasets import load_id_index
from rprec.storage.session import Session


@dataclass(frozen=True)
class Pair:
    """Two sides on one dataset and task. Each side is one run, or the runs that share a value of `group_key`."""

    bases: list[EvaluationResult]
    runs: list[EvaluationResult]
    group_key: str | None = None

    @property
    def base(self) -> EvaluationResult:
        return self.bases[0]

    @property
    def run(self) -> EvaluationResult:
        return self.runs[0]

    @property
    def results(self) -> list[EvaluationResult]:
        return [*self.bases, *self.runs]

    @property
    def scores(self) -> list[list[MetricResult]]:
        """For each metric that all the `results` have, their scores."""
        indexes = [{score.metric: score for score in result.scores} for result in self.results]
        return [[index[metric] for index in indexes] for metric in indexes[0] if all(metric in i for i in indexes)]


def get_label(output: OutputRecord, group_key: str | None) -> str:
    """The name of the output's run with its step, or of its group."""
    return str(output.run.name) if group_key is None else get_group_label(output.run, group_key)


def pair_runs(
    evaluator: Evaluator,
    base: list[OutputRecord],
    others: list[list[OutputRecord]],
    options: ScoreOptions,
    group_key: str | None = None,
) -> list[Pair]:
    """`base` and each of `others` are the outputs of one run, or with `group_key` of one group."""
    base = evaluator.filter_outputs(base, options)
    matches = [
        match
        for outputs in others
        for match in _match_outputs(evaluator.session, base, evaluator.filter_outputs(outputs, options), group_key)
    ]
    outputs = {output.output_id: output for match in matches for side in match for output in side}
    results = {r.output.output_id: r for r in evaluator.evaluate(list(outputs.values()), options, together=True)}
    pairs = []
    for match in matches:
        # A subset leaves out the tasks of which it names no query.
        bases, runs = ([results[o.output_id] for o in side if o.output_id in results] for side in match)
        if bases and runs:
            pairs.append(Pair(bases, runs, group_key))
    for pair in pairs:
        for result in pair.results:
            if reason := describe_differences(pair.base.terms, result.terms):
                raise InputError(f"The {pair.base.output} and the {result.output} cannot be compared: {reason}")
    return [_use_common_cutoff(evaluator, pair) for pair in pairs]


def find_group(outputs: list[OutputRecord], key: str, value: object) -> list[OutputRecord]:
    """The outputs of the runs whose metadata has `value` for `key`, or else of the run of that name without `key`."""
    label = normalize_value(value)
    members = [output for output in outputs if find_value(output.run, key) == label]
    members = members or [output for output in outputs if get_group_label(output.run, key) == value]
    if not members:
        raise InputError(f"No selected run has the metadata {key}={value}. {describe_values(outputs, key)}")
    return members


def _match_outputs(
    session: Session, base: list[OutputRecord], other: list[OutputRecord], group_key: str | None
) -> list[tuple[list[OutputRecord], list[OutputRecord]]]:
    matches = {}
    for output in base:
        bases, runs = _find_counterparts(output, base), _find_counterparts(output, other)
        if runs:
            matches[tuple(member.output_id for member in bases)] = bases, runs
    if not matches:
        descriptions = "\n".join(f"  {output.run.name}: {_describe_output(session, output)}" for output in base + other)
        raise InputError(
            f'"{get_label(base[0], group_key)}" and "{get_label(other[0], group_key)}" cannot be compared: they share '
            f"no dataset and task, so their queries or galleries differ.\n{descriptions}\nIngest both on one dataset."
        )
    return list(matches.values())


def _find_counterparts(target: OutputRecord, outputs: list[OutputRecord]) -> list[OutputRecord]:
    """For each run, its output for the task of `target`: on the same dataset, or else on a copy of it."""
    candidates = [o for o in outputs if (o.task, o.dataset.fingerprint) == (target.task, target.dataset.fingerprint)]
    return [
        max(run_outputs, key=lambda output: output.dataset == target.dataset)
        for _, run_outputs in groupby(candidates, lambda output: output.run.run_id)
    ]


def _describe_output(session: Session, output: OutputRecord) -> str:
    dataset, item_type = output.dataset, output.task.item_type
    gallery = (
        f", with a gallery of {format_count(len(load_id_index(session, dataset, item_type)), 'item')}"
        if item_type
        else ""
    )
    return f'the task {output.task.name} on "{dataset.name}"{gallery}'


def _use_common_cutoff(evaluator: Evaluator, pair: Pair) -> Pair:
    """`MRR` of full ranks is compared with `MRR@10` of top-10 lists as `MRR@10` on both sides."""
    shared = [scores[0].metric for scores in pair.scores]
    variants = [
        [
            metric
            for metric in (score.metric for score in result.scores)
            if isinstance(metric, RetrievalMetric) and metric.cutoff_rule == "optional" and metric not in shared
        ]
        for result in pair.results
    ]
    added: list[Metric] = []
    for metric in variants[0]:
        namesakes = [[other for other in metrics if other.base_name == metric.base_name] for metrics in variants[1:]]
        if all(namesakes):
            added.append(min([metric, *(*metrics for metrics in namesakes)], key=lambda other: other.k or math.inf))
    if not added:
        return pair
    bases, runs = (
        [evaluator.evaluate_queries(result.query_set, shared + added) for result in side]
        for side in (pair.bases, pair.runs)
    )
    return replace(pair, bases=bases, runs=runs)
