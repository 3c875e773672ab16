"""Adding and removing outputs, and what happens when a run already has one for the task."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from rprec.core.names import RunName
from rprec.core.options import IfTaken
from rprec.storage import catalog
from rprec.storage.catalog import DatasetRecord, OutputKind, OutputRecord, RunRecord, TaskRecord
from rprec.storage.conflicts import ConflictError
from rprec.storage.datasets import add_generated_queries, add_tasks
from rprec.storage.paths import make_paths_relative, make_portable_source
from rprec.storage.runs import ensure_backup_run, ensure_run
from rprec.storage.session import Session, get_utc_now


@dataclass(frozen=True, kw_only=True)
class OutputTables:
    """One output that is ready to be stored. `tables` has its rows, by table name and without the output's id."""

    task: TaskRecord
    kind: OutputKind
    source: str
    tables: dict[str, Iterable[pa.Table]] = field(default_factory=dict)
    conditions: dict[str, Any] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    # The generated images that are its queries, as rows of `generated_queries`.
    generated_queries: pa.Table | None = None

    def write(self, session: Session, dataset: DatasetRecord, output_id: int) -> dict[str, Any]:
        """Add the rows, and return the details to store."""
        if self.generated_queries is not None:
            add_generated_queries(session, dataset, self.generated_queries)
        for table, batches in self.tables.items():
            if table == "generated_files":
                batches = [make_paths_relative(session, files) for files in batches]
            session.append(table, batches, output_id=output_id)
        return self.details


def add_outputs(
    session: Session,
    dataset: DatasetRecord,
    outputs: list[OutputTables],
    names: Iterable[RunName],
    meta: dict[str, Any],
    if_taken: IfTaken,
) -> list[OutputRecord]:
    """Store the outputs under the first of `names` that is free, or that holds this content or file.

    The last name is used in any case. Other content there is refused, replaced, or kept under a
    numbered name, as `if_taken` says.
    """
    existing = catalog.list_outputs(session)
    first_id = max((output.output_id for output in existing), default=0) + 1
    written = {
        output_id: replace(
            output,
            source=make_portable_source(session, output.source),
            details=output.write(session, dataset, output_id),
        )
        for output_id, output in enumerate(outputs, start=first_id)
    }
    for name in names:
        run_outputs = [output for output in existing if output.run.name == name]
        by_task = {output.task: output for output in run_outputs if output.dataset == dataset}
        previous = {output_id: by_task[new.task] for output_id, new in written.items() if new.task in by_task}
        duplicates = {key for key, old in previous.items() if _is_duplicate(session, old, written[key], key)}
        if (
            not run_outputs
            or len(duplicates) == len(written)
            or any(o.source == written[first_id].source for o in run_outputs)
        ):
            break
    run = ensure_run(session, name, meta, if_taken)
    # Conflicting metadata may have moved the earlier outputs to another run.
    previous = {output_id: old for output_id, old in previous.items() if old.run.run_id == run.run_id}
    if conflicts := [old for key, old in previous.items() if key not in duplicates and old.kind != "scores"]:
        _resolve_conflicts(session, conflicts, if_taken)
    stored = []
    for output_id, new in written.items():
        old = previous.get(output_id)
        if old and output_id in duplicates:
            delete_outputs(session, [output_id])
            stored.append(replace(old, run=run))
            continue
        if old and old.kind == "scores":
            # Scores that were imported before the output itself are attached to it.
            session.run("storage/move_imported_scores", old_output_id=old.output_id, output_id=output_id)
            delete_outputs(session, [old.output_id])
            new = replace(new, details=new.details | old.details)
        stored.append(_insert_output(session, output_id, run, dataset, new))
    return stored


def delete_outputs(session: Session, output_ids: list[int]) -> None:
    if output_ids:
        session.run("storage/delete_outputs", deleted=pa.table({"output_id": output_ids}))


def update_details(session: Session, output: OutputRecord, details: dict[str, Any]) -> OutputRecord:
    updated = replace(output, details=output.details | details)
    session.run("storage/set_details", output_id=output.output_id, details=json.dumps(updated.details))
    return updated


def _is_duplicate(session: Session, old: OutputRecord, new: OutputTables, output_id: int) -> bool:
    if (old.kind, old.conditions) != (new.kind, new.conditions):
        return False
    # Metrics that are computed while ranking cannot be added later, so asking for more makes another output.
    if not set(new.details.get("kept", [])) <= set(old.details.get("kept", [])):
        return False
    return len({session.fetch_one("storage/output_digest", output_id=key) for key in (old.output_id, output_id)}) == 1


def _resolve_conflicts(session: Session, conflicts: list[OutputRecord], if_taken: IfTaken) -> None:
    first = conflicts[0]
    tasks = ", ".join(output.task.name for output in conflicts)
    if if_taken == "refuse":
        raise ConflictError(f'Run "{first.run.name}" already has other content for "{first.dataset.name}" ({tasks}).')
    if if_taken == "replace":
        delete_outputs(session, [output.output_id for output in conflicts])
        return
    slots = [(output.dataset, output.task) for output in conflicts]
    occupied = {output.run.run_id for output in catalog.list_outputs(session) if (output.dataset, output.task) in slots}
    backup = ensure_backup_run(session, first.run, f'{tasks} on "{first.dataset.name}"', occupied)
    for output in conflicts:
        session.run("storage/move_output", output_id=output.output_id, run_id=backup.run_id)


def _insert_output(
    session: Session, output_id: int, run: RunRecord, dataset: DatasetRecord, new: OutputTables
) -> OutputRecord:
    record = OutputRecord(
        output_id, run, dataset, new.task, new.kind, new.source, new.conditions, new.details, get_utc_now()
    )
    add_tasks(session, dataset, [new.task])
    session.insert(
        "outputs",
        output_id=output_id,
        run_id=run.run_id,
        dataset_id=dataset.dataset_id,
        task=new.task.name,
        kind=new.kind,
        source=new.source,
        conditions=json.dumps(new.conditions),
        details=json.dumps(new.details),
        created_at=record.created_at,
    )
    return record
