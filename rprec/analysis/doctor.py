"""Running every check on some runs. Nothing is stored."""

from dataclasses import replace
from typing import TypedDict

from rprec.analysis import checks, extraction_checks, ranking_checks, text_checks
from rprec.analysis.chance_check import check_chance_level
from rprec.analysis.checks import Check, CheckResult, Level
from rprec.core.options import ScoreOptions
from rprec.errors import InputError
from rprec.evaluation.evaluator import Evaluator
from rprec.evaluation.protocols import compute_protocol, describe_differences
from rprec.evaluation.query_sets import restrict_to_shared_queries
from rprec.evaluation.results import EvaluationResult
from rprec.storage.catalog import OutputRecord
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet
from rprec.utils.progress import track_progress

CHECKS: dict[str, Check] = {
    "r_distribution": ranking_checks.check_r_distribution,
    "id_overlap": checks.check_id_overlap,
    "short_lists": ranking_checks.check_short_lists,
    "ties": ranking_checks.check_ties,
    "reversed_order": ranking_checks.check_reversed_order,
    "collapsed": ranking_checks.check_collapsed,
    "text_length": text_checks.check_text_length,
    "repeated_predictions": text_checks.check_repeated_predictions,
    "copied_references": text_checks.check_copied_references,
    "near_identical_images": checks.check_near_identical_images,
    "unparsed": extraction_checks.check_unparsed,
    "incomplete": extraction_checks.check_incomplete,
}
CHECK_NAMES = (*CHECKS, "at_chance", "comparable", "parked")


class Finding(TypedDict):
    """A finding about the store as a whole has no run."""

    run: str | None
    step: int | None
    dataset: str | None
    task: str | None
    check: str
    level: Level
    message: str


def check_outputs(evaluator: Evaluator, outputs: list[OutputRecord], options: ScoreOptions) -> list[Finding]:
    """Each output is checked on the queries that `compare` would score, or on those that it has if that refuses."""
    query_sets, errors = [], []
    for output in evaluator.filter_outputs(outputs, options):
        try:
            if queries := _select_queries(evaluator, output, options):
                query_sets.append(queries)
        except InputError as error:
            errors.append(_make_finding(output, "id_overlap", ("error", str(error))))
    if options.missing == "skip":
        query_sets = restrict_to_shared_queries(evaluator.session, query_sets)
    return errors + _check_query_sets(evaluator.session, query_sets)


def check_results(session: Session, results: list[EvaluationResult]) -> list[Finding]:
    """Each output is checked on the queries that it was scored on."""
    return _check_query_sets(session, [result.query_set for result in results])


def list_spool_findings(rejections: list[str]) -> list[Finding]:
    return [
        Finding(run=None, step=None, dataset=None, task=None, check="parked", level="error", message=message)
        for message in rejections
    ]


def _select_queries(evaluator: Evaluator, output: OutputRecord, options: ScoreOptions) -> QuerySet | None:
    try:
        return evaluator.select_queries(output, options, together=True)
    except InputError:
        return evaluator.select_queries(output, replace(options, missing="skip"), together=True)


def _check_query_sets(session: Session, query_sets: list[QuerySet]) -> list[Finding]:
    findings = []
    with track_progress("Checking", len(query_sets)) as advance:
        for queries in query_sets:
            results = _run_checks(session, queries) | {"comparable": _check_comparable(session, queries, query_sets)}
            findings += [_make_finding(queries.output, name, result) for name, result in results.items() if result]
            advance(1)
    return findings


def _run_checks(session: Session, queries: QuerySet) -> dict[str, CheckResult | None]:
    if queries.output.kind == "scores":
        return {"id_overlap": checks.check_id_overlap(session, queries)}
    results = {name: check(session, queries) for name, check in CHECKS.items()}
    failed_checks = [name for name, result in results.items() if result and result[0] == "warning"]
    return results | {"at_chance": check_chance_level(session, queries, failed_checks)}


def _check_comparable(session: Session, queries: QuerySet, query_sets: list[QuerySet]) -> CheckResult | None:
    """Against the other run that has the most queries of the same dataset and task.

    A dataset that only this run covers is no problem, unless there are just two runs and they share none.
    """
    output = queries.output
    others = [other for other in query_sets if other.output.run != output.run]
    peers = [other for other in others if _get_benchmark(other) == _get_benchmark(queries)]
    if not peers and len({other.output.run.run_id for other in others}) == 1:
        benchmarks = {_get_benchmark(other) for other in query_sets if other.output.run == output.run}
        if benchmarks.isdisjoint(map(_get_benchmark, others)):
            peers = [other for other in others if other.task.name == queries.task.name]
    if not peers:
        return None
    reference = max(peers, key=len)
    difference = describe_differences(compute_protocol(session, queries)[1], compute_protocol(session, reference)[1])
    if not difference or (_get_benchmark(reference) == _get_benchmark(queries) and len(queries) > len(reference)):
        return "ok", "It has the protocol of the runs that are scored in full."
    return "warning", f"It cannot be compared with the {reference.output}: {difference}"


def _get_benchmark(queries: QuerySet) -> tuple[str, str]:
    return queries.output.dataset.fingerprint, queries.task.name


def _make_finding(output: OutputRecord, check: str, result: CheckResult) -> Finding:
    identity, (level, message) = output.identity, result
    return Finding(
        run=identity["run"],
        step=identity["step"],
        dataset=identity["dataset"],
        task=identity["task"],
        check=check,
        level=level,
        message=message,
    )
