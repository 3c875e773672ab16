"""Per-query scores that were computed elsewhere."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.outputs import QueryScores
from rprec.errors import InputError, warn
from rprec.readers import names
from rprec.readers.formats.cells import is_number
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import KeyedValues, Table
from rprec.readers.formats.source import Source
from rprec.readers.layouts.layout import Layout
from rprec.readers.resolver import Role, resolve_columns
from rprec.utils.arrays import Array

_ID_NAME = re.compile(r"(?i:.*[ _-](id|idx|index))|.*[a-z]I[dD]")
_LEADING_IDS = (*names.QUESTION_ID, "query_id", *names.SAMPLE, *names.ANNOTATION, "image_id", "doc_id", "index")
_OTHER_IDS = (*names.QUERY[:-2], *names.IMAGE, *names.ITEM, "key", "name", "prompt", *names.ROW_INDEX)
# These describe a row, even where some of their cells are numbers.
_OTHER_NAMES = (*names.QUESTION, *names.ANSWER, *names.CAPTION, *names.RESPONSE, *names.LABEL, "step", "epoch", "seed")
_SUMMARY_IDS = ("total", "totals", "sum", "all", "overall", "mean", "average", "avg")
_BOOLEANS = {"true": 1.0, "false": 0.0}


def _read_table(table: Table) -> QueryScores:
    id_names = (*_LEADING_IDS, *filter(_ID_NAME.fullmatch, table.names), *_OTHER_IDS)
    resolved = resolve_columns(table, [Role("query", id_names, aliases=["image"])], [Role("score", ())])
    candidates = (
        [resolved["score"]]
        if "score" in resolved
        else [
            name
            for name in table.names
            if name not in ("", resolved["query"])
            and not (names.find_name([name], (*id_names, *_OTHER_NAMES)) or names.is_prediction_name(name))
        ]
    )
    if len(set(candidates)) < len(candidates):
        raise table.source.make_error(f"two columns have the same name. Columns found: {table.format_names()}.")
    ids, *columns = table.read_columns([resolved["query"], *candidates])
    metrics = {column.label: column for column in columns if "score" in resolved or _is_metric(table.source, column)}
    if len(ids) and not metrics:
        raise table.source.make_error(f"it has no numeric column of scores. Columns found: {table.format_names()}.")
    queries = replace(ids, label=f"id ({ids.label})").to_ids(unique=True)
    if len(queries) > 1 and (last_id := queries[-1].as_py()).lower() in _SUMMARY_IDS:
        raise ids.make_error(len(ids) - 1, f'"{last_id}" summarizes the other rows, and is not a query. Drop the row.')
    return _make_scores(table.source, queries, {name: _convert_scores(column) for name, column in metrics.items()})


def _is_metric(source: Source, column: Column) -> bool:
    """Whether any cell is a number. A column of numbers and text is a metric with an error in it."""
    cells = [cell for cell in column.to_list() if cell is not None and not (isinstance(cell, str) and not cell)]
    if len(column) and not cells:
        warn(f'{source.label}: the column "{column.label}" is empty, and is left out.')
    return any(
        (is_number(cell) or cell.lower() in _BOOLEANS) if isinstance(cell, str) else hasattr(cell, "__float__")
        for cell in cells
    )


def _convert_scores(column: Column) -> Array:
    cells = [
        _BOOLEANS.get(str(cell).lower(), cell) if isinstance(cell, str | bool | np.bool) else cell
        for cell in column.to_list()
    ]
    column = replace(column, values=cells, label=f"value of {column.label}")
    scores = column.to_numbers()
    column.check_rows(np.isinf(scores), "is infinite. Give a finite number, or drop the row.")
    return scores


def _read_mapping(document: KeyedValues) -> QueryScores:
    """`{metric: {query: value}}`, in which every metric has the same queries."""
    source = document.source
    if all(is_number(str(key)) for key in document.keys):
        raise source.make_error(
            "its keys must be metric names, as in {metric: {query: value}}, and are numbers or absent."
        )
    metrics = {str(metric): _read_metric(source, str(metric), scores) for metric, scores in document.iter_items()}
    queries = pa.concat_arrays([ids for ids, _ in metrics.values()]).unique()
    values = {}
    for metric, (ids, scores) in metrics.items():
        rows = pc.index_in(queries, value_set=ids)
        if rows.null_count:
            query = queries.filter(rows.is_null())[0]
            raise source.make_error(f"{metric} has no value for it, and another metric has one.", f"query {query}")
        values[metric] = scores[rows.to_numpy()]
    return _make_scores(source, queries, values)


def _read_metric(source: Source, metric: str, scores: Any) -> tuple[pa.Array, Array]:
    if not hasattr(scores, "items"):
        raise source.make_error(f"it must map queries to values, and is a {type(scores).__name__}.", f"metric {metric}")
    pairs = list(scores.items())

    def make_error(row: int, cause: str) -> InputError:
        return source.make_error(cause, f"query {str(pairs[row][0])[:60]}")

    ids = Column([query for query, _ in pairs], "id", make_error).to_ids(unique=True)
    return ids, _convert_scores(Column([value for _, value in pairs], metric, make_error))


def _make_scores(source: Source, queries: pa.Array, values: Mapping[str, Array]) -> QueryScores:
    if not len(queries):
        raise source.make_error("it has no scores.")
    source.resolved_columns["metrics"] = " ".join(values)
    return QueryScores(source=source.origin, label=source.label, queries=queries.to_pylist(), values=pa.table(values))


SCORE_TABLE = Layout("scores", (Table,), lambda _: True, _read_table)
SCORE_MAPPING = Layout("scores", (KeyedValues,), lambda _: True, _read_mapping)
