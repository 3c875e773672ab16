"""The records of a store's datasets, runs and outputs, and finding them by name."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any, Literal, TypedDict

import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import EntityType
from rprec.core.names import RunName
from rprec.errors import InputError, format_examples, format_option, warn
from rprec.storage.appended import list_appended_outputs
from rprec.storage.paths import resolve_path
from rprec.storage.session import Session
from rprec.utils.arrays import combine_chunks

# Ranked lists; exact ranks; exact ranks among class labels, of which only some are kept; captions, answers or
# cluster ids; and nothing but imported scores.
type OutputKind = Literal["lists", "exact", "classes", "predictions", "scores"]


@dataclass(frozen=True)
class DatasetRecord:
    """The `source` of a dataset that comes with its images is their resolved directory."""

    dataset_id: int
    name: str
    kind: str
    fingerprint: str
    default_metric: str | None
    source: str
    created_at: datetime


@dataclass(frozen=True)
class TaskRecord:
    """What the store knows of a task. `item_type` is None where nothing is ranked, or the gallery is open."""

    name: str
    query_type: EntityType
    item_type: EntityType | None


@dataclass(frozen=True)
class RunRecord:
    run_id: int
    name: RunName
    meta: dict[str, Any]


class OutputIdentity(TypedDict):
    run: str
    step: int | None
    dataset: str
    task: str


@dataclass(frozen=True)
class OutputRecord:
    """What one run gave for one task. `conditions` are part of its protocol, and `details` are not."""

    output_id: int
    run: RunRecord
    dataset: DatasetRecord
    task: TaskRecord
    kind: OutputKind
    source: str
    conditions: dict[str, Any]
    details: dict[str, Any]
    created_at: datetime

    @property
    def identity(self) -> OutputIdentity:
        """The columns that begin each row about this output."""
        run = self.run.name
        return {"run": run.name, "step": run.step, "dataset": self.dataset.name, "task": self.task.name}

    @property
    def imported_metrics(self) -> list[str]:
        return list(self.details.get("imported_metrics", ()))

    def __str__(self) -> str:
        return f'run "{self.run.name}" ({self.dataset.name}, {self.task.name})'


def list_datasets(session: Session) -> list[DatasetRecord]:
    records = []
    for row in session.fetch_rows("storage/datasets"):
        if directory := row.pop("image_directory"):
            row["source"] = resolve_path(session, directory)
        records.append(DatasetRecord(**row))
    return records


def list_outputs(session: Session) -> list[OutputRecord]:
    """In the order of runs, then steps, then datasets, then tasks."""
    datasets = {dataset.dataset_id: dataset for dataset in list_datasets(session)}
    return [
        OutputRecord(
            row["output_id"],
            RunRecord(row["run_id"], RunName(row["name"], row["step"]), json.loads(row["meta"])),
            datasets[row["dataset_id"]],
            TaskRecord(row["task"], row["query_space"], row["item_space"]),
            row["kind"],
            row["source"],
            json.loads(row["conditions"]),
            json.loads(row["details"]),
            row["created_at"],
        )
        for row in session.fetch_rows("storage/outputs")
    ]


def find_dataset(session: Session, name: str | None, kinds: Collection[str] | None = None) -> DatasetRecord:
    """The named dataset, or else the only one of these kinds."""
    known = list_datasets(session)
    matches = [d for d in known if d.name == name or (name is None and (kinds is None or d.kind in kinds))]
    if len(matches) == 1:
        return matches[0]
    if matches:
        names = format_examples((dataset.name for dataset in matches), 8)
        raise InputError(f"Several datasets fit: {names}. Give {format_option('dataset')}.")
    missing = "no dataset that fits" if name is None else f'no dataset "{name}"'
    listed = f" It has: {format_examples((dataset.name for dataset in known), 8)}." if known else ""
    raise InputError(f"The store has {missing}.{listed} Add one with `rprec ingest dataset FILE --name D`.")


def list_run_names(session: Session) -> list[str]:
    return [row["name"] for row in session.fetch_rows("storage/run_names")]


def match_run_names(session: Session, pattern: str) -> list[str]:
    """The run of this exact name if there is one, and otherwise those that match `pattern` as a glob."""
    names = list_run_names(session)
    return [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]


def list_steps(session: Session, names: list[str], step: int | None = None) -> pa.Table:
    """Rows of `run_id, name, step`, in order. A table, since a run may have a step for every training batch."""
    return session.fetch_table("storage/matching_runs", names=names, step=step)


def match_runs(session: Session, text: str) -> pa.Table:
    """`list_steps` of `name`, `name@step` or a glob."""
    requested = RunName.parse(text)
    return list_steps(session, match_run_names(session, requested.name), requested.step)


def select_runs(session: Session, texts: Sequence[str], *, must_match: bool = True) -> pa.Table:
    """The union of `match_runs`, in order."""
    tables = [match_runs(session, text) for text in texts]
    for text, table in zip(texts, tables, strict=True):
        if must_match and not len(table):
            steps = match_runs(session, RunName.parse(text).name).slice(0, 9).to_pylist()
            known = [RunName(row["name"], row["step"]) for row in steps] or list_run_names(session)
            listed = f" It has: {format_examples(known, 8)}." if known else ""
            raise InputError(f'The store has no run "{text}".{listed} `rprec ls` lists the runs.')
    runs = pa.concat_tables(tables or [list_steps(session, [])])
    return runs.take(pc.index_in(runs["run_id"].unique(), value_set=combine_chunks(runs["run_id"])))


def find_runs(session: Session, text: str) -> list[RunRecord]:
    """The steps of `name`, `name@step` or a glob that have outputs, in order."""
    runs = select_runs(session, [text])
    warn_about_incomplete_outputs(session, runs["name"].unique().to_pylist())
    run_ids = set(runs["run_id"].to_pylist())
    return list({o.run.run_id: o.run for o in list_outputs(session) if o.run.run_id in run_ids}.values())


def warn_about_incomplete_outputs(session: Session, run_names: Collection[str] | None = None) -> None:
    """Of any step of these runs, or of every run."""
    for appended in list_appended_outputs(session):
        if not appended.is_complete and (run_names is None or appended.run.name in run_names):
            warn(
                f'Run "{appended.run}" has an incomplete output for the task {appended.header.task}, which is left '
                f"out: {appended.covered_count:,} of {appended.required_count:,} queries have been appended."
            )
