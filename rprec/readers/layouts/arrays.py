"""Outputs that are arrays: gallery indices, a similarity matrix, or embeddings."""

from functools import partial
from typing import Any

from rprec.core.outputs import Embeddings, ModelOutput, RankedLists, SimilarityMatrix
from rprec.readers.formats.documents import NamedArrays, ValueList
from rprec.readers.layouts.layout import Layout
from rprec.utils.arrays import as_array
lazy from rprec.readers.layouts.matrices import read_matrix_document


def _get_matrices(document: NamedArrays) -> list[Any]:
    return [array for array in document.arrays.values() if getattr(array, "ndim", 0) == 2 and array.shape[1] > 1]


def _matches_indices(document: NamedArrays | ValueList) -> bool:
    if isinstance(document, ValueList):
        return any(isinstance(row, list | tuple) or getattr(row, "ndim", 0) for row in document.values[:1])
    return ["float" in str(matrix.dtype) for matrix in _get_matrices(document)] == [False]


def _read_indices(document: NamedArrays | ValueList) -> RankedLists:
    matrix = read_matrix_document(document, "indices")
    matrix.values = as_array(matrix.values)
    if matrix.values.dtype.kind not in "iu":
        raise document.source.make_error(
            f"rankings in an array are gallery row numbers, and these are {matrix.values.dtype}. "
            "For scores use `ingest similarity`."
        )
    return RankedLists(source=document.source.origin, indices=matrix)


def _read_similarity(document: NamedArrays) -> SimilarityMatrix:
    matrix = read_matrix_document(document, "similarity")
    return SimilarityMatrix(source=document.source.origin, matrix=matrix, ids=matrix.side_ids)


def _read_embeddings(roles: tuple[str, ...], document: NamedArrays) -> Embeddings:
    matrices = {role: read_matrix_document(document, role) for role in roles}
    if "samples" in matrices and len(set(matrices["samples"].values.shape)) == 1:
        raise document.source.make_error(
            "a square array could be embeddings or similarities. Give it as `samples`, or to `ingest similarity`."
        )
    return Embeddings(source=document.source.origin, matrices=matrices)


def define_embeddings_layout(*roles: str) -> Layout[ModelOutput]:
    """One file with a matrix for each of these roles."""
    return Layout(
        "embeddings",
        (NamedArrays,),
        lambda arrays: len(_get_matrices(arrays)) >= len(roles),
        partial(_read_embeddings, roles),
    )


INDEX_ARRAY = Layout("index array", (NamedArrays, ValueList), _matches_indices, _read_indices)
SIMILARITY = Layout("similarity matrix", (NamedArrays,), lambda _: True, _read_similarity)
