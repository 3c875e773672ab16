"""Rankings with one list for each query: mappings, MTEB predictions, and records with a list in a cell."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from rprec.core.outputs import WHOLE_LISTS, RankedLists, Shard, make_ranking_rows
from rprec.errors import InputError, format_count, format_examples, format_option
from rprec.readers import names
from rprec.readers.formats.cells import is_number, parse_list
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import KeyedValues, Table
from rprec.readers.formats.source import Source
from rprec.readers.layouts.captions import count_words, has_caption_member
from rprec.readers.layouts.layout import Layout
from rprec.readers.layouts.ranking_checks import check_score_order
from rprec.readers.layouts.ranking_tables import ITEM, QUERY
from rprec.readers.resolver import Role, find_column, resolve_columns
from rprec.utils.arrays import Array, combine_chunks, get_group_offsets, to_numpy

BATCH_ROWS = 1 << 17
_RESULTS = Role("item", (*names.RESULTS, "doc_ids", "item_ids", "pids", "docs", *names.ITEM))
_SCORES = Role("score", ["scores", "score"])
_MTEB_METADATA = "mteb_model_meta"
# Results that are listed in no order could rise by chance in a very small file.
_MIN_RISING_PAIRS = 6
_CHECKED_LIST_COUNT = 20


@dataclass
class _ListBatch:
    """Whole lists that all have scores, or all have none."""

    source: Source
    has_scores: bool = False
    counts: dict[str, int] = field(default_factory=dict)
    queries: list[Any] = field(default_factory=list)
    items: list[Any] = field(default_factory=list)
    scores: list[Any] = field(default_factory=list)

    def add_list(self, query: Any, items: Iterable[Any], scores: Iterable[Any]) -> None:
        start = len(self.items)
        self.items += items
        self.scores += scores
        self.queries.append(query)
        self.counts[_format_query(query)] = len(self.items) - start

    def build_table(self) -> pa.Table:
        counts = np.array(list(self.counts.values()))
        listed_queries = Column(self.queries, "query", lambda _, cause: self.source.make_error(cause)).to_text()
        queries = listed_queries.take(np.repeat(np.arange(len(counts)), counts))
        ranks = get_group_offsets(counts).astype(np.int32) + 1

        def make_error(row: int, cause: str) -> InputError:
            return self.source.make_error(cause, f"query {str(queries[row])[:60]}, result {ranks[row]}")

        items = Column(self.items, "item", make_error, is_flat=True).to_text(nullable=not self.has_scores)
        if self.has_scores:
            rows = make_ranking_rows(queries, items, scores=Column(self.scores, "score", make_error).to_numbers())
        else:
            rows = make_ranking_rows(queries, items, ranks=ranks)
        empty_lists = make_ranking_rows(listed_queries.filter(counts == 0), None)
        return pa.concat_tables([rows, empty_lists]).replace_schema_metadata({WHOLE_LISTS: b""})


def _iter_list_rows(source: Source, lists: Iterable[tuple[Any, Any]]) -> Iterator[pa.Table]:
    """Each query's results are items in order, `{item: score}`, objects, or pairs of an item and its score."""
    batch = _ListBatch(source)
    for query, results in lists:
        items, scores = _split_results(source, query, results)
        has_scores = scores is not None
        if batch.has_scores != has_scores or len(batch.items) > BATCH_ROWS or _format_query(query) in batch.counts:
            if batch.queries:
                yield batch.build_table()
            batch = _ListBatch(source, has_scores)
        batch.add_list(query, items, scores or [])
    if batch.queries:
        yield batch.build_table()


def _format_query(query: Any) -> str:
    return str(query) if isinstance(query, str | int | float | np.generic) else f"{type(query).__name__} {id(query)}"


def _split_results(source: Source, query: Any, value: Any) -> tuple[Iterable[Any], Iterable[Any] | None]:
    if isinstance(value, Mapping):
        return value.keys(), value.values()
    results = None if isinstance(value, set | frozenset) else parse_list(value)
    if results is None:
        cause = f"results are a list of items in order or {{item: score}}, not a {type(value).__name__}."
        raise source.make_error(cause, f"query {_format_query(query)[:60]}")
    if results and all(isinstance(result, dict) for result in results):
        keys = list(map(str, results[0]))
        item, score, rank = (names.find_name(keys, known) for known in (ITEM.candidates, names.SCORE, names.RANK))
        if rank and all(isinstance(result.get(rank), int) for result in results):
            results = sorted(results, key=lambda result: result[rank])
        # A search that gives distances has already put its results in order.
        has_scores = score is not None and names.normalize_name(score) != "distance"
        return [hit.get(item) for hit in results], [hit.get(score) for hit in results] if has_scores else None
    if results and all(isinstance(result, list | tuple) and len(result) == 2 for result in results):
        return [item for item, _ in results], [score for _, score in results]
    return results, None


