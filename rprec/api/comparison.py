"""The methods of `Database` that score runs and compare them."""

from collections.abc import Mapping

from rprec.api.arguments import Encoding, Ids, Names, PathLike, build_score_options
from rprec.api.base import DatabaseBase
from rprec.core.options import MissingPolicy, Truncation
from rprec.errors import InputError, format_option
from rprec.rendering.result import Result
from rprec.storage.session import Session
lazy from rprec.analysis.stats.resampling import Resampler
lazy from rprec.api.score_results import build_score_result
lazy from rprec.api.table_results import build_comparison_result, build_summary_result, build_table_result
lazy from rprec.evaluation import selection
lazy from rprec.evaluation.evaluator import Evaluator
lazy from rprec.evaluation.pairing import Pair, find_group, get_label, pair_runs
lazy from rprec.evaluation.results import EvaluationResult


class ComparisonMethods(DatabaseBase):
    def score(
        self,
        *runs: str,
        per_query: bool = False,
        by: str | None = None,
        metrics: Names = None,
        task: Names = None,
        dataset: Names = None,
        truncation: Truncation | None = None,
        missing: MissingPolicy | None = None,
        subset: Ids = None,
        keep_empty: bool = False,
        min_grade: float | None = None,
        deduplicate: bool | None = None,
        extractor: str | None = None,
        where: Mapping[str, object] | None = None,
        select_on: str | None = None,
        config: PathLike | None = None,
        encoding: Encoding = None,
    ) -> Result:
        """Score runs, or all of them. `by` is a kind of slice, such as `answer_type` or `category`."""
        options = build_score_options(locals())
        return self._transactions.run_analysis(
            options,
            lambda evaluator: evaluator.evaluate(selection.select_all_steps(evaluator, runs, options), options),
            lambda session, results: build_score_result(session, results, per_query, by),
        )

    def table(
        self,
        *runs: str,
        summary: bool = False,
        base: object = None,
        group_by: str | None = None,
        ci: bool = False,
        percent: bool = False,
        resamples: int = 10_000,
        seed: int = 0,
        metrics: Names = None,
        task: Names = None,
        dataset: Names = None,
        truncation: Truncation | None = None,
        missing: MissingPolicy | None = None,
        subset: Ids = None,
        keep_empty: bool = False,
        min_grade: float | None = None,
        deduplicate: bool | None = None,
        extractor: str | None = None,
        where: Mapping[str, object] | None = None,
        select_on: str | None = None,
        config: PathLike | None = None,
        encoding: Encoding = None,
    ) -> Result:
        """Runs by metrics, or with `summary` runs by benchmarks, with the best marked.

        `base` is the run or group that the summary tests the others against. `group_by` is a metadata key, and
        gives the mean over the runs that share a value of it. `percent` changes only the printed table.
        """
        options = build_score_options(locals())
        resampler = Resampler(resamples, seed)
        if base is not None and not summary:
            raise InputError(f"{format_option('base')} applies only with {format_option('summary', True)}.")

        def evaluate(evaluator: Evaluator) -> tuple[list[EvaluationResult], str | None]:
            base_outputs = []
            if group_by is not None:
                outputs = selection.select_group_members(evaluator, runs, group_by, options)
                base_outputs = [] if base is None else find_group(outputs, group_by, base)
            elif base is not None:
                base_outputs, steps = selection.select_base_and_runs(evaluator, str(base), runs, options)
                is_listed = any(step[0].output_id == base_outputs[0].output_id for step in steps)
                outputs = [*step for step in (steps if is_listed else [base_outputs, *steps])]
            elif summary:
                outputs = [*step for step in selection.select_last_steps(evaluator, runs, options)]
            else:
                outputs = selection.select_all_steps(evaluator, runs, options)
            base_label = get_label(base_outputs[0], group_by) if base_outputs else None
            return evaluator.evaluate(outputs, options, together=True), base_label

        def analyze(session: Session, evaluated: tuple[list[EvaluationResult], str | None]) -> Result:
            results, base_label = evaluated
            if summary:
                return build_summary_result(session, results, base_label, group_by, resampler, ci, percent)
            return build_table_result(session, results, resampler if ci else None, group_by, percent)

        return self._transactions.run_analysis(options, evaluate, analyze)

    def compare(
        self,
        base: object,
        run: object,
        *more: object,
        group_by: str | None = None,
        slices: bool = False,
        percent: bool = False,
        resamples: int = 10_000,
        seed: int = 0,
        metrics: Names = None,
        task: Names = None,
        dataset: Names = None,
        truncation: Truncation | None = None,
        missing: MissingPolicy | None = None,
        subset: Ids = None,
        keep_empty: bool = False,
        min_grade: float | None = None,
        deduplicate: bool | None = None,
        extractor: str | None = None,
        where: Mapping[str, object] | None = None,
        select_on: str | None = None,
        config: PathLike | None = None,
        encoding: Encoding = None,
    ) -> Result:
        """Each run against the base: the paired difference, its interval, a p-value and a verdict.

        With `group_by`, the arguments are values of that metadata key, and each stands for the runs that have it.
        `percent` changes only the printed table.
        """
        options = build_score_options(locals())
        resampler = Resampler(resamples, seed)

        def evaluate(evaluator: Evaluator) -> list[Pair]:
            if group_by is not None:
                outputs = selection.select_group_members(evaluator, (), group_by, options)
                first, *others = (find_group(outputs, group_by, value) for value in (base, run, *more))
            else:
                first, steps = selection.select_base_and_runs(evaluator, str(base), [*map(str, (run, *more))], options)
                # A glob may match the base as well.
                others = [step for step in steps if step[0].output_id != first[0].output_id] or steps
            return pair_runs(evaluator, first, others, options, group_by)

        return self._transactions.run_analysis(
            options,
            evaluate,
            lambda session, pairs: build_comparison_result(session, pairs, slices, resampler, percent),
        )
