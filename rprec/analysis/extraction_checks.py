"""The checks of `doctor` for imported benchmarks and extracted answers."""

import numpy as np

from rprec.analysis.checks import CheckResult
from rprec.core.benchmarks import find_question_count
from rprec.errors import format_examples, format_option
from rprec.storage.datasets import load_id_index
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet
from rprec.tasks.extraction import ExtractionTask

MAX_UNPARSED_SHARE = 0.05


def check_unparsed(session: Session, queries: QuerySet) -> CheckResult | None:
    task = queries.task
    if not isinstance(task, ExtractionTask):
        return None
    inputs = task.load_metric_inputs(session, queries, [])
    rows = np.flatnonzero(inputs.is_unparsed & queries["has_output"])
    share = len(rows) / len(queries)
    message = f"{len(rows):,} of {len(queries):,} answers ({share:.1%}) are unparsed, and count as wrong."
    if share <= MAX_UNPARSED_SHARE:
        return "ok", message
    examples = format_examples(map(repr, inputs.predictions.take(rows[:2]).to_pylist()))
    return "warning", (
        f"{message} Examples: {examples}. Check for refusals and for a token limit that cuts answers off, "
        f"or try another {format_option('extractor')}."
    )


def check_incomplete(session: Session, queries: QuerySet) -> CheckResult | None:
    """The dataset against the size that the log states, or that the benchmark of its name is known to have."""
    dataset = queries.output.dataset
    benchmark = "MME" if (dataset.default_metric or "").startswith("MME") else dataset.name.partition("~")[0]
    expected_count = queries.output.details.get("expected_query_count") or find_question_count(benchmark)
    if not expected_count or queries.task.query_type != "query":
        return None
    count = len(load_id_index(session, dataset, "query"))
    if count >= expected_count:
        return "ok", f"The dataset has all {expected_count:,} questions of its benchmark."
    return "warning", (
        f"The benchmark is incomplete: the dataset has {count:,} of its {expected_count:,} questions, "
        "so scores are not comparable with published ones. Run the harness again without a limit."
    )
