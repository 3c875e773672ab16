"""Relevance judgments: TREC qrels, BEIR and other tables, and mappings from queries to items."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.errors import InputError, format_examples, format_option
from rprec.readers import names
from rprec.readers.formats.cells import is_number, parse_list
from rprec.readers.formats.column import Column
from rprec.readers.formats.delimited import iter_headerless_tables
from rprec.readers.formats.documents import KeyedValues, Table, TextLines
from rprec.readers.formats.source import Source
from rprec.readers.layouts.layout import Layout
from rprec.readers.options import format_column_option
from rprec.readers.resolver import Role, find_named_column, has_columns, read_columns
from rprec.utils.arrays import find_first_occurrences, make_keys, to_numpy

MAX_GRADE = 1e9
QUERY = Role("query", (*names.QUERY, *names.QUESTION_ID))
ITEM = Role("item", (*names.ITEM, *names.IMAGE), aliases=["image"])
GRADE = Role("grade", names.GRADE)
# The columns of the query, the item and the grade, by the number of fields on a line.
_TREC_COLUMNS = {3: "123", 4: "134", 5: "134"}
_OUTPUT_ADVICE = "Give the ground truth first, and then the model's output."


def _matches_qrels(document: Table | KeyedValues | TextLines) -> bool:
    if isinstance(document, TextLines):
        return _find_trec_table(document) is not None
    if isinstance(document, KeyedValues):
        return True
    has_items = has_columns(document, Role("item", names.ITEM)) or has_columns(document, ITEM, GRADE)
    return has_items and has_columns(document, QUERY)


def _find_trec_table(text: TextLines) -> Table | None:
    for table, rows in iter_headerless_tables(text):
        width = len(table.names)
        judgments = [
            row for row in rows if len(row) == width and width in _TREC_COLUMNS and is_number(row[min(3, width - 1)])
        ]
        if judgments and 2 * len(judgments) >= len(rows) and not _is_run(judgments):
            return table
    return None


def _is_run(rows: list[list[str]]) -> bool:
    """Whether lines of four or five fields are a run, which has a score where qrels have a grade."""
    if len(rows[0]) == 5:
        return not _has_ignorable_fifth_field(rows)
    has_ranks = len(rows[0]) == 4 and all(row[2].isdigit() for row in rows) and len({row[1] for row in rows}) > 1
    return has_ranks and rows[0][2] in "01" and any(row[3].partition(".")[2].strip("0") for row in rows)


def _has_ignorable_fifth_field(rows: list[list[str]]) -> bool:
    """Whether it is M-BEIR's task id or a note, and not a score or a grade that a space in an id has shifted."""
    has_grades = all(re.fullmatch(r"-?[0-4]", row[3].strip()) for row in rows)
    has_items = len(rows) == 1 or len({row[2] for row in rows}) > 1
    is_constant_per_query = len({(row[0], row[4]) for row in rows}) == len({row[0] for row in rows})
    is_task_id = is_constant_per_query and all(row[4].strip().isdigit() for row in rows)
    return has_grades and has_items and (is_task_id or not any(is_number(row[4]) for row in rows))


def _read_qrels(document: Table | KeyedValues | TextLines) -> Dataset:
    if isinstance(document, KeyedValues):
        return _read_mapping(document)
    if isinstance(document, Table):
        _check_names(document)
        columns = read_columns(document, [QUERY, ITEM], [GRADE])
    elif table := _find_trec_table(document):
        positions = _TREC_COLUMNS[len(table.names)]
        columns = read_columns(
            table, [Role(role.name, [at]) for role, at in zip((QUERY, ITEM, GRADE), positions, strict=True)]
        )
    else:
        raise document.source.make_error("its lines are not `query 0 item grade`, and none of them names columns.")
    queries = columns["query"].to_ids(exact=True)
    items, rows = columns["item"].flatten()
    grades = columns.get("grade")
    if items.values is columns["item"].values:
        return _build_dataset(document.source, queries.unique(), queries, items, grades)
    if grades is not None and (grade_lists := grades.parse_lists()) is not None:
        counts = np.bincount(rows, minlength=len(queries))
        grades.check_rows(counts != list(map(len, grade_lists)), "list needs one grade for each item.")
        grades, _ = grades.flatten()
    elif grades is not None:
        grades = grades.take(rows)
    return _build_dataset(document.source, queries.unique(), queries.take(rows), items, grades)


