"""The published rules, against their code in the lmms-eval package and against stored outputs of their tools."""

import ast
import json
import os
import re
import string
from copy import copy
from importlib import metadata
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rprec.metrics.extractors import CHOICE_EXTRACTORS, YES_NO_EXTRACTORS
from rprec.metrics.extractors.open_answers import is_open_answer_correct

OPTIONS = {"A": "Red", "B": "dark red", "C": "12", "D": "none"}


def generate_texts(*fragments):
    return st.lists(st.sampled_from(fragments), max_size=12).map("".join)


def load_functions(file, **modules):
    """The functions and methods of one file, without its imports of packages that are not installed."""
    try:
        path = metadata.distribution("lmms-eval").locate_file(f"lmms_eval/tasks/{file}")
    except metadata.PackageNotFoundError:
        pytest.skip("the reference evaluator is absent: pip install --no-deps lmms-eval")
    functions = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.FunctionDef)]
    exec(compile(ast.Module(functions, []), str(path), "exec"), modules)
    return SimpleNamespace(**modules)


@pytest.fixture(scope="module")
def vlmevalkit():
    return load_functions("hrbench/hrbench_evals.py", os=os, string=string, cp=SimpleNamespace(copy=copy))


@pytest.fixture(scope="module")
def mmmu():
    return load_functions("mmmu/utils.py", re=re)


@pytest.fixture(scope="module")
def mmmu_choice():
    return load_functions("_task_utils/mmmu_mcq_utils.py", np=np, random=SimpleNamespace(choice=lambda _: None))


@pytest.fixture(scope="module")
def mme():
    return load_functions("mme/utils.py")


@settings(max_examples=300)
@given(text=generate_texts(*"ABCDEa.()[],:;!*#{}?'\n   ", "RED", "dark ", "12", "none"))
def test_vlmevalkit_choice_equals_reference(vlmevalkit, text):
    expected = vlmevalkit.can_infer_option(None, text, OPTIONS) or vlmevalkit.can_infer_text(None, text, dict(OPTIONS))
    assert CHOICE_EXTRACTORS["vlmevalkit"](text, list(OPTIONS.values())) == (expected or None)


# lmms-eval's copy also takes a letter that ends a word or precedes a period, so every letter here is a word.
@settings(max_examples=300)
@given(
    text=generate_texts(" A ", " B ", " E ", "(C)", "(A)", ".", "'", "!", " red ", " dark red ", " 12 ", " so it is ")
)
def test_mmmu_choice_equals_reference(mmmu_choice, text):
    expected = mmmu_choice.parse_mmmu_multi_choice_response(text, list(OPTIONS), OPTIONS)
    assert CHOICE_EXTRACTORS["mmmu"](text, list(OPTIONS.values())) == expected


@settings(max_examples=500)
@given(
    text=generate_texts(*"10.,-e= \nA:", "000", "2.5", "so ", " is ", "answer ", "Tampa", "1,000"),
    references=st.lists(
        st.sampled_from(["1", "0.1", "1000", "2.50", "-1", "10", "A", "tampa"]), min_size=1, max_size=2
    ),
)
def test_open_answer_equals_reference(mmmu, text, references):
    assert is_open_answer_correct(text, references) == mmmu.eval_open(references, mmmu.parse_open_response(text))


@settings(max_examples=200)
@given(text=generate_texts("Yes", "no", "NO", "t", ",", "*", "so,"))
def test_mme_equals_reference(mme, text):
    assert (YES_NO_EXTRACTORS["mme"](text, "") or "other") == mme.parse_pred_ans(text)


@pytest.mark.parametrize(
    ("text", "vlmevalkit", "pope"),
    [
        ("Yes, there is.", "yes", "yes"),
        ("no.", "no", "no"),
        ("NO", "no", "yes"),
        ("Yes, there is no cat.", None, "no"),
        ("It is not there.", None, "no"),
        ("A dog. No cat.", "no", "yes"),
        ("Nobody", None, "yes"),
    ],
)
def test_yes_no_rules(text, vlmevalkit, pope):
    assert [YES_NO_EXTRACTORS[name](text, "") for name in ("vlmevalkit", "pope")] == [vlmevalkit, pope]


def test_mmmu_choice_equals_official_output(real_data):
    directory = real_data / "mmmu" / "qwen_vl"
    official = json.loads((directory / "total_val_output.json").read_text())
    rows = [row for path in directory.glob("*/output.json") for row in json.loads(path.read_text())]
    extracted = {
        row["id"]: CHOICE_EXTRACTORS["mmmu"](row["response"], list(row["index2ans"].values()))
        for row in rows
        if "index2ans" in row
    }
    # The official script chose the other answers at random.
    parsed = {query: letter for query, letter in extracted.items() if letter}
    assert len(parsed) > 0.9 * len(extracted)
    assert parsed == {query: official[query] for query in parsed}
