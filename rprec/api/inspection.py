"""The methods of `Database` that look into a run: failures, one query, diagnostics and SQL."""

from collections.abc import Mapping, Sequence
from typing import Any

from rprec.api.arguments import Encoding, Ids, Names, PathLike, build_score_options
from rprec.api.base import DatabaseBase
from rprec.core.options import MissingPolicy, Truncation
from rprec.errors import InputError, format_option
from rprec.rendering.result import Result
from rprec.storage.session import Session
lazy from rprec.analysis.doctor import check_outputs, list_spool_findings
lazy from rprec.analysis.failures import check_slices_found, find_failures
lazy from rprec.analysis.scores import collect_notes
lazy from rprec.analysis.show import describe_query
lazy from rprec.evaluation import selection
lazy from rprec.evaluation.evaluator import Evaluator
lazy from rprec.evaluation.pairing import pair_runs
lazy from rprec.evaluation.results import EvaluationResult
lazy from rprec.rendering.failures import build_failure_tables, build_query_tables
lazy from rprec.rendering.findings import build_findings_table
lazy from rprec.storage import user_sql


class InspectionMethods(DatabaseBase):
    def failures(
        self,
        run: str,
        *,
        vs: str | None = None,
        n: int = 10,
        slice: Names = None,
        sample: bool = False,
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
        """The `n` worst queries of each task, or with `vs` the worst regressions against that run.

        `slice` keeps the queries of slices such as `"answer_type=number"`. With `sample`, the `n` are drawn at random.
        """
        options = build_score_options(locals())
        slices = [slice] if isinstance(slice, str) else list(slice or ())
        for name, number in (("n", n), ("seed", seed)):
            if not isinstance(number, int) or number < 0:
                raise InputError(f"{format_option(name)} must be an integer of at least 0, not {number!r}.")

        def evaluate(evaluator: Evaluator) -> list[tuple[EvaluationResult, EvaluationResult | None]]:
            if vs is None:
                outputs = selection.select_last_step(evaluator, run, options)
                return [(result, None) for result in evaluator.evaluate(outputs, options, together=True)]
            pairs = pair_runs(evaluator, *selection.select_base_and_runs(evaluator, vs, [run], options), options)
            return [(pair.run, pair.base) for pair in pairs]

        def analyze(session: Session, pairs: list[tuple[EvaluationResult, EvaluationResult | None]]) -> Result:
            sample_seed = seed if sample else None
            failure_lists = [
                failures
                for pair in pairs
                if (failures := find_failures(session, *pair, max_count=n, slices=slices, sample_seed=sample_seed))
            ]
            rows = [*failures.rows for failures in failure_lists]
            check_slices_found(session, failure_lists)
            return Result.of(rows, build_failure_tables(failure_lists), collect_notes([result for result, _ in pairs]))

        return self._transactions.run_analysis(options, evaluate, analyze)

    def show(
        self,
        run: str,
        query: object,
        *,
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
        """Everything about one query, named by its id or its text."""
        options = build_score_options(locals())

        def evaluate(evaluator: Evaluator) -> list[EvaluationResult]:
            return evaluator.evaluate(selection.select_last_step(evaluator, run, options), options, together=True)

        def analyze(session: Session, results: list[EvaluationResult]) -> Result:
            rows = describe_query(session, results, str(query))
            return Result.of(rows, [*build_query_tables(row) for row in rows])

        return self._transactions.run_analysis(options, evaluate, analyze)

    def doctor(
        self,
        *runs: str,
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
        """Look for what makes a number suspicious, in the last step of each run."""
        options, spool = build_score_options(locals()), self._transactions.spool

        def diagnose(session: Session) -> Result:
            evaluator = Evaluator(session)
            outputs = [*outputs for outputs in selection.select_last_steps(evaluator, runs, options)]
            findings = check_outputs(evaluator, outputs, options)
            findings += list_spool_findings(spool.list_rejections() if spool else [])
            return Result.of(findings, [build_findings_table(findings)])

        return self._transactions.run_read_transaction(diagnose)

    def sql(self, query: str, parameters: Sequence[Any] | dict[str, Any] | None = None) -> Result:
        """Run one read-only query over the views. `parameters` fill its `?` or `$name` placeholders."""
        return Result(
            self._transactions.run_read_transaction(lambda session: user_sql.run_query(session, query, parameters))
        )
