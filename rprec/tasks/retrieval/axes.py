"""Which query or item each row of an array stands for."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset, EntityType
from rprec.core.fingerprints import hash_texts
from rprec.core.ids import UNKNOWN, IdIndex
from rprec.core.outputs import ID_OPTIONS, SimilarityMatrix
from rprec.errors import InputError, format_count, format_examples, format_option
from rprec.tasks.unknown_ids import UnknownIds
from rprec.utils.arrays import Array, find_first_duplicate, find_first_occurrences, to_numpy, to_string_array

_NOUNS = {"image": "image", "annotation": "caption", "query": "sample"}


@dataclass(frozen=True)
class ArraySide:
    """The rows or columns of an array. `role` is a key of ID_OPTIONS, and `ids` are those that the user gave."""

    label: str
    role: str
    size: int
    ids: list[str] | None
    unit: str = "row"

    def __post_init__(self) -> None:
        if self.ids is not None and len(self.ids) != self.size:
            raise InputError(f"{self}, and {format_count(len(self.ids), 'id')} for them.")

    def __str__(self) -> str:
        return f"{self.label} has {format_count(self.size, self.unit)}"

    @property
    def id_option(self) -> str:
        return format_option(ID_OPTIONS[self.role], "FILE")

    def make_row_error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.label}, {self.unit} {row}: {cause}")

    def make_size_error(self, dataset: Dataset, expected: str) -> InputError:
        return InputError(
            f'{self}, and dataset "{dataset.name}" has {expected}.\n'
            f"They must follow the order of the dataset's file, or be named with {self.id_option}."
        )


@dataclass(frozen=True)
class Axis:
    """`rows` of the array stand for these `entries` of `index`, in the dataset's order."""

    index: IdIndex
    entries: Array
    rows: Array

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def ids(self) -> pa.Array:
        return self.index.ids.take(self.entries)

    @property
    def keys(self) -> Array:
        return np.asarray(self.index.keys[self.entries])

    @property
    def is_complete(self) -> bool:
        return len(self) == len(self.index)

    def select(self, selection: Array) -> Axis:
        return Axis(self.index, self.entries[selection], self.rows[selection])

    def get_ids_by_row(self, size: int) -> pa.Array:
        """Null for a row that stands for nothing in the dataset."""
        entries = np.full(size, -1)
        entries[self.rows] = self.entries
        return self.index.ids.take(pa.array(entries, mask=entries < 0))


def resolve_axis(dataset: Dataset, entity_type: EntityType | None, side: ArraySide) -> Axis:
    """An entity type of None is the open gallery of qrels."""
    if entity_type is None:
        return _resolve_open_gallery(dataset, side)
    index = dataset.get_id_index(entity_type)
    if entity_type == "prompt":
        prompts = find_prompts(dataset, side)
        is_first = find_first_occurrences(pa.array(prompts)) == np.arange(len(prompts))
        return _make_axis(index, np.where(is_first, prompts, UNKNOWN))
    if dataset.kind == "qrels":
        return _resolve_qrels_queries(dataset, index, side)
    if side.ids is None:
        if side.size != len(index):
            raise side.make_size_error(dataset, format_count(len(index), _NOUNS[entity_type]))
        return Axis(index, np.arange(side.size), np.arange(side.size))
    entries = _check_known(dataset, index, side, index.find(to_string_array(side.ids)))
    _check_distinct(side, entries)
    return _make_axis(index, entries)


def assign_frame_labels[T](output: T, row_role: str, column_role: str) -> T:
    """The index and the columns of a similarity data frame are the ids of these roles, unless others are given."""
    if not isinstance(output, SimilarityMatrix):
        return output
    labels = {column_role: output.ids.get("columns"), row_role: output.matrix.ids}
    return replace(output, ids={role: ids for role, ids in labels.items() if ids} | output.ids)


def find_prompts(dataset: Dataset, side: ArraySide) -> Array:
    """The prompt entry of each row, where rows are annotations or prompts. Several may share one."""
    prompts, annotations = dataset.get_id_index("prompt"), dataset.get_id_index("annotation")
    by_annotation = np.searchsorted(prompts.keys, to_numpy(dataset.get_column("annotations", "prompt_key")))
    if side.ids is not None:
        ids = to_string_array(side.ids)
        found = annotations.find(ids)
        entries = np.where(found == UNKNOWN, prompts.find(ids), by_annotation[found])
        return _check_known(dataset, annotations, side, entries)
    if side.size not in (len(annotations), len(prompts)):
        expected = f"{format_count(len(annotations), 'caption')} ({len(prompts):,} distinct prompts)"
        raise side.make_size_error(dataset, expected)
    return by_annotation if side.size == len(annotations) else np.arange(side.size)


