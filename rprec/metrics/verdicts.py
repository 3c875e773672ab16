"""Metrics of answers that are right or wrong once extracted: multiple-choice and yes/no questions."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from rprec.core.benchmarks import MME_COGNITION, MME_PERCEPTION
from rprec.metrics.aggregations import RATIO_OF_SUMS, make_ratio_statistics
from rprec.metrics.answers.definitions import AnswerInputs
from rprec.metrics.base import Metric, UndefinedMetricError
from rprec.utils.arrays import Array


@dataclass(frozen=True, kw_only=True)
class VerdictInputs(AnswerInputs):
    """One element a question. `extracted` is None where the text was not parsed, and `expected` the reference.

    `groups` joins the rotations of a question, or the questions about an image. It and `categories` are empty
    texts where a question has none.
    """

    query_keys: Array
    extracted: Array
    is_correct: Array
    expected: Array
    groups: Array
    categories: Array

    @property
    def is_unparsed(self) -> Array:
        return np.asarray(np.equal(self.extracted, np.array(None)))

    def count_by_group(self) -> tuple[Array, Array]:
        """For each question, the size of its group and the number of correct answers in it."""
        _, codes, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        return sizes[codes], np.bincount(codes, self.is_correct)[codes]


def _compute_circular_accuracy(inputs: VerdictInputs) -> Array:
    """The rotations of a question share a weight of 1."""
    if not inputs.groups.all():
        raise UndefinedMetricError("the dataset has no rotations of its questions")
    sizes, correct_counts = inputs.count_by_group()
    return make_ratio_statistics(inputs.is_correct, (correct_counts == sizes) / sizes, 1 / sizes)


def _compute_f_measure(predicted_weight: float, inputs: VerdictInputs) -> Array:
    """True positives over a weighted mean of the predicted and the actual positives."""
    is_predicted, is_actual = inputs.extracted == "yes", inputs.expected == "yes"
    denominators = predicted_weight * is_predicted + (1 - predicted_weight) * is_actual
    return make_ratio_statistics(inputs.is_correct, is_predicted & is_actual, denominators)


def _compute_mme_score(subtasks: Collection[str], inputs: VerdictInputs) -> Array:
    """Each subtask is a stratum. Questions of other subtasks have no weight."""
    is_in_subtask = np.array([inputs.categories == subtask for subtask in subtasks])
    is_counted = is_in_subtask.any(axis=0)
    if not is_counted.any() or not inputs.groups.all():
        raise UndefinedMetricError("the questions lack the images or the categories of these MME subtasks")
    sizes, correct_counts = inputs.count_by_group()
    points = 100.0 * inputs.is_correct + 100.0 * ((correct_counts == sizes) & (sizes > 1))
    return make_ratio_statistics(inputs.is_correct, points * is_counted, is_counted, is_in_subtask.argmax(axis=0))


METRICS = [
    Metric(name="accuracy", groups=("choice", "yes-no"), compute=lambda inputs: inputs.is_correct, aliases=("acc",)),
    Metric(name="circular-accuracy", groups=("choice",), compute=_compute_circular_accuracy, aggregation=RATIO_OF_SUMS),
    Metric(
        name="unparsed",
        groups=("choice", "yes-no"),
        compute=lambda inputs: inputs.is_unparsed,
        lower_is_better=True,
        is_diagnostic=True,
        perfect_value=0.0,
    ),
    *(
        Metric(name=name, groups=("yes-no",), compute=partial(_compute_f_measure, weight), aggregation=RATIO_OF_SUMS)
        for name, weight in (("precision", 1.0), ("recall", 0.0), ("F1", 0.5))
    ),
    Metric(
        name="yes-ratio",
        groups=("yes-no",),
        compute=lambda inputs: inputs.extracted == "yes",
        has_direction=False,
        perfect_value=None,
    ),
    *(
        Metric(
            name=name,
            groups=("yes-no",),
            compute=partial(_compute_mme_score, subtasks),
            aggregation=RATIO_OF_SUMS,
            bounds=(0.0, 200.0 * len(subtasks)),
        )
        for name, subtasks in (("MME-perception", MME_PERCEPTION), ("MME-cognition", MME_COGNITION))
    ),
]
