"""The `Result` of the methods that score runs."""

from typing import Any

from rprec.analysis.scores import (
    add_companion_scores,
    build_score_row,
    collect_explanations,
    collect_notes,
    load_query_scores,
)
from rprec.analysis.slices import compute_slice_scores, list_slice_kinds
from rprec.errors import InputError, format_examples, format_option
from rprec.evaluation.results import EvaluationResult
from rprec.rendering.result import Result
from rprec.rendering.scores import build_score_table
from rprec.storage.datasets import load_dataset
from rprec.storage.session import Session

# The kinds of slice that come with every score, in a field `by_KIND`.
DEFAULT_KINDS = ("answer_type", "question_type")
# More slices than this, such as the 65 question types of VQAv2, are printed only on request.
MAX_PRINTED_SLICES = 12


def build_score_result(
    session: Session, results: list[EvaluationResult], per_query: bool = False, by: str | None = None
) -> Result:
    """One row per metric, or per query, or per slice of the kind `by`."""
    notes = collect_notes(results)
    if per_query and by:
        raise InputError(f"Give {format_option('per_query', True)} or {format_option('by', by)}, not both.")
    if per_query:
        return Result(load_query_scores(session, results), notes=notes)
    displayed = add_companion_scores(session, results)
    if by:
        return _build_slice_result(session, results, displayed, by, notes)

    display_rows = [vars(build_score_row(result, score)) for result in displayed for score in result.scores]
    tables = [build_score_table(display_rows, ["value", "std", "chance", "n"], collect_explanations(displayed))]
    rows: list[dict[str, Any]] = []
    printed_rows: dict[str, list[dict[str, Any]]] = {kind: [] for kind in DEFAULT_KINDS}
    for result in results:
        by_metric = {score.metric.name: dict(vars(build_score_row(result, score))) for score in result.scores}
        rows += by_metric.values()
        for kind in DEFAULT_KINDS if load_dataset(session, result.output.dataset).has_answers else ():
            slice_rows = _list_slice_rows(session, result, kind, kind)
            for row in slice_rows:
                by_metric[row["metric"]].setdefault(f"by_{kind}", []).append({k: row[k] for k in (kind, "value", "n")})
            if 1 < len({row[kind] for row in slice_rows}) <= MAX_PRINTED_SLICES:
                printed_rows[kind] += slice_rows
    tables += [
        build_score_table(kind_rows, [kind, "value", "n"]) for kind, kind_rows in printed_rows.items() if kind_rows
    ]
    return Result.of(rows, tables, notes)


def _build_slice_result(
    session: Session, results: list[EvaluationResult], displayed: list[EvaluationResult], kind: str, notes: list[str]
) -> Result:
    # A dataset's attribute can have the name of another column.
    column = "slice" if kind in (*results[0].output.identity, "metric", "value", "n") else kind
    rows, display_rows = [], []
    for result, displayed_result in zip(results, displayed, strict=True):
        slice_rows = _list_slice_rows(session, displayed_result, kind, column)
        requested = {score.metric.name for score in result.scores}
        rows += [row for row in slice_rows if row["metric"] in requested]
        display_rows += slice_rows
    if not rows:
        datasets = format_examples(dict.fromkeys(result.output.dataset.name for result in results))
        kinds = sorted({name for result in results for name in list_slice_kinds(session, result.query_set)})
        raise InputError(
            f'{format_option("by", kind)} needs slices of the kind "{kind}", and the queries of {datasets} have '
            + (f"only these kinds: {', '.join(kinds)}." if kinds else "no slices.")
        )
    return Result.of(
        rows, [build_score_table(display_rows, [column, "value", "n"], collect_explanations(displayed))], notes
    )


def _list_slice_rows(session: Session, result: EvaluationResult, kind: str, column: str) -> list[dict[str, Any]]:
    return [
        {**result.output.identity, "metric": score.metric, column: score.slice, "value": score.value, "n": score.n}
        for score in compute_slice_scores(session, result, kind)
    ]
