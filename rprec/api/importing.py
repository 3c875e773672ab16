"""The method of `Database` that imports harness logs."""

from collections.abc import Mapping
from typing import Any

from rprec.api.arguments import Encoding, Names, PathLike, build_read_options, build_score_options, to_json_values
from rprec.api.base import DatabaseBase
from rprec.core.options import MissingPolicy
from rprec.rendering.result import Result
from rprec.storage.session import Session
lazy from rprec.analysis.extraction import describe_differences
lazy from rprec.api.score_results import build_score_result
lazy from rprec.evaluation.log_import import LogImporter


class ImportMethods(DatabaseBase):
    def import_logs(
        self,
        *paths: PathLike,
        run: str | None = None,
        name: str | None = None,
        dataset: str | None = None,
        split: str | None = None,
        step: int | None = None,
        meta: dict[str, Any] | None = None,
        replace: bool = False,
        extractor: str | None = None,
        metrics: Names = None,
        missing: MissingPolicy | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: Encoding = None,
        per_query: bool = False,
        by: str | None = None,
    ) -> Result:
        """Store and score each log under `paths`, in a transaction of its own.

        A run is named after its model unless `run` is given, and a dataset after its benchmark unless `name` is.
        A log without references joins the stored `dataset`. If a log fails, the others are stored before the error.
        """
        read_options = build_read_options(locals())
        importer = LogImporter(
            self._transactions,
            build_score_options(locals(), read_options),
            run=run,
            name=name,
            dataset=dataset,
            step=step,
            meta=to_json_values(meta, "meta"),
            should_replace=replace,
        )
        results = importer.import_paths(paths, read_options)

        def summarize(session: Session) -> Result:
            result = build_score_result(session, results, per_query, by)
            result.notes += [*importer.notes, *describe_differences(session, results)]
            return result

        return self._transactions.run_read_transaction(summarize)
