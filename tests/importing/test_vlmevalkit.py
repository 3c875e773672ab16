"""VLMEvalKit's layout, and what importing a tree does."""

import shutil

import pytest

QUIZ = {
    "index": [1, 2, 3, 4],
    "question": ["How many?"] * 4,
    "A": [1, "None", 2.5, "cat"],
    "B": [2, "two", 3, "dog"],
    "C": [None, "nan", 4, None],
    "answer": list("BACB"),
    "category": ["count", "count", "count", "kind"],
    "prediction": [2, "None", "A. No wait, the answer is C", "A"],
}


def test_tree_with_dated_directory_links_and_side_files(write, write_workbook, cli, db, tmp_path, contents):
    directory = "out/my_vlm_7b/T20270101_Gabc"
    write_workbook(f"{directory}/my_vlm_7b_Quiz_DEV.xlsx", **QUIZ)
    write_workbook(f"{directory}/my_vlm_7b_Quiz_DEV_gpt-4o_result.xlsx", **QUIZ, hit=[1, 1, 0, 0])
    write(f"{directory}/my_vlm_7b_Quiz_DEV_acc.csv", "split,Overall\nnone,0.5\n")
    (tmp_path / "out/my_vlm_7b/my_vlm_7b_Quiz_DEV.xlsx").symlink_to("T20270101_Gabc/my_vlm_7b_Quiz_DEV.xlsx")
    notes = cli("import", "out").stderr
    assert "Skipped 2 side files" in notes
    assert "my_vlm_7b (Quiz_DEV): rprec differs from the harness on 1 of 4 rows" in notes
    rows = db.sql("select query, extracted, reference from extracted_answers where differs")
    assert [list(rows[name]) for name in rows.columns] == [["3"], ["C"], ["C"]]

    before = contents()
    rows = cli.rows("import", shutil.copytree("out", "copy"), "out", "--by", "category", "-m", "accuracy")
    assert contents() == before
    assert sorted((row["category"], row["value"]) for row in rows) == [("count", 1), ("kind", 0)]


def test_stale_verdicts_are_ignored(write_workbook, cli):
    write_workbook("m/m_Quiz_openai_result.xlsx", **QUIZ | {"prediction": list("AAAA")}, hit=[0, 1, 0, 0])
    result = cli("import", write_workbook("m/m_Quiz.xlsx", **QUIZ))
    assert "judges other predictions" in result.stderr
    assert "reported" not in result.stdout


def test_second_log_of_a_model_gets_a_numbered_run(write_workbook, import_values):
    write_workbook("m/T1/m_Quiz.xlsx", **QUIZ)
    write_workbook("m/T2/m_Quiz.xlsx", **QUIZ | {"prediction": list("AAAA")})
    for _ in range(2):
        assert import_values("m", "-m", "accuracy") == {"m/Quiz/accuracy": 0.75, "m~2/Quiz/accuracy": 0.25}


def test_splits_are_pooled_only_on_request(write_workbook, import_values, cli):
    log = write_workbook("m/m_Quiz.xlsx", **QUIZ, split=["dev", "validation", "validation", "validation"])
    expected = {"m/Quiz_dev/accuracy": 1, "m/Quiz_validation/accuracy": 2 / 3}
    assert import_values(log, "-m", "accuracy") == pytest.approx(expected)
    assert import_values(log, "-m", "accuracy", "--split", "all") == {"m/Quiz/accuracy": 0.75}
    assert "--split" in cli.error("eval", log, log)


def test_rotations_make_circular_accuracy(write_workbook, import_values, db):
    index, answers, predictions = [1, 2, 1000001, 1000002, 2000002], list("AABBC"), list("AABBA")
    columns = {"index": index, "A": ["x"] * 5, "B": ["y"] * 5, "C": ["z"] * 5, "answer": answers}
    write_workbook("m/m_Bench_openai_result.xlsx", index=[1, 2], prediction=["A", "A"], hit=[1, 0])
    values = import_values(write_workbook("m/m_Bench.xlsx", **columns, prediction=predictions))
    assert (values["m/Bench/circular-accuracy"], values["m/Bench/accuracy"]) == pytest.approx((0.5, 0.8))
    assert not len(db.sql("from extracted_answers where differs"))


