"""lmms-eval's layouts."""

import pytest

from rprec.readers.logs.prompts import split_prompt

LOG = "out/20270101_120000_samples_quiz.jsonl"
RESULTS = "out/20270101_120000_results.json"
OPTIONS = [["cat", "dog"], ["red", "blue", "green"], ["up", "down"]]
TARGETS, RESPONSES = ["B", "C", "A"], ["It is a dog.", "C", "B"]


def make_samples(version="0.7", template="{}\nAnswer with a letter."):
    samples = []
    for doc_id, (options, target, response) in enumerate(zip(OPTIONS, TARGETS, RESPONSES, strict=True)):
        lines = "\n".join(f"{letter}. {text}" for letter, text in zip("ABC", options, strict=False))
        sample = {"doc_id": doc_id, "target": target, "input": template.format(f"Which?\n{lines}")}
        sample |= {"filtered_resps": response if version == "0.7" else [response], "exact_match": response == target}
        if version == "0.3":
            sample |= {"doc": {"question": "Which?", "choices": options, "subject": "zoo"}, "resps": [[response]]}
        samples.append(sample)
    return samples


def test_versions_and_templates_share_a_dataset(write, write_lines, import_values, db):
    models = {
        "0.3": ("org/old-7b", "old-7b"),
        "0.4": ("/hub/models--Org--Mid-2.5-VL/snapshots/0abc", "Mid-2.5-VL"),
        "0.7": ("/runs/tuned/checkpoint-500/", "tuned-checkpoint-500"),
    }
    for version, (model_name, _) in models.items():
        write_lines(f"{version}/{LOG}", make_samples(version, f"Prompt {version}: {{}}\nAnswer.")[::-1])
        write(f"{version}/{RESULTS}", {"model_name": model_name, "results": {"quiz": {"acc,none": "N/A"}}})
    expected = {"accuracy": 2 / 3, "unparsed": 0, "reported": 1 / 3}
    assert import_values(".") == pytest.approx(
        {f"{run}/quiz/{metric}": value for _, run in models.values() for metric, value in expected.items()}
    )
    assert list(db.sql("select distinct query from extracted_answers where differs")["query"]) == ["0"]


def test_raw_response_counts_once_under_several_filters(write_lines, cli):
    samples = [sample | {"resps": [sample["filtered_resps"]], "filtered_resps": "A"} for sample in make_samples()]
    result = cli("import", write_lines(LOG, samples * 2), "-m", "accuracy", "--format", "csv")
    assert "0.666" in result.stdout
    assert "repeats a doc_id in 3 rows" in result.stderr


def test_yes_no_templates_share_a_dataset_and_other_questions_do_not(write_lines, cli, db):
    for run, template, things in (
        ("a", "{}", "cat dog"),
        ("b", "Ready? {}\nBe brief.", "cat dog"),
        ("c", "{}", "ox emu"),
    ):
        samples = [
            {
                "doc_id": index,
                "target": target,
                "filtered_resps": "Yes",
                "input": template.format(f"Is it one {thing}?"),
            }
            for index, (thing, target) in enumerate(zip(things.split(), ("yes", "no"), strict=True))
        ]
        cli("import", write_lines(f"{run}/1_samples_{things[0]}.jsonl", samples))
    assert list(db.sql("select count(distinct fingerprint) as count from datasets")["count"]) == [2]
    assert not len(db.sql("from query_scores where query_text like '%brief%'"))


def test_log_without_references_joins_a_dataset(write_lines, write_workbook, cli, import_values):
    samples = [
        {"doc_id": index, "target": "answer", "filtered_resps": text, "exact_match": score}
        | {"submission": {"question_id": 70 + index, "answer": text}}
        for index, (text, score) in enumerate([("Sony", 1.0), ("open", 0.0)])
    ]
    log = write_lines("new/1_samples_signs_val.jsonl", samples)
    assert "--dataset" in cli.error("import", log)
    references = [str(["exit"] * 10), str(["sony"] * 10)]
    cli("import", write_workbook("m/m_Signs.xlsx", index=[71, 70], answer=references, prediction=["exit", "sony"]))
    assert import_values(log, "--dataset", "Signs") == {"new/Signs/VQA": 0.5, "new/Signs/reported": 0.5}


