"""Which queries of an output are scored."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.ids import UNKNOWN, clean_prompts
from rprec.core.options import ScoreOptions
from rprec.errors import InputError, format_count, format_examples, format_option
from rprec.storage.catalog import OutputRecord
from rprec.storage.datasets import load_id_index
from rprec.storage.imported_scores import load_imported_scores
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet
from rprec.tasks.registry import get_output_task
from rprec.utils.arrays import Array, combine_chunks, to_numpy, to_string_array


def select_queries(
    session: Session, output: OutputRecord, options: ScoreOptions, required_scores: Sequence[str] = ()
) -> QuerySet | None:
    """None where the subset has no query of this task.

    A query also counts as missing where it lacks one of the imported `required_scores`.
    """
    task = get_output_task(output)
    # Generated images belong to the run, so they are never the task's default queries.
    queries = QuerySet(
        task, output, options, task.load_queries(session, output, options), task.query_type != "generated"
    )
    if options.subset is not None:
        queries = _apply_subset(session, queries, options.subset)
        if not len(queries):
            return None
    queries = _apply_missing_policy(session, _drop_empty(queries), required_scores)
    if not len(queries):
        raise InputError(f"There is no query to score for {output}: {' '.join(queries.notes)}")
    return queries


def restrict_to_shared_queries(session: Session, query_sets: list[QuerySet]) -> list[QuerySet]:
    """Cut each set down to the queries that all those of its dataset and task have."""
    ids = [load_query_ids(session, queries) for queries in query_sets]
    groups = [(queries.output.dataset.fingerprint, queries.task.name) for queries in query_sets]
    shared: dict[tuple[str, str], pa.Array] = {}
    for group, set_ids in zip(groups, ids, strict=True):
        shared[group] = set_ids.filter(pc.is_in(set_ids, value_set=shared.get(group, set_ids)))
    restricted = []
    for queries, group, set_ids in zip(query_sets, groups, ids, strict=True):
        rows = queries.rows.filter(pc.is_in(set_ids, value_set=shared[group]))
        if not len(rows):
            raise InputError(f"No query is shared by {queries.output} and all the other runs.")
        note = f"scored on the {queries.task.format_query_count(len(rows))} that the runs share."
        is_unchanged = len(rows) == len(queries)
        restricted.append(queries if is_unchanged else replace(queries, rows=rows, is_complete=False).add_note(note))
    return restricted


def load_query_ids(session: Session, queries: QuerySet) -> pa.Array:
    return combine_chunks(queries.load_entries(session)["id"])


def _apply_subset(session: Session, queries: QuerySet, subset: tuple[str, ...]) -> QuerySet:
    """A subset names queries by id, or captions and prompts by their text."""
    index = load_id_index(session, queries.output.dataset, queries.task.query_type)
    requested = to_string_array(subset)
    entries = index.find(requested)
    is_selected, is_known = np.isin(np.arange(len(index)), entries), entries != UNKNOWN
    if queries.task.query_type in ("annotation", "generated") and not is_known.all():
        texts, requested_texts = clean_prompts(combine_chunks(index.entries["text"])), clean_prompts(requested)
        is_selected |= to_numpy(pc.is_in(texts, value_set=requested_texts))
        is_known |= to_numpy(pc.is_in(requested_texts, value_set=texts))
    if unknown := requested.filter(~is_known).to_pylist():
        count = format_count(len(unknown), "entry", "entries")
        queries = queries.add_note(f"{count} of the subset matched no query: {format_examples(unknown)}")
    rows = queries.rows.filter(np.isin(queries["query_key"], index.keys[is_selected]))
    return replace(queries, rows=rows, is_complete=queries.is_complete and len(rows) == len(queries))


def _drop_empty(queries: QuerySet) -> QuerySet:
    task, is_empty = queries.task, queries["r"] == 0
    queries = replace(queries, counts={"empty": int(is_empty.sum())})
    if not is_empty.any():
        return queries
    subject = f"{task.format_query_count(is_empty.sum())} with no {task.reference_noun}"
    if queries.options.keep_empty and "keep_empty" in task.score_options:
        return replace(queries, is_complete=False).add_note(f"{subject}: scored 0.")
    return replace(queries, rows=queries.rows.filter(~is_empty)).add_note(f"{subject}: left out.")


def _apply_missing_policy(session: Session, queries: QuerySet, required_scores: Sequence[str]) -> QuerySet:
    task, output = queries.task, queries.output
    is_missing, noun = _find_missing(session, queries, required_scores)
    queries = replace(queries, counts=queries.counts | {"missing": int(is_missing.sum())})
    if not is_missing.any():
        return queries
    ids = load_query_ids(session, replace(queries, rows=queries.rows.filter(is_missing).slice(0, 4))).to_pylist()
    problem = f"no {noun} for {task.format_query_count(is_missing.sum())} of {len(queries):,}: {format_examples(ids)}"
    match queries.options.missing or task.default_missing_policy:
        case "zero":
            return queries.add_note(f"missing: {problem} (scored 0).")
        case "skip":
            queries = replace(queries, rows=queries.rows.filter(~is_missing), is_complete=False)
            return queries.add_note(f"missing: {problem} (left out).")
    raise InputError(
        f"The {output} has {problem}\nIf a shard was lost, add it. Otherwise {format_option('missing', 'zero')} "
        f"scores them 0, and {format_option('missing', 'skip')} leaves them out."
    )


def _find_missing(session: Session, queries: QuerySet, required_scores: Sequence[str]) -> tuple[Array, str]:
    """A mask of the queries that lack something, and what they lack."""
    output = queries.output
    masks = {} if output.kind == "scores" else {queries.task.output_noun: ~queries["has_output"]}
    for metric in required_scores or (output.imported_metrics if output.kind == "scores" else ()):
        masks[f"{metric} score"] = np.isnan(queries.align(load_imported_scores(session, output, metric), "value"))
    return np.any(list(masks.values()), axis=0), " or ".join(noun for noun, mask in masks.items() if mask.any())
