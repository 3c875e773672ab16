import pyarrow as pa
import pytest

from rprec.metrics.answers import vqa
from rprec.metrics.answers.anls import compute_anls
from rprec.metrics.answers.exact_match import compute_exact_match
from rprec.metrics.answers.pairs import AnswerPairs
from rprec.metrics.answers.relaxed import compute_relaxed_accuracy

# The formulas themselves, which unlike the registered metrics take any number of references.
FUNCTIONS = {
    "VQA": vqa.compute_vqa,
    "VQA-m4c": vqa.compute_vqa_m4c,
    "VQA-2021": vqa.compute_vqa_2021,
    "VQA-min3": vqa.compute_vqa_min3,
    "VQA-min3-exact": vqa.compute_vqa_min3_exact,
    "ANLS": compute_anls,
    "relaxed": compute_relaxed_accuracy,
    "EM": compute_exact_match,
}


@pytest.fixture(scope="session")
def score():
    """One metric's per-question values, from Python lists."""

    def score(metric, predictions, references):
        predictions = pa.array(predictions, pa.string())
        references = pa.array(references, pa.list_(pa.string()))
        return FUNCTIONS[metric](AnswerPairs(predictions, references)).tolist()

    return score
