"""Files as people, Windows and spreadsheets save them."""

import csv
import io
import json
import unicodedata

import pytest

from rprec.errors import InputError, RprecWarning
from rprec.readers import ReadOptions, read_ids, read_tags
from rprec.readers.formats import source


def write_csv(table, delimiter=",", **options):
    text = io.StringIO()
    spelled = [[str(c).replace(".", ",") if delimiter == ";" and isinstance(c, float) else c for c in r] for r in table]
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **options).writerows(spelled)
    return text.getvalue()


TEXT_CHANGES = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n  \n"),
    "no last line end": lambda text: text.rstrip("\n"),
}
TABLE_CHANGES = {
    **{name: lambda table, change=change: change(write_csv(table)) for name, change in TEXT_CHANGES.items()},
    "semicolons": lambda table: write_csv(table, ";"),
    "tabs": lambda table: write_csv(table, "\t"),
    "all quoted": lambda table: write_csv(table, quoting=csv.QUOTE_ALL),
    "header words": lambda table: write_csv([[f" {name.replace('_', ' ').title()} " for name in table[0]], *table[1:]]),
    "empty rows": lambda table: write_csv([*table[:2], [""] * len(table[0]), *table[2:]]),
    "title": lambda table: "Results, March\n\n" + write_csv(table),
    "sep line": lambda table: "sep=;\n" + write_csv(table, ";"),
    "reversed columns": lambda table: write_csv([row[::-1] for row in table]),
    "pandas index": lambda table: write_csv([[number or "", *row] for number, row in enumerate(table)]),
}
CAPTION = 'Un café, «chaud»; 一只狗 "here"'


@pytest.mark.parametrize("change", TABLE_CHANGES.values(), ids=TABLE_CHANGES)
def test_every_table_reader(get_fingerprint, read_rows, write, change):
    def write_file(*table):
        return write("my [runs]/lr=0.1 é.csv", change(table).encode())

    captions = write_file(["image_id", "caption"], [42.0, CAPTION], [7, "a cat"])
    assert get_fingerprint(captions) == get_fingerprint(
        [{"image": 42, "caption": CAPTION}, {"image": 7, "caption": "a cat"}]
    )
    assert read_rows(captions, "captions") == [("42", CAPTION), ("7", "a cat")]

    predictions = [("1", ""), ("2", "NA"), ("3", "null")]
    answers = write_file(["question_id", "answer"], *((float(number), text) for number, text in predictions))
    assert read_rows(answers, "answers") == predictions
    assert get_fingerprint(answers) == get_fingerprint(
        [{"question_id": number, "answer": text} for number, text in predictions]
    )

    qrels = write_file(["query_id", "doc_id", "grade"], ["é", "007", 2.0], ["é", "b", 0])
    assert get_fingerprint(qrels) == get_fingerprint({"é": {"007": 2, "b": 0}})
    ranked = [(CAPTION, "a", 1.234), ("q", "b", -0.5)]
    assert read_rows(write_file(["query", "item", "score"], *ranked)) == ranked
    assert get_fingerprint(write_file(["id", "label"], [0.0, "é"], [1, "é"])) == get_fingerprint(["é", "é"])
    assert read_tags(write_file(["image", "tag"], ["a", "é"]), ReadOptions())[0].to_pylist() == [
        {"id": "a", "tag": "é"}
    ]


