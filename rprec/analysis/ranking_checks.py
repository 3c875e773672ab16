"""The checks of `doctor` on rankings."""

import math

import numpy as np

from rprec.analysis.checks import CheckResult
from rprec.errors import format_count, format_option
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet
from rprec.tasks.retrieval.base import RetrievalTask
from rprec.tasks.retrieval.list_depth import ListDepth

MAX_TIED_SHARE = 0.3
MAX_MEAN_COSINE = 0.99


def check_r_distribution(_: Session, queries: QuerySet) -> CheckResult | None:
    if not isinstance(queries.task, RetrievalTask):
        return None
    r = queries["r"]
    message = (
        f"R is {r.min():,} to {r.max():,}, with a median of {np.median(r):g}; "
        f"{np.mean(r == 1):.0%} of {len(r):,} queries have R = 1."
    )
    if r.max() > 1:
        message += " Where R is above 1, R@K and recall@K differ: check which one the paper reports."
    if queries.counts["empty"] and not queries.options.keep_empty:
        subject = format_count(queries.counts["empty"], "query has", "queries have")
        message += f" {subject} R = 0 and no score; {format_option('keep_empty', True)} scores them 0."
    return "info", message


def check_short_lists(_: Session, queries: QuerySet) -> CheckResult | None:
    task = queries.task
    if queries.output.kind != "lists" or not isinstance(task, RetrievalTask):
        return None
    depth = ListDepth(queries)
    if not depth.is_short.any():
        return "ok", "No list is shorter than its R."
    # TREC runs are cut at a fixed depth, which the R of a few topics always exceeds.
    is_usual = task.item_type is None and depth.is_short.mean() < 0.25
    note = depth.list_notes(task.get_truncation(queries.options))[0]
    return "info" if is_usual else "warning", (
        f"{note} Save {queries['r'].max():,} results for each query, or give embeddings."
    )


def check_ties(session: Session, queries: QuerySet) -> CheckResult | None:
    if not isinstance(queries.task, RetrievalTask):
        return None
    [tied_share] = session.fetch_one("analysis/tied_share", output_id=queries.output.output_id)
    if tied_share is None:
        return None
    if tied_share < MAX_TIED_SHARE:
        return "ok", f"{tied_share:.0%} of the top scores are ties."
    return "warning", (
        f"{tied_share:.0%} of the top scores are ties, so the tie rule and not the model sets much of the order. "
        "Save scores with more digits, and check for repeated items."
    )


def check_reversed_order(session: Session, queries: QuerySet) -> CheckResult | None:
    output = queries.output
    if output.kind not in ("lists", "exact"):
        return None
    mean_position, item_count = session.fetch_one(
        "analysis/relevant_positions", output_id=output.output_id, is_exact=output.kind == "exact"
    )
    # Uniform positions have a mean of 0.5 and a standard deviation of 0.29.
    if not item_count or mean_position < max(0.55, 0.5 + 3 * 0.29 / math.sqrt(item_count)):
        return "ok", "Relevant items are not concentrated at the end."
    preposition = "without" if output.details.get("lower_is_better") else "with"
    return "warning", (
        f"The order looks reversed: relevant items are on average {mean_position:.0%} of the way down. Ingest again "
        f"{preposition} {format_option('lower_is_better', True)}, or sort the lists from best to worst."
    )


def check_collapsed(_: Session, queries: QuerySet) -> CheckResult | None:
    cosines = queries.output.details.get("mean_cosine", {})
    if not (roles := [role for role in cosines if cosines[role] is not None]):
        return None
    role = max(roles, key=cosines.get)
    measurement = f"The mean cosine between different {role} is {cosines[role]:.3f}."
    if cosines[role] < MAX_MEAN_COSINE:
        return "ok", measurement
    return "warning", (
        f"{measurement} The embeddings have collapsed to a point. "
        "Check the pooling, the checkpoint and the learning rate."
    )
