"""Checks that a ranking does not contradict itself."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.errors import format_option
from rprec.readers.formats.cells import is_number
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import SAMPLE_SIZE
from rprec.readers.formats.source import Source
from rprec.utils.arrays import Array, find_first_occurrences, get_group_offsets, to_numpy


def check_score_order(
    source: Source, batches: Iterable[tuple[pa.Array, Array, Array]], advice: str, min_pair_count: int = 1
) -> None:
    """Refuse batches of queries, ranks and scores in which every score is better than that of the rank before it."""
    lower_is_better, pair_count = source.options.lower_is_better, 0
    for queries, ranks, scores in batches:
        groups = find_first_occurrences(queries)
        order = np.lexsort((ranks, groups))
        is_pair = (np.diff(groups[order]) == 0) & (np.diff(ranks[order]) > 0)
        ordered = -scores[order] if lower_is_better else scores[order]
        previous, following = ordered[:-1][is_pair], ordered[1:][is_pair]
        pair_count += int((following > previous).sum())
        # A large batch of tied scores shows no direction, and the rest of the file is not read again to find one.
        if (following < previous).any() or (not pair_count and len(queries) > SAMPLE_SIZE):
            return
    if pair_count >= min_pair_count:
        option = format_option("lower_is_better", True)
        remedy = (
            f"If higher scores are better, drop {option}"
            if lower_is_better
            else f"If they are distances, pass {option}"
        )
        raise source.make_error(f"in every list the scores get better as the rank gets worse. {remedy}. {advice}")


def is_ascending(queries: pa.Array, numbers: Array) -> bool:
    """Whether the numbers rise within each query, in the order of the rows."""
    groups = find_first_occurrences(queries)
    order = np.argsort(groups, kind="stable")
    return bool((np.diff(numbers[order]) > 0)[np.diff(groups[order]) == 0].all())


def is_shuffled_ranks(queries: pa.Array, numbers: Array) -> bool:
    """Whether each query has every number from 0 or 1 on once, and they do not descend as scores would."""
    groups = find_first_occurrences(queries)
    expected = get_group_offsets(np.unique_counts(groups).counts) + min(numbers.min(), 1)
    return np.array_equal(numbers[np.lexsort((numbers, groups))], expected) and not is_ascending(queries, -numbers)


def check_run_tags(tags: Column, first_tag: str) -> None:
    """A second tag is a second run, or the score of a line whose fields a space in an id has shifted."""
    texts = tags.to_text()
    is_first_tag = pc.equal(texts, first_tag)
    if pc.all(is_first_tag).as_py() is not False:
        return
    row = int(to_numpy(is_first_tag).argmin())
    cause = f'the run tag is "{texts[row].as_py()[:60]}", and on the first line it is "{first_tag[:60]}".'
    if is_number(texts[row].as_py()) or is_number(first_tag):
        raise tags.make_error(
            row, f"{cause} Has a space in an id shifted the fields? Such ids need a CSV or JSON file."
        )
    raise tags.make_error(row, f"{cause} A file holds one run: split it by tag.")