def test_limited_log_joins_the_complete_one(write, write_lines, cli, db):
    for directory, count in (("a", 1), ("b", 3)):
        write_lines(f"{directory}/{LOG}", make_samples()[:count])
        write(f"{directory}/{RESULTS}", {"model_name": directory, "n-samples": {"quiz": {"original": 3}}})
    rows = cli.rows("import", "a", "b", "-m", "accuracy")
    assert {row["run"]: (row["dataset"], row["n"]) for row in rows} == {"a": ("quiz", 1), "b": ("quiz", 3)}


def test_fields_that_tasks_log_are_used(write_lines, import_values, db):
    prompt = "Which?\nOptions: A: cat, B: dog\nAnswer."
    rotations = [(1, "A"), (1000001, "B"), (2, "A"), (1000002, "A")]
    tasks = {
        "mmstar": [
            {"target": "B", "filtered_resps": "dog", "input": prompt}
            | {name: {"question_id": 5, "l2_category": "geometry", "score": 0.0} for name in ("math", "average")}
        ],
        "mmbench_en_dev": [
            {"target": "A", "filtered_resps": text, "gpt_eval_score": {"index": index, "A": "x", "B": "y", "C": "nan"}}
            for index, text in rotations
        ],
        "mmmu_val": [
            *[{"target": "A", "filtered_resps": "A", "input": prompt}] * 2,
            {"target": "['Tampa', 'Florida']", "filtered_resps": "It is in Florida.", "input": "Where?"},
        ],
        "docvqa_val": [{"target": "['abcd']", "filtered_resps": ["abce"], "anls": 0.75, "doc": {"questionId": 9}}],
        "ocrbench": [{"target": "['CENTRE']", "filtered_resps": "The centre", "ocrbench_accuracy": {"score": 1}}],
    }
    for task, samples in tasks.items():
        write_lines(f"m/1_samples_{task}.jsonl", [sample | {"doc_id": index} for index, sample in enumerate(samples)])
    values = import_values("m")
    expected = {"mmstar/accuracy": 1, "mmstar/reported": 0, "mmbench_en_dev/circular-accuracy": 0.5}
    expected |= {"mmmu_val/accuracy": 1, "docvqa_val/ANLS": 0.75, "ocrbench/contains": 1, "ocrbench/reported": 1}
    assert {key: values[f"m/{key}"] for key in expected} == expected
    assert {"math", "geometry"} <= set(db.sql("from query_slices where dataset = 'mmstar'")["slice"])


def test_log_is_ground_truth_and_output_of_eval(write_lines, cli):
    log = write_lines(LOG, make_samples())
    assert cli.values("eval", log, log)["choice/accuracy"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("edit", "results", "expected"),
    [
        (lambda text: text[:-20], {}, "line 3"),
        (lambda text: text.replace("filtered_resps", "outputs"), {}, "unknown version"),
        (lambda text: text, {"lmms_eval_version": "2.1.0"}, "version 2.1"),
        (lambda text: text.replace('"doc_id": 2', '"doc_id": 0'), {}, "two different targets"),
        (lambda text: text.replace('"filtered_resps": "C"', '"filtered_resps": null'), {}, "line 2"),
    ],
)
def test_bad_log_is_named_and_stores_nothing(write, write_lines, cli, tmp_path, edit, results, expected):
    write(LOG, edit((tmp_path / write_lines(LOG, make_samples())).read_text()))
    write(RESULTS, {"model_name": "m"} | results)
    message = cli.error("import", "out")
    assert LOG in message
    assert expected in message
    assert not (tmp_path / "rprec.duckdb").exists()


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Why?\nA. sample B.\nB. sample A.\nAnswer with A. or B.", ["sample B.", "sample A."]),
        ("Why?\nOptions: A: cat, B: dog, C: ox\nAnswer.", ["cat", "dog", "ox"]),
        ("Why?\nChoices:\n(A) one\nline\n(B) two", ["one\nline", "two"]),
        ("Why?\nOptions: A. x\nB. y\nC. z\nAnswer:", ["x", "y", "z"]),
        ("Example\nA. u\nB. v\nAnswer: A\n\nWhy?\nA. x\nB. y", ["x", "y"]),
        ("Read the image. A cat sits.", None),
    ],
)
def test_options_are_found_in_a_prompt(prompt, expected):
    assert split_prompt(prompt)[1] == expected
