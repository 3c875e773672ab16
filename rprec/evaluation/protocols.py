"""The protocol of a scoring, and in words how two protocols differ."""

import hashlib
import json

from rprec.core.fingerprints import hash_id_set
from rprec.errors import format_option
from rprec.evaluation.query_sets import load_query_ids
from rprec.storage.session import Session
from rprec.tasks.base import ProtocolTerms, QuerySet

# The values of these terms are hashes, which explain nothing.
_DIFFERENCES = {
    "dataset": "their datasets have other content",
    "query_set": "the set of queries differs",
    "folds": "the folds differ",
}
# What the absence of a term means.
_DEFAULT_TERMS = {"gallery": "whole"}


def compute_protocol(session: Session, queries: QuerySet) -> tuple[str, ProtocolTerms]:
    """A short hash, and the terms that it is of. Both are stored, so released terms never change."""
    terms = {
        "dataset": queries.output.dataset.fingerprint,
        "task": queries.task.name,
        "queries": len(queries),
        "query_set": "all" if queries.is_complete else hash_id_set(load_query_ids(session, queries)),
        **queries.output.conditions,
        **queries.task.get_protocol_terms(queries.options),
    }
    return hashlib.sha256(json.dumps(terms, sort_keys=True).encode()).hexdigest()[:12], terms


def describe_differences(first: ProtocolTerms, second: ProtocolTerms) -> str:
    """Empty where nothing differs."""
    names = [name for name in first | second if first.get(name) != second.get(name)]
    if first["task"] == "retrieval" and not ("gallery" in first and "gallery" in second):
        # Lists on qrels do not say what they were ranked from, so nothing speaks against them.
        names = [name for name in names if name != "gallery"]
    if not names:
        return ""
    advice = {
        "dataset": "Ingest both runs on one dataset.",
        "query_set": f"{format_option('missing', 'skip')} scores all the runs on the queries that they share.",
        "gallery": "Rank both against the same gallery.",
        "encoder": f"Judge both with one encoder. For your own embeddings, name it with {format_option('encoder')}.",
    }
    listed = "; ".join(
        _DIFFERENCES.get(name)
        or f"{'the number of queries' if name == 'queries' else name} is "
        + " against ".join(str(terms.get(name, _DEFAULT_TERMS.get(name, "not set"))) for terms in (first, second))
        for name in names
    )
    return f"{listed}. " + next(
        (advice[name] for name in names if name in advice), "Ingest both with the same options."
    )
