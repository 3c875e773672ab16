"""Values that the sources of public logs reported. docs/reproduced.md lists them."""

import pytest

LLAMA = "Llama-3.2-11B-Vision-Instruct"


def get_workbook_path(model, benchmark):
    return f"vlmevalkit/{model}/{model}_{benchmark}.xlsx"


@pytest.mark.parametrize(
    ("path", "extractor", "expected"),
    [
        (
            "lmms_eval/llava-v1.5-7b",
            "standard",
            {"pope/accuracy": 0.869556, "pope/precision": 0.938093, "pope/recall": 0.791333, "pope/F1": 0.858486}
            | {"pope/yes-ratio": 0.421778, "scienceqa_img/accuracy": 0.695092},
        ),
        ("lmms_eval/qwen2.5-vl-7b", "standard", {"mme/MME-perception": 1688.7350, "mme/MME-cognition": 647.1429}),
        ("lmms_eval/qwen2.5-vl-3b", "standard", {"mme/MME-perception": 1547.2211, "mme/MME-cognition": 608.9286}),
        (
            "vlmevalkit/vila_8b",
            "vlmevalkit",
            {"MMStar/accuracy": 0.416667, "ScienceQA_TEST/accuracy": 0.725830, "POPE/F1": 0.833395}
            | {"MME/MME-perception": 1558.5247, "TextVQA_VAL/VQA": 0.60162, "ChartQA_TEST/relaxed": 0.5060},
        ),
        (
            "vlmevalkit/vila_13b",
            "vlmevalkit",
            {"MMStar/accuracy": 0.442667, "ScienceQA_TEST/accuracy": 0.790778, "POPE/F1": 0.849577}
            | {"MME/MME-perception": 1436.8252, "TextVQA_VAL/VQA": 0.61028, "ChartQA_TEST/relaxed": 0.5860},
        ),
        (get_workbook_path("vila_8b", "MME"), "mme", {"MME/MME-perception": 1563.5247}),
        (
            f"vlmevalkit/{LLAMA}",
            "vlmevalkit",
            {"ScienceQA_TEST/reported": 0.853247, "ScienceQA_TEST/accuracy": 0.718889},
        ),
        ("vlmevalkit/llava_v1.5_7b", "vlmevalkit", {"MMBench_DEV_EN/circular-accuracy": 0.628007}),
        ("mmmu_pro", "standard", {"MMMU_Pro_vision/reported": 0.424277}),
        ("mme", "mme", {"MME/MME-perception": 1508.6726, "MME/MME-cognition": 355.7143}),
        ("winoground/clip_b32.jsonl", None, {"winoground/text-score": 0.3075, "winoground/image-score": 0.1025}),
        ("winoground/blip_itm_b16_coco.jsonl", None, {"winoground/text-score": 0.48, "winoground/group-score": 0.2}),
    ],
)
def test_import_gives_reported_values(real_data, cli, path, extractor, expected):
    rows = cli.rows("import", real_data / path, "--db", ":memory:", *(["--extractor", extractor] if extractor else []))
    values = {f"{row['dataset']}/{row['metric']}": row["value"] for row in rows}
    assert {key: values[key] for key in expected} == pytest.approx(expected, rel=1e-7, abs=5e-5)


def test_textvqa_logs_join_the_annotations(real_data, cli):
    cli("ingest", "dataset", real_data / "textvqa/annotations.json", "--name", "textvqa")
    paths = [*sorted(real_data.glob("lmms_eval/*/*textvqa*")), real_data / get_workbook_path("vila_8b", "TextVQA_VAL")]
    rows = cli.rows("import", *paths, "--dataset", "textvqa", "-m", "VQA-m4c")
    assert {row["dataset"] for row in rows} == {"textvqa"}
    assert [row["value"] for row in rows if "Qwen" in row["run"]] == pytest.approx([0.78860, 0.82964])


def test_eval_takes_the_keys_of_mmmu_and_pope(real_data, cli):
    mmmu = [real_data / "mmmu/answer_dict_val.json", real_data / "mmmu/qwen_vl/total_val_output.json"]
    assert cli.values("eval", *mmmu)["choice/accuracy"] == pytest.approx(327 / 900)
    pope = [real_data / "pope/coco_pope_adversarial.json", real_data / "pope/llava-v1.5-13b.jsonl.gz"]
    assert cli.values("eval", *pope, "--extractor", "pope")["yes-no/F1"] == pytest.approx(0.844587, abs=1e-6)


@pytest.mark.parametrize(
    ("model", "benchmark", "minimum"), [("vila_8b", "MMStar", 0.99), (LLAMA, "ScienceQA_TEST", 0.93)]
)
def test_default_extractor_agrees_with_the_harness(real_data, db, model, benchmark, minimum):
    db.import_logs(real_data / get_workbook_path(model, benchmark))
    assert (
        db.sql("select avg((is_correct = reported)::int) as agreement from extracted_answers")["agreement"][0]
        >= minimum
    )
