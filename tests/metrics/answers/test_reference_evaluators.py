"""Generated answers, against the evaluators in the lmms-eval and salesforce-lavis packages."""

import importlib.util
import random
import warnings
from importlib import metadata
from statistics import mean
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rprec.metrics.answers.contractions import REPAIRS
from rprec.metrics.answers.normalization import normalize, normalize_m4c

FRAGMENTS = [
    *";/[]\"{}()=+\\_-><@`,?!.':%&\n\t",
    *[" "] * 10,
    *["a", "An", "the", "none", "Two", "ten", "eleven", "1", "000", "3.5", "1,2", "٣", "É", "İ", "\u00a0"],
    *["dont", "Thats", "im", "its", "'s", "'S", "red", "dog"],
]
answers = st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join)


def load(package, file):
    """One file of a package whose own dependencies are not installed."""
    try:
        path = metadata.distribution(package).locate_file(file)
    except metadata.PackageNotFoundError:
        pytest.skip(f"the reference evaluator is absent: pip install --no-deps {package}")
    spec = importlib.util.spec_from_file_location("reference", path)
    module = importlib.util.module_from_spec(spec)
    with warnings.catch_warnings(action="ignore"):
        spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def lmms():
    return load("lmms-eval", "lmms_eval/tasks/_task_utils/vqa_eval_metric.py").EvalAIAnswerProcessor()


@pytest.fixture(scope="module")
def lavis():
    return load("salesforce-lavis", "lavis/common/vqa_tools/vqa_eval.py").VQAEval


def trim_answer(answer):
    return answer.replace("\n", " ").replace("\t", " ").strip()


def make_random_questions(spellings):
    rng = random.Random(0)
    references = [rng.choices(rng.sample(spellings, 3), k=rng.randint(1, 12)) for _ in range(2000)]
    return rng.choices(spellings, k=len(references)), references


@settings(max_examples=1000)
@given(answer=answers)
def test_normalising_equals_lmms_eval(lmms, answer):
    assert normalize(answer) == lmms.process_digit_article(lmms.process_punctuation(trim_answer(answer)))
    assert normalize_m4c(answer) == lmms(answer)


@settings(max_examples=500)
@given(answer=answers.filter(lambda answer: ",," not in answer))
def test_normalising_equals_lavis(lavis, answer):
    evaluator = lavis()
    assert normalize(answer) == evaluator.processDigitArticle(evaluator.processPunctuation(trim_answer(answer)))


def test_contractions_join_the_same_spellings(lavis):
    # Unordered, because one entry of theirs is reversed. Capitalised entries never meet lower-cased text.
    theirs = {frozenset(entry) for entry in lavis().contractions.items() if entry[0].islower() and len(set(entry)) > 1}
    assert {frozenset(entry) for entry in REPAIRS.items()} == theirs


def test_accuracy_equals_lavis(lavis, score):
    # It normalises only the punctuation of references, so the variants agree on answers like these.
    predictions, references = make_random_questions(["red", "blue", "2", "t shirt", "yes"])
    predictions = [f"The {prediction.upper()}." for prediction in predictions]
    questions = {
        row: {
            "answers": [{"answer": answer, "answer_id": index} for index, answer in enumerate(humans)],
            "question_type": "",
            "answer_type": "",
        }
        for row, humans in enumerate(references)
    }
    results = SimpleNamespace(qa=[{"answer": prediction} for prediction in predictions])
    evaluator = lavis(SimpleNamespace(qa=questions, getQuesIds=questions.keys), results, n=12)
    evaluator.evaluate()
    expected = [percent / 100 for percent in evaluator.evalQA.values()]
    assert score("VQA", predictions, references) == pytest.approx(expected)


def test_m4c_accuracy_equals_a_loop_over_lmms_eval(lmms, score):
    predictions, references = make_random_questions(["Joe's", "joe 's", "1,000", "1000?", "two", "2.", "t-shirt"])
    expected = []
    for prediction, humans in zip(predictions, references, strict=True):
        hits = [lmms(human) == lmms(prediction) for human in humans]
        expected.append(mean(min(1, (sum(hits) - left_out) / 3) for left_out in hits))
    assert score("VQA-m4c", predictions, references) == pytest.approx(expected)


def test_relaxed_accuracy_equals_lmms_eval(score):
    is_right = load("lmms-eval", "lmms_eval/tasks/chartqa/utils.py").relaxed_correctness
    rng = random.Random(0)
    spellings = ["Yes", "yes", "1,000", "1000", "1e3", "0", "0.1", "-10"]
    spellings += [f"{rng.uniform(-12, 12):.4f}{rng.choice(['', '%'])}" for _ in range(60)]
    pairs = [(prediction, target) for prediction in spellings for target in spellings]
    values = score("relaxed", [pair[0] for pair in pairs], [[pair[1]] for pair in pairs])
    assert values == [is_right(*pair) for pair in pairs]
