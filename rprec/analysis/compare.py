"""Paired comparisons of runs or groups of runs, overall and by slice."""

import math
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

import numpy as np

from rprec.analysis.samples import AlignedScores, ClusterUnit, Outcomes, align_scores, check_alignment, load_query_order
from rprec.analysis.scores import Unit, format_benchmark, get_unit
from rprec.analysis.slices import TEXT_KINDS, Slice, load_testable_slices
from rprec.analysis.stats.corrections import (
    SIGNIFICANCE_LEVEL,
    Correction,
    adjust_benjamini_hochberg,
    adjust_holm,
    can_be_significant,
)
from rprec.analysis.stats.estimates import Difference, estimate_difference, estimate_group_difference
from rprec.analysis.stats.resampling import DEFAULT_RESAMPLER, Resampler
from rprec.analysis.stats.sample import Sample
from rprec.evaluation.pairing import Pair, get_label
from rprec.metrics.base import MetricResult
from rprec.storage.session import Session
from rprec.utils.arrays import Array

type Verdict = Literal["better", "worse", "no clear difference", "cannot be significant", "not tested", "undefined"]


@dataclass(frozen=True)
class RowContext:
    """What judging and printing a row need besides its columns."""

    benchmark: str
    unit: Unit
    lower_is_better: bool
    is_primary: bool
    cluster_unit: ClusterUnit
    group_key: str | None


@dataclass(frozen=True, kw_only=True)
class ComparisonRow:
    """One metric of a run against the base, on all the queries or on one slice.

    `detectable` is the true difference that the test finds with 80% power.
    `departure` is a slice's `delta` minus the overall one, unless the metric is a total.
    """

    base: str
    run: str
    dataset: str
    task: str
    metric: str
    base_value: float | None
    run_value: float | None
    delta: float | None
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    wins: int | None = None
    losses: int | None = None
    ties: int | None = None
    n: int
    verdict: Verdict
    detectable: float | None = None
    base_run_count: int
    run_count: int
    slice_kind: str | None = None
    slice: str | None = None
    departure: float | None = None
    context: RowContext

    @property
    def gain(self) -> float:
        """`delta`, negated where lower is better."""
        return (self.delta or 0.0) * (-1 if self.context.lower_is_better else 1)


@dataclass(frozen=True)
class Comparison:
    rows: list[ComparisonRow]
    slice_rows: list[ComparisonRow]


@dataclass(frozen=True)
class _Test:
    """A row before the correction for multiple tests. `departure_z` is negative where a slice lags the whole."""

    row: ComparisonRow
    difference: Difference | None = None
    departure_z: float = 0.0


def compare_runs(
    session: Session, pairs: list[Pair], slices: bool = False, resampler: Resampler = DEFAULT_RESAMPLER
) -> Comparison:
    """Slices are tested on the metrics that were requested by name, or else on the primary one."""
    resampler = resampler.scale_to_tests(sum(len(pair.scores) for pair in pairs))
    tests: list[_Test] = []
    slice_tests: list[_Test] = []
    for pair in pairs:
        for result in pair.results:
            check_alignment(session, pair.base, result)
        for scores, row in zip(pair.scores, _build_rows(session, pair), strict=True):
            if row.delta is None:
                tests.append(_Test(row))
                continue
            aligned = align_scores(session, pair.results, scores)
            is_requested = row.context.is_primary or bool(pair.base.query_set.options.metrics)
            test = _test_overall(row, aligned, resampler, is_requested)
            tests.append(test)
            if slices and is_requested and test.difference:
                slice_tests += _test_slices(row, aligned, load_testable_slices(session, pair.base), resampler)
    return Comparison(_assign_verdicts(tests, adjust_holm), _rank_slices(slice_tests))


def _build_rows(session: Session, pair: Pair) -> list[ComparisonRow]:
    """One untested row for each of `pair.scores`."""
    output, base_count = pair.base.output, len(pair.bases)
    defined = [scores[0].metric for scores in pair.scores if _compute_mean(scores) is not None]
    names = [metric.name for metric in defined if metric.is_testable]
    primary_name = pair.base.task.choose_primary_metric(output.dataset, names) if names else None
    rows = []
    for scores in pair.scores:
        metric = scores[0].metric
        base_value, run_value = _compute_mean(scores[:base_count]), _compute_mean(scores[base_count:])
        delta = None if base_value is None or run_value is None else run_value - base_value
        context = RowContext(
            format_benchmark(output),
            get_unit(metric, [score.value for score in scores]),
            metric.lower_is_better,
            metric.name == primary_name,
            load_query_order(session, pair.base).unit,
            pair.group_key,
        )
        row = ComparisonRow(
            base=get_label(output, pair.group_key),
            run=get_label(pair.run.output, pair.group_key),
            dataset=output.dataset.name,
            task=output.task.name,
            metric=metric.name,
            base_value=base_value,
            run_value=run_value,
            delta=delta,
            n=len(pair.base.query_set),
            verdict="undefined" if delta is None else "not tested",
            base_run_count=base_count,
            run_count=len(pair.runs),
            context=context,
        )
        rows.append(row)
    return rows


def _compute_mean(scores: list[MetricResult]) -> float | None:
    values = [score.value for score in scores if score.value is not None]
    return fmean(values) if len(values) == len(scores) else None


