"""Outputs that arrive in batches. Their rows wait in tables that no view reads until they are complete."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.names import RunName
from rprec.core.options import IfTaken
from rprec.errors import InputError, format_count, warn
from rprec.storage.conflicts import ConflictError
from rprec.storage.paths import make_portable_source
from rprec.storage.session import Session

# `text` is a prediction or a ranked item, and `value` a score.
BATCH_SCHEMA = pa.schema({"query_key": pa.int32(), "text": pa.string(), "rank": pa.int32(), "value": pa.float64()})

type AppendedKind = Literal["predictions", "lists", "scores"]


@dataclass(frozen=True)
class BatchHeader:
    """What a batch is part of. `options` are the fields of the model output on which all batches must agree."""

    task: str
    kind: AppendedKind
    metric: str | None
    options: dict[str, bool]
    source: str


@dataclass(frozen=True)
class AppendedOutput:
    """`output_id` is the output that the rows last became, and `has_changed_rows` says that one differs since."""

    append_id: int
    run_id: int
    run: RunName
    dataset_id: int
    header: BatchHeader
    output_id: int | None = None
    has_changed_rows: bool = False
    covered_count: int = 0
    required_count: int = 1

    @property
    def is_complete(self) -> bool:
        return self.covered_count >= self.required_count


def list_appended_outputs(session: Session) -> list[AppendedOutput]:
    outputs = []
    for row in session.fetch_rows("storage/appended_outputs"):
        pop = row.pop
        header = BatchHeader(pop("task"), pop("kind"), pop("metric"), json.loads(pop("options")), pop("source"))
        outputs.append(AppendedOutput(run=RunName(pop("name"), pop("step")), header=header, **row))
    return outputs


def add_batch(
    session: Session,
    run_id: int,
    run: RunName,
    dataset_id: int,
    header: BatchHeader,
    batch: pa.Table,
    if_taken: IfTaken,
) -> tuple[AppendedOutput, bool]:
    """The last rows sent for a query count. Also returns whether the batch only repeats the stored output."""
    output = _ensure_appended_output(session, AppendedOutput(0, run_id, run, dataset_id, header))
    comparison = session.fetch_table("storage/compare_appended_rows", append_id=output.append_id, batch=batch)
    different = comparison.filter(comparison["is_different"])
    if len(different):
        queries = format_count(len(different), "query", "queries")
        conflict = f'Run "{run}" already has other appended rows for {queries} of the task {header.task}.'
        if if_taken == "refuse":
            raise ConflictError(conflict)
        if if_taken == "keep":
            warn(f"{conflict} The new rows take their place.")
    session.run("storage/add_appended_rows", append_id=output.append_id, batch=batch, comparison=comparison)
    output = replace(output, has_changed_rows=output.has_changed_rows or bool(pc.any(different["is_stored"]).as_py()))
    is_repeat = output.is_complete and not output.has_changed_rows
    return output, is_repeat and pc.all(comparison["is_stored"].fill_null(False), min_count=0).as_py()


def load_appended_rows(session: Session, output: AppendedOutput) -> pa.Table:
    return session.fetch_table("storage/appended_rows", **vars(output))


def load_appended_keys(session: Session, output: AppendedOutput) -> pa.ChunkedArray:
    return session.fetch_table("storage/appended_keys", **vars(output))["query_key"]


def save_progress(session: Session, output: AppendedOutput) -> None:
    session.run("storage/update_appended_output", **vars(output))


def mark_complete(session: Session, output: AppendedOutput, output_id: int) -> None:
    session.run("storage/complete_appended_rows", **vars(output))
    save_progress(
        session, replace(output, output_id=output_id, has_changed_rows=False, required_count=output.covered_count)
    )


def delete_appended_outputs(session: Session, outputs: Iterable[AppendedOutput]) -> None:
    if append_ids := [output.append_id for output in outputs]:
        session.run("storage/delete_appended_outputs", append_ids=append_ids)


def _ensure_appended_output(session: Session, new: AppendedOutput) -> AppendedOutput:
    header, stored = new.header, list_appended_outputs(session)
    for old in stored:
        is_same_slot = (old.header.task, old.header.kind, old.header.metric) == (
            header.task,
            header.kind,
            header.metric,
        )
        if (old.run_id, old.dataset_id) == (new.run_id, new.dataset_id) and is_same_slot:
            if names := [name for name, value in header.options.items() if old.header.options[name] != value]:
                raise InputError(
                    f'Earlier batches of run "{new.run}" had another value of {", ".join(names)}. '
                    "Give every batch the same options, or remove the run with `rprec rm`."
                )
            return old
    new = replace(new, append_id=max((old.append_id for old in stored), default=0) + 1)
    columns = {"options": json.dumps(header.options), "source": make_portable_source(session, header.source)}
    session.insert("appended_outputs", **vars(new) | vars(header) | columns)
    return new
