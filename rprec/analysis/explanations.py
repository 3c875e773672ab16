"""What was expected for some queries, and what the model returned."""

from typing import TypedDict, cast

import pyarrow as pa

from rprec.evaluation.results import EvaluationResult
from rprec.storage.session import Session


class Explanation(TypedDict):
    """`expected` has answers from the most frequent down, or the first of `expected_total` relevant items.

    `got` has the prediction or the top items. The `_ids` lists are empty where texts have no ids. `options` are those
    of a multiple-choice question, and `extracted` is what the extractor found in the prediction.
    """

    query: str
    query_text: str | None
    image: str | None
    first_rank: int | None
    expected: list[str]
    expected_ids: list[str]
    expected_counts: list[int]
    expected_total: int
    options: list[str]
    got: list[str]
    got_ids: list[str]
    extracted: str | None


def explain_queries(session: Session, result: EvaluationResult, entries: pa.Table) -> list[Explanation]:
    """One for each row of `entries`, which are rows of the task's id index."""
    if not len(entries):
        return []
    rows = session.fetch_rows(
        "analysis/explanations",
        requested=entries,
        dataset_id=result.output.dataset.dataset_id,
        space=result.task.query_type,
        keys=entries["key"].to_pylist(),
        scoring_id=result.find_scoring_id(session),
        min_grade=get_min_grade(result),
        **result.output.identity,
    )
    by_query = {row["query"]: cast("Explanation", row) for row in rows}
    return [by_query[query] for query in entries["id"].to_pylist()]


def get_min_grade(result: EvaluationResult) -> float:
    return float(result.terms.get("min_grade", 1))
