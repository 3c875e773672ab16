"""Metrics of image-caption matching. The inputs are scores of shape (examples, images, captions).

Image i belongs to caption i. Comparisons are strict, so a tie is wrong, and so is the NaN of a missing example.
"""

import numpy as np

from rprec.metrics.base import Metric, UndefinedMetricError
from rprec.utils.arrays import Array

CHANCE_LEVELS = {"text-score": 1 / 4, "image-score": 1 / 4, "group-score": 1 / 6, "accuracy": 1 / 2}


def _compute_text_score(scores: Array) -> Array:
    _check_image_count(scores, 2)
    return np.asarray((scores[:, 0, 0] > scores[:, 0, 1]) & (scores[:, 1, 1] > scores[:, 1, 0]))


def _compute_image_score(scores: Array) -> Array:
    _check_image_count(scores, 2)
    return _compute_text_score(scores.swapaxes(1, 2))


def _compute_group_score(scores: Array) -> Array:
    return np.asarray(_compute_text_score(scores) & _compute_image_score(scores))


def _compute_accuracy(scores: Array) -> Array:
    _check_image_count(scores, 1)
    return np.asarray(scores[:, 0, 0] > scores[:, 0, 1])


def _check_image_count(scores: Array, image_count: int) -> None:
    if scores.shape[1] != image_count:
        raise UndefinedMetricError(f"it is for examples with {'two images' if image_count == 2 else 'one image'}")


METRICS = [
    Metric(name="text-score", groups=("matching",), compute=_compute_text_score),
    Metric(name="image-score", groups=("matching",), compute=_compute_image_score),
    Metric(name="group-score", groups=("matching",), compute=_compute_group_score),
    Metric(name="accuracy", groups=("matching",), compute=_compute_accuracy, aliases=("acc",)),
]
