"""Per-query scores that were made elsewhere. They belong to an output, which may have nothing else."""

import pyarrow as pa

from rprec.core.names import RunName
from rprec.core.options import IfTaken
from rprec.storage import catalog
from rprec.storage.catalog import DatasetRecord, OutputRecord, TaskRecord
from rprec.storage.conflicts import ConflictError
from rprec.storage.outputs import OutputTables, add_outputs, update_details
from rprec.storage.runs import ensure_backup_run
from rprec.storage.session import Session


def add_imported_scores(
    session: Session,
    dataset: DatasetRecord,
    task: TaskRecord,
    run: RunName,
    scores: dict[str, pa.Table],
    source: str,
    if_taken: IfTaken,
) -> OutputRecord:
    """`scores` has rows of `query_key, value` in key order for each metric, whose definition must be stored."""
    outputs = [output for output in catalog.list_outputs(session) if (output.dataset, output.task) == (dataset, task)]
    output = next((output for output in outputs if output.run.name == run), None)
    if output is None:
        [output] = add_outputs(
            session, dataset, [OutputTables(task=task, kind="scores", source=source)], [run], {}, "refuse"
        )
    old = {
        metric: load_imported_scores(session, output, metric) for metric in output.imported_metrics if metric in scores
    }
    conflicts = {metric: rows for metric, rows in old.items() if rows.columns != scores[metric].columns}
    subject = f'{", ".join(conflicts)} on "{dataset.name}"'
    if conflicts and if_taken == "refuse":
        raise ConflictError(f'Run "{run}" already has other scores for {subject}.')
    if conflicts and if_taken == "keep":
        # Scores of an earlier attempt must not be attached to another attempt's predictions.
        occupied = {o.run.run_id for o in outputs if o.kind != "scores" or conflicts.keys() & set(o.imported_metrics)}
        backup = ensure_backup_run(session, output.run, subject, occupied)
        add_imported_scores(session, dataset, task, backup.name, conflicts, output.source, "refuse")
    for metric in conflicts:
        session.run("storage/delete_imported_scores", output_id=output.output_id, metric=metric)
        session.run("storage/delete_scores", output_id=output.output_id, metric=metric, protocol=None)
    for metric, rows in scores.items():
        if metric in conflicts or metric not in old:
            session.append("imported_scores", rows, output_id=output.output_id, metric=metric)
    return update_details(
        session, output, {"imported_metrics": list(dict.fromkeys([*output.imported_metrics, *scores]))}
    )


def load_imported_scores(session: Session, output: OutputRecord, metric: str) -> pa.Table:
    return session.fetch_table("storage/imported_scores", output_id=output.output_id, metric=metric)
