"""What `ls` and `rm` print."""

import json
from collections.abc import Iterable
from textwrap import shorten
from typing import Any

import pyarrow as pa

from rprec.errors import format_count
from rprec.rendering.display_table import DisplayTable, build_display_table
from rprec.rendering.result import Result
from rprec.storage import catalog
from rprec.storage.catalog import DatasetRecord
from rprec.storage.session import Session
from rprec.tasks.registry import list_tasks
lazy from rprec.storage.removal import Removed

META_CHARACTERS = 160
_QUERY_NOUNS = {"answers": ("question",), "labels": ("sample",), "candidates": ("list",), "qrels": ("query", "queries")}
_DATASET_COLUMNS = ["dataset", "kind", "size", "fingerprint"]


def describe_dataset(dataset: DatasetRecord, sizes: dict[str, int]) -> dict[str, Any]:
    """`sizes` has the row count of each of its tables."""
    if dataset.kind == "captions":
        size = f"{format_count(sizes['images'], 'image')}, {format_count(sizes['annotations'], 'caption')}"
    else:
        nouns = _QUERY_NOUNS.get(dataset.kind) or list_tasks(dataset.kind)[0].query_nouns
        size = format_count(sizes["queries"], *nouns)
    return dict(zip(_DATASET_COLUMNS, [dataset.name, dataset.kind, size, dataset.fingerprint], strict=True))


def list_contents(session: Session) -> Result:
    sizes: dict[int, dict[str, int]] = {}
    for row in session.fetch_rows("storage/dataset_sizes"):
        sizes.setdefault(row["dataset_id"], {})[row["table_name"]] = row["row_count"]
    datasets = [describe_dataset(record, sizes[record.dataset_id]) for record in catalog.list_datasets(session)]
    dataset_rows = [{"type": "dataset", "name": row["dataset"], "run": None, "step": None} | row for row in datasets]
    runs = session.fetch_table("storage/contents")
    rows = pa.concat_tables([pa.Table.from_pylist(dataset_rows), runs], promote_options="default")
    return Result(rows, [build_display_table(_DATASET_COLUMNS, map(dict.values, datasets)), _build_run_table(runs)])


def describe_removed(removed: Removed) -> Result:
    steps: dict[str, list[int | None]] = {}
    for run in removed.runs:
        steps.setdefault(run.name, []).append(run.step)
    lines = [["run", name, _format_steps(numbers)] for name, numbers in steps.items()]
    lines += [["dataset", name, ""] for name in removed.datasets]
    rows = [{"removed": "run", "name": str(run)} for run in removed.runs]
    rows += [{"removed": "dataset", "name": name} for name in removed.datasets]
    return Result.of(rows, [build_display_table(["removed", "name", "steps"], lines)])


def _build_run_table(runs: pa.Table) -> DisplayTable:
    """One line per run and dataset, with the metadata of its last step. An empty optional column is left out."""
    groups: dict[tuple[str, str | None, str | None], list[dict[str, Any]]] = {}
    for row in runs.select(["run", "dataset", "status", "step", "task", "meta"]).to_pylist():
        groups.setdefault((row["run"], row["dataset"], row["status"]), []).append(row)
    lines = [
        {
            "run": run,
            "steps": _format_steps(row["step"] for row in rows),
            "dataset": dataset or "",
            "tasks": ", ".join(dict.fromkeys(row["task"] for row in rows if row["task"])),
            "meta": _format_meta(json.loads(rows[-1]["meta"])),
            "status": status or "",
        }
        for (run, dataset, status), rows in groups.items()
    ]
    header = ["run", "steps", "dataset", "tasks"]
    header += [column for column in ("meta", "status") if any(line[column] for line in lines)]
    return build_display_table(header, ([line[column] for column in header] for line in lines))


def _format_meta(meta: dict[str, Any]) -> str:
    return shorten(", ".join(f"{key}={value}" for key, value in meta.items()), META_CHARACTERS, placeholder=" ...")


def _format_steps(numbers: Iterable[int | None]) -> str:
    steps = list(dict.fromkeys(step for step in numbers if step is not None))
    if len(steps) <= 6:
        return ", ".join(map(str, steps))
    return f"{steps[0]}, {steps[1]}, ..., {steps[-1]} ({len(steps):,})"
