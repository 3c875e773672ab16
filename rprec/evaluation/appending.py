"""`append=True`: collecting batches until they cover the queries to score, and then storing them as one output."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.core.ids import UNKNOWN
from rprec.core.options import IfTaken, ScoreOptions
from rprec.core.outputs import DISTANCES, ModelOutput, QueryScores, RankedLists, Shard, make_ranking_rows
from rprec.errors import InputError, format_option, warn
from rprec.evaluation.imported_scores import attach_scores, match_scores
from rprec.evaluation.query_sets import select_queries
from rprec.evaluation.submission import RunSubmission
from rprec.storage import appended as staging
from rprec.storage import catalog
from rprec.storage.appended import BATCH_SCHEMA, AppendedOutput, BatchHeader
from rprec.storage.catalog import DatasetRecord, OutputRecord, RunRecord
from rprec.storage.datasets import load_dataset
from rprec.storage.outputs import OutputTables, add_outputs
from rprec.storage.runs import ensure_run
from rprec.storage.session import Session
from rprec.tasks.base import ExecutionContext
from rprec.tasks.registry import get_task
from rprec.tasks.retrieval.lists import ListTables
from rprec.tasks.unknown_ids import UnknownIds
from rprec.utils.arrays import combine_chunks, to_numpy


def append_outputs(
    session: Session, dataset: DatasetRecord, run: RunSubmission, prepared: list[OutputTables], options: ScoreOptions
) -> list[OutputRecord]:
    """Add the batch of `run`. Returns its outputs if all of them are complete, and otherwise none."""
    run_id = ensure_run(session, run.run, run.meta, run.if_taken).run_id
    outputs = []
    for header, batch in _iter_batches(session, dataset, run, prepared):
        appended, is_repeat = staging.add_batch(
            session, run_id, run.run, dataset.dataset_id, header, batch, run.if_taken
        )
        appended = update_progress(session, dataset, appended, options)
        stored = _find_stored_output(session, appended) if is_repeat else None
        outputs.append(
            (stored or store_output(session, dataset, appended, run.if_taken)) if appended.is_complete else None
        )
    return list(filter(None, outputs)) if all(outputs) else []


def finish_outputs(session: Session, run: RunSubmission, dataset_name: str | None) -> list[OutputRecord]:
    outputs = [
        store_output(session, dataset, appended, run.if_taken)
        for dataset, appended in list_incomplete_outputs(session)
        if appended.run == run.run and dataset_name in (None, dataset.name)
    ]
    if not outputs:
        raise InputError(f'Run "{run.run}" has no incomplete output to finish. `rprec ls` lists those.')
    return list({output.output_id: output for output in outputs}.values())


def list_incomplete_outputs(session: Session) -> list[tuple[DatasetRecord, AppendedOutput]]:
    datasets = {record.dataset_id: record for record in catalog.list_datasets(session)}
    return [(datasets[a.dataset_id], a) for a in staging.list_appended_outputs(session) if not a.is_complete]


def update_progress(
    session: Session, dataset: DatasetRecord, appended: AppendedOutput, options: ScoreOptions
) -> AppendedOutput:
    """Count the queries that a scoring with `options` requires, and those of them that have rows."""
    task = get_task(dataset.kind, appended.header.task)
    # No row has output id 0, so this selects from the dataset's queries alone.
    run = RunRecord(appended.run_id, appended.run, {})
    empty_output = OutputRecord(0, run, dataset, task.record, "predictions", "", {}, {}, dataset.created_at)
    queries = select_queries(session, empty_output, replace(options, missing="zero"))
    if queries is None:
        raise InputError(f'{format_option("subset")} has no query of the task {task.name} of "{dataset.name}".')
    is_covered = np.isin(queries["query_key"], to_numpy(staging.load_appended_keys(session, appended)))
    appended = replace(appended, covered_count=int(is_covered.sum()), required_count=len(queries))
    staging.save_progress(session, appended)
    return appended


def store_output(session: Session, record: DatasetRecord, appended: AppendedOutput, if_taken: IfTaken) -> OutputRecord:
    """Store the appended rows as if one call had logged them."""
    header, dataset = appended.header, load_dataset(session, record)
    task, rows = get_task(record.kind, header.task), staging.load_appended_rows(session, appended)
    previous = None if appended.has_changed_rows else _find_stored_output(session, appended)
    # Further queries extend the output, unless that would drop the scores that were attached to it.
    if previous and (header.metric or not previous.imported_metrics):
        if_taken = "replace"
    index = dataset.get_id_index(task.query_type)
    ids = index.ids.take(np.searchsorted(index.keys, to_numpy(rows["query_key"])))
    common = {"source": header.source, "task": task.name, **header.options}
    if header.metric:
        values = pa.table({header.metric: rows["value"]})
        scores = QueryScores(label=header.source, queries=ids.to_pylist(), values=values, **common)  # type: ignore[arg-type]
        output = attach_scores(session, record, appended.run, scores, if_taken)
    else:
        if header.kind == "lists":
            shard = Shard(header.source, [make_ranking_rows(ids, rows["text"], rows["rank"], rows["value"])].__iter__)
            tables = task.prepare_output(dataset, RankedLists(shards=[shard], **common), ExecutionContext())  # type: ignore[arg-type]
        else:
            predictions = [rows.select(["query_key", "text"]).rename_columns(["query_key", "prediction"])]
            tables = [
                OutputTables(
                    task=task.record, kind=header.kind, source=header.source, tables={"predictions": predictions}
                )
            ]
        [output] = add_outputs(session, record, tables, [appended.run], {}, if_taken)
    staging.mark_complete(session, appended, output.output_id)
    return output


def _find_stored_output(session: Session, appended: AppendedOutput) -> OutputRecord | None:
    key = (appended.output_id, appended.run_id, appended.dataset_id, appended.header.task)
    outputs = catalog.list_outputs(session)
    return next((o for o in outputs if (o.output_id, o.run.run_id, o.dataset.dataset_id, o.task.name) == key), None)


def _iter_batches(
    session: Session, record: DatasetRecord, run: RunSubmission, prepared: list[OutputTables]
) -> Iterator[tuple[BatchHeader, pa.Table]]:
    [output] = run.outputs
    if isinstance(output, QueryScores):
        task, tables, _ = match_scores(session, record, run.run, output)
        for metric, rows in tables.items():
            header = BatchHeader(
                task.name, "scores", metric, {"lower_is_better": output.lower_is_better}, output.source
            )
            yield header, _make_batch(query_key=rows["query_key"], value=rows["value"])
    for batch in prepared:
        if isinstance(batch, ListTables):
            yield _match_lists(load_dataset(session, record), output, batch)
        else:
            [rows] = batch.tables["predictions"]
            header = BatchHeader(batch.task.name, "predictions", None, {}, output.source)
            yield header, _make_batch(query_key=rows["query_key"], text=rows["prediction"])


def _match_lists(dataset: Dataset, output: ModelOutput, lists: ListTables) -> tuple[BatchHeader, pa.Table]:
    assert isinstance(output, RankedLists)
    if lists.task.query_type == "generated":
        raise InputError(
            "Rankings of generated images cannot be appended, since the dataset does not fix their number."
        )
    tables = [table for shard in lists.shards for table in shard]
    rows, index = pa.concat_tables(tables), dataset.get_id_index(lists.task.query_type)
    unknown_ids = UnknownIds(lists.label, dataset, index, ("query", "queries"))
    queries = combine_chunks(rows["query"]).dictionary_encode()
    entries = unknown_ids.find(queries.dictionary)[to_numpy(queries.indices)]
    try:
        unknown_ids.report()
    except InputError as error:
        # Qrels often judge only some of the queries, so a batch may have none of them.
        if dataset.kind != "qrels":
            raise
        warn(str(error))
    options = {
        "lower_is_better": output.lower_is_better or any(DISTANCES in (t.schema.metadata or {}) for t in tables),
        "include_self": output.include_self,
        "exclude_query_id": output.exclude_query_id,
    }
    batch = _make_batch(query_key=index.keys[entries], text=rows["item"], rank=rows["rank"], value=rows["score"])
    return BatchHeader(lists.task.name, "lists", None, options, output.source), batch.filter(entries != UNKNOWN)


def _make_batch(**columns: pa.Array) -> pa.Table:
    row_count = len(columns["query_key"])
    nulls = {field.name: pa.nulls(row_count, field.type) for field in BATCH_SCHEMA}
    return pa.table(nulls | columns).cast(BATCH_SCHEMA)
