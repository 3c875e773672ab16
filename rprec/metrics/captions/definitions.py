"""The built-in caption metrics, which share one tokenization."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow.compute as pc

from rprec.metrics.aggregations import CORPUS_VALUE, AdditiveForm, Aggregation, make_corpus_statistics
from rprec.metrics.base import Metric, TextInputs, UndefinedMetricError
from rprec.metrics.captions.bleu import MATCHES, MAX_ORDER, compute_bleu
from rprec.utils.arrays import Array, to_numpy

# Lazy, so that reading stored scores does not wait for the tokenizer and RapidFuzz.
lazy from rprec.metrics.captions.scoring import CaptionScores, score_captions


@dataclass(frozen=True)
class CaptionInputs(TextInputs):
    """`metrics` are all that were requested, so that they are computed in one pass."""

    metrics: list[Metric]
    threads: int | None

    @cached_property
    def scores(self) -> CaptionScores:
        names = [metric.name for metric in self.metrics if metric in METRICS]
        images = to_numpy(pc.list_parent_indices(self.references))
        return score_captions(self.references.flatten(), images, self.predictions.fill_null(""), names, self.threads)


class CorpusBleu(Aggregation):
    """Columns 1 to 10 are BLEU's counts, and `parameter` is its order."""

    name = "bleu"

    def aggregate(self, statistics: Array) -> float:
        return float(self._evaluate(statistics[:, 1:].sum(axis=0)))

    def get_query_values(self, statistics: Array) -> Array:
        """0 where an order has no match. What pycocoevalcap gives there comes from its epsilon alone."""
        matches = statistics[:, 1:][:, MATCHES][:, : self.parameter]
        return np.where(matches.all(axis=1), statistics[:, 0], 0.0)

    def to_additive_form(self, statistics: list[Array], cluster_count: int) -> AdditiveForm:
        return AdditiveForm([matrix[:, 1:] for matrix in statistics], self._evaluate)

    def _evaluate(self, sums: Array) -> Array:
        return compute_bleu(sums, self.parameter or MAX_ORDER)


def _get_values(name: str, inputs: CaptionInputs) -> Array:
    if name in inputs.scores.undefined:
        raise UndefinedMetricError(inputs.scores.undefined[name])
    return inputs.scores.per_image[name]


def _get_bleu_statistics(name: str, inputs: CaptionInputs) -> Array:
    assert inputs.scores.bleu_statistics is not None
    return np.column_stack([_get_values(name, inputs), inputs.scores.bleu_statistics])


def _get_meteor_statistics(inputs: CaptionInputs) -> Array:
    return make_corpus_statistics(_get_values("METEOR", inputs), inputs.scores.corpus["METEOR"])


_make_metric = partial(Metric, groups=("captions",), perfect_value=None)

METRICS = [
    *(
        _make_metric(
            name=f"BLEU-{order}",
            compute=partial(_get_bleu_statistics, f"BLEU-{order}"),
            aggregation=CorpusBleu(order),
            shared_statistics="BLEU",
            aliases=("BLEU",) if order == MAX_ORDER else (),
        )
        for order in range(1, MAX_ORDER + 1)
    ),
    _make_metric(name="BLEU-4-smooth", compute=partial(_get_values, "BLEU-4-smooth")),
    _make_metric(name="ROUGE-L", compute=partial(_get_values, "ROUGE-L")),
    _make_metric(name="CIDEr", compute=partial(_get_values, "CIDEr"), bounds=(0.0, 10.0), aliases=("CIDEr-D",)),
    _make_metric(name="METEOR", compute=_get_meteor_statistics, aggregation=CORPUS_VALUE),
]