def _check_list_order(source: Source, lists: Iterable[tuple[Any, Any]]) -> None:
    """Check the first lists. The keys of `{item: score}` have no order that the scores could contradict."""

    def iter_batches() -> Iterator[tuple[pa.Array, Array, Array]]:
        ordered_lists = takewhile(lambda pair: not isinstance(pair[1], Mapping), islice(lists, _CHECKED_LIST_COUNT))
        # Any other fault is reported when the rows are read.
        with suppress(InputError):
            for rows in _iter_list_rows(source, ordered_lists):
                yield combine_chunks(rows["query"]), np.arange(len(rows)), to_numpy(rows["score"])

    check_score_order(source, iter_batches(), "To keep the order of the lists, drop the scores.", _MIN_RISING_PAIRS)


def _make_rankings(document: KeyedValues) -> RankedLists:
    _check_list_order(document.source, document.iter_items())
    shard = Shard(document.source.label, lambda: _iter_list_rows(document.source, document.iter_items()))
    return RankedLists(source=document.source.origin, shards=[shard])


def _matches_mapping(document: KeyedValues) -> bool:
    """Whether the values rule out predictions, which pycocoevalcap puts in lists of one caption."""
    first = next(iter(document.sample), "")
    if isinstance(first, Mapping):
        return not any(isinstance(value, str) and not is_number(value) for value in first.values())
    lists = [parse_list(value) for value in document.sample if not isinstance(value, str)]
    if not lists or lists[0] is None:
        return False
    if not all(elements and len(elements) == 1 for elements in lists):
        return True
    elements = [*elements for elements in lists if elements]
    return not has_caption_member(elements[0]) and bool(np.median(list(map(count_words, elements))) == 1)


def _read_mteb(document: KeyedValues) -> RankedLists:
    """`{subset: {split: {query: {item: score}}}}`. The option `split` is a subset, a split or `subset/split`."""
    source, requested = document.source, document.source.options.split
    runs = {
        f"{subset}/{split}": run
        for subset, splits in document.iter_items()
        if subset != _MTEB_METADATA and isinstance(splits, dict)
        for split, run in splits.items()
        if isinstance(run, dict)
    }
    selected = [name for name in runs if requested is None or requested in (name, *name.rsplit("/", 1))]
    if len(selected) != 1:
        found = format_examples(runs, 8) or "no subset"
        raise source.make_error(f"it has predictions for {found}. Choose one with {format_option('split', 'NAME')}.")
    source.options.used_roles.add("split")
    return _make_rankings(KeyedValues(source, list(runs[selected[0]]), list(runs[selected[0]].values())))


def _matches_records(table: Table) -> bool:
    name = find_column(table, _RESULTS)
    cells = [] if name is None else [cell for cell in table.read_sample(name) if cell is not None]
    lists = [cell if isinstance(cell, dict) else parse_list(cell) for cell in cells]
    if not lists or None in lists:
        return False
    # An `item` column of one-element lists is an ordinary column.
    return names.find_name([name or ""], names.ITEM) is None or any(len(cell or ()) != 1 for cell in lists)


def _read_records(table: Table) -> RankedLists:
    resolved = resolve_columns(table, [QUERY, _RESULTS], [_SCORES])
    shard = Shard(table.source.label, lambda: _iter_list_rows(table.source, _iter_record_lists(table, resolved)))
    if "score" not in table.source.options.columns:
        _check_list_order(table.source, _iter_record_lists(table.get_head(), resolved))
    return RankedLists(source=table.source.origin, shards=[shard])


def _iter_record_lists(table: Table, resolved: dict[str, str]) -> Iterator[tuple[Any, Any]]:
    for queries, *columns in table.iter_batches(list(resolved.values())):
        cells = zip(replace(queries, label="query").to_text().to_pylist(), *map(Column.to_list, columns), strict=True)
        for row, (query, results, *score_cell) in enumerate(cells):
            scores, items = parse_list(score_cell[0]) if score_cell else None, parse_list(results)
            if scores and items is not None and len(scores) != len(items):
                counts = f"{format_count(len(items), 'result')} and {format_count(len(scores), 'score')}"
                raise queries.make_error(row, f"it has {counts}. Give one score for each.")
            yield query, list(zip(items, scores, strict=True)) if scores and items else results


MTEB = Layout("mteb", (KeyedValues,), lambda document: _MTEB_METADATA in document.keys[:100], _read_mteb)
RANKING_MAPPING = Layout("ranked lists", (KeyedValues,), _matches_mapping, _make_rankings)
RANKING_RECORDS = Layout("ranked lists", (Table,), _matches_records, _read_records)
