"""Every layout, against values that are worked out from the files with plain Python or a reference tool."""

import gzip
import json
import pickle
import re
from collections import OrderedDict, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rprec.errors import InputError, RprecWarning
from rprec.readers import ReadOptions, read_config, read_matrix

MATRIX = np.arange(12).reshape(4, 3) / 4
IDS = ["d", "c", "b", "a"]


@pytest.fixture(params=["plain", "gzipped"])
def copy_sample(request, samples, write):
    """A sample file, as it is or gzipped, without its extension."""

    def copy_sample(name):
        content = (samples / name).read_bytes()
        return write(re.sub(r"\W", "-", name), content if request.param == "plain" else gzip.compress(content))

    return copy_sample


def test_caption_layouts_are_one_dataset(copy_sample, samples, read_dataset, get_fingerprint):
    coco = json.loads((samples / "captions/coco.json").read_text(encoding="utf-8"))
    for name in ("coco.json", "karpathy.json", "blip.json", "flickr.txt", "table.csv"):
        file, options = copy_sample(f"captions/{name}"), {"split": "test"} if name == "karpathy.json" else {}
        annotations = read_dataset(file, **options).tables["annotations"]
        assert annotations["text"].to_pylist() == [row["caption"] for row in coco["annotations"]]
        assert annotations["image_key"].to_pylist() == [row // 3 for row in range(36)]
        assert get_fingerprint(file, **options) == get_fingerprint(coco)


def test_coco_without_images_or_ids(get_fingerprint):
    listed = [{"id": 5, "image_id": 42, "caption": "a dog"}]
    whole = {"images": [{"id": 42, "file_name": "COCO_val2014_000000000042.jpg"}], "annotations": listed}
    forms = [whole, {"annotations": listed}, listed, [{"image_id": 42, "caption": "a dog"}]]
    assert len(set(map(get_fingerprint, forms))) == 1
    assert get_fingerprint([{"image_id": 43, "caption": "a dog"}]) != get_fingerprint(whole)


def test_an_image_without_captions_stays_in_the_gallery(read_dataset):
    blip = [{"image": "a.jpg", "caption": ["a dog"]}, {"image": "b.jpg", "caption": []}]
    assert read_dataset(blip).tables["images"]["image"].to_pylist() == ["a.jpg", "b.jpg"]


@pytest.mark.parametrize("name", ["captions/blip.json", "captions/flickr.txt", "classes/labels.txt"])
def test_a_split_that_selects_nothing_is_reported(samples, read_dataset, name):
    with pytest.warns(RprecWarning, match="whole file is used"):
        read_dataset(samples / name, split="test")


def test_qrels_layouts_are_one_dataset(copy_sample, samples, read_dataset, get_fingerprint):
    lines = [line.split() for line in (samples / "retrieval/qrels.txt").read_text().splitlines()]
    records = [{"query_id": query, "doc_id": item, "relevance": int(grade)} for query, _, item, grade in lines]
    forms = [
        *(copy_sample(f"retrieval/qrels.{kind}") for kind in ("tsv", "json")),
        records,
        pa.Table.from_pylist(records),
    ]
    for form in [samples / "retrieval/qrels.txt", *forms]:
        judged = read_dataset(form).tables["judgments"].to_pydict()
        assert list(zip(judged["item"], judged["grade"], strict=True)) == [(row[2], int(row[3])) for row in lines]
        assert get_fingerprint(form) == get_fingerprint(records)


def test_qrels_with_comments_and_lists(get_fingerprint, write):
    trec = write("qrels", "# by topic\nq Q0 doc#4 1\n  # more\nq\t0  007 1\n")
    assert get_fingerprint(trec) == get_fingerprint({"q": ["doc#4", "007"]}) != get_fingerprint({"q": ["doc#4", "7"]})


def test_a_grade_column_of_an_unknown_name_is_refused(read_dataset, write):
    with pytest.raises(InputError, match="stars may hold grades"):
        read_dataset(write("qrels.csv", "query,item,stars\nq,a,0\n"))


def test_run_layouts_give_trec_evals_value(cli, copy_sample, samples):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    qrels, run = (json.loads((samples / f"retrieval/{name}.json").read_text()) for name in ("qrels", "scores"))
    scored = pytrec_eval.RelevanceEvaluator(qrels, {"map"}).evaluate(run)
    expected = np.mean([entry["map"] for entry in scored.values()])
    names = ["run_b.txt", "lists.json", "lists.jsonl", "scores.json", "scores.csv", "marco.tsv", "scores.parquet"]
    files = [copy_sample(f"retrieval/{name}") for name in names]
    found = cli.rows("eval", samples / "retrieval/qrels.txt", *files, "-m", "MAP", "--db", ":memory:")
    assert [row["value"] for row in found] == pytest.approx([expected] * len(names))


def test_text_to_image_layouts_agree_with_a_sort(cli, copy_sample, samples):
    best = np.load(samples / "captions/similarity.npy").argmax(axis=1)
    files = [copy_sample(f"captions/{name}") for name in ("similarity.npy", "t2i.npy", "t2i.json")]
    found = cli.rows("eval", samples / "captions/coco.json", *files, "-m", "R@1", "--db", ":memory:")
    values = [row["value"] for row in found if row["task"] == "t2i"]
    assert values == pytest.approx([np.mean(best == np.arange(36) // 3)] * 3)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("q Q0 a 1 0.5 tag more junk\n# note\nq\tQ0\tb\t2\t0.25\ttag\n", [("q", "a", 0.5), ("q", "b", 0.25)]),
        ("q\ta\t1.0\nq\tb\t2.0\nr\ta\t1.0\n", [("q", "a", 1), ("q", "b", 2), ("r", "a", 1)]),
        ("a big dog\ta\t0.5\n", [("a big dog", "a", 0.5)]),
        ("q, a, 0.5\n", [("q", "a", 0.5)]),
        ('"query", "item", "score"\n"q, r", "a", 0.5\n', [("q, r", "a", 0.5)]),
        ("query,item,rank,distance\nq,a,1,0.5\n", [("q", "a", 1)]),
        ("query,item,rank,score\nq,a,1,\n", [("q", "a", 1)]),
        ([{"query": "q", "results": ["a"], "scores": [0.5]}], [("q", "a", 0.5)]),
        ('{"query": "q", "results": ["a"], "scores": [0.5]}\n{"query": "r", "results": []}', [("q", "a", 0.5), ("r",)]),
        ({"q": [["a", 0.5]], "r": [{"doc_id": 7, "score": 2.5}]}, [("q", "a", 0.5), ("r", "7", 2.5)]),
    ],
)
def test_forms_of_rankings(read_rows, write, content, expected):
    found = read_rows(write("run", content))
    assert found == expected
    assert type(found[0][2]) is type(expected[0][2]), "a rank is an int, and a score a float"


@pytest.mark.parametrize(
    ("name", "metric", "annotator_count"),
    [
        ("annotations.json", "VQA", 10),
        ("textvqa.json", "VQA-m4c", 10),
        ("vizwiz.json", "VQA", 10),
        ("aokvqa.json", "VQA-min3-exact", 10),
        ("docvqa.json", "ANLS", 10),
        ("gqa.json", "EM", 1),
        ("plain.csv", "EM", 1),
    ],
)
def test_question_layouts(copy_sample, samples, read_dataset, name, metric, annotator_count):
    expected = [
        row["answers"][:annotator_count] for row in json.loads((samples / "vqa/textvqa.json").read_text())["data"]
    ]
    read = read_dataset(copy_sample(f"vqa/{name}"))
    assert (read.default_metric, read.tables["queries"]["answers"].to_pylist()) == (metric, expected)


@pytest.mark.parametrize(
    "content",
    [
        [{"question_id": 1, "img_id": "n1", "sent": "What?", "label": {"red": 1.0, "it's blue": 1.0}}],
        "question_id,answers\n1,red|it's blue\n",
        "question_id,answer\n1,red\n1,it's blue\n",
        "qid,doc_id,answer\n1,d,red\n1,d,it's blue\n",
        """question_id,answers\n1,"['red', ""it's blue""]"\n""",
        """question_id,answers\n1,"['red'\n ""it's blue""]"\n""",
        '{"question_id": 1, "answers": ["red", "it\'s blue"]}\n',
    ],
)
def test_forms_of_several_answers(read_dataset, write, content):
    assert read_dataset(write("answers", content)).tables["queries"]["answers"].to_pylist() == [["red", "it's blue"]]


def test_answer_layouts_give_one_value(cli, copy_sample, samples, write):
    predictions = json.loads((samples / "vqa/answers.json").read_text())
    gqa = write(
        "gqa.json", [{"questionId": str(row["question_id"]), "prediction": row["answer"]} for row in predictions]
    )
    mapping = write("mapping.json", {row["question_id"]: row["answer"] for row in predictions})
    files = [*(copy_sample(f"vqa/{name}") for name in ("answers.json", "answers.csv", "llava.jsonl")), gqa, mapping]
    found = cli.rows("eval", samples / "vqa/annotations.json", *files, "--db", ":memory:")
    # Four answers match at least four annotators; the others have two, none, one and three.
    assert [row["value"] for row in found if row["metric"] == "VQA"] == pytest.approx([(4 + 0.6 + 0.3 + 0.9) / 8] * 5)


@pytest.mark.parametrize(
    "content",
    [
        [{"image_id": 1, "caption": "a dog"}],
        {"1": "a dog"},
        {"1": ["a dog"]},
        '{"image_id": 1.0, "caption": "a dog"}\n',
        "image_id,caption\n1,a dog\n",
    ],
)
def test_forms_of_captions(read_rows, write, content):
    assert read_rows(write("captions", content), "captions") == [("1", "a dog")]


def test_a_series_keeps_its_index(read_rows):
    pandas = pytest.importorskip("pandas")
    assert read_rows(pandas.Series({7: "no", 2: "yes", 5: "red"}), "answers") == [
        ("7", "no"),
        ("2", "yes"),
        ("5", "red"),
    ]
    assert read_rows(pandas.Series(["no", "yes"]), "answers") == [("no",), ("yes",)]


def test_label_layouts_are_one_dataset(copy_sample, read_dataset, get_fingerprint, write):
    labels = np.repeat(["cat", "dog", "horse"], 8)
    arrays = [write("text.npy", labels), write("bytes.npy", labels.astype("S"))]
    for form in (copy_sample("classes/labels.txt"), copy_sample("classes/labels.csv"), *arrays):
        assert read_dataset(form).tables["queries"]["text"].to_pylist() == labels.tolist()
        assert get_fingerprint(form) == get_fingerprint(labels)


def test_rpdata_puts_the_true_caption_first(read_dataset, write):
    write("set [1]/0.txt", "a dog\r\na cat\r\n")
    write("set [1]/._0.txt", b"\x00\x05\x16\x07")
    write("set [1]/1.txt", "\ufeffa bus\n\na tram\n")
    assert read_dataset("set [1]").tables["queries"]["text"].to_pylist() == ["a dog", "a bus"]


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickles_of_every_protocol(read_rows, write, protocol):
    lists = {
        np.int64(1): np.array([3, 4]),
        "b": [np.int32(5)],
        np.str_("c"): np.array(["é"]),
        "d": np.array([], int),
        "e": defaultdict(float, x=np.float32(0.5)),
    }
    expected = [("1", "3", 1), ("1", "4", 2), ("b", "5", 1), ("c", "é", 1), ("d",), ("e", "x", 0.5)]
    for mapping in (lists, OrderedDict(lists), defaultdict(list, lists)):
        assert read_rows(write("run", pickle.dumps(mapping, protocol))) == expected
    for array in (MATRIX, np.asfortranarray(MATRIX), MATRIX.astype(">f4")):
        assert (
            read_matrix(write("array", pickle.dumps(array, protocol)), "images", ReadOptions()).values.tolist()
            == MATRIX.tolist()
        )


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_arrays(write, tmp_path, dtype):
    values = MATRIX.astype(dtype)
    np.save("a.npy", values)
    np.savez_compressed("a.npz", image_embeds=values, image_ids=IDS, text_embeds=values[:2], text_ids=IDS[:2])
    pq.write_table(pa.table({"id": IDS, "vector": pa.FixedSizeListArray.from_arrays(values.ravel(), 3)}), "lists")
    pq.write_table(pa.table({"id": IDS} | {f"x{n}": values[:, n] for n in range(3)}), "columns")
    write("a.pkl", pickle.dumps({"images": values, "image_ids": IDS}))
    for name in ("a.npy", "a.npz", "lists", "columns", "a.pkl"):
        for file in (name, write("zipped", gzip.compress((tmp_path / name).read_bytes()))):
            matrix = read_matrix(file, "images", ReadOptions())
            assert (matrix.values.tolist(), matrix.ids) == (MATRIX.tolist(), None if name == "a.npy" else IDS)


@pytest.mark.encoders
@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32", "float64"])
def test_torch_and_safetensors(write, tmp_path, dtype):
    torch, safetensors = pytest.importorskip("torch"), pytest.importorskip("safetensors.torch")
    tensor = torch.tensor(MATRIX).to(getattr(torch, dtype))
    torch.save(tensor, "bare")
    torch.save({"image_embeds": tensor, "text_embeds": tensor[:2], "image_ids": IDS}, "named")
    safetensors.save_file({"images": tensor}, "safe")
    for name in ("bare", "named", "safe"):
        for file in (name, write("zipped", gzip.compress((tmp_path / name).read_bytes()))):
            matrix = read_matrix(file, "images", ReadOptions())
            assert (matrix.values.tolist(), matrix.ids) == (MATRIX.tolist(), IDS if name == "named" else None)


def test_config_keeps_ids_as_written(write):
    text = "model: x\nevaluation:\n  truncation_policy: Pad\n  num_workers: 2\n  subset_prompts: [010, 1.50, a dog]\n"
    expected = {"truncation_policy": "pad", "num_workers": 2, "subset_prompts": ["010", "1.50", "a dog"]}
    assert read_config(write("eval_config.yaml", text), ReadOptions()) == expected


@pytest.mark.parametrize(
    ("qrels", "run", "printed"),
    [("qrels.test", "results.test", "out.test.aq"), ("qrels.test", "results.trunc", "out.test.aqc")],
)
def test_nists_files(cli, real_data, qrels, run, printed):
    directory = real_data / "trec_eval"
    lines = [line.split() for line in (directory / printed).read_text().splitlines()]
    expected = next(float(line[2]) for line in lines if line[:2] == ["map", "all"])
    found = cli.values("eval", directory / qrels, directory / run, "-m", "MAP", "--db", ":memory:")
    assert found["retrieval/MAP"] == pytest.approx(expected, abs=5e-5)


def test_nists_comments(real_data, read_dataset):
    file = real_data / "trec_eval/qrels.test.with-comments"
    items = [line.split()[2] for line in file.read_text().splitlines() if not line.startswith("#")]
    assert read_dataset(file).tables["judgments"]["item"].to_pylist() == items


def test_real_captions_in_other_layouts(real_data, read_dataset):
    tokens, blip = real_data / "other_layouts/coco-cn_ext.txt", real_data / "other_layouts/rsitmd_test.json"
    chinese = [line.split("\t")[1] for line in tokens.read_text(encoding="utf-8").splitlines()]
    assert read_dataset(tokens).tables["annotations"]["text"].to_pylist() == chinese
    english = [text for image in json.loads(blip.read_bytes()) for text in image["caption"]]
    assert read_dataset(blip).tables["annotations"]["text"].to_pylist() == english


def test_real_vqav2(real_data, read_dataset):
    directory = real_data / "vqav2"
    queries = read_dataset(directory / "annotations.json.gz", questions=directory / "questions.json.gz").tables[
        "queries"
    ]
    annotations = json.loads(gzip.decompress((directory / "annotations.json.gz").read_bytes()))["annotations"]
    assert queries["answers"].to_pylist() == [[entry["answer"] for entry in row["answers"]] for row in annotations]
    assert (len(queries), queries["text"].null_count) == (48_061, 0)
