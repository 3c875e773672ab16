"""Which column takes which role, and what a cell holds."""

import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rprec.errors import InputError
from rprec.readers import ReadOptions, read_dataset, read_output

REFERENCES = {"a.jpg": ["a dog runs", "it's a dog"], "b.jpg": ["a red bus", "the bus, parked"]}
DECOYS = ["notes", "model", "model_id", "pred_score", "output_tokens", "response_time", "answer_id", "conf", "width"]


def format_table(records, file_format):
    if file_format == "json":
        return json.dumps(records)
    if file_format == "jsonl":
        return "".join(json.dumps(record) + "\n" for record in records)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), delimiter=file_format)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue().encode()


@st.composite
def add_decoys(draw, columns):
    """A file with these columns and some that mean nothing, in any order and format."""
    row_count = len(next(iter(columns.values())))
    cells = st.lists(st.text('ab1 "|,;[]\t\n', max_size=6), min_size=row_count, max_size=row_count)
    columns = columns | draw(st.dictionaries(st.sampled_from(DECOYS), cells, max_size=4))
    names = draw(st.permutations(list(columns)))
    records = [{name: columns[name][row] for name in names} for row in range(row_count)]
    return format_table(records, draw(st.sampled_from(["json", "jsonl", ",", ";", "\t", "|"])))


@settings(max_examples=60)
@given(data=st.data())
def test_decoy_columns_change_nothing(read_rows, get_fingerprint, write, data):
    name = data.draw(st.sampled_from(["pred_answer", "Model Answer", "predict", "generated_text", "text", "response"]))
    answers = {"question_id": [1, 2], "answer": ["red", "two"], name: ["blue", "five"]}
    assert read_rows(write("a", data.draw(add_decoys(answers))), "answers") == [("1", "blue"), ("2", "five")]
    run = {"qid": ["q", "q"], "docid": [0, 1], "docno": ["x", "y"], "score": [2.5, 1.5]}
    assert read_rows(write("r", data.draw(add_decoys(run)))) == [("q", "x", 2.5), ("q", "y", 1.5)]
    captions = {"image": ["a.jpg", "a.jpg", "b.jpg", "b.jpg"], "caption": [*texts for texts in REFERENCES.values()]}
    assert get_fingerprint(write("c", data.draw(add_decoys(captions)))) == get_fingerprint(REFERENCES)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("image,caption,generated_caption\n1,reference,output\n", "captions"),
        ("index,question,answer,prediction\n1,Why?,reference,output\n", "answers"),
        ("question_id,gt_answer,answer\n1,reference,output\n", "answers"),
        ("question_id,text,answer\n1,Why?,output\n", "answers"),
        ("id,label,cluster\n1,reference,output\n", "labels"),
        ("question_id,prediction\n1,['output']\n", "answers"),
        ({"1": {"multiple_choice": "reference", "direct_answer": "output"}}, "answers"),
        ({"1": [{"image_id": 1, "caption": "output"}]}, "captions"),
        ({"question_id": [1], "answer": ["output"]}, "answers"),
        ('[{"question_id": 1, "answer": "output", "conf": NaN, "note": "NaN"}]', "answers"),
    ],
)
def test_the_prediction_is_found(read_rows, write, content, kind):
    assert read_rows(write("output", content), kind) == [("1", "output")]


def test_a_key_that_the_first_record_lacks(read_rows, write):
    records = [{"question_id": 1, "answer": "red"}, {"question_id": 2, "answer": "two", "prediction": "five"}]
    assert read_rows(write("output", records), "answers") == [("1",), ("2", "five")]


def test_doubtful_columns_are_reported_or_refused(write):
    output = read_output(write("a.csv", "question_id,answer,mine,confidence\n1,a,b,1\n"), "answers", ReadOptions())
    assert (output.column, output.alternative_columns) == ("answer", ["mine"])
    assert output.description == "a.csv as answers (prediction=answer, query=question_id)"
    with pytest.raises(InputError, match=r"pred_answer, model_answer could each .*\"prediction\""):
        read_output(write("b.csv", "question_id,pred_answer,model_answer\n1,a,b\n"), "answers", ReadOptions())


def test_a_named_column_applies_to_the_files_that_have_it(write):
    options = ReadOptions(columns={"query": "uid", "answer": "gold", "prediction": "mine"})
    dataset = read_dataset(write("truth.csv", "uid,gold,caption\n1,red,a bus\n"), options)
    output = read_output(write("output.csv", "question_id,gold,mine\n1,red,blue\n"), "answers", options)
    options.check_all_used()
    assert dataset.tables["queries"]["answers"].to_pylist() == [["red"]]
    assert [table["prediction"].to_pylist() for table in output.shards[0]] == [["blue"]]


