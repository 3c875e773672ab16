"""Captions as integer tokens in one flat array, and which image each caption belongs to."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Corpus:
    """Caption i is `ids[offsets[i]:offsets[i + 1]]`, and an id is an index into `vocabulary`."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.intp]
    vocabulary: Sequence[Any]

    @classmethod
    def from_tokens(cls, captions: Sequence[Sequence[Hashable]]) -> Self:
        tokens = list(chain.from_iterable(captions))
        vocabulary = list(dict.fromkeys(tokens))
        id_of = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
        ids = np.fromiter(map(id_of.__getitem__, tokens), np.int32, len(tokens))
        return cls(ids, compute_offsets(np.fromiter(map(len, captions), np.intp, len(captions))), vocabulary)

    @property
    def lengths(self) -> NDArray[np.intp]:
        return np.diff(self.offsets)

    def to_tokens(self) -> Iterable[list[Any]]:
        for start, end in pairwise(self.offsets.tolist()):
            yield [self.vocabulary[token] for token in self.ids[start:end].tolist()]

    def replace_tokens(self, replacements: Corpus) -> Corpus:
        """Put caption i of `replacements` in the place of every token i."""
        sizes = replacements.lengths
        firsts = np.append(replacements.ids, np.int32(0))[replacements.offsets[:-1]]
        # Nearly every token is replaced by exactly one, so only the others need index arithmetic.
        is_uneven = (sizes != 1)[self.ids]
        uneven = np.flatnonzero(is_uneven)
        uneven_ids = self.ids[uneven]
        uneven_sizes = sizes[uneven_ids]
        shifts = compute_offsets(uneven_sizes - 1)
        inserted = concatenate_ranges(uneven + shifts[:-1], uneven_sizes)

        ids = np.empty(len(self.ids) + shifts[-1], np.int32)
        is_even = np.ones(len(ids), np.bool_)
        is_even[inserted] = False
        ids[is_even] = firsts[self.ids[~is_uneven]]
        ids[inserted] = replacements.ids[concatenate_ranges(replacements.offsets[uneven_ids], uneven_sizes)]
        offsets = self.offsets + shifts[np.searchsorted(uneven, self.offsets)]
        return Corpus(ids, offsets, replacements.vocabulary)


class Images:
    """The order of a corpus that is scored: each image's candidate, then its references."""

    def __init__(self, reference_counts: NDArray[np.intp]) -> None:
        self.count = len(reference_counts)
        self.reference_counts = reference_counts
        # For each image, the number of its candidate among all captions.
        self.candidates = compute_offsets(reference_counts + 1)[:-1]
        # For each caption.
        self.image_of = np.repeat(np.arange(self.count, dtype=np.int32), reference_counts + 1)
        self.is_candidate = np.zeros(len(self.image_of), np.bool_)
        self.is_candidate[self.candidates] = True
        # For each reference, its own number and its candidate's.
        self.references = np.flatnonzero(~self.is_candidate)
        self.paired_candidates = np.repeat(self.candidates, reference_counts)
        self._first_references = compute_offsets(reference_counts)[:-1]

    def reduce(self, operation: np.ufunc, per_reference: NDArray[Any]) -> NDArray[Any]:
        """One value for each image from one for each reference."""
        return operation.reduceat(per_reference, self._first_references)


def compute_offsets(sizes: NDArray[np.intp]) -> NDArray[np.intp]:
    """Where each of consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.intp)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def concatenate_ranges(starts: NDArray[np.intp], sizes: NDArray[np.intp]) -> NDArray[np.intp]:
    """Every `arange(start, start + size)`, concatenated."""
    offsets = compute_offsets(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])
