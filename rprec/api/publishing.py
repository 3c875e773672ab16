"""The methods of `Database` that write files: curves, the report and exports."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rprec.api.arguments import Encoding, Ids, Names, PathLike, build_score_options
from rprec.api.base import DatabaseBase
from rprec.core.names import RunName
from rprec.core.options import MissingPolicy, ScoreOptions, Truncation
from rprec.errors import InputError
from rprec.rendering.result import Result
from rprec.storage.session import Session
from rprec.utils.files import write_atomically
lazy from rprec.analysis.curves import evaluate_history, load_history
lazy from rprec.analysis.export import ViewSelection, compute_metrics_document, load_r_values, prepare_view, read_view
lazy from rprec.analysis.report import build_report, evaluate_report
lazy from rprec.analysis.scores import collect_notes
lazy from rprec.rendering.curves import build_curve_tables
lazy from rprec.rendering.export import infer_file_format, write_document, write_rows
lazy from rprec.rendering.plots import IMAGE_FORMATS, build_panels, render_panels
lazy from rprec.rendering.report.page import render_report


class PublishingMethods(DatabaseBase):
    def curve(
        self,
        run: str = "*",
        *more: str,
        output: PathLike | None = None,
        group_by: str | None = None,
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
        """Metrics and scalars over steps. With `output`, also a plot as PNG, SVG or PDF.

        `group_by` averages the runs that share a value of this metadata key, and draws their standard deviation.
        """
        options = build_score_options(locals())
        image_format = Path(output or "").suffix.lower().lstrip(".")
        if output is not None and image_format not in IMAGE_FORMATS:
            raise InputError(f"{output} must end in .png, .svg or .pdf.")
        patterns = [RunName.parse(name).name for name in (run, *more)]
        history, notes = self._transactions.run_analysis(
            options,
            lambda evaluator: evaluate_history(evaluator, patterns, group_by, options),
            lambda session, steps: (load_history(session, *steps, group_by is not None), collect_notes(steps[1])),
        )
        panels = build_panels(history.curves)
        if output is not None:
            with write_atomically(output, self.path) as temporary_path:
                temporary_path.write_bytes(render_panels(panels, image_format))
        return Result(history.points, build_curve_tables(panels), notes)

    def report(
        self,
        *runs: str,
        output: PathLike,
        image_dir: PathLike | None = None,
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
    ) -> Path:
        """Write one HTML file that works offline. The first run is the base of the comparison."""
        options = build_score_options(locals())
        report = self._transactions.run_analysis(
            options,
            lambda evaluator: evaluate_report(evaluator, runs, options),
            lambda session, evaluation: build_report(session, evaluation, image_dir),
        )
        with write_atomically(output, self.path) as temporary_path:
            temporary_path.write_text(render_report(report), encoding="utf-8")
        return Path(output)

    def export(
        self,
        what: str,
        output: PathLike | None = None,
        *,
        run: str | None = None,
        format: str | None = None,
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
    ) -> Result | dict[str, Any] | None:
        """Write a view, `r_values.json` or `metrics.json` to `output`, or return it. Missing scores are computed."""
        options, path = build_score_options(locals()), None if output is None else Path(output)
        # A view and a document share each of these names.
        if what == "metrics" and format in (None, "json") and (path is None or path.suffix in ("", ".json")):
            what = "metrics.json"
        elif what == "r_values" and path and path.name == "r_values.json":
            what = "r_values.json"
        if what in ("metrics.json", "r_values.json"):
            return self._export_document(what, path, run, options)

        def export_rows(session: Session, selection: ViewSelection) -> Result | None:
            if path is None:
                return Result(read_view(session, selection).read_all())
            file_format = format or infer_file_format(path)
            with write_atomically(path, self.path) as temporary_path:
                write_rows(temporary_path, read_view(session, selection), file_format)
            return None

        return self._transactions.run_analysis(
            options, lambda evaluator: prepare_view(evaluator, what, run, options), export_rows
        )

    def _export_document(
        self, name: str, path: Path | None, run: str | None, options: ScoreOptions
    ) -> dict[str, Any] | None:
        document: dict[str, Any]
        if name == "r_values.json":
            document = self._transactions.run_read_transaction(lambda session: load_r_values(session, options))
        else:
            document = self._transactions.run_analysis(
                options, lambda evaluator: compute_metrics_document(evaluator, run, options), lambda _, result: result
            )
        if path is None:
            return document
        with write_atomically(path, self.path) as temporary_path:
            write_document(temporary_path, document)
        return None