def test_pope_row_counts_in_each_category(write_workbook, import_values, cli):
    columns = {"index": [0, 1], "answer": ["Yes", "No"], "category": ["random,popular,adversarial", "random"]}
    log = write_workbook("m/m_POPE.xlsx", **columns, prediction=["Yes", "Yes"])
    assert import_values(log)["m/POPE/precision"] == 0.75
    assert cli.values("eval", log, log)["yes-no/precision"] == 0.75


def test_benchmark_name_chooses_the_metric(write_workbook, import_values):
    index, formula = [0, 1], "Handwritten Mathematical Expression Recognition"
    write_workbook("m/m_ChartQA_TEST.xlsx", index=index, answer=["[2014, 2016]", 100], prediction=[2014, 103])
    write_workbook("m/m_DocVQA_VAL.xlsx", index=index, answer=["['abcd']", "['x', 'y']"], prediction=["abce", "y"])
    columns = {"answer": ["['Open']", "['a + B']"], "category": ["Regular Text Recognition", formula]}
    write_workbook("m/m_OCRBench.xlsx", index=index, **columns, prediction=["It says OPEN.", "a+b"])
    captions = ["['a dog runs', 'a dog']", "['two cats sleep']"]
    write_workbook("m/m_COCO_VAL.xlsx", index=index, answer=captions, prediction=["a dog", "two cats sleep"])
    expected = {"ChartQA_TEST/relaxed": 0.5, "DocVQA_VAL/ANLS": 0.875, "OCRBench/contains": 0.5, "COCO_VAL/ROUGE-L": 1}
    values = import_values("m", "--extractor", "vlmevalkit")
    assert {key: values[f"m/{key}"] for key in expected} == pytest.approx(expected)


def test_list_text_is_not_executed(write_workbook, import_values, tmp_path):
    reference = "['a', open('made.txt', 'w')]"
    log = write_workbook("m/m_Words.xlsx", index=[0], answer=[reference], prediction=[reference])
    assert import_values(log) == {"m/Words/EM": 1}
    assert not (tmp_path / "made.txt").exists()


def test_broken_log_does_not_stop_the_others(write, write_workbook, cli, db, tmp_path):
    good = write_workbook("m/m_Quiz.xlsx", **QUIZ)
    write("m/m_Broken.xlsx", (tmp_path / good).read_bytes()[:-300])
    message = cli.error("import", "m")
    assert "m_Broken.xlsx" in message
    assert list(db.sql("select distinct dataset from leaderboard")["dataset"]) == ["Quiz"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["notes.csv"], "no known log"),
        (["absent"], "absent"),
        (["empty"], "There is no log"),
        (["m/m_Quiz_acc.csv"], "totals or verdicts"),
        (["m", "--extractor", "best"], "standard, mmmu"),
        (["m/m_Quiz.xlsx", "--extractor", "pope"], "does not apply"),
        (["m", "--dataset", "other"], 'no dataset "other"'),
        (["m", "-m", "nonsense"], "not a metric"),
    ],
)
def test_bad_arguments(write, write_workbook, cli, arguments, expected):
    write_workbook("m/m_Quiz.xlsx", **QUIZ)
    for name in ("notes.csv", "empty/notes.csv", "m/m_Quiz_acc.csv"):
        write(name, "split,Overall\nnone,0.5\n")
    assert expected in cli.error("import", *arguments)


def test_dataset_with_other_references_is_refused(write_workbook, cli):
    cli("import", write_workbook("m/m_Quiz.xlsx", **QUIZ))
    shifted = write_workbook("n/n_Quiz.xlsx", **QUIZ | {"index": [0, 1, 2, 3]})
    assert "references are not those" in cli.error("import", shifted, "--dataset", "Quiz")


def test_compare_says_when_the_extractor_decides(samples, cli):
    cli("import", samples / "logs/vlmevalkit")
    assert (
        "With --extractor vlmevalkit, model_b is not clearly different" in cli("compare", "model_a", "model_b").stderr
    )
