"""Whether the verdict of a comparison depends on the extractor."""

from dataclasses import replace

import numpy as np

from rprec.analysis.compare import ComparisonRow, compare_runs
from rprec.analysis.stats.corrections import SIGNIFICANCE_LEVEL, adjust_holm
from rprec.analysis.stats.resampling import Resampler
from rprec.errors import format_option
from rprec.evaluation.evaluator import compute_metrics
from rprec.evaluation.pairing import Pair, get_label
from rprec.evaluation.results import EvaluationResult
from rprec.storage.session import Session
from rprec.tasks.extraction import ExtractionTask


def describe_extractor_effects(
    session: Session, pairs: list[Pair], rows: list[ComparisonRow], resampler: Resampler
) -> list[str]:
    """A note for each primary metric and other extractor that would give it another verdict. Nothing is stored."""
    tested_rows = [row for row in rows if row.p is not None and row.p_adjusted is not None]
    notes = []
    for pair in pairs:
        task, key = pair.base.task, (get_label(pair.run.output, pair.group_key), pair.base.output.dataset.name)
        row = next((row for row in tested_rows if row.context.is_primary and (row.run, row.dataset) == key), None)
        if not isinstance(task, ExtractionTask) or row is None or row.metric in pair.base.output.imported_metrics:
            continue
        for extractor in task.list_extractors():
            if extractor == pair.base.terms["extractor"] or not (other := _rescore_pair(session, pair, row, extractor)):
                continue
            [other_row] = compare_runs(session, [other], resampler=resampler).rows
            p = np.array([(other_row if tested is row else tested).p or 1.0 for tested in tested_rows])
            verdict = _format_verdict(other_row, adjust_holm(p)[tested_rows.index(row)])
            if verdict != _format_verdict(row, row.p_adjusted or 1.0):
                option = format_option("extractor", extractor)
                notes.append(
                    f"The verdict on {row.dataset} depends on the extractor. With {option}, "
                    f"{row.run} is {verdict} {row.base}: {row.metric} {other_row.run_value:.4f} against "
                    f"{other_row.base_value:.4f}."
                )
    return notes


def _rescore_pair(session: Session, pair: Pair, row: ComparisonRow, extractor: str) -> Pair | None:
    """The pair with only the metric of `row`. None where the extractor changes no run's value."""

    def rescore_result(result: EvaluationResult) -> EvaluationResult:
        queries = replace(result.query_set, options=replace(result.query_set.options, extractor=extractor))
        metrics = [score.metric for score in result.scores if score.metric.name == row.metric]
        return replace(result, scores=compute_metrics(session, queries, metrics)[0])

    results = list(map(rescore_result, pair.results))
    old_scores = next(scores for scores in pair.scores if scores[0].metric.name == row.metric)
    if [result.scores[0].value for result in results] == [score.value for score in old_scores]:
        return None
    return replace(pair, bases=results[: len(pair.bases)], runs=results[len(pair.bases) :])


def _format_verdict(row: ComparisonRow, p_adjusted: float) -> str:
    if p_adjusted >= SIGNIFICANCE_LEVEL or not row.gain:
        return "not clearly different from"
    return "better than" if row.gain > 0 else "worse than"
