"""The interval of one run, and the difference between two runs or two groups of runs."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from rprec.analysis.stats.intervals import Interval, Z, compute_score_interval
from rprec.analysis.stats.resampling import MIN_P, Resampler
from rprec.analysis.stats.sample import Sample
from rprec.utils.arrays import Array

_POWER = 0.8
# The sum of the normal quantiles at 0.975 and at _POWER.
_DETECTABLE_STANDARD_ERRORS = 2.8


@dataclass(frozen=True)
class Difference:
    """The run's value minus the base's.

    `min_p` is the smallest p-value that any outcome on this many clusters could give, and `detectable` is the true
    difference that the test finds with 80% power.
    """

    delta: float
    interval: Interval
    p: float
    min_p: float
    detectable: float

    @property
    def standard_error(self) -> float:
        """Taken from the interval, which does not collapse where the sample has no variance."""
        return _get_standard_error(self.interval)


@np.errstate(all="ignore")
def estimate_interval(sample: Sample, resampler: Resampler) -> Interval | None:
    """None where the metric is not finite, or where an unbounded mean has no variance to estimate from."""
    if sample.is_smooth:
        interval = _compute_contrast_interval(sample.value, sample.deviations, [sample], is_difference=False)
    else:
        interval = _compute_percentile_interval(resampler.bootstrap([sample])[0])
    is_degenerate = len(sample) < 2 or (sample.is_smooth and interval.high - interval.low < 1e-9)
    return None if is_degenerate or not np.isfinite(interval).all() else interval


@np.errstate(all="ignore")
def estimate_difference(base: Sample, run: Sample, resampler: Resampler) -> Difference | None:
    """A paired test of two runs on the same clusters. None where the metric is not finite."""
    delta = run.value - base.value
    if base.is_smooth:
        interval = _compute_contrast_interval(delta, run.deviations - base.deviations, [base, run], is_difference=True)
    else:
        base_values, run_values = resampler.bootstrap([base, run])
        interval = _compute_percentile_interval(run_values - base_values)
    if not np.isfinite([delta, *interval]).all():
        return None
    detectable = _DETECTABLE_STANDARD_ERRORS * _get_standard_error(interval)
    return Difference(delta, interval, resampler.compute_p_value(base, run), _get_min_p(base), detectable)


@np.errstate(all="ignore")
def estimate_group_interval(samples: list[Sample], resampler: Resampler) -> Interval | None:
    """The interval of a group's mean, with both the runs and the clusters as random. None for a group of one run."""
    if len(samples) < 2:
        return None
    interval = _estimate_contrast([samples], [1], resampler).interval
    return interval if interval.low < interval.high else None


@np.errstate(all="ignore")
def estimate_group_difference(bases: list[Sample], runs: list[Sample], resampler: Resampler) -> Difference | None:
    """A t-test of two groups' means that counts both the runs and the clusters as random.

    None where a group has one run, whose seed variance is unknown, or where the metric is not finite.
    """
    if min(len(bases), len(runs)) < 2:
        return None
    difference = _estimate_contrast([bases, runs], [-1, 1], resampler)
    return difference if np.isfinite([difference.p, *difference.interval]).all() else None


def _estimate_contrast(groups: list[list[Sample]], signs: list[int], resampler: Resampler) -> Difference:
    """The sum of the groups' means, each times its sign."""
    samples, sizes = [*group for group in groups], np.array([len(group) for group in groups])
    cluster_count = len(samples[0])
    values = [np.array([sample.value for sample in group]) for group in groups]
    errors = np.split(_compute_sampling_errors(samples, resampler), np.cumsum(sizes)[:-1])
    delta = float(np.dot(signs, [group.mean() for group in values]))
    mean_errors = np.dot(signs, [group.mean(axis=0) for group in errors])

    seed_variances = [group.var(ddof=1) for group in values] / sizes
    query_variance = mean_errors @ mean_errors
    # The run-by-cluster residuals are in both the seed variances and the query variance.
    shared_variance = ([group.var(axis=0, ddof=1).sum() for group in errors] / sizes).sum()
    variances = np.append(seed_variances, np.maximum(0, query_variance - min(shared_variance, seed_variances.sum())))
    standard_error = np.sqrt(variances.sum())
    # Satterthwaite's approximation, which is 0 / 0 where nothing varies.
    variance_degrees = np.append(sizes - 1, max(1, cluster_count - 1))
    degrees = np.nan_to_num(standard_error**4 / (variances**2 / variance_degrees).sum(), nan=1)

    margin = float(stdtrit(degrees, 0.975) * standard_error)
    interval = Interval(delta - margin, delta + margin)
    if samples[0].is_smooth:
        # The interval must not collapse on few clusters, so it contains the one that leaves the seeds out.
        deviations = mean_errors * np.sqrt(cluster_count * (cluster_count - 1))
        inner = _compute_contrast_interval(delta, deviations, samples, is_difference=len(groups) > 1)
        interval = Interval(min(interval.low, inner.low), max(interval.high, inner.high))
    detectable = max(
        margin + float(stdtrit(degrees, _POWER) * standard_error),
        _DETECTABLE_STANDARD_ERRORS * _get_standard_error(interval),
    )
    p = float(2 * stdtr(degrees, -abs(delta) / max(standard_error, 1e-12)))
    min_p = _get_min_p(samples[0])
    return Difference(delta, interval, max(p, min_p, MIN_P), min_p, detectable)


def _compute_sampling_errors(samples: list[Sample], resampler: Resampler) -> Array:
    """One row per sample, scaled so that the product of two rows is the covariance of their metrics."""
    count = len(samples[0])
    if samples[0].is_smooth:
        return np.asarray(np.array([sample.deviations for sample in samples]) / np.sqrt(count * max(1, count - 1)))
    values = resampler.bootstrap(samples)
    return np.asarray((values - values.mean(axis=1, keepdims=True)) / np.sqrt(values.shape[1]))


def _compute_contrast_interval(value: float, deviations: Array, samples: list[Sample], is_difference: bool) -> Interval:
    low, high = samples[0].bounds
    bounds = (low - high, high - low) if is_difference else (low, high)
    return compute_score_interval(value, deviations, bounds, min(sample.effective_size for sample in samples))


def _compute_percentile_interval(values: Array) -> Interval:
    return Interval(
        float(np.quantile(values, 0.025, method="lower")), float(np.quantile(values, 0.975, method="higher"))
    )


def _get_standard_error(interval: Interval) -> float:
    return (interval.high - interval.low) / (2 * Z)


def _get_min_p(sample: Sample) -> float:
    """Of the 2^n swaps, the observed one and its mirror image are always as extreme as the observed one."""
    return float(2.0 ** (1 - len(sample)))
