"""Score raw captions on the metrics asked for."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rprec.errors import InputError, format_examples
from rprec.metrics.captions.accumulation import accumulate_ngrams
from rprec.metrics.captions.bleu import MAX_ORDER, compute_bleu, compute_smooth_bleu
from rprec.metrics.captions.bleu_statistics import BleuAccumulator
from rprec.metrics.captions.cider import CiderAccumulator
from rprec.metrics.captions.corpus import Corpus, Images
from rprec.metrics.captions.encoding import encode, merge_captions, split_joined
from rprec.metrics.captions.meteor import compute_meteor
from rprec.metrics.captions.rouge import compute_rouge_l

_BLEU_ORDERS = {f"BLEU-{order}": order for order in range(1, MAX_ORDER + 1)}
_BLEU_METRICS = (*_BLEU_ORDERS, "BLEU-4-smooth")
_METRICS = (*_BLEU_METRICS, "ROUGE-L", "CIDEr", "METEOR")
_CIDER_OF_ONE_IMAGE = "CIDEr needs at least two images: with one, every n-gram has a weight of zero."

# Each image's value and the corpus's.
_Score = tuple[NDArray[np.float64], float]


@dataclass(frozen=True)
class CaptionScores:
    per_image: dict[str, NDArray[np.float64]]
    corpus: dict[str, float]
    # The reason for each metric that has no value.
    undefined: dict[str, str]
    # One row for each image, in the columns that `compute_bleu` reads.
    bleu_statistics: NDArray[np.int64] | None


def score_captions(
    references: pa.Array,
    reference_images: NDArray[np.integer[Any]],
    candidates: pa.Array,
    metrics: Sequence[str],
    threads: int | None = None,
) -> CaptionScores:
    """Score one candidate for each image.

    `reference_images[i]` is the index in `candidates` of reference i's image, in ascending order.
    `threads` defaults to Arrow's CPU count and has no effect on the result.
    """
    _validate_inputs(references, reference_images, candidates, metrics)
    images = Images(np.bincount(reference_images.astype(np.intp, copy=False)))
    undefined = {"CIDEr": _CIDER_OF_ONE_IMAGE} if "CIDEr" in metrics and images.count == 1 else {}
    requested = [metric for metric in metrics if metric not in undefined]

    with ThreadPoolExecutor(threads or pa.cpu_count()) as pool:
        corpus = encode(merge_captions(references, candidates, images), pool)
        # Counting needs the most memory, and NumPy cannot reuse what Arrow has freed.
        pa.default_memory_pool().release_unused()
        rouge = pool.submit(compute_rouge_l, corpus, images) if "ROUGE-L" in requested else None
        scores, statistics = _compute_ngram_scores(corpus, images, requested, pool)
        if rouge:
            scores["ROUGE-L"] = _with_mean(rouge.result())
    if "METEOR" in requested:
        scores["METEOR"] = compute_meteor(corpus, images)

    return CaptionScores(
        per_image={metric: scores[metric][0] for metric in requested},
        corpus={metric: scores[metric][1] for metric in requested},
        undefined=undefined,
        bleu_statistics=statistics if _BLEU_ORDERS.keys() & requested else None,
    )


def _compute_ngram_scores(
    corpus: Corpus, images: Images, metrics: list[str], pool: Executor
) -> tuple[dict[str, _Score], NDArray[np.int64] | None]:
    needs_bleu = any(metric in _BLEU_METRICS for metric in metrics)
    if not needs_bleu and "CIDEr" not in metrics:
        return {}, None
    corpus = split_joined(corpus)
    bleu = BleuAccumulator(corpus, images) if needs_bleu else None
    cider = CiderAccumulator(corpus, images) if "CIDEr" in metrics else None
    accumulate_ngrams(corpus, images, [accumulator for accumulator in (bleu, cider) if accumulator], pool)

    scores = {"CIDEr": _with_mean(cider.compute_scores())} if cider else {}
    if not bleu:
        return scores, None
    statistics = bleu.compute_statistics()
    scores |= {metric: _compute_bleu_score(metric, statistics) for metric in metrics if metric in _BLEU_METRICS}
    return scores, statistics


def _compute_bleu_score(metric: str, statistics: NDArray[np.int64]) -> _Score:
    if metric not in _BLEU_ORDERS:
        return _with_mean(compute_smooth_bleu(statistics))
    order = _BLEU_ORDERS[metric]
    return compute_bleu(statistics, order), float(compute_bleu(statistics.sum(axis=0), order))


def _with_mean(per_image: NDArray[np.float64]) -> _Score:
    return per_image, float(per_image.mean())


def _validate_inputs(
    references: pa.Array, reference_images: NDArray[Any], candidates: pa.Array, metrics: Sequence[str]
) -> None:
    if unknown := [metric for metric in metrics if metric not in _METRICS]:
        raise InputError(f"Not a caption metric: {format_examples(unknown)}. Choose from {', '.join(_METRICS)}.")
    if len(candidates) == 0:
        raise InputError("There are no captions to score.")
    if references.null_count or candidates.null_count:
        raise InputError("A caption is null. Use the empty string for a caption with no text.")
    if len(reference_images) != len(references):
        raise InputError("reference_images must have one entry for each reference.")
    steps = np.diff(reference_images.astype(np.intp, copy=False), prepend=-1, append=len(candidates))
    if steps[0] != 1 or steps[-1] != 1 or steps.min() < 0 or steps.max() > 1:
        raise InputError("reference_images must be sorted and give every candidate at least one reference.")
