"""Rankings with one row for each ranked item: TREC, MS MARCO and ColBERT runs, and tables with a header."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from rprec.core import limits
from rprec.core.outputs import DISTANCES, RankedLists, Shard, make_ranking_rows
from rprec.errors import InputError
from rprec.readers import names
from rprec.readers.formats.cells import is_number
from rprec.readers.formats.column import Column
from rprec.readers.formats.delimited import WHITE_SPACE, DelimitedTable, iter_headerless_tables
from rprec.readers.formats.documents import Table, TextLines
from rprec.readers.layouts.layout import Layout
from rprec.readers.layouts.ranking_checks import check_run_tags, check_score_order, is_ascending, is_shuffled_ranks
from rprec.readers.options import format_column_option
from rprec.readers.resolver import Role, find_column, find_named_column, has_columns, resolve_columns
from rprec.utils.arrays import Array

QUERY = Role("query", (*names.QUERY, *names.QUESTION_ID, *names.ANNOTATION, "caption", "text", *names.IMAGE, "id"))
ITEM = Role("item", (*names.ITEM, *names.IMAGE, *names.ANNOTATION, "id"), aliases=["image"])
RANK = Role("rank", names.RANK)
SCORE = Role("score", names.SCORE)
_RUN_TAG_NAMES = ("run", "run_id", "run_name", "run_tag", "system")
# The column of each role in a file without a header, by the number of fields. Three fields may also end in a score.
_POSITIONS = {
    3: {"query": "1", "item": "2", "rank": "3"},
    4: {"query": "1", "item": "2", "rank": "3", "score": "4"},
    5: {"query": "1", "item": "3", "rank": "4", "score": "5"},
    6: {"query": "1", "item": "3", "rank": "4", "score": "5", "run tag": "6"},
}


def _matches_table(table: Table) -> bool:
    """Whether the columns rule out predictions, which may have a score too."""
    if find_named_column(table, RANK) or find_named_column(table, SCORE):
        return True
    if has_columns(table, Role("prediction", [name for name in table.names if names.is_prediction_name(name)])):
        return False
    # Beside a generated caption, `prompt` is the instruction and not a query.
    query_names = ("query_id", "qid", "query") if has_columns(table, Role("caption", ["caption"])) else names.QUERY
    has_ids = has_columns(table, Role("query", (*query_names, *names.ANNOTATION, *names.ITEM)))
    return has_columns(table, RANK) or (has_ids and has_columns(table, SCORE))


def _read_table(table: Table) -> RankedLists:
    tag_names = (*_RUN_TAG_NAMES, "tag") if "Q0" in table.names else _RUN_TAG_NAMES
    return _read_rows(table, QUERY, ITEM, RANK, SCORE, Role("run tag", tag_names))


def _iter_run_tables(text: TextLines) -> Iterator[tuple[DelimitedTable, list[list[str]]]]:
    for table, rows in iter_headerless_tables(text):
        numeric_rows = [row for row in rows if len(row) > 2 and is_number(row[min(4, len(row) - 1)])]
        if len(table.names) > 2 and 2 * len(numeric_rows) >= len(rows):
            yield table, numeric_rows


def _read_run(text: TextLines) -> RankedLists:
    table, rows = next(_iter_run_tables(text))
    width = min(len(table.names), 6)
    table.allows_extra_fields = width == 6
    positions = dict(_POSITIONS[width])
    if len(table.names) > 6 and all(len(row) > 6 and is_number(row[-2]) and not is_number(row[-1]) for row in rows):
        cause = "the score is not in the fifth field. Has a space in an id shifted the fields?"
        raise table.source.make_error(f"{cause} Such ids need a CSV or JSON file.", "on every line")
    if width < 5 and not (find_named_column(table, RANK) or find_named_column(table, SCORE)):
        if width == 4 and ({row[1].strip() for row in rows} <= {"0", "Q0"} or not is_number(rows[0][2])):
            raise table.source.make_error(
                "its lines have four fields, like qrels. Give the ground truth first. If it is a run, "
                f"name the columns by number, as in {format_column_option('item', '3')}, or add a header."
            )
        if not _has_ranks(table):
            positions["score"] = positions.pop("rank")
    roles = (Role(role, [positions[role]] if role in positions else []) for role in _POSITIONS[6])
    return _read_rows(table, *roles)


def _has_ranks(table: DelimitedTable) -> bool:
    """Whether the third field is a rank. Only as the last field may it be a score, and then it has fractions."""
    queries, column = next(table.iter_batches(["1", "3"]))
    numbers = replace(column, label="rank or score").to_numbers()
    if len(table.names) == 3 and ((numbers != np.floor(numbers)) | np.isinf(numbers)).any():
        return False
    if numbers.min() >= 0 and is_ascending(queries.to_text(), numbers):
        return True
    queries, column = table.read_columns(["1", "3"])
    numbers = column.to_numbers()
    if len(table.names) == 3 and (numbers != np.floor(numbers)).any():
        return False
    if numbers.min() >= 0 and is_shuffled_ranks(queries.to_text(), numbers):
        return True
    raise table.source.make_error(
        f'its third field ("{column.to_list(1)[0]}") may hold ranks or scores, and ranks count up from 0 or 1. '
        f"Pass {format_column_option('score', '3')} or {format_column_option('rank', '3')}, "
        "or add the header `query item score` or `query item rank`."
    )


def _read_rows(table: Table, query: Role, item: Role, rank: Role, score: Role, run_tag: Role) -> RankedLists:
    """The file is only sampled here. Its rows are read as they are stored."""
    order = _choose_order(table, rank, score)
    resolved = resolve_columns(table, [query, item, order], [run_tag])
    if "run tag" in resolved and isinstance(table, DelimitedTable):
        # Shifted fields also look like scores in the wrong order, so the tags of the first rows are checked before.
        next(_iter_ranking_rows(table, resolved), None)
    rank_name = find_column(table, rank)
    if order is score and rank_name and not find_named_column(table, score):
        advice = f"To go by one column alone, pass {format_column_option('rank', rank_name)} or the same for the score."
        check_score_order(table.source, _iter_ranks_and_scores(table, resolved, rank_name), advice)
    shard = Shard(table.source.label, partial(_iter_ranking_rows, table, resolved))
    return RankedLists(source=table.source.origin, shards=[shard])


def _choose_order(table: Table, rank: Role, score: Role) -> Role:
    """A named column decides. Otherwise a score decides over a rank, as in TREC runs, and a rank over a distance."""
    named_roles = table.source.options.columns
    if "score" in named_roles or "rank" in named_roles:
        resolve_columns(table, [], [rank, score])
        return score if "score" in named_roles else rank
    score_name = find_column(table, score)
    if score_name is None or not has_columns(table, rank):
        return rank if score_name is None and has_columns(table, rank) else score
    # Lists without scores are exported with an empty score column.
    has_scores = any(cell not in (None, "") for cell in table.read_sample(score_name))
    return score if has_scores and not _is_distance(score_name) else rank


def _is_distance(name: str) -> bool:
    return names.normalize_name(name) == "distance"


def _iter_ranks_and_scores(
    table: Table, resolved: dict[str, str], rank_name: str
) -> Iterator[tuple[pa.Array, Array, Array]]:
    # Beside scores, ranks need not be numbers, and any other fault is reported when the rows are read.
    with suppress(InputError):
        selected = [resolved["query"], rank_name, resolved["score"]]
        for queries, ranks, scores in chain(table.get_head().iter_batches(selected), table.iter_batches(selected)):
            yield queries.to_text(), ranks.to_numbers(), scores.to_numbers()


def _iter_ranking_rows(table: Table, resolved: dict[str, str]) -> Iterator[pa.Table]:
    is_trimmed = isinstance(table, DelimitedTable) and table.delimiter == WHITE_SPACE
    first_tag = None
    for batch in table.iter_batches(list(resolved.values())):
        columns = {role: replace(column, label=role) for role, column in zip(resolved, batch, strict=True)}
        if tags := columns.get("run tag"):
            first_tag = tags.to_text()[0].as_py() if first_tag is None else first_tag
            check_run_tags(tags, first_tag)
        queries, items = [
            columns[role].to_text() if is_trimmed else columns[role].to_ids(exact=True) for role in ("query", "item")
        ]
        if "rank" in columns:
            yield make_ranking_rows(queries, items, ranks=_convert_ranks(columns["rank"]))
        else:
            rows = make_ranking_rows(queries, items, scores=columns["score"].to_numbers())
            yield rows.replace_schema_metadata({DISTANCES: b""}) if _is_distance(resolved["score"]) else rows


def _convert_ranks(column: Column) -> Array:
    ranks = column.to_numbers()
    for row in np.flatnonzero((ranks != np.floor(ranks)) | (ranks < 0) | (ranks > limits.RANK))[:1].tolist():
        advice = f"Ranks are integers from 0 or 1; for scores, pass {format_column_option('score')}."
        raise column.make_error(row, f"{ranks[row]:g} is not a rank. {advice}")
    return ranks.astype(np.int32)


RUN = Layout("run", (TextLines,), lambda text: any(_iter_run_tables(text)), _read_run)
RANKING_TABLE = Layout("ranking table", (Table,), _matches_table, _read_table)