def test_a_named_column_is_never_ignored(read_dataset, read_rows, write):
    file = write("a.csv", "question_id,answer\n1,red\n")
    with pytest.raises(InputError, match=r'no column "mine".*Columns found: question_id, answer'):
        read_rows(file, "answers", columns={"prediction": "mine"})
    with pytest.raises(InputError, match=r"applies to none of the files.*question_id, answer"):
        read_dataset(file, columns={"answer": "gold"})
    with pytest.raises(InputError, match="unknown role"):
        ReadOptions(columns={"guess": "answer"})


@pytest.mark.parametrize("header", ["uid,mine", "question_id,mine"])
def test_a_refusal_lists_the_columns_of_an_unfamiliar_header(read_rows, write, header):
    with pytest.raises(InputError, match=f'^a.csv: .*Columns found: {header.replace(",", ", ")}.*"prediction"'):
        read_rows(write("a.csv", f"{header}\n1,red\n2,blue\n"), "answers")


@pytest.mark.parametrize(
    "columns",
    [
        {"caption": [str(texts) for texts in REFERENCES.values()]},
        {"caption": [str(tuple(texts)) for texts in REFERENCES.values()]},
        {"raw": [json.dumps(texts) for texts in REFERENCES.values()]},
        {"captions": [" | ".join(texts) for texts in REFERENCES.values()]},
        {
            "caption_1": ["a dog runs", "a red bus"],
            "caption_2": ["it's a dog", ""],
            "caption_3": ["", "the bus, parked"],
        },
        {"caption": ["a dog runs", "a red bus"], "Caption 2": ["it's a dog", "the bus, parked"]},
    ],
)
def test_several_references_in_a_row(read_dataset, columns):
    pd.DataFrame({"image": list(REFERENCES)} | columns).to_csv("truth.csv")
    texts = read_dataset("truth.csv").tables["annotations"]["text"].to_pylist()
    assert texts == [*texts for texts in REFERENCES.values()]


def test_only_a_whole_column_of_lists_is_a_list_column(read_dataset, read_rows, write):
    def read_answers(cells):
        records = [{"question_id": row, "answer": cell} for row, cell in enumerate(cells)]
        return read_dataset(write("truth", format_table(records, "\t"))).tables["queries"]["answers"].to_pylist()

    assert read_answers(["['a', 'b']", "[np.str_('c'), 2]"]) == [["a", "b"], ["c", "2"]]
    assert read_answers(["[2014, 2016]", "yes"]) == [["[2014, 2016]"], ["yes"]]
    with pytest.raises(InputError, match=r'contains "\|"'):
        read_answers(["a|b", "c|d"])
    with pytest.raises(InputError, match="line 3: the answer is not a valid JSON or Python list"):
        read_answers(["['a', 'b']", "['c', 'd"])
    with pytest.raises(InputError, match="line 2: the prediction is a list of 2 values"):
        read_rows(write("output", 'question_id,answer\n1,"[1, 2]"\n'), "answers")
    assert read_rows(write("run", "query,results\nq,\"['a', 'b']\"\n")) == [("q", "a", 1), ("q", "b", 2)]


def test_counts_that_pandas_wrote_as_floats(read_rows):
    pd.DataFrame({"question_id": [1, 2], "answer": [2, None]}).to_csv("counts.csv", index=False)
    assert read_rows("counts.csv", "answers") == [("1", "2"), ("2", "")]
    assert read_rows({1: "2.0", 2: "version"}, "answers") == [("1", "2.0"), ("2", "version")]


@pytest.mark.parametrize("delimiter", "\t|")
def test_a_stray_quote_merges_no_rows(read_rows, write, delimiter):
    rows = [("1", '"an open quote'), ("2", "plain"), ("3", 'a closing quote"'), ("4", '" Rex " runs')]
    text = "".join(delimiter.join(row) + "\n" for row in [("image", "caption"), *rows])
    assert read_rows(write("captions", text), "captions") == rows


def test_an_unclosed_quote_in_csv_is_refused(read_rows, write):
    with pytest.raises(InputError, match="line 4: a quote that opens"):
        read_rows(write("captions", 'image,caption\n1,"two\nlines"\n2,"open\n3,plain\n'), "captions")
