"""ROUGE-L: an F-measure of the longest common subsequence."""

import sys
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

from rprec.metrics.captions.corpus import Corpus, Images

_RECALL_WEIGHT = 1.2**2
# RapidFuzz holds the GIL while it reads its arguments, so one large call would stall the threads that count n-grams.
_IMAGES_PER_BLOCK = 512


def compute_rouge_l(corpus: Corpus, images: Images) -> NDArray[np.float64]:
    bounds = [*images.candidates[::_IMAGES_PER_BLOCK], len(images.image_of)]
    common = np.concatenate([_compute_lcs_lengths(corpus, images, start, stop) for start, stop in pairwise(bounds)])
    lengths = np.maximum(corpus.lengths, 1)
    precision = images.reduce(np.maximum, common) / lengths[images.candidates]
    recall = images.reduce(np.maximum, common / lengths[images.references])
    weighted = recall + _RECALL_WEIGHT * precision
    return np.asarray((1 + _RECALL_WEIGHT) * precision * recall / np.where(weighted > 0, weighted, 1))


def _compute_lcs_lengths(corpus: Corpus, images: Images, start: int, stop: int) -> NDArray[np.int32]:
    """For each reference among the captions from `start` to `stop`, which are those of whole images."""
    captions = _to_sequences(corpus, corpus.offsets[start : stop + 1])
    pairs = slice(*np.searchsorted(images.references, [start, stop]))
    candidates, references = (captions[rows[pairs] - start] for rows in (images.paired_candidates, images.references))
    return np.asarray(cpdist(candidates, references, scorer=LCSseq.similarity))


def _to_sequences(corpus: Corpus, offsets: NDArray[np.intp]) -> NDArray[np.object_]:
    """Each caption as RapidFuzz reads it fastest: a character for each token, while Unicode has enough."""
    captions: list[str] | list[list[int]]
    if len(corpus.vocabulary) < sys.maxunicode:
        characters = np.insert(corpus.ids[offsets[0] : offsets[-1]] + 1, offsets[1:-1] - offsets[0], 0)
        captions = str(characters.astype("<i4", copy=False).data, "utf-32-le", "surrogatepass").split("\0")
    else:
        captions = [corpus.ids[start:end].tolist() for start, end in pairwise(offsets.tolist())]
    return np.fromiter(captions, np.object_, len(captions))
