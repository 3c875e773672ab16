"""Each image's row of BLEU statistics."""

import numpy as np
from numpy.typing import NDArray

from rprec.metrics.captions.accumulation import Addition
from rprec.metrics.captions.bleu import LENGTH, MATCHES, MAX_ORDER, NGRAMS, REFERENCE_LENGTH
from rprec.metrics.captions.corpus import Corpus, Images
from rprec.metrics.captions.ngrams import NgramCounts
from rprec.utils.arrays import mark_changes


class BleuAccumulator:
    def __init__(self, corpus: Corpus, images: Images) -> None:
        self._lengths = corpus.lengths
        self._images = images
        self._matches = np.zeros((MAX_ORDER, images.count), np.int64)

    def compute_additions(self, counts: NgramCounts) -> list[Addition]:
        """A candidate's n-gram matches as often as it occurs in any one reference, at most."""
        starts = np.flatnonzero(mark_changes(counts.in_candidate))
        rows = counts.in_candidate[starts]
        max_reference_counts = np.maximum.reduceat(counts.count[counts.in_reference], starts)
        matches = np.minimum(counts.count[rows], max_reference_counts)
        images = self._images.image_of[counts.caption[rows]]
        return [Addition(self._matches[counts.order - 1], images, matches)]

    def compute_statistics(self) -> NDArray[np.int64]:
        lengths = self._lengths[self._images.candidates]
        statistics = np.empty((self._images.count, NGRAMS.stop), np.int64)
        statistics[:, LENGTH] = lengths
        statistics[:, REFERENCE_LENGTH] = lengths + self._find_length_differences()
        statistics[:, MATCHES] = self._matches.T
        statistics[:, NGRAMS] = np.maximum(lengths[:, None] - np.arange(MAX_ORDER), 0)
        return statistics

    def _find_length_differences(self) -> NDArray[np.intp]:
        gaps = self._lengths[self._images.references] - self._lengths[self._images.paired_candidates]
        # The lowest bit marks a longer reference, which so loses a tie.
        distances, is_longer = np.divmod(self._images.reduce(np.minimum, 2 * np.abs(gaps) + (gaps > 0)), 2)
        return np.asarray(np.where(is_longer, distances, -distances))
