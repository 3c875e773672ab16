"""The checks of `doctor` on captions and answers. They read a seeded sample of a large output."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.analysis.checks import CheckResult
from rprec.errors import format_count, format_examples, format_mapping_option
from rprec.storage.session import Session
from rprec.tasks.base import QuerySet
from rprec.tasks.predictions import PredictionTask
from rprec.utils.arrays import Array, to_numpy

FREE_TEXT_GROUPS = ("captions", "answers")
TEXT_GROUPS = (*FREE_TEXT_GROUPS, "choice", "yes-no")
SAMPLE_SIZE = 5000
# With fewer queries, a perfect, constant or chance-level output is no surprise.
MIN_QUERY_COUNT = 10
MAX_LONG_SHARE = 0.3
MIN_DISTINCT_RATIO = 0.2
MAX_COPIED_SHARE = 0.99


@dataclass(frozen=True)
class _TextSample:
    """`rows` has, for each of the flattened `references`, the index of its prediction."""

    predictions: pa.Array
    references: pa.Array
    first_references: pa.Array
    rows: Array


def sample_queries(queries: QuerySet, size: int) -> QuerySet:
    """At most `size` of the queries that have an output."""
    indices = np.random.default_rng(0).permutation(np.flatnonzero(queries["has_output"]))[:size]
    return replace(queries, rows=queries.rows.take(np.sort(indices)))


def check_text_length(session: Session, queries: QuerySet) -> CheckResult | None:
    if not (sample := _load_sample(session, queries, FREE_TEXT_GROUPS, 1)):
        return None
    lengths = _count_words(sample.predictions)
    reference_lengths = np.bincount(sample.rows, _count_words(sample.references)) / np.bincount(sample.rows)
    long_share = np.mean(lengths >= np.maximum(reference_lengths + 3, 2 * reference_lengths))
    measurement = (
        f"The {queries.task.output_noun}s have {lengths.mean():.1f} words on average, "
        f"and the references {reference_lengths.mean():.1f}."
    )
    if long_share < MAX_LONG_SHARE:
        return "ok", measurement
    if queries.task.metric_group == "captions":
        return "warning", (
            f"{measurement} BLEU and CIDEr penalize captions that are far longer. Ask the model for one short sentence."
        )
    longest = format_examples([sample.predictions[int(np.argmax(lengths - reference_lengths))]])
    return "warning", (
        f'{measurement} {long_share:.0%} are whole sentences, such as "{longest}", and score 0 even when right. '
        "Ask the model to answer with a single word or phrase."
    )


def check_repeated_predictions(session: Session, queries: QuerySet) -> CheckResult | None:
    """Answers repeat by nature, so their variety is compared with that of the references."""
    if not (sample := _load_sample(session, queries, TEXT_GROUPS, MIN_QUERY_COUNT)):
        return None
    task, counts = queries.task, pc.value_counts(sample.predictions)
    reference_count = len(sample.first_references.unique())
    scope = "a sample of " * (len(queries) > SAMPLE_SIZE) + task.format_query_count(len(sample.predictions))
    measurement = (
        f"The run has {format_count(len(counts), f'distinct {task.output_noun}')} for {scope}, "
        f"and the references have {reference_count:,}."
    )
    if len(counts) >= max(MIN_DISTINCT_RATIO * reference_count, min(reference_count, 2)):
        return "ok", measurement
    text, count = counts[int(np.argmax(counts.field("counts")))].as_py().values()
    return "warning", (
        f'{measurement} "{format_examples([text])}" occurs {count:,} times. The model may not see its input: check '
        "that the images reach it, and check the decoding and the checkpoint."
    )


def check_copied_references(session: Session, queries: QuerySet) -> CheckResult | None:
    if not (sample := _load_sample(session, queries, TEXT_GROUPS, MIN_QUERY_COUNT)):
        return None
    is_equal = to_numpy(pc.equal(_normalize(sample.predictions).take(sample.rows), _normalize(sample.references)))
    copied_share = len(np.unique(sample.rows[is_equal])) / len(sample.predictions)
    measurement = f"{copied_share:.0%} of the {queries.task.output_noun}s equal one of their references."
    if copied_share < MAX_COPIED_SHARE:
        return "ok", measurement
    return "warning", (
        f"{measurement} Check that the ground truth was not read as the model's output, and that the model never saw "
        f"it. {format_mapping_option('column', 'columns', 'prediction', 'NAME')} names the column of the predictions."
    )


def _load_sample(session: Session, queries: QuerySet, groups: tuple[str, ...], min_size: int) -> _TextSample | None:
    """None where the task is in none of the metric `groups`, or has under `min_size` predictions."""
    if not isinstance(queries.task, PredictionTask) or queries.task.metric_group not in groups:
        return None
    _, predictions, references = queries.task.load_texts(session, sample_queries(queries, SAMPLE_SIZE))
    if len(predictions) < min_size:
        return None
    rows = to_numpy(pc.list_parent_indices(references))
    return _TextSample(predictions, references.flatten(), pc.list_element(references, 0), rows)


def _count_words(texts: pa.Array) -> Array:
    return to_numpy(pc.list_value_length(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(texts))))


def _normalize(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_trim_whitespace(texts))