def _test_overall(row: ComparisonRow, aligned: AlignedScores, resampler: Resampler, is_requested: bool) -> _Test:
    metric = aligned.metric
    row = _add_outcomes(row, aligned.count_outcomes(row.base_run_count))
    if not metric.aggregation.is_decomposable:
        return _Test(row)
    difference = _estimate_difference(row, aligned.build_samples(), aligned.values, resampler)
    is_tested = metric.is_testable and (is_requested or not metric.is_diagnostic)
    return _Test(_add_interval(row, difference), difference if is_tested else None)


def _test_slices(
    overall: ComparisonRow, aligned: AlignedScores, slices: list[Slice], resampler: Resampler
) -> list[_Test]:
    if aligned.metric.is_total:
        slices = [query_slice for query_slice in slices if query_slice.kind not in TEXT_KINDS]
    resampler = resampler.scale_to_tests(len(slices))
    return [test for query_slice in slices if (test := _test_slice(overall, aligned, query_slice, resampler))]


def _test_slice(
    overall: ComparisonRow, aligned: AlignedScores, query_slice: Slice, resampler: Resampler
) -> _Test | None:
    """None where the slice has one resampling cluster, or the metric does not apply to it or is not finite."""
    positions = np.sort(aligned.order.positions[query_slice.indexes])
    samples = aligned.build_samples(positions)
    difference = _estimate_difference(overall, samples, aligned.values[:, positions], resampler)
    if difference is None or len(samples[0]) < 2 or not any(sample.totals.any() for sample in samples):
        return None
    values, base_count = [sample.value for sample in samples], overall.base_run_count
    row = replace(
        _add_outcomes(overall, aligned.count_outcomes(base_count, positions)),
        base_value=fmean(values[:base_count]),
        run_value=fmean(values[base_count:]),
        delta=difference.delta,
        n=len(positions),
        slice_kind=query_slice.kind,
        slice=query_slice.name,
        departure=None if aligned.metric.is_total else difference.delta - (overall.delta or 0.0),
    )
    lead = row.gain if row.departure is None else row.gain - overall.gain
    # The overall difference includes the slice, which reduces the variance of the departure.
    standard_error = difference.standard_error * math.sqrt(1 - row.n / overall.n)
    # A slice without variance is taken to be as uncertain as its size suggests.
    z = lead / standard_error if standard_error > 1e-9 else np.sign(round(lead, 9)) * math.sqrt(len(samples[0]))
    return _Test(_add_interval(row, difference), difference, z)


def _add_outcomes(row: ComparisonRow, outcomes: Outcomes | None) -> ComparisonRow:
    return replace(row, **outcomes._asdict()) if outcomes else row


def _add_interval(row: ComparisonRow, difference: Difference | None) -> ComparisonRow:
    if difference is None:
        return row
    # The stored values may differ from the samples' in their last bits, or by a median's weighting of folds.
    low, high = (round(limit - difference.delta + (row.delta or 0), 12) + 0.0 for limit in difference.interval)
    return replace(row, ci_low=low, ci_high=high)


def _estimate_difference(
    row: ComparisonRow, samples: list[Sample], values: Array, resampler: Resampler
) -> Difference | None:
    bases, runs = samples[: row.base_run_count], samples[row.base_run_count :]
    if row.context.group_key is None:
        difference = estimate_difference(bases[0], runs[0], resampler)
    else:
        difference = estimate_group_difference(bases, runs, resampler)
    # Where no run scores on any query, a difference in BLEU is that of its epsilons.
    return replace(difference, p=1.0) if difference and not values.any() else difference


def _assign_verdicts(tests: list[_Test], adjust: Correction) -> list[ComparisonRow]:
    rows = [test.row for test in tests]
    differences = {index: test.difference for index, test in enumerate(tests) if test.difference}
    p = np.array([difference.p for difference in differences.values()])
    for position, (p_adjusted, (index, difference)) in enumerate(zip(adjust(p), differences.items(), strict=True)):
        row = rows[index]
        verdict: Verdict = "no clear difference"
        if p_adjusted < SIGNIFICANCE_LEVEL and row.gain:
            verdict = "better" if row.gain > 0 else "worse"
        elif not can_be_significant(p, position, difference.min_p, adjust):
            verdict = "cannot be significant"
        rows[index] = replace(
            row,
            p=float(difference.p),
            p_adjusted=float(p_adjusted),
            verdict=verdict,
            detectable=difference.detectable or None if verdict == "no clear difference" else None,
        )
    return rows


def _rank_slices(tests: list[_Test]) -> list[ComparisonRow]:
    """Significant regressions, slices that clearly lag the overall change, those that clearly lead, the rest."""
    rows = _assign_verdicts(tests, adjust_benjamini_hochberg)
    departure_p = adjust_benjamini_hochberg(np.array([math.erfc(abs(t.departure_z) / math.sqrt(2)) for t in tests]))

    def get_sort_key(index: int) -> tuple[int, float]:
        z = round(tests[index].departure_z, 6)
        if rows[index].verdict == "worse":
            return 0, z
        if departure_p[index] >= SIGNIFICANCE_LEVEL:
            return 3, z
        return (1, z) if z < 0 else (2, -z)

    return [rows[index] for index in sorted(range(len(rows)), key=get_sort_key)]
