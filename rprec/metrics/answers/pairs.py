"""Answers as integer codes, so that text is processed once for each distinct answer."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rprec.errors import InputError
from rprec.metrics.answers.normalization import find_unchanged
from rprec.utils.arrays import combine_chunks, to_numpy

type Scores = NDArray[np.float64]
type Codes = NDArray[np.int32]
# It must not change the answers that `find_unchanged` finds.
type Normalizer = Callable[[str], str]


class AnswerPairs:
    """One pair for each human answer: that answer and the prediction for its question.

    `predicted` and `expected` hold each pair's two indices into `texts`. A question's pairs are adjacent.
    """

    def __init__(self, predictions: pa.Array, references: pa.ListArray) -> None:
        predictions, references = combine_chunks(predictions), combine_chunks(references)
        human_answers = references.flatten()
        if predictions.null_count or references.null_count or human_answers.null_count:
            raise InputError("A prediction or a reference answer is null.")
        self.reference_counts = to_numpy(references.value_lengths())
        if not self.reference_counts.all():
            raise InputError(f"The question in row {self.reference_counts.argmin()} has no reference answer.")
        self._starts = np.cumsum(self.reference_counts) - self.reference_counts

        # The chunks of one encoded array share a dictionary.
        both = pa.chunked_array([predictions.cast(human_answers.type), human_answers])
        predicted, expected = both.dictionary_encode().chunks
        self._dictionary = expected.dictionary
        self.predicted: Codes = np.repeat(to_numpy(predicted.indices), self.reference_counts)
        self.expected: Codes = to_numpy(expected.indices)
        self._cleaned_codes: dict[Normalizer, Codes] = {}

    @cached_property
    def texts(self) -> list[str]:
        return list(self._dictionary.to_pylist())

    def match(self, clean: Normalizer) -> NDArray[np.bool_]:
        """For each pair, whether its two answers are the same once cleaned."""
        codes = self._get_codes(clean)
        same: NDArray[np.bool_] = codes.take(self.predicted) == codes.take(self.expected)
        return same

    def is_unanimous(self, clean: Normalizer) -> NDArray[np.bool_]:
        """For each question, whether all its human answers are the same once cleaned."""
        codes = self._get_codes(clean).take(self.expected)
        same: NDArray[np.bool_] = self.reduce_max(codes) == np.minimum.reduceat(codes, self._starts)
        return same

    def count(self, matches: NDArray[np.bool_]) -> NDArray[np.int32]:
        """For each question, how many of its pairs match."""
        return np.add.reduceat(matches, self._starts, dtype=np.int32)

    def reduce_max(self, values: NDArray[Any]) -> Scores:
        """For each question, the greatest value of its pairs."""
        return np.maximum.reduceat(values, self._starts).astype(np.float64)

    def _get_codes(self, clean: Normalizer) -> Codes:
        """For each text, a code that is equal for texts with one normalized form."""
        if clean not in self._cleaned_codes:
            needs_cleaning = pa.array(~find_unchanged(self._dictionary))
            cleaned = pa.array(map(clean, self._dictionary.filter(needs_cleaning).to_pylist()), self._dictionary.type)
            texts = pc.replace_with_mask(self._dictionary, needs_cleaning, cleaned)
            self._cleaned_codes[clean] = to_numpy(texts.dictionary_encode().indices)
        return self._cleaned_codes[clean]
