"""A matrix and the ids of its rows, from an array, several named arrays, a table, or batches of those."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rprec.core import limits
from rprec.core.outputs import Matrix
from rprec.errors import InputError, format_examples, warn
from rprec.readers import names
from rprec.readers.formats import is_path, read_document
from rprec.readers.formats.cells import parse_list
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import Document, KeyedValues, NamedArrays, Table, ValueList
from rprec.readers.formats.source import Source
from rprec.readers.layouts.layout import describe_document
from rprec.readers.layouts.value_lists import get_id_role
from rprec.readers.options import ReadOptions
from rprec.readers.resolver import Role, resolve_columns
from rprec.utils.arrays import as_array, to_numpy

# How the names of arrays and columns start, for each role.
_PREFIXES = {
    "images": ("image", "img", "video", "visual", "file", "path"),
    "texts": ("text", "txt", "cap", "annot", "sent", "prompt"),
    "queries": ("quer", "qid"),
    "items": ("item", "doc", "corpus", "passage", "gallery", "pid"),
}
_ID_NAME = re.compile(r"(?!label|class|categor|cluster|input|token|model).*(id|path|name|key|file|url)s?")


def read_matrix_value(value: Any, role: str, options: ReadOptions) -> Matrix:
    """`value` is one matrix in any form, or a list or iterator of batches or shard files."""
    if _is_id_pair(value):
        value = dict(zip(("ids", "values") if _is_matrix(value[1]) else ("values", "ids"), value, strict=True))
    if is_path(value) or hasattr(value, "shape") or isinstance(value, Mapping) or not isinstance(value, Iterable):
        return read_matrix_document(read_document(value, role, options), role)
    # An iterator may fill the same buffer for each batch.
    parts = list(value) if isinstance(value, Sequence) else list(map(_copy_arrays, value))
    if not parts or not _is_batch(parts[0]):
        return read_matrix_document(read_document(parts, role, options), role)
    batches = [read_matrix_value(part, role, options) for part in parts]
    label = format_examples({batch.label: None for batch in batches})
    if len({batch.ids is None for batch in batches}) > 1:
        raise InputError(f"{label}: only some of the batches have ids. Give ids for all of them, or for none.")
    ids = None if batches[0].ids is None else [*(batch.ids or ()) for batch in batches]
    values = _concatenate([batch.values for batch in batches], label, "batch")
    return Matrix(label, values, ids, batches[0].side_ids if len(batches) == 1 else {})


def read_matrix_document(document: Document, role: str) -> Matrix:
    source = document.source
    match document:
        case NamedArrays():
            return _select_array(document, role)
        case Table():
            return _read_table(document, role)
        case KeyedValues() if document.sample and all(map(_is_vector, document.sample)):
            return Matrix(source.label, _stack_rows(list(document.values), source), _convert_ids(source, document.keys))
        case KeyedValues():
            arrays = {str(name): _stack_rows(v, source) if _is_row_list(v) else v for name, v in document.iter_items()}
            return _select_array(NamedArrays(source, arrays), role)
        case ValueList() if _is_row_list(document.values):
            return Matrix(source.label, _stack_rows(document.values, source))
    raise source.make_error(
        f"it needs a 2-D array of numbers with at least one row, and is {describe_document(document)}. "
        "Give an array, or a .npy, .npz, Parquet, .pt or .safetensors file."
    )


def _is_matrix(value: Any) -> bool:
    return getattr(value, "ndim", 0) == 2


def _is_vector(value: Any) -> bool:
    if hasattr(value, "__array__"):
        return bool(np.ndim(value) == 1)
    return isinstance(value, list | tuple) and len(value) > 0 and isinstance(value[0], int | float | np.number)


def _is_row_list(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 0 and _is_vector(value[0])


def _is_id_pair(value: Any) -> bool:
    return (
        isinstance(value, tuple | list)
        and len(value) == 2
        and sum(map(_is_matrix, value)) == 1
        and not any(map(is_path, value))
    )


def _is_batch(value: Any) -> bool:
    members = value.values() if isinstance(value, Mapping) else [value]
    return is_path(value) or _is_id_pair(value) or hasattr(value, "columns") or any(map(_is_matrix, members))


def _copy_arrays(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _copy_arrays(member) for name, member in value.items()}
    if _is_id_pair(value):
        return tuple(map(_copy_arrays, value))
    return value.detach().clone() if hasattr(value, "detach") else value.copy() if hasattr(value, "copy") else value


def _convert_array(value: Any, label: str) -> Any:
    """A NumPy array of numbers. A CUDA tensor stays on its device."""
    is_cuda = getattr(value, "is_cuda", False)
    try:
        array = value.detach() if is_cuda else as_array(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{label}: it is not a rectangular array of numbers ({error}).") from error
    if array.ndim != 2 or 0 in array.shape or not (is_cuda or array.dtype.kind in "fiub"):
        found = f"shape {tuple(array.shape)} of {array.dtype}"
        raise InputError(f"{label}: it needs a 2-D array of numbers with at least one row, and has {found}.")
    return array


def _concatenate(arrays: list[Any], label: str, unit: str) -> Any:
    for index, array in enumerate(arrays):
        if array.shape[1] != arrays[0].shape[1]:
            cause = f"its width is {array.shape[1]}, and that of the first {unit} is {arrays[0].shape[1]}."
            raise InputError(f"{label}, {unit} {index}: {cause}")
    if len(arrays) == 1:
        return arrays[0]
    if not all(getattr(array, "is_cuda", False) for array in arrays):
        return np.concatenate(list(map(as_array, arrays)))
    widest = max(arrays, key=lambda tensor: tensor.element_size())
    result, start = widest.new_empty((sum(map(len, arrays)), widest.shape[1])), 0
    for tensor in arrays:
        result[start : start + len(tensor)] = tensor
        start += len(tensor)
    return result


def _stack_rows(rows: list[Any], source: Source) -> Any:
    for index, row in enumerate(rows):
        if not _is_vector(row) or len(row) != len(rows[0]):
            raise source.make_error(f"it is not a vector of width {len(rows[0])}, as the first row is.", f"row {index}")
    if not all(hasattr(row, "detach") for row in rows):
        return _convert_array(rows, source.label)
    return _concatenate([_convert_array(row[None], source.label) for row in rows], source.label, "row")


def _convert_ids(source: Source, values: Any) -> list[str]:
    ids, _ = ValueList(source, values.tolist() if hasattr(values, "tolist") else list(values)).to_column("id").flatten()
    return list(ids.to_ids(exact=True).to_pylist())


def _filter_by_role(candidates: Iterable[str], role: str) -> list[str]:
    return [name for name in candidates if name.lower().startswith(_PREFIXES.get(role, role[:3]))]


def _find_id_names(candidates: Iterable[str]) -> list[str]:
    """The names that suggest ids, with those that say so first."""
    id_names = [name for name in candidates if _ID_NAME.fullmatch(names.normalize_name(name))]
    return sorted(id_names, key=lambda name: not name.lower().endswith(("id", "ids")))


def _select_array(document: NamedArrays, role: str) -> Matrix:
    """Of several arrays, the one whose name starts like the role, as `image_embeds` does."""
    source, arrays = document.source, document.arrays
    matrix_names = [name for name, array in arrays.items() if _is_matrix(array) and not _find_id_names([name])]
    matrix_names = matrix_names or [name for name, array in arrays.items() if _is_matrix(array)]
    selected = matrix_names if len(matrix_names) == 1 else _filter_by_role(matrix_names, role)
    if len(selected) != 1:
        shapes = (f"{name} {tuple(array.shape)}".strip() for name, array in arrays.items() if hasattr(array, "shape"))
        raise source.make_error(
            f"it needs one 2-D array, or one named `{role}`. It has: {format_examples(shapes, 8) or 'none'}."
        )
    matrix = Matrix(source.label, _convert_array(arrays[selected[0]], source.label))
    id_names = _find_id_names(
        name for name, ids in arrays.items() if isinstance(ids, list | tuple) or getattr(ids, "ndim", 0) == 1
    )
    if role == "similarity":
        sides = {side: found[0] for side in _PREFIXES if (found := _filter_by_role(id_names, side))}
        matrix.side_ids = {side: _convert_ids(source, arrays[name]) for side, name in sides.items()}
        unused = [name for name in id_names if not any(_filter_by_role([name], side) for side in sides)]
    else:
        unused = [name for name in id_names if len(arrays[name]) == len(matrix.values)]
        is_only_fit = [len(arrays[name]) for name in matrix_names].count(len(matrix.values)) == 1
        # Beside text embeddings, `image_ids` says which image each caption describes.
        fitting = [n for n in unused if is_only_fit and not (role == "texts" and _filter_by_role([n], "images"))]
        if role_id_names := _filter_by_role(id_names, role) or fitting:
            matrix.ids, unused = _convert_ids(source, arrays[role_id_names[0]]), []
    if unused:
        warn(f"{source.label}: {format_examples(unused)} is not used for the {role}. Name ids like `image_ids`.")
    return matrix


def _read_table(table: Table, role: str) -> Matrix:
    """One column of vectors, or one numeric column for each dimension."""
    source, id_role = table.source, get_id_role(role)
    if len(set(table.names)) < len(table.names):
        raise source.make_error(f"two columns have the same name. Columns found: {table.format_names()}.")
    columns = dict(zip(table.names, table.read_columns(table.names, limits.STREAMED_FILE_BYTES), strict=True))
    vector_names = [name for name, column in columns.items() if _holds_vectors(column)]
    others = [name for name, column in columns.items() if not (name in vector_names or _is_dimension(column, role))]
    id_names = [*id_role.candidates, *_find_id_names(others), *names.ROW_INDEX]
    id_role = Role(id_role.name, [name for name in id_names if not names.find_name(vector_names, [name])])
    id_name = resolve_columns(table, [], [id_role]).get(id_role.name)
    excluded = {id_name, *others, *vector_names}
    dimensions = [name for name in columns if name not in excluded]
    selected = _filter_by_role(vector_names, role) if len(vector_names) > 1 else vector_names
    if len(selected) == 1:
        values = _stack_cells(columns[selected[0]], source)
    elif dimensions and not vector_names:
        values = _convert_array(np.column_stack([to_numpy(columns[name].values) for name in dimensions]), source.label)
    else:
        raise source.make_error(f"it needs rows with one column of vectors. Columns found: {table.format_names()}.")
    matrix = Matrix(source.label, values, columns[id_name].to_ids(exact=True).to_pylist() if id_name else None)
    # Names such as 0, 1, 2 or x0, x1, x2 only count the columns.
    if (
        role == "similarity"
        and not vector_names
        and not all(re.fullmatch(rf"\D*{i}", n) for i, n in enumerate(dimensions))
    ):
        matrix.side_ids["columns"] = dimensions
    return matrix


def _holds_vectors(column: Column) -> bool:
    elements = next((parse_list(cell) for cell in column.to_list(1)), None) or ()
    return any(isinstance(element, float | np.floating) for element in elements)


def _is_dimension(column: Column, role: str) -> bool:
    """Integer columns with names of their own, such as `width`, describe the row."""
    data_type = getattr(column.values, "type", pa.null())
    is_unnamed = column.label.isdigit() or (role == "similarity" and not names.is_known_name(column.label))
    return bool(pa.types.is_floating(data_type) or (pa.types.is_integer(data_type) and is_unnamed))


def _stack_cells(column: Column, source: Source) -> Any:
    vectors = getattr(column.values, "storage", column.values)
    if not hasattr(vectors, "value_lengths"):
        return _stack_rows([parse_list(c) if isinstance(c, str) else c for c in column.to_list()], source)
    widths = to_numpy(vectors.value_lengths(), 0)
    column.check_rows(widths != widths[0], f"has another width than in the first row, where it is {widths[0]}.")
    return _convert_array(to_numpy(vectors.flatten()).reshape(len(vectors), -1), source.label)