def _check_names(table: Table) -> None:
    if has_columns(table, Role("", names.RANK)) and not (
        find_named_column(table, GRADE) or table.source.options.layout
    ):
        raise table.source.make_error(f"it has a rank column, so it is a model's output. {_OUTPUT_ADVICE}")
    named = table.source.options.columns.values()
    unknown = [name for name in table.names if name and not names.is_known_name(name) and name not in named]
    if unknown and not has_columns(table, GRADE) and has_columns(table, QUERY, ITEM):
        raise table.source.make_error(
            f"{format_examples(unknown)} may hold grades. Name the column with {format_column_option('grade')}, "
            f"or drop it if every row is relevant. Columns found: {table.format_names()}."
        )


def _read_mapping(document: KeyedValues) -> Dataset:
    source = document.source
    keys = Column(document.keys, "query", lambda row, cause: source.make_error(cause, f"key {row + 1:,}"))
    listed_queries = keys.to_ids(exact=True)
    counts = []
    items: list[Any] = []
    grades: list[Any] = []
    for query, value in zip(listed_queries, document.values, strict=True):
        judged = value if isinstance(value, dict) else parse_list(value)
        if judged is None:
            cause = f"a query needs a list of relevant items or {{item: grade}}, not a {type(value).__name__}."
            advice = f"{_OUTPUT_ADVICE} If this is the ground truth, pass {format_option('layout', 'NAME')}."
            raise source.make_error(f"{cause} {advice}", f"query {str(query)[:60]}")
        counts.append(len(judged))
        items += judged
        grades += judged.values() if isinstance(judged, dict) else [1] * len(judged)
    queries = listed_queries.take(np.repeat(np.arange(len(counts)), counts))

    def make_error(row: int, cause: str) -> InputError:
        return source.make_error(cause, f"query {queries[row]}")

    item_column = Column(items, "item", make_error, is_flat=True)
    grade_column = replace(item_column, values=grades, label="grade")
    return _build_dataset(source, listed_queries.unique(), queries, item_column, grade_column)


def _build_dataset(
    source: Source, distinct_queries: pa.Array, queries: pa.Array, items: Column, grades: Column | None
) -> Dataset:
    """`queries`, `items` and `grades` have one row for each judgment. Without grades, every item is relevant."""
    if not len(queries):
        raise source.make_error("it has no judgments.")
    # Adding zero turns -0.0 into 0.0, which hashes differently.
    values = np.ones(len(queries)) if grades is None else grades.to_numbers() + 0.0
    items.check_rows(np.abs(values) > MAX_GRADE, f"has a grade over the limit of {MAX_GRADE:g}.")
    item_ids = items.to_ids(exact=True)
    topic_keys = to_numpy(pc.index_in(queries, value_set=distinct_queries))
    pairs = topic_keys.astype(np.int64) << 32 | to_numpy(item_ids.dictionary_encode().indices)
    first_rows = find_first_occurrences(pa.array(pairs))
    for row in np.flatnonzero(values != values[first_rows])[:1].tolist():
        both = f"{values[first_rows[row]]:g} and {values[row]:g}"
        raise items.make_error(row, f"item {item_ids[row]} of query {queries[row]} has the grades {both}. Keep one.")
    keys = make_keys(len(distinct_queries))
    judgments = pa.table({"topic_key": topic_keys, "item": item_ids, "grade": values})
    tables = {
        "queries": pa.table({"query_key": keys, "query": distinct_queries, "topic_key": keys}),
        "judgments": judgments.filter(first_rows == np.arange(len(first_rows))),
    }
    return Dataset("qrels", tables, source.origin)


QRELS = Layout("qrels", (Table, KeyedValues, TextLines), _matches_qrels, _read_qrels, "grade")
