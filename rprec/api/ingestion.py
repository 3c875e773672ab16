"""The methods of `Database` that add ground truth and model outputs."""

import operator
from collections.abc import Mapping
from functools import partial
from typing import Any, get_args

from rprec.api.arguments import Encoding, Ids, Names, PathLike, build_read_options, build_score_options, to_json_values
from rprec.api.base import DatabaseBase
from rprec.api.run import Run
from rprec.core.names import RunName
from rprec.core.options import IfTaken, MatrixRows, MissingPolicy, Similarity, Truncation, check_choice
from rprec.core.outputs import ID_OPTIONS
from rprec.errors import InputError
from rprec.evaluation.file_names import list_distinct_name_choices
from rprec.evaluation.submission import RunSubmission, Submission
from rprec.rendering.result import Result
from rprec.storage import catalog
from rprec.storage.session import Session
lazy from rprec.api.score_results import build_score_result
lazy from rprec.evaluation import reading
lazy from rprec.evaluation.pipeline import SubmissionResult
lazy from rprec.readers import is_path, read_output, read_tags
lazy from rprec.rendering import contents
lazy from rprec.tasks.tags import add_tags

_OUTPUT_OPTIONS = (
    "task",
    "lower_is_better",
    "include_self",
    "exclude_query_id",
    "similarity",
    "rows",
    "top_k",
    "folds",
    "device",
    "encoder",
)


class IngestionMethods(DatabaseBase):
    def add_dataset(
        self,
        name: str | None,
        data: Any,
        *,
        questions: Any = None,
        split: str | None = None,
        image_dir: PathLike | None = None,
        columns: Mapping[str, str] | None = None,
        layout: str | None = None,
        encoding: Encoding = None,
        replace: bool = False,
    ) -> Result:
        """Store ground truth from a path, or from the dict, list, array or data frame that the file would hold."""
        options = build_read_options(locals())
        new = reading.read_dataset_submission(
            data, options, name=name, questions=questions, image_dir=image_dir, replace_existing=replace
        )
        options.check_all_used()
        result = self._transactions.log(Submission(new_dataset=new))
        assert result is not None
        assert result.dataset is not None
        sizes = {table: len(rows) for table, rows in new.dataset.tables.items()}
        row = contents.describe_dataset(result.dataset, sizes)
        return Result.of([row], notes=reading.format_descriptions([new.dataset.description]))

    def add_tags(
        self,
        dataset: str | None,
        tags: Any,
        *,
        task: str | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: Encoding = None,
        replace: bool = False,
    ) -> Result:
        """Tag queries or images, from a file or `{id: tags}`. Each tag is a slice."""
        options = build_read_options(locals())
        table, entity_type = read_tags(tags, options)
        options.check_all_used()

        def write(session: Session) -> Result:
            record = catalog.find_dataset(session, dataset)
            if replace:
                session.run("storage/clear_tags", dataset_id=record.dataset_id)
            count = add_tags(session, record, table, str(tags) if is_path(tags) else "tags", entity_type, task)
            return Result.of([{"dataset": record.name, "tags": count}])

        return self._transactions.run_write_transaction(write)

    def run(
        self, name: str, step: int | None = None, meta: dict[str, Any] | None = None, *, if_taken: IfTaken = "keep"
    ) -> Run:
        """A run to log outputs to.

        Where the step already has another output, `if_taken` says whether to `keep` the earlier one
        under a numbered run name, `replace` it, or `refuse`.
        """
        check_choice("if_taken", if_taken, get_args(IfTaken.__value__))
        if step is not None and not (hasattr(step, "__index__") and 0 <= operator.index(step) < 10**18):
            raise InputError(f"A step is a whole number from 0, not {step!r}.")
        run_name = RunName.parse(name, None if step is None else operator.index(step))
        return Run(self._transactions, RunSubmission(run_name, meta=to_json_values(meta, "meta"), if_taken=if_taken))

    def eval(
        self,
        truth: Any,
        *outputs: PathLike,
        name: str | None = None,
        dataset: str | None = None,
        run: str | None = None,
        step: int | None = None,
        meta: dict[str, Any] | None = None,
        replace: bool = False,
        questions: Any = None,
        split: str | None = None,
        image_dir: PathLike | None = None,
        columns: Mapping[str, str] | None = None,
        layout: str | None = None,
        images: Any = None,
        texts: Any = None,
        queries: Any = None,
        items: Any = None,
        samples: Any = None,
        generated: Any = None,
        image_ids: Ids = None,
        text_ids: Ids = None,
        query_ids: Ids = None,
        item_ids: Ids = None,
        sample_ids: Ids = None,
        generated_ids: Ids = None,
        similarity: Similarity | None = None,
        rows: MatrixRows | None = None,
        top_k: int | None = None,
        folds: int | None = None,
        encoder: str | None = None,
        device: str | None = None,
        lower_is_better: bool = False,
        include_self: bool = False,
        exclude_query_id: bool = False,
        metrics: Names = None,
        task: str | None = None,
        truncation: Truncation | None = None,
        missing: MissingPolicy | None = None,
        subset: Ids = None,
        keep_empty: bool = False,
        min_grade: float | None = None,
        deduplicate: bool | None = None,
        extractor: str | None = None,
        config: PathLike | None = None,
        encoding: Encoding = None,
        per_query: bool = False,
        by: str | None = None,
    ) -> Result:
        """Ingest and score files in one transaction. `truth` may be the name of a stored dataset.

        Each file is a run named after it. With `run`, the files are shards of that one run.
        """
        arguments = locals()
        read_options = build_read_options(arguments)
        options = build_score_options(arguments, read_options)
        stored = self._find_stored_dataset(truth)
        new = None
        if stored is None:
            new = reading.read_dataset_submission(
                truth,
                read_options,
                name=name or dataset,
                questions=questions,
                image_dir=image_dir,
                replace_existing=replace,
            )
        kind = new.dataset.kind if new else stored.kind if stored else ""
        files, shards = list(outputs), [read_output(file, kind, read_options) for file in outputs]
        # Embeddings are named after the side that tells runs apart.
        if arrays := [arguments[role] for role in ("generated", "texts", *ID_OPTIONS) if arguments[role] is not None]:
            files.append(arrays[0])
            shards.append(reading.read_embeddings(arguments, read_options))
        ids = reading.read_row_ids(arguments, read_options)
        read_options.check_all_used()
        shards = shards if run is None else reading.merge_shards(shards)
        configured = reading.configure_outputs(shards, ids, **{key: arguments[key] for key in _OUTPUT_OPTIONS})
        make_run = partial(
            RunSubmission, meta=to_json_values(meta, "meta"), if_taken="replace" if replace else "refuse"
        )
        if run is None:
            choices = zip(configured, list_distinct_name_choices(files), strict=True)
            runs = [make_run(RunName.parse(names[0], step), [output], names[1:]) for output, names in choices]
        else:
            runs = [make_run(RunName.parse(run, step), configured)] if configured else []
        if not (new or runs):
            return self._transactions.run_read_transaction(contents.list_contents)

        def summarize(session: Session, result: SubmissionResult) -> Result:
            return (
                build_score_result(session, result.results, per_query, by) if runs else contents.list_contents(session)
            )

        result = self._transactions.submit(
            Submission(runs, stored.name if stored else None, new, options, True), summarize
        )
        descriptions = [part.description for part in [*([new.dataset] if new else []), *configured]]
        result.notes[:0] = reading.format_descriptions(descriptions)
        return result
