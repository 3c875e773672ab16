"""The layouts of single benchmarks' own scripts."""

import pytest


def test_mme_directory(write, import_values, cli):
    write("vlm/color.txt", "1.jpg\tRed?\tYes\tYes\n1.jpg\tBlue?\tNo\tNo\n2.jpg\tRed?\tYes\tNo\n2.jpg\tTan?\tNo\tNo\n")
    write("vlm/count.txt", "1.jpg\tTwo?\tYes\tYes\n1.jpg\tSix?\tNo\tIt depends\n")
    write("vlm/code_reasoning.txt", '1.png\tIs it "C"?\tYes\tyes\n1.png\tIs it R?\tNo\tno\n')
    values = import_values("vlm")
    assert (values["vlm/MME/MME-perception"], values["vlm/MME/MME-cognition"]) == (75 + 50 + 50 + 0, 200)
    findings = {row["check"]: row for row in cli.rows("doctor") if row["level"] == "warning"}
    assert "8 of its 2,374" in findings["incomplete"]["message"]
    assert "1 of 8" in findings["unparsed"]["message"]

    write("vlm/count.txt", "1.jpg\tTwo?\tYes\tYes\n1.jpg\tSi")
    assert "count.txt, line 2" in cli.error("import", "vlm")


def test_mmmu_subject_directories(write, import_values, cli):
    choice = {"question_type": "multiple-choice", "answer": "B", "index2ans": {"A": "oil", "B": "ink"}}
    write("vlm/Art/output.json", [choice | {"id": f"validation_Art_{n}", "response": "It is ink."} for n in (1, 2)])
    open_question = {"id": "validation_Math_1", "question_type": "short-answer", "answer": ["24/7", "3.429"]}
    write("vlm/Math/output.json", [open_question | {"response": "So x = 3.43"}])
    assert import_values(".") == {"vlm/MMMU_val/accuracy": 1, "vlm/MMMU_val/unparsed": 0}
    rows = cli.rows("import", "vlm", "--extractor", "mmmu", "-m", "accuracy", "--by", "subject")
    assert {row["subject"]: row["value"] for row in rows} == {"Art": 0, "Math": 1}


def test_mmmu_pro_is_one_dataset(write_lines, import_values):
    record = {"options": "['oil', 'ink']", "answer": "B", "subject": "Art"}
    records = [
        record | {"id": "test_Art_1", "response": "Answer: B", "if_right": True},
        record | {"id": "validation_Art_1", "response": "I can't help with that.", "if_right": True},
    ]
    values = import_values(write_lines("big-vlm_standard (10 options)_cot.jsonl", records))
    expected = {"accuracy": 0.5, "unparsed": 0.5, "reported": 1}
    assert values == {f"big-vlm_cot/MMMU_Pro_standard_10_options/{key}": value for key, value in expected.items()}


def test_llava_answers_join_pope_labels(write_lines, import_values, cli):
    labels = [{"question_id": n, "image": "1.jpg", "text": f"Is there a {n}?", "label": "yes"} for n in (1, 2)]
    cli("ingest", "dataset", write_lines("labels.json", labels), "--name", "pope")
    answers = [{"question_id": n, "text": text, "model_id": "llava"} for n, text in ((1, "Sure"), (2, "It is not"))]
    values = import_values(write_lines("answers.jsonl", answers), "--dataset", "pope", "--extractor", "pope")
    assert values["llava/pope/F1"] == pytest.approx(2 / 3)


def test_winoground_scores(write_lines, import_values, cli):
    scores = {"c0_i0": 3, "c1_i0": 2, "c0_i1": 4, "c1_i1": 5}
    records = [{"label": f"7_{pair}", "score": score} for pair, score in scores.items()]
    expected = {"text-score": 1, "image-score": 0, "group-score": 0}
    assert import_values(write_lines("clip.jsonl", records)) == {f"clip/winoground/{k}": v for k, v in expected.items()}
    assert "example 7" in cli.error("import", write_lines("cut.jsonl", records[:3]))


def test_plain_table_with_named_columns(write, db):
    log = write("results.csv", "id,gold,said\n1,yes,Yes.\n2,no,Yes.\n")
    result = db.import_logs(log, run="mine", name="objects", columns={"answer": "gold", "prediction": "said"})
    assert (result["run"][0], result["dataset"][0], result["metric"][0], result["value"][0]) == (
        "mine",
        "objects",
        "accuracy",
        0.5,
    )
