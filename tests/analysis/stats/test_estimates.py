"""Seeded simulations and reference values for the intervals and tests."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
from scipy import optimize, stats

from rprec.analysis.stats.corrections import adjust_benjamini_hochberg, adjust_holm
from rprec.analysis.stats.estimates import estimate_difference, estimate_group_difference, estimate_interval
from rprec.analysis.stats.resampling import Resampler
from rprec.analysis.stats.sample import UNBOUNDED, Sample

RESAMPLER = Resampler()
FAST_RESAMPLER = Resampler(resamples=1000)


def make_sample(values, bounds=(0, 1), is_smooth=True):
    """The mean of `values`, whose rows are the clusters."""
    values = np.asarray(values, float).reshape(len(values), -1)
    weights = np.full(len(values), values.shape[1])
    sums = np.column_stack([values.sum(axis=1), weights])
    return Sample(sums, lambda totals: totals[..., 0] / totals[..., 1], weights, bounds, is_smooth)


def estimate_binomial_interval(successes, size):
    return estimate_interval(make_sample(np.arange(size) < successes), RESAMPLER)


@cache
def estimate_paired_interval(wins, losses, size):
    indexes = np.arange(size)
    base, run = make_sample(indexes < losses), make_sample(indexes >= size - wins)
    return estimate_difference(base, run, Resampler(resamples=100)).interval


def draw_hits(generator, image_count=200, lift=0.0):
    """Five captions per image. An image has one difficulty for both runs, and a random effect for each run."""
    difficulty = generator.normal(size=(image_count, 1))
    return [
        difficulty + generator.normal(size=(image_count, 1)) + generator.normal(size=(image_count, 5)) + shift > 0
        for shift in (0, lift)
    ]


def draw_group(generator, difficulty, run_count, seed_std, accuracy=0.5):
    """Runs that agree on most queries. `difficulty` is standard normal, and `seed_std` is in units of accuracy."""
    thresholds = stats.norm.ppf(accuracy + seed_std * generator.normal(size=(run_count, 1)))
    hits = 0.8 * difficulty + 0.6 * generator.normal(size=(run_count, len(difficulty))) < thresholds
    return [make_sample(row) for row in hits]


@pytest.mark.parametrize(("successes", "size"), [(5, 5), (0, 20), (10, 20), (30, 50), (700, 1000)])
def test_the_interval_of_an_accuracy_is_wilsons(successes, size):
    expected = stats.binomtest(successes, size).proportion_ci(method="wilson")
    assert estimate_binomial_interval(successes, size) == pytest.approx(tuple(expected), abs=1e-9)


def test_identical_queries_of_a_cluster_count_once():
    values = np.repeat(np.arange(30)[:, None] < 18, 5, axis=1)
    expected = stats.binomtest(18, 30).proportion_ci(method="wilson")
    assert estimate_interval(make_sample(values), RESAMPLER) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("wins", "losses", "size"), [(0, 0, 20), (3, 0, 20), (4, 2, 30), (40, 25, 200)])
def test_the_paired_interval_of_accuracies_is_tangos(wins, losses, size):
    def compute_z(delta):
        linear = -wins - losses + (2 * size - wins + losses) * delta
        loss_rate = (np.sqrt(linear**2 + 8 * size * losses * delta * (1 - delta)) - linear) / (4 * size)
        return (wins - losses - size * delta) / np.sqrt(size * (2 * loss_rate + delta * (1 - delta)))

    observed, z = (wins - losses) / size, stats.norm.ppf(0.975)
    low = optimize.brentq(lambda delta: compute_z(delta) - z, -0.999, observed - 1e-9)
    high = optimize.brentq(lambda delta: compute_z(delta) + z, observed + 1e-9, 0.999)
    assert estimate_paired_interval(wins, losses, size) == pytest.approx((low, high), abs=1e-8)


@pytest.mark.parametrize("size", [20, 23, 27, 35, 50, 200])
def test_exact_coverage_is_at_least_90_percent_at_every_accuracy(size):
    low, high = np.array([estimate_binomial_interval(successes, size) for successes in range(size + 1)]).T
    accuracies = np.linspace(0.001, 0.999, 999)[:, None]
    probabilities = stats.binom.pmf(np.arange(size + 1), size, accuracies)
    assert (probabilities * ((low <= accuracies) & (accuracies <= high))).sum(axis=1).min() >= 0.9


@pytest.mark.parametrize("size", [20, 27, 50, 200])
@pytest.mark.parametrize(("win_rate", "loss_rate"), [(0.049, 0.019), (0.03, 0), (0.1, 0.1), (0.3, 0.05)])
def test_paired_coverage_is_at_least_90_percent(size, win_rate, loss_rate):
    draws = np.random.default_rng(size).multinomial(size, [win_rate, loss_rate, 1 - win_rate - loss_rate], 1000)
    covered_count = 0
    for (wins, losses, _), count in Counter(map(tuple, draws)).items():
        low, high = estimate_paired_interval(wins, losses, size)
        covered_count += count * (low <= win_rate - loss_rate <= high)
    assert covered_count >= 900


@pytest.mark.parametrize(
    ("draw_values", "mean", "bounds"),
    [
        (lambda generator: np.where(generator.random(20) < 0.02, 1, 0.01), 0.0298, (0, 1)),
        (lambda generator: generator.random((20, 5)) < generator.beta(0.1, 1.9, (20, 1)), 0.05, (0, 1)),
        (lambda generator: generator.normal(3, 2, 20), 3, UNBOUNDED),
    ],
    ids=["graded with rare hits", "clustered", "unbounded"],
)
def test_coverage_on_20_clusters_is_at_least_90_percent(draw_values, mean, bounds):
    generator = np.random.default_rng(0)
    intervals = [estimate_interval(make_sample(draw_values(generator), bounds), RESAMPLER) for _ in range(500)]
    assert np.mean([low <= mean <= high for low, high in intervals]) >= 0.9


def test_with_no_difference_five_percent_are_significant_and_intervals_cover():
    generator = np.random.default_rng(0)
    significant_count = covered_count = unclustered_count = 0
    for _ in range(1000):
        base, run = draw_hits(generator)
        difference = estimate_difference(make_sample(base), make_sample(run), FAST_RESAMPLER)
        significant_count += difference.p < 0.05
        covered_count += difference.interval.low <= 0 <= difference.interval.high
        deltas = run.ravel() * 1.0 - base.ravel()
        unclustered_count += abs(deltas.mean()) > 1.96 * deltas.std() / np.sqrt(deltas.size)
    assert 30 <= significant_count <= 70
    assert 930 <= covered_count <= 970
    # The captions are correlated enough that a test which ignores their images is wrong.
    assert unclustered_count > 100


@pytest.mark.parametrize("is_smooth", [True, False])
def test_a_known_difference_is_found_and_covered(is_smooth):
    base, run = (make_sample(hits, is_smooth=is_smooth) for hits in draw_hits(np.random.default_rng(1), 1000, 0.3))
    difference = estimate_difference(base, run, RESAMPLER)
    assert difference.p < 0.001
    assert 0 < difference.interval.low < stats.norm.cdf(0.3 / np.sqrt(3)) - 0.5 < difference.interval.high


@pytest.mark.parametrize(("size", "tolerance"), [(8, 1e-12), (40, 0.02), (1000, 0.02)])
def test_p_of_graded_values_is_scipys(size, tolerance):
    generator = np.random.default_rng(size)
    base = generator.random(size)
    run = base + generator.normal(1.2 / np.sqrt(size), 1, size)
    expected = stats.permutation_test((run - base,), np.mean, permutation_type="samples", n_resamples=3999, rng=0)
    difference = estimate_difference(make_sample(base, UNBOUNDED), make_sample(run, UNBOUNDED), RESAMPLER)
    assert difference.p == pytest.approx(expected.pvalue, abs=tolerance)


@pytest.mark.parametrize(
    ("wins", "losses", "tolerance"), [(9, 2, 1e-12), (16, 8, 0.01), (22, 10, 0.002), (65, 45, 0.001)]
)
def test_p_of_accuracies_is_mcnemars(wins, losses, tolerance):
    indexes = np.arange(500)
    difference = estimate_difference(make_sample(indexes < losses), make_sample(indexes >= 500 - wins), RESAMPLER)
    assert difference.p == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, abs=tolerance)


def test_the_detectable_difference_is_found_four_times_in_five():
    generator = np.random.default_rng(0)
    base = make_sample(np.zeros(500), UNBOUNDED)

    def estimate_shift(shift):
        return estimate_difference(base, make_sample(generator.normal(shift, 1, 500), UNBOUNDED), FAST_RESAMPLER)

    detectable = np.mean([estimate_shift(0).detectable for _ in range(20)])
    assert np.mean([estimate_shift(detectable).p < 0.05 for _ in range(400)]) == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(("run_count", "seed_std"), [(3, 0), (2, 0.015), (3, 0.03), (5, 0.05)])
def test_at_most_six_percent_of_equal_groups_are_significant(run_count, seed_std):
    generator = np.random.default_rng(0)
    significant_count = 0
    for _ in range(1000):
        difficulty = generator.normal(size=300)
        groups = [draw_group(generator, difficulty, run_count, seed_std) for _ in range(2)]
        significant_count += estimate_group_difference(*groups, RESAMPLER).p < 0.05
    assert significant_count <= 60


def test_a_difference_between_groups_is_found():
    generator = np.random.default_rng(0)
    difficulty = generator.normal(size=1000)
    groups = [draw_group(generator, difficulty, 3, 0.01, accuracy) for accuracy in (0.5, 0.6)]
    difference = estimate_group_difference(*groups, RESAMPLER)
    assert difference.p < 0.01
    assert 0 < difference.interval.low < 0.1 < difference.interval.high


@pytest.mark.parametrize("is_smooth", [True, False])
def test_groups_that_differ_only_by_seed_get_welchs_test(is_smooth):
    shared = np.random.default_rng(0).random(50)
    shifts = [0.1, 0.3, 0.2], [0.5, 0.9, 0.4, 0.7]
    groups = [[make_sample(shared + shift, UNBOUNDED, is_smooth) for shift in group] for group in shifts]
    expected = stats.ttest_ind(shifts[1], shifts[0], equal_var=False)
    difference = estimate_group_difference(*groups, RESAMPLER)
    assert (difference.p, *difference.interval) == pytest.approx((expected.pvalue, *expected.confidence_interval()))


def test_groups_of_identical_runs_get_the_paired_t_test():
    base, run = np.random.default_rng(0).random((2, 40))
    difference = estimate_group_difference([make_sample(base)] * 2, [make_sample(run)] * 3, RESAMPLER)
    assert difference.p == pytest.approx(stats.ttest_rel(base, run).pvalue)


def test_groups_without_variance_on_three_queries_are_not_significant():
    difference = estimate_group_difference([make_sample([1] * 3)] * 2, [make_sample([0] * 3)] * 2, RESAMPLER)
    assert difference.p == 0.25
    assert difference.interval.high > 0


def test_corrections():
    p = np.array([0.04, 0.001, 0.03, 0.5])
    assert adjust_holm(p) == pytest.approx([0.09, 0.004, 0.09, 0.5])
    assert adjust_benjamini_hochberg(p) == pytest.approx(stats.false_discovery_control(p))