@pytest.mark.parametrize("change", TEXT_CHANGES.values(), ids=TEXT_CHANGES)
def test_every_line_reader(get_fingerprint, read_rows, write, change):
    def write_file(text):
        return write("file", change(text).encode())

    captions = [{"image": "é.jpg", "caption": CAPTION}, {"image": "b.jpg", "caption": '"Stop"'}]
    assert get_fingerprint(write_file(f'é.jpg#0\t{CAPTION}\nb.jpg#0\t"Stop"\n')) == get_fingerprint(captions)
    assert get_fingerprint(write_file(json.dumps(captions, indent=1, ensure_ascii=False))) == get_fingerprint(captions)
    assert get_fingerprint(write_file("".join(json.dumps(row) + "\n" for row in captions))) == get_fingerprint(captions)
    assert get_fingerprint(write_file("q 0 a 1\n q \t0\t b  2 \n")) == get_fingerprint({"q": {"a": 1, "b": 2}})
    assert get_fingerprint(write_file("Label\ncat\ncat\n")) == get_fingerprint(["cat", "cat"])
    assert read_rows(write_file("q Q0 a 1 0,5 t\n\tq  Q0\tb 2 0.25 t \n")) == [("q", "a", 0.5), ("q", "b", 0.25)]
    assert read_ids(write_file("007\na dog\n"), "ids", ReadOptions()) == ["007", "a dog"]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_headerless_files_from_a_spreadsheet(get_fingerprint, write, delimiter, quoting):
    tokens = write("tokens", write_csv([["a.jpg#0", CAPTION]], delimiter, quoting=quoting))
    assert get_fingerprint(tokens) == get_fingerprint([{"image": "a.jpg", "caption": CAPTION}])
    qrels = write("qrels", write_csv([["a dog", "d1", 1]], delimiter, quoting=quoting))
    assert get_fingerprint(qrels) == get_fingerprint({"a dog": ["d1"]})


def test_lists_of_ids(write):
    assert read_ids(write("ids", 'prompt\n"cats, curled up"\n"Stop"\n'), "ids", ReadOptions()) == [
        "cats, curled up",
        '"Stop"',
    ]
    assert read_ids(write("ids", "a\nb\nimage\nc\n"), "ids", ReadOptions()) == ["a", "b", "image", "c"]


def test_labels_that_look_alike(read_dataset, write):
    assert read_dataset(["é", unicodedata.normalize("NFD", "é")]).tables["queries"]["topic_key"].to_pylist() == [0, 0]
    with pytest.warns(RprecWarning, match="Cat, cat differ only in case"):
        read_dataset(write("labels", "Cat\ncat\ncat\n"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("text", ["query,item,score\nq,é,0.5\n", "q Q0 é 1 0.5 t\n", '{"q": {"é": 0.5}}'])
def test_other_encodings_need_the_option(read_rows, write, encoding, text):
    file = write("run", text.encode(encoding))
    with pytest.raises(InputError, match=r"^run: it is not UTF-8.*encoding={.run.: .cp1252.}"):
        read_rows(file)
    assert read_rows(file, encoding=encoding) == [("q", "é", 0.5)]


def test_the_encoding_option_reaches_the_readers(cli, write):
    files = write("qrels", "q 0 é 1\n".encode("cp1252")), write("run", "q Q0 é 1 1 t\n".encode("cp1252"))
    assert cli.values("eval", *files, "--encoding", "cp1252", "-m", "MRR") == {"retrieval/MRR": 1}


def test_a_bad_byte_far_into_a_json_file(read_dataset, write):
    records = [{"image": number, "caption": "a dog"} for number in range(5000)] + [{"image": 1, "caption": "é"}]
    with pytest.raises(InputError, match="encoding="):
        read_dataset(write("late.json", json.dumps(records, ensure_ascii=False).encode("cp1252")))


@pytest.mark.parametrize("size", [1, 17, 40, 101])
def test_rows_that_straddle_chunks(read_rows, write, monkeypatch, size):
    monkeypatch.setattr(source, "CHUNK_SIZE", size)
    ranked = [(f'a "dog"\nof 狗\nno. {number}', f"d{number}", number / 4) for number in range(20)]
    assert read_rows(write("run.csv", write_csv([["query", "item", "score"], *ranked]))) == ranked
    predictions = [(item, text) for text, item, _ in ranked]
    assert (
        read_rows(write("answers.csv", write_csv([["question_id", "answer"], *predictions])), "answers") == predictions
    )
    trec = "".join(f"q Q0 {item} 1 {score} t\r\n\r\n" for _, item, score in ranked)
    assert read_rows(write("run", trec.encode())) == [("q", item, score) for _, item, score in ranked]
    with pytest.raises(InputError, match="line 41:"):
        read_rows(write("run", f"{trec}q Q0 a 1 high t".encode()))
