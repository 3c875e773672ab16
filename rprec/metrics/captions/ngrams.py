"""Count the n-grams of a corpus, once for all the metrics that need the counts.

Positions that are grouped by their (n - 1)-gram become grouped by n-gram when they are sorted, stably,
by their next word. That is a radix sort of small integers, and it keeps each group in corpus order:
by image, with the candidate first. So all that BLEU and CIDEr ask is found by comparing neighbours.

An n-gram of two or more words that occurs once in the corpus is left out, and so are its extensions.
They match nothing and all have the highest IDF, so their number is all that a metric needs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rprec.metrics.captions.bleu import MAX_ORDER
from rprec.metrics.captions.corpus import Corpus, Images
from rprec.utils.arrays import mark_changes

# Shards that fit the CPU cache are faster. Finding one takes a pass over the corpus, hence the limit.
_TOKENS_PER_SHARD = 98_304
_MAX_SHARDS = 64
_END_OF_CAPTION = 0
_RADIX_BITS = 16


@dataclass(frozen=True)
class NgramCounts:
    """Some n-grams of one order. A row is an n-gram in a caption; rows are sorted by n-gram and caption."""

    order: int
    ngram: NDArray[np.intp]
    caption: NDArray[np.intp]
    count: NDArray[np.intp]
    # The rows that are not the first of their n-gram in their image.
    repeats: NDArray[np.intp]
    # Pairs of rows: an n-gram in a reference, and the same one in that image's candidate.
    in_reference: NDArray[np.intp]
    in_candidate: NDArray[np.intp]


class NgramCounter:
    """Counts in shards that share no first word, and so no n-gram. Threads may take one each."""

    def __init__(self, corpus: Corpus, images: Images) -> None:
        # An even number, so that neither of two cores is idle during the last one.
        self.shards = range(min(2 * (len(corpus.ids) // (2 * _TOKENS_PER_SHARD) + 1), _MAX_SHARDS))
        self._images = images
        self._shard_of = (np.arange(len(corpus.vocabulary)) % len(self.shards)).astype(np.uint8)[corpus.ids]
        lengths = corpus.lengths
        self._caption_of = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        self._words = corpus.ids.astype(np.min_scalar_type(len(corpus.vocabulary)))
        self._words += 1
        self._next_words = np.roll(self._words, -1)
        self._next_words[corpus.offsets[1:][lengths > 0] - 1] = _END_OF_CAPTION

    def count(self, shard: int) -> Iterator[NgramCounts]:
        starts = np.flatnonzero(self._shard_of == shard)
        captions = self._caption_of.take(starts)
        ngrams = np.zeros(len(starts), np.intp)
        for order in range(1, MAX_ORDER + 1):
            words = (self._words if order == 1 else self._next_words[order - 2 :]).take(starts)
            by_word = _sort_stably(words)[np.count_nonzero(words == _END_OF_CAPTION) :]
            is_new_ngram = mark_changes(words.take(by_word)) | mark_changes(ngrams.take(by_word))
            if order > 1:
                repeated = np.flatnonzero(~(is_new_ngram & np.roll(is_new_ngram, -1)))
                by_word, is_new_ngram = by_word.take(repeated), is_new_ngram.take(repeated)
            if len(by_word) == 0:
                return
            starts, captions = starts.take(by_word), captions.take(by_word)
            ngrams = np.cumsum(is_new_ngram, dtype=np.intp)
            yield self._build_counts(order, ngrams, is_new_ngram, captions)

    def _build_counts(
        self, order: int, ngrams: NDArray[np.intp], is_new_ngram: NDArray[np.bool_], captions: NDArray[np.int32]
    ) -> NgramCounts:
        bounds = np.flatnonzero(np.append(is_new_ngram | mark_changes(captions), True))
        rows, count = bounds[:-1], np.diff(bounds)
        caption = captions.take(rows).astype(np.intp)
        is_first = is_new_ngram.take(rows) | mark_changes(self._images.image_of.take(caption))
        repeats = np.flatnonzero(~is_first)
        firsts = np.maximum.accumulate((repeats - 1) * is_first.take(repeats - 1))
        shared = np.flatnonzero(self._images.is_candidate.take(caption.take(firsts)))
        return NgramCounts(order, ngrams.take(rows), caption, count, repeats, repeats.take(shared), firsts.take(shared))


def _sort_stably(words: NDArray[Any]) -> NDArray[np.intp]:
    # NumPy has a radix sort only for 16 bits or fewer, so wider ids take two rounds.
    order = np.argsort(words.astype(np.uint16, copy=False), kind="stable")
    if words.itemsize * 8 > _RADIX_BITS:
        order = order[np.argsort((words[order] >> _RADIX_BITS).astype(np.uint16), kind="stable")]
    return order