def compute_tie_order(dataset: Dataset, entity_type: EntityType | None, index: IdIndex) -> Array:
    """A different number for each entry. Of two items with one score, the lower number comes first."""
    if entity_type is None:
        order = to_numpy(pc.array_sort_indices(index.ids, order="descending"))
    # By a hash of the content, because row order often tells what is relevant.
    elif entity_type == "image":
        # Images in different directories may share a name, and so a hash.
        order = np.lexsort((hash_texts(index.ids), to_numpy(dataset.get_column("images", "hash"))))
    elif entity_type == "annotation":
        order = np.argsort(to_numpy(dataset.get_column("annotations", "hash")))
    else:
        order = np.argsort(hash_texts(index.ids))
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.arange(len(order))
    return numbers


def _resolve_qrels_queries(dataset: Dataset, index: IdIndex, side: ArraySide) -> Axis:
    """Queries without judgments are left out, as a test set is often judged in part."""
    if side.ids is not None:
        unknown_ids = UnknownIds(side.label, dataset, index, ("query", "queries"))
        entries = unknown_ids.find(_get_distinct_ids(side))
        unknown_ids.report()
        return _make_axis(index, entries)
    by_number = index.find(_make_row_numbers(side.size))
    are_row_numbers = np.count_nonzero(by_number != UNKNOWN) == len(index)
    if side.size == len(index) and _has_ambiguous_order(ids := index.ids.to_pylist()):
        raise InputError(
            f'{side.label}: the qrels of "{dataset.name}" list their queries as {format_examples(ids, 4)}, which is '
            f"not numeric order, so the {side.unit}s could follow either order. Name them with {side.id_option}."
        )
    if not are_row_numbers and side.size != len(index):
        raise side.make_size_error(dataset, format_count(len(index), "query", "queries"))
    return _make_axis(index, by_number if are_row_numbers else np.arange(side.size))


def _has_ambiguous_order(ids: list[str]) -> bool:
    """Numbered ids that were sorted as text (q1, q10, q2), or consecutive numbers in any order but ascending."""
    in_numeric_order = sorted(ids, key=lambda text: re.sub(r"[0-9]+", lambda number: number[0].zfill(20), text))
    first, last = in_numeric_order[0], in_numeric_order[-1]
    are_consecutive = all(map(str.isdecimal, ids)) and int(last) - int(first) == len(ids) - 1
    return ids != in_numeric_order and (are_consecutive or ids == sorted(ids))


def _resolve_open_gallery(dataset: Dataset, side: ArraySide) -> Axis:
    """Without ids, items are row numbers, or else are the judged items where those are listed in order."""
    judged = dataset.get_column("judgments", "item").unique()
    ids = _make_row_numbers(side.size) if side.ids is None else _get_distinct_ids(side)
    shared_count = pc.sum(pc.is_in(judged, value_set=ids)).as_py()
    if side.ids is None and shared_count < len(judged):
        listed = judged.to_pylist()
        if len(listed) != side.size or listed != sorted(listed, key=lambda item: (len(item), item)):
            raise InputError(
                f'{side}, and the items of "{dataset.name}" ({format_examples(listed)}) are not their numbers. '
                f"Name them with {side.id_option}."
            )
        ids = judged
    elif not shared_count:
        unknown_ids = UnknownIds(side.label, dataset, IdIndex(pa.table({"id": judged})), ("item", "items"))
        unknown_ids.find(ids)
        unknown_ids.report()
    rows = np.arange(side.size)
    return Axis(IdIndex(pa.table({"key": rows, "id": ids})), rows, rows)


def _make_row_numbers(size: int) -> pa.Array:
    return pa.array(np.arange(size)).cast(pa.string())


def _get_distinct_ids(side: ArraySide) -> pa.Array:
    ids = to_string_array(side.ids or [])
    _check_distinct(side, find_first_occurrences(ids))
    return ids


def _check_known(dataset: Dataset, index: IdIndex, side: ArraySide, entries: Array) -> Array:
    unknown = np.flatnonzero(entries == UNKNOWN)
    if len(unknown) and side.ids:
        raise side.make_row_error(
            int(unknown[0]),
            f'the id "{side.ids[unknown[0]][:60]}" is not in dataset "{dataset.name}" ({len(unknown):,} unknown in '
            f"all). Its ids are like {format_examples(index.ids.slice(0, 4).to_pylist())}",
        )
    return entries


def _check_distinct(side: ArraySide, entries: Array) -> None:
    row = find_first_duplicate(pa.array(entries))
    if row is not None and side.ids:
        first = int((entries == entries[row]).argmax())
        raise side.make_row_error(row, f'the id "{side.ids[row][:60]}" repeats that of {side.unit} {first}. Keep one.')


def _make_axis(index: IdIndex, entries: Array) -> Axis:
    rows = np.flatnonzero(entries != UNKNOWN)
    rows = rows[np.argsort(entries[rows], kind="stable")]
    return Axis(index, entries[rows], rows)
