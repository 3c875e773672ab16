"""Bad input is refused with its file, place and cause, and leaves the store as it was."""

import bz2
import contextlib
import gzip
import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rprec
from rprec.errors import InputError
from rprec.readers import ReadOptions, read_config

pytestmark = pytest.mark.filterwarnings("ignore::rprec.errors.RprecWarning")


def make_broken_workbook():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo("xl/workbook.xml"), "")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,label\n", "no labels"),
        ("image,caption\n", "no captions"),
        ("image,caption\na,one, two\n", "line 2: it has 3 fields, and the header has 2"),
        ("image,caption,Caption\na,b,c\n", "two columns"),
        ("a.jpg#0\ta dog\tun chien\n", "line 1: it has more columns"),
        ("q 0 a 1\nq 0 a 2\n", "line 2: item a of query q has the grades 1 and 2"),
        ("q 0 a 1\nq 0 b 1\nq 0 c\n", "line 3: it has 3 fields"),
        ("q Q0 a 1 0.5 t\nq Q0 b 2 0.4 t\n", "comes before the model"),
        ('```json\n[\n{"image": 1},\n{"image": 1},\n]\n```', "line 1: it starts with a code fence"),
        ('[{"image": 1,\n"caption": "a",}]', "line 2: it is not valid JSON"),
        ([{"image": 1, "caption\r": "a"}], "has a tab or a line break"),
        ([{"image": 1, "caption": {}}], r"record\[0\]: the caption is missing"),
        ([{"image": 1, "caption": "a", "split": split} for split in ("val", "test")], "val, test. .* split="),
        ({"images": [{"id": 1}], "annotations": [{"image_id": 2, "caption": "a"}]}, "image 2 is not in the list"),
        ([{"question_id": 1, "answers": []}], "has no answers"),
        pytest.param(bz2.compress(b"q 0 a 1\n"), "bzip2", id="bzip2"),
        pytest.param(make_broken_workbook(), "cannot be read as a workbook", id="workbook"),
    ],
)
def test_bad_ground_truth(read_dataset, write, content, message):
    with pytest.raises(InputError, match=f"^bad[:,] .*{message}"):
        read_dataset(write("bad", content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("q 0 a 1\n", "like qrels"),
        ("q a 9.0\nq b 4.0\n", "may hold ranks or scores"),
        ("query,item,score\nq,a,1\nq,b,nan\n", "line 3: the score is NaN"),
        ("query\titem\tscore\nq\ta\t1,234\n", "line 2: .* decimal or a thousands comma"),
        ("query,item,rank\nq,a,0.5\n", "line 2: 0.5 is not a rank"),
        ({"q": "a"}, "query q: results are a list"),
        ([{"query": "q", "results": ["a", "b"], "scores": [1]}], r"record\[0\]: it has 2 results and 1 score"),
    ],
)
def test_bad_rankings(read_rows, write, content, message):
    with pytest.raises(InputError, match=f"^bad[:,] .*{message}"):
        read_rows(write("bad", content))


# Each file, and the ground truth that it answers if it is an output.
DAMAGED = {
    **dict.fromkeys(["captions/coco.json", "captions/flickr.txt", "captions/table.csv", "retrieval/qrels.txt"]),
    **dict.fromkeys(["retrieval/qrels.json", "vqa/annotations.json", "vqa/gqa.json", "classes/labels.csv"]),
    **{f"retrieval/{name}": "retrieval/qrels.txt" for name in ("run_a.txt", "lists.jsonl", "scores.parquet")},
    **{f"captions/{name}": "captions/coco.json" for name in ("prompts.pkl", "similarity.npy", "t2i.npy")},
    "vqa/answers.csv": "vqa/annotations.json",
}
KINDS = {"retrieval": "qrels", "captions": "captions", "vqa": "answers"}
ODD_VALUES = [None, True, -1, 1.5, 10**30, "", "x", [], {}, [[]], [None], {"x": []}]


@st.composite
def damage_bytes(draw, content):
    content = gzip.compress(content, mtime=0) if draw(st.integers(0, 4)) == 4 else content
    at = draw(st.randoms(use_true_random=False)).randrange(len(content))
    flipped = content[:at] + bytes([content[at] ^ draw(st.integers(1, 255))]) + content[at + 1 :]
    return draw(st.sampled_from([flipped, flipped, content[:at], content.partition(b"\n")[0]]))


@st.composite
def replace_one_value(draw, value):
    if not (value and isinstance(value, dict | list)) or draw(st.integers(0, 5)) == 5:
        return draw(st.sampled_from(ODD_VALUES))
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(min(len(value), 3))))
    changed = value.copy()
    changed[key] = draw(replace_one_value(value[key]))
    return changed


@pytest.mark.parametrize("name", DAMAGED)
def test_damaged_files_load_or_leave_the_store_alone(db, samples, contents, write, name):
    db.add_dataset("truth", samples / (DAMAGED[name] or name))
    before = contents()

    @settings(max_examples=5)
    @given(damage_bytes((samples / name).read_bytes()))
    def check_file(content):
        nonlocal before
        file = write("damaged", content)
        try:
            db.eval("truth", file, replace=True) if DAMAGED[name] else db.add_dataset("truth", file, replace=True)
        except rprec.RprecError:
            assert contents() == before
        else:
            before = contents()

    check_file()


@pytest.mark.parametrize("name", [*DAMAGED, "eval_config.yaml", "archive"])
def test_damaged_files_raise_only_our_error(samples, read_dataset, read_rows, write, name):
    np.savez("archive.npz", images=np.eye(3), texts=np.eye(3), image_ids=[1, 2, 3])
    file = Path("archive.npz") if name == "archive" else samples / name

    @given(damage_bytes(file.read_bytes()))
    def check_file(content):
        path = write("damaged", content)
        readers = [read_dataset, lambda path: read_rows(path, KINDS.get(file.parent.name, "captions"))]
        for read in [lambda path: read_config(path, ReadOptions())] if name.endswith(".yaml") else readers:
            message = "damaged"
            try:
                read(path)
            except InputError as error:
                message = str(error)
            assert message.startswith("damaged")

    check_file()


@pytest.mark.parametrize(
    "name",
    [
        *(f"captions/{name}.json" for name in ("coco", "blip", "karpathy", "generated", "t2i")),
        *(f"vqa/{name}.json" for name in ("annotations", "textvqa", "gqa", "aokvqa", "answers")),
        "retrieval/scores.json",
    ],
)
def test_values_of_the_wrong_type_raise_only_our_error(samples, read_dataset, read_rows, write, name):
    @given(replace_one_value(json.loads((samples / name).read_bytes())))
    def check_file(document):
        for content in (json.dumps(document), pickle.dumps(document)):
            file = write("odd", content)
            with contextlib.suppress(InputError):
                assert all(len(table) for table in read_dataset(file, split="test").tables.values())
            with contextlib.suppress(InputError):
                assert all(isinstance(row[0], str) for row in read_rows(file, KINDS[name.partition("/")[0]]))

    check_file()
