"""The kind of a dataset, and the layouts and formats of public datasets."""

from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rprec.errors import InputError

PAIRS = [("v1", "a dog runs on grass"), ("v1", "a brown dog is running"), ("v2", "a bus at the stop")]
GROUPED = {"v1": [PAIRS[0][1], PAIRS[1][1]], "v2": [PAIRS[2][1]]}


def format_pairs(header, template):
    return header + "\n" + "".join(template.format(*pair, row=row) + "\n" for row, pair in enumerate(PAIRS))


@pytest.mark.parametrize(
    "content",
    [
        GROUPED,
        {image: [{"caption": text} for text in texts] for image, texts in GROUPED.items()},
        format_pairs("filepath\ttitle", "/data/{}.jpg\t{}"),
        format_pairs("key,vid_key,video_id,sentence", "ret{row},msr{row},{},{}"),
        format_pairs("audiocap_id,youtube_id,start_time,caption", "{row},{},30,{}"),
        {"data": [{"image_id": i, "caption_str": text, "reference_strs": GROUPED[i]} for i, text in PAIRS]},
    ],
)
def test_caption_layouts(get_fingerprint, write, content):
    assert get_fingerprint(write("truth", content)) == get_fingerprint([{"image": i, "caption": c} for i, c in PAIRS])


def test_msr_vtt_takes_its_split_from_the_videos(read_dataset):
    videos = [{"video_id": "v1", "split": "test"}, {"video_id": "v2", "split": "train"}]
    sentences = [{"video_id": video, "caption": text, "sen_id": row} for row, (video, text) in enumerate(PAIRS)]
    dataset = read_dataset({"videos": videos, "sentences": sentences}, split="test")
    assert dataset.tables["annotations"]["text"].to_pylist() == GROUPED["v1"]


@pytest.mark.parametrize(
    ("content", "kind", "metric"),
    [
        ([{"imgname": "a.png", "query": "How many?", "label": "4"}] * 2, "answers", "relaxed"),
        ([{"image": "a.png", "query": "How many?", "label": ["4"]}] * 2, "answers", "relaxed"),
        ([{"image": "a.png", "query": "a chart", "label": 1}], "qrels", None),
        ([{"questionId": 1, "question": "Who?", "answers": ["me"]}], "answers", "ANLS"),
        ([{"question_id": 1, "question": "Who?", "label": "me"}], "answers", "EM"),
        ([{"id": row, "text": "a dog", "label": "dog"} for row in range(2)], "labels", None),
        ({"q": ["page 2", "cover"]}, "qrels", None),
        ({"a dog on the grass": ["my dog in the park.jpg"]}, "qrels", None),
        ({"1.jpg": ["一只狗在草地上"]}, "captions", None),
        ("9:1 0 9:11 1 3\n9:1 0 9:14 2 3\n", "qrels", None),
    ],
)
def test_the_kind_follows_from_several_keys(read_dataset, write, content, kind, metric):
    dataset = read_dataset(write("truth", content))
    assert (dataset.kind, dataset.default_metric) == (kind, metric)


@pytest.mark.parametrize(
    ("content", "kinds"),
    [
        ({"1": ["New York City"]}, ["captions", "qrels"]),
        ([{"id": row, "question": "Who?", "label": "human"} for row in range(2)], ["answers", "labels"]),
        ([{"image": 1, "caption": "a dog", "answer": "yes"}], ["answers", "captions"]),
    ],
)
def test_two_readings_need_a_layout(read_dataset, content, kinds):
    with pytest.raises(InputError, match=" or ".join(f'layout="{kind}"' for kind in kinds)):
        read_dataset(content)
    assert [read_dataset(content, layout=kind).kind for kind in kinds] == kinds


@pytest.mark.parametrize(
    "run", ["1\t11\t1\t2.5\n1\t12\t2\t1.5\n", "1 Q0 a 1 2.5\n1 Q0 b 2 1.5\n", "1 0 page 2 1\n2 0 page 3 1\n"]
)
def test_runs_and_shifted_fields_are_not_qrels(read_dataset, write, run):
    with pytest.raises(InputError, match="comes before the model's output"):
        read_dataset(write("run", run))


def test_a_workbook(read_dataset, read_rows):
    workbook = openpyxl.Workbook()
    for row in (["Results"], [], ["index", "answer", "prediction"], [1, 2.5, 3], [], [2.0, "no", None]):
        workbook.active.append(row)
    workbook.create_sheet("notes").append(["A remark"])
    workbook.save("results.xlsx")
    assert read_rows("results.xlsx", "answers") == [("1", "3"), ("2", "")]
    assert read_dataset("results.xlsx").tables["queries"]["answers"].to_pylist() == [["2.5"], ["no"]]
    workbook.copy_worksheet(workbook.active)
    workbook.save("results.xlsx")
    with pytest.raises(InputError, match="Sheet, Sheet Copy each have data"):
        read_dataset("results.xlsx")


@pytest.mark.parametrize("has_paths", [True, False])
def test_parquet_with_an_image_struct(get_fingerprint, has_paths):
    image_type = pa.struct({"bytes": pa.binary(), "path": pa.string()})
    images = pa.array([{"bytes": b"\xff", "path": f"{i}.jpg" if has_paths else None} for i in GROUPED], image_type)
    columns = {"image": images, "caption": list(GROUPED.values())} | ({} if has_paths else {"filename": list(GROUPED)})
    pq.write_table(pa.table(columns), "truth.parquet")
    assert get_fingerprint("truth.parquet") == get_fingerprint(GROUPED)


def test_an_encoding_applies_to_the_file_that_it_names(read_dataset, read_rows, write):
    legacy = write("runs/old.csv", "question_id,answer\n1,café\n".encode("cp1252"))
    modern = write("new.csv", "question_id,answer\n1,café\n")
    for key in (legacy, "old.csv", str(Path(legacy).resolve())):
        assert [read_rows(file, "answers", encoding={key: "cp1252"}) for file in (legacy, modern)] == [
            [("1", "café")]
        ] * 2
    with pytest.raises(InputError, match=r"other\.csv, which is not being read"):
        read_dataset(modern, encoding={"other.csv": "cp1252"})
