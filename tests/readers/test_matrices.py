"""Matrices in batches, tables and files, and the ids of their rows."""

import json
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rprec.errors import InputError, RprecWarning
from rprec.readers import ReadOptions, read_ids, read_matrix

MATRIX = np.arange(12).reshape(4, 3) / 4
IDS = ["d", "c", "b", "a"]


def read_values_and_ids(value, role="images"):
    matrix = read_matrix(value, role, ReadOptions())
    return matrix.values.tolist(), matrix.ids


def iter_reused_buffer():
    buffer = np.empty((2, 3))
    for start in (0, 2):
        buffer[:] = MATRIX[start : start + 2]
        yield buffer


@pytest.mark.parametrize(
    "value", [list(MATRIX), MATRIX.tolist(), [MATRIX[:3], MATRIX[3:]], iter_reused_buffer(), pd.DataFrame(MATRIX)]
)
def test_rows_and_batches(value):
    assert read_values_and_ids(value) == (MATRIX.tolist(), None)


@pytest.mark.parametrize(
    "value",
    [
        [(IDS[:3], MATRIX[:3]), (IDS[3:], MATRIX[3:])],
        [{"ids": IDS[:3], "embeddings": MATRIX[:3]}, {"ids": IDS[3:], "embeddings": MATRIX[3:]}],
        dict(zip(IDS, MATRIX, strict=True)),
        [{"key": key, "embedding": row} for key, row in zip(IDS, MATRIX, strict=True)],
        pd.DataFrame(MATRIX, index=IDS),
        pd.Series(list(MATRIX), index=IDS),
        pd.DataFrame({"path": IDS, "width": 640, "embedding": list(MATRIX)}),
        {"features": MATRIX, "filenames": IDS},
        {"image_embeds": MATRIX, "text_embeds": MATRIX[:2], "keys": IDS},
    ],
)
def test_ids_beside_the_rows_are_used(value):
    assert read_values_and_ids(value) == (MATRIX.tolist(), IDS)


def test_ids_in_files_are_used(write):
    pd.DataFrame(MATRIX, index=IDS).rename(columns=str).to_parquet("indexed.parquet")
    pq.write_table(
        pa.table({"path": IDS, "vector": pa.FixedShapeTensorArray.from_numpy_ndarray(MATRIX)}), "tensor.parquet"
    )
    np.savez("first.npz", embeddings=MATRIX[:1], paths=IDS[:1])
    write("second.pkl", pickle.dumps({"embeddings": MATRIX[1:], "paths": IDS[1:]}))
    for value in ("indexed.parquet", "tensor.parquet", ["first.npz", "second.pkl"]):
        assert read_values_and_ids(value) == (MATRIX.tolist(), IDS)


def test_a_range_index_of_ids_is_used(read_rows):
    frame = pd.DataFrame({"answer": ["no", "yes"]}, index=pd.RangeIndex(5, 7, name="question_id"))
    frame.to_parquet("answers.parquet")
    for value in (frame, "answers.parquet", pa.table(frame), frame.rename_axis(None), frame["answer"]):
        assert read_rows(value, "answers") == [("5", "no"), ("6", "yes")]


def test_a_similarity_frame_has_ids_on_both_sides():
    matrix = read_matrix(pd.DataFrame(MATRIX, index=IDS, columns=["kid", 7, "z"]), "similarity", ReadOptions())
    assert (matrix.values.tolist(), matrix.ids, matrix.side_ids) == (
        MATRIX.tolist(),
        IDS,
        {"columns": ["kid", "7", "z"]},
    )


def test_ids_that_fit_either_matrix_are_reported():
    with pytest.warns(RprecWarning, match="keys is not used"):
        read_values_and_ids({"image_embeds": MATRIX, "text_embeds": MATRIX, "keys": IDS})


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([MATRIX, MATRIX[:, :2]], "batch 1: its width is 2"),
        ([MATRIX[0], MATRIX[1, :2]], "row 1: it is not a vector of width 3"),
        ([(IDS, MATRIX), MATRIX, MATRIX], "only some of the batches have ids"),
        ([], "needs a 2-D array"),
        (MATRIX[0], "needs a 2-D array"),
    ],
)
def test_bad_batches(value, message):
    with pytest.raises(InputError, match=message):
        read_values_and_ids(value)


def test_ids_in_batches_and_files(write):
    files = [write("0.txt", "1\n2\n"), write("1.json", [3])]
    for value in (
        files,
        iter([np.array([1, 2]), np.array([3])]),
        [["1", "2"], ["3"]],
        pd.Series([1, 2, 3], index=IDS[:3]),
    ):
        assert read_ids(value, "image_ids", ReadOptions()) == ["1", "2", "3"]


def test_bfloat16_safetensors(write):
    header = json.dumps({"images": {"dtype": "BF16", "shape": [1, 2], "data_offsets": [0, 4]}}).encode()
    content = len(header).to_bytes(8, "little") + header + bytes.fromhex("803f20c0")
    assert read_values_and_ids(write("a.safetensors", content)) == ([[1.0, -2.5]], None)
