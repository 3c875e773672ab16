"""CIDEr-D: the clipped cosine of TF-IDF n-gram vectors, with a penalty for a difference in length."""

import numpy as np
from numpy.typing import NDArray

from rprec.metrics.captions.accumulation import Addition
from rprec.metrics.captions.bleu import MAX_ORDER
from rprec.metrics.captions.corpus import Corpus, Images
from rprec.metrics.captions.ngrams import NgramCounts

_LENGTH_SIGMA = 6.0
_SCALE = 10.0


class CiderAccumulator:
    def __init__(self, corpus: Corpus, images: Images) -> None:
        self._images = images
        self._bigrams = np.maximum(corpus.lengths - 1, 0)
        # Each caption's n-grams of orders from 2 on, less those that are counted. The rest are unique in the corpus.
        self._unique_counts = np.maximum(corpus.lengths - np.arange(MAX_ORDER)[:, None], 0)
        self._unique_counts[0] = 0
        logarithms = np.log(np.maximum(np.arange(images.count + 1), 1))
        self._idf_by_frequency = logarithms[-1] - logarithms
        self._squared_norms = np.zeros((MAX_ORDER, len(images.image_of)))
        self._products = np.zeros_like(self._squared_norms)

    def compute_additions(self, counts: NgramCounts) -> list[Addition]:
        weights = self._idf_by_frequency.take(self._count_document_frequencies(counts)).take(counts.ngram)
        weights *= counts.count
        in_reference = weights.take(counts.in_reference)
        products = np.minimum(weights.take(counts.in_candidate), in_reference) * in_reference
        additions = [
            Addition(self._squared_norms[counts.order - 1], counts.caption, np.square(weights, out=weights)),
            Addition(self._products[counts.order - 1], counts.caption.take(counts.in_reference), products),
        ]
        if counts.order > 1:
            additions.append(Addition(self._unique_counts[counts.order - 1], counts.caption, -counts.count))
        return additions

    def compute_scores(self) -> NDArray[np.float64]:
        references, candidates = self._images.references, self._images.paired_candidates
        cosines = np.zeros(len(references))
        squared_norms = self._squared_norms + self._unique_counts * self._idf_by_frequency[1] ** 2
        for squares, products in zip(squared_norms, self._products, strict=True):
            norms = np.sqrt(squares[references] * squares[candidates])
            cosines += products[references] / np.where(norms > 0, norms, 1)
        gaps = self._bigrams[references] - self._bigrams[candidates]
        similarities = cosines / MAX_ORDER * np.exp(-(gaps**2) / (2 * _LENGTH_SIGMA**2))
        return np.asarray(_SCALE * self._images.reduce(np.add, similarities) / self._images.reference_counts)

    def _count_document_frequencies(self, counts: NgramCounts) -> NDArray[np.intp]:
        """For each n-gram, the number of images with a reference that holds it."""
        is_first_reference = ~self._images.is_candidate.take(counts.caption)
        is_first_reference[counts.repeats] = False
        is_first_reference[counts.in_candidate + 1] = True
        return np.bincount(counts.ngram.compress(is_first_reference), minlength=counts.ngram[-1] + 1)
