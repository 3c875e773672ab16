"""Copying another store's content into this one."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import IMAGE_FILE_SCHEMA
from rprec.storage import catalog
from rprec.storage.appended import AppendedOutput, add_batch, list_appended_outputs, load_appended_rows, save_progress
from rprec.storage.catalog import DatasetRecord, OutputRecord, TaskRecord
from rprec.storage.conflicts import ConflictError
from rprec.storage.datasets import add_dataset, add_generated_queries, load_dataset, load_dataset_rows
from rprec.storage.imported_scores import add_imported_scores, load_imported_scores
from rprec.storage.outputs import OutputTables, add_outputs
from rprec.storage.paths import resolve_paths
from rprec.storage.runs import ensure_run, load_run_updates, update_runs
from rprec.storage.scores import define_metrics, list_metric_records, load_scorings
from rprec.storage.session import SCHEMA, Session

_OUTPUT_TABLES = ("rankings", "lists", "relevant_ranks", "kept_scores", "predictions", "generated_files")


def merge_store(session: Session, other: Session, runs: pa.Table | None) -> None:
    """Copy `other`, or only its `runs` and their datasets.

    Equal content is kept once, and other content under a taken name raises ConflictError.
    """
    selected = catalog.list_steps(other, catalog.list_run_names(other)) if runs is None else runs
    run_ids = set(selected["run_id"].to_pylist())
    outputs = [output for output in catalog.list_outputs(other) if output.run.run_id in run_ids]
    incomplete = [a for a in list_appended_outputs(other) if a.run_id in run_ids and not a.is_complete]
    used_ids = {output.dataset.dataset_id for output in outputs} | {appended.dataset_id for appended in incomplete}
    datasets = {
        record.dataset_id: _merge_dataset(session, other, record)
        for record in catalog.list_datasets(other)
        if runs is None or record.dataset_id in used_ids
    }
    update_runs(session, load_run_updates(other, selected))
    _merge_metrics(session, other, outputs)
    for output in outputs:
        merged = _merge_output(session, other, output, datasets[output.dataset.dataset_id])
        _merge_scorings(session, other, output, merged)
    for appended in incomplete:
        _merge_appended(session, other, appended, datasets[appended.dataset_id])


def _merge_metrics(session: Session, other: Session, outputs: list[OutputRecord]) -> None:
    scorings = load_scorings(other, [output.output_id for output in outputs])
    used = {
        (o.task.name, name) for o in outputs for scoring in scorings[o.output_id].values() for name in scoring.scores
    }
    used |= {(output.task.name, name) for output in outputs for name in output.imported_metrics}
    stored = {(record.task, record.metric): record for record in list_metric_records(session)}
    records = []
    for new in list_metric_records(other):
        if (new.task, new.metric) in used:
            old = stored.get((new.task, new.metric), new)
            # Unlike a new evaluation, a merge cannot tell which version is current.
            if old.version != new.version:
                raise ConflictError(f'The metric "{new.metric}" is already in the store with another definition.')
            records.append(new if old.perfect_value is not None else replace(new, perfect_value=None))
    define_metrics(session, records)


def _merge_appended(session: Session, other: Session, appended: AppendedOutput, dataset: DatasetRecord) -> None:
    run, rows = ensure_run(session, appended.run, {}, "refuse"), load_appended_rows(other, appended)
    merged, is_repeat = add_batch(session, run.run_id, run.name, dataset.dataset_id, appended.header, rows, "refuse")
    if not is_repeat:
        # The caller checks whether the rows of both stores are complete together.
        save_progress(session, replace(merged, covered_count=0, required_count=appended.required_count))


def _merge_dataset(session: Session, other: Session, record: DatasetRecord) -> DatasetRecord:
    dataset = load_dataset(other, record)
    # This store's image paths are more likely to be valid here.
    namesakes = [stored for stored in catalog.list_datasets(session) if stored.name == record.name]
    if any(len(load_dataset(session, stored).image_files) for stored in namesakes):
        dataset = replace(dataset, image_files=IMAGE_FILE_SCHEMA.empty_table())
    tasks = [TaskRecord(*row.values()) for row in load_dataset_rows(other, record, "tasks").to_pylist()]
    merged = add_dataset(session, dataset, tasks, [record.name])
    session.run("storage/add_tags", new_tags=load_dataset_rows(other, record, "tags"), dataset_id=merged.dataset_id)
    add_generated_queries(session, merged, load_dataset_rows(other, record, "generated_queries"))
    return merged


def _merge_output(session: Session, other: Session, output: OutputRecord, dataset: DatasetRecord) -> OutputRecord:
    if output.kind != "scores":
        tables = OutputTables(
            task=output.task,
            kind=output.kind,
            source=output.source,
            tables={table: _stream_rows(other, table, output.output_id) for table in _OUTPUT_TABLES},
            conditions=output.conditions,
            details={key: value for key, value in output.details.items() if key != "imported_metrics"},
        )
        [merged] = add_outputs(session, dataset, [tables], [output.run.name], {}, "refuse")
    if output.imported_metrics:
        scores = {metric: load_imported_scores(other, output, metric) for metric in output.imported_metrics}
        merged = add_imported_scores(session, dataset, output.task, output.run.name, scores, output.source, "refuse")
    return merged


def _stream_rows(session: Session, table: str, output_id: int) -> Iterator[pa.Table]:
    """A generator, since a connection streams one result at a time."""
    for rows in session.stream("storage/rows_of_output", table=f"{SCHEMA}.{table}", id=output_id):
        yield resolve_paths(session, rows) if table == "generated_files" else rows


def _merge_scorings(session: Session, other: Session, output: OutputRecord, merged: OutputRecord) -> None:
    stored = load_scorings(session, [merged.output_id])[merged.output_id]
    for row in other.fetch_rows("storage/rows_of_output", table=f"{SCHEMA}.scorings", id=output.output_id):
        scoring = stored.get(row["protocol"])
        scoring_id = scoring.scoring_id if scoring else session.fetch_one("storage/next_scoring_id")[0]
        if not scoring:
            session.insert("scorings", **row | {"scoring_id": scoring_id, "output_id": merged.output_id})
        for table, column in (
            ("scores", "metric"),
            ("query_scores", "metric"),
            ("query_statistics", "name"),
            ("extractions", "query_key"),
        ):
            arguments = {"table": f"{SCHEMA}.{table}"}
            rows = other.fetch_table("storage/rows_of_scoring", id=row["scoring_id"], **arguments)
            known = session.fetch_table("storage/rows_of_scoring", id=scoring_id, **arguments)[column].unique()
            session.append(
                table, rows.filter(pc.invert(pc.is_in(rows[column], value_set=known))), scoring_id=scoring_id
            )
