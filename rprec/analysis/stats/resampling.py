"""Resampling by random halves of the clusters.

The metric on a random half varies as it would on a new sample (the double-or-nothing bootstrap), and swapping two
runs on a random half is a permutation test.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from rprec.analysis.stats.corrections import SIGNIFICANCE_LEVEL
from rprec.analysis.stats.sample import Sample
from rprec.errors import InputError, format_option
from rprec.utils.arrays import Array

MAX_RESAMPLES = 1_000_000
# From this effective number of differing clusters, the normal approximation is within the Monte Carlo error.
MIN_NORMAL_CLUSTERS = 30
# A tail probability can underflow, and a p-value is never 0.
MIN_P = 1e-300
_CHUNK_SIZE = 1 << 19
_CHUNK_WIDTH = 2048
_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Resampler:
    resamples: int = 10_000
    seed: int = 0

    def __post_init__(self) -> None:
        if not 100 <= self.resamples <= MAX_RESAMPLES:
            raise InputError(
                f"{format_option('resamples')} must be from 100 to {MAX_RESAMPLES:,}, not {self.resamples}."
            )
        if self.seed < 0:
            raise InputError(f"{format_option('seed')} must be 0 or more, not {self.seed}.")

    def scale_to_tests(self, test_count: int) -> Resampler:
        """With enough resamples that a p-value can stay significant after a correction for `test_count` tests."""
        required = min(MAX_RESAMPLES, round(2 * test_count / SIGNIFICANCE_LEVEL))
        return replace(self, resamples=max(self.resamples, required))

    def bootstrap(self, samples: list[Sample]) -> Array:
        """Each sample's metric on the same non-empty halves, with one row per sample."""
        halves = self._sum_halves(np.column_stack([sample.sums for sample in samples]))
        parts = np.split(halves[halves.any(axis=1)], len(samples), axis=1)
        return np.array([sample.aggregate(part) for sample, part in zip(samples, parts, strict=True)])

    def compute_p_value(self, base: Sample, run: Sample) -> float:
        """The two-sided p-value of the paired permutation test."""
        changes = run.sums - base.sums
        # Swapping a cluster on which the runs agree changes nothing.
        changes = changes[changes.any(axis=1)]
        observed = abs(run.value - base.value) - _TOLERANCE
        if observed <= 0:
            return 1.0

        def compute_swapped_delta(swapped_sums: Array) -> Array:
            return np.asarray(run.aggregate(run.totals - swapped_sums) - base.aggregate(base.totals + swapped_sums))

        if base.is_smooth:
            effects = np.abs(compute_swapped_delta(changes) - (run.value - base.value)) / 2
            variance = (effects**2).sum()
            if variance**2 > MIN_NORMAL_CLUSTERS * np.square(effects**2).sum():
                # The smallest effect is the continuity correction, which matters for 0/1 values.
                z = max(0, observed - effects.min()) / math.sqrt(variance)
                return max(math.erfc(z / math.sqrt(2)), MIN_P)
        deltas = compute_swapped_delta(self._sum_halves(changes))
        # A random sample of the swaps also counts the observed one, so that p is never 0.
        extra = not self._is_exhaustive(len(changes))
        return (np.count_nonzero(~(np.abs(deltas) < observed)) + extra) / (len(deltas) + extra)

    def _is_exhaustive(self, cluster_count: int) -> bool:
        return cluster_count < self.resamples.bit_length()

    def _sum_halves(self, sums: Array) -> Array:
        """The column sums of each half: of every subset if there are few enough, and else of random ones."""
        cluster_count = len(sums)
        if self._is_exhaustive(cluster_count):
            return np.asarray(((np.arange(1 << cluster_count)[:, None] >> np.arange(cluster_count)) & 1) @ sums)
        bit_generator = np.random.default_rng(self.seed).bit_generator
        halves = np.zeros((self.resamples, sums.shape[1]))
        width = min(cluster_count, _CHUNK_WIDTH)
        height = min(self.resamples, _CHUNK_SIZE // width)
        buffer = np.empty(height * width)
        for first_cluster in range(0, cluster_count, width):
            chunk = sums[first_cluster : first_cluster + width]
            for first_half in range(0, self.resamples, height):
                target = halves[first_half : first_half + height]
                size = len(target) * len(chunk)
                buffer[:size] = np.unpackbits(bit_generator.random_raw(size // 64 + 1).view(np.uint8), count=size)
                target += buffer[:size].reshape(len(target), -1) @ chunk
        return halves


DEFAULT_RESAMPLER = Resampler()
