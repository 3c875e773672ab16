"""Everything about one query."""

from typing import Any, TypedDict

import numpy as np
import pyarrow.compute as pc

from rprec.analysis.explanations import Explanation, explain_queries, get_min_grade
from rprec.core.ids import UNKNOWN, clean_prompts
from rprec.errors import InputError, format_examples
from rprec.evaluation.results import EvaluationResult
from rprec.storage.catalog import OutputIdentity
from rprec.storage.datasets import load_id_index
from rprec.storage.session import Session
from rprec.utils.arrays import combine_chunks, to_numpy, to_string_array

TOP_ITEM_COUNT = 10
MAX_TEXT_MATCHES = 10


class QueryScore(TypedDict):
    metric: str
    value: float | None


class QueryDetails(OutputIdentity, Explanation):
    """`ranking` has the top of the query's list and its relevant items. `history` has its score in every run."""

    r: int | None
    scores: list[QueryScore]
    ranking: list[dict[str, Any]]
    history: list[dict[str, Any]]


def describe_query(session: Session, results: list[EvaluationResult], query: str) -> list[QueryDetails]:
    """One row for each task in which the id, or the text, names a scored query."""
    rows = [_build_row(session, result, index) for result in results for index in _find_query(session, result, query)]
    if not rows:
        examples = format_examples(results[0].query_set.load_entries(session)["id"][:4].to_pylist())
        raise InputError(
            f'Run "{results[0].output.run.name}" has no scored query "{query}". Its queries are like {examples}'
        )
    return rows


def _find_query(session: Session, result: EvaluationResult, query: str) -> list[int]:
    """Indices into the result's query set. The text of a labelled sample is its class, and names no query."""
    id_index, requested = (
        load_id_index(session, result.output.dataset, result.task.query_type),
        to_string_array([query]),
    )
    matches = id_index.find(requested)
    if matches[0] == UNKNOWN and result.output.dataset.kind != "labels":
        has_text = pc.equal(clean_prompts(combine_chunks(id_index.entries["text"])), clean_prompts(requested)[0])
        matches = np.flatnonzero(to_numpy(has_text, False))[:MAX_TEXT_MATCHES]
    keys = id_index.keys[matches[matches != UNKNOWN]]
    return list(np.flatnonzero(np.isin(result.query_set["query_key"], keys)).tolist())


def _build_row(session: Session, result: EvaluationResult, index: int) -> QueryDetails:
    [explanation] = explain_queries(session, result, result.query_set.load_entries(session).slice(index, 1))
    query, identity = explanation["query"], result.output.identity
    values = {score.metric.name: float(result.load_values(session, score)[index]) for score in result.scores}
    is_retrieval = result.task.metric_group == "retrieval"
    return {
        **identity,
        **explanation,
        "r": int(result.query_set["r"][index]) if is_retrieval else None,
        "scores": [{"metric": name, "value": None if np.isnan(value) else value} for name, value in values.items()],
        "ranking": _load_ranking(session, result, query) if is_retrieval else [],
        "history": session.fetch_rows("analysis/history", query=query, **identity),
    }


def _load_ranking(session: Session, result: EvaluationResult, query: str) -> list[dict[str, Any]]:
    output = result.output
    rows = session.fetch_rows(
        "analysis/ranked_list",
        query=query,
        top_count=TOP_ITEM_COUNT,
        min_grade=get_min_grade(result),
        **output.identity,
    )
    if not output.task.item_type:
        return rows
    items = load_id_index(session, output.dataset, output.task.item_type)
    texts = items.entries["text"].take(pc.index_in(to_string_array(row["item"] for row in rows), value_set=items.ids))
    return [row | {"text": text} for row, text in zip(rows, texts.to_pylist(), strict=True)]
