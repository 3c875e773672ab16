"""The built-in metrics of open answers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat

import numpy as np

from rprec.metrics.answers import vqa
from rprec.metrics.answers.anls import compute_anls
from rprec.metrics.answers.contains import contains_reference
from rprec.metrics.answers.exact_match import compute_exact_match
from rprec.metrics.answers.pairs import AnswerPairs, Scores
from rprec.metrics.answers.relaxed import compute_relaxed_accuracy
from rprec.metrics.base import Metric, TextInputs, UndefinedMetricError
from rprec.utils.arrays import to_numpy


@dataclass(frozen=True)
class AnswerInputs(TextInputs):
    """`categories` has an empty text for a question without one."""

    categories: Iterable[str] = field(default_factory=lambda: repeat(""))

    @cached_property
    def pairs(self) -> AnswerPairs:
        return AnswerPairs(self.predictions.fill_null(""), self.references)


def define_answer_metric(
    name: str, function: Callable[[AnswerPairs], Scores], min_references: int = 1, aliases: tuple[str, ...] = ()
) -> Metric:
    """The metric is undefined where most questions have fewer than `min_references`. A missing answer scores 0."""

    def compute(inputs: AnswerInputs) -> Scores:
        if min_references > 1 and np.median(inputs.pairs.reference_counts) < min_references:
            raise UndefinedMetricError(
                f"it needs {min_references} or more human answers a question, and this dataset has fewer. Use EM."
            )
        return np.asarray(function(inputs.pairs) * to_numpy(inputs.predictions.is_valid()))

    return Metric(name=name, groups=("answers",), compute=compute, aliases=aliases)


def _compute_contains(inputs: AnswerInputs) -> Scores:
    texts = inputs.predictions.fill_null("").to_pylist()
    rows = zip(texts, inputs.references.to_pylist(), inputs.categories, strict=False)
    return np.array([contains_reference(*row) for row in rows], np.float64)


METRICS = [
    define_answer_metric("VQA", vqa.compute_vqa, vqa.REQUIRED_MATCHES),
    define_answer_metric("VQA-m4c", vqa.compute_vqa_m4c, vqa.REQUIRED_MATCHES),
    define_answer_metric("VQA-2021", vqa.compute_vqa_2021, vqa.REQUIRED_MATCHES),
    define_answer_metric("VQA-min3", vqa.compute_vqa_min3, vqa.REQUIRED_MATCHES),
    define_answer_metric("VQA-min3-exact", vqa.compute_vqa_min3_exact, vqa.REQUIRED_MATCHES),
    define_answer_metric("ANLS", compute_anls),
    define_answer_metric("relaxed", compute_relaxed_accuracy),
    replace(
        define_answer_metric("EM", compute_exact_match, aliases=("exact_match",)),
        groups=("answers", "choice", "yes-no"),
    ),
    Metric(name="contains", groups=("answers",), compute=_compute_contains),
]
