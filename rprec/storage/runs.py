"""Adding runs with their metadata and scalars. Any number of steps costs a constant number of statements."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import pyarrow as pa

from rprec.core.names import RunName
from rprec.core.options import IfTaken
from rprec.errors import format_count, warn
from rprec.storage.catalog import RunRecord
from rprec.storage.conflicts import ConflictError
from rprec.storage.session import Session, get_utc_now

_NAME_SCHEMA = pa.schema({"name": pa.string(), "step": pa.int64()})
_RUN_SCHEMA = pa.schema({"run_id": pa.int32(), "name": pa.string(), "step": pa.int64(), "meta": pa.string()})
_SCALAR_SCHEMA = pa.schema({"run_id": pa.int32(), "name": pa.string(), "value": pa.float64()})


class RunUpdate(NamedTuple):
    run: RunName
    meta: dict[str, Any]
    scalars: dict[str, float]
    if_taken: IfTaken


@dataclass(slots=True)
class _RunState:
    run_id: int
    meta: dict[str, Any]
    scalars: dict[str, float] = field(default_factory=dict)
    is_changed: bool = True


def update_runs(session: Session, updates: Sequence[RunUpdate]) -> None:
    """Apply `updates` in order. Another value of a metadata key or a scalar is a conflict, as `if_taken` defines."""
    editor = _RunEditor(session, [update.run for update in updates])
    for update in updates:
        editor.apply(update)
    editor.save()


def ensure_run(session: Session, name: RunName, meta: dict[str, Any], if_taken: IfTaken) -> RunRecord:
    editor = _RunEditor(session, [name])
    state = editor.apply(RunUpdate(name, meta, {}, if_taken))
    editor.save()
    return RunRecord(state.run_id, name, state.meta)


def ensure_backup_run(session: Session, run: RunRecord, subject: str, occupied_run_ids: set[int]) -> RunRecord:
    """The first run `NAME~n` that has the metadata of `run` and is not occupied. `subject` goes into the warning."""
    editor = _RunEditor(session, [run.name])
    name, state = editor.ensure_backup(run.name, run.meta, subject, lambda other: other.run_id not in occupied_run_ids)
    editor.save()
    return RunRecord(state.run_id, name, state.meta)


def load_run_updates(session: Session, names: pa.Table) -> list[RunUpdate]:
    """The updates that recreate the runs in `names`, a table with the columns `name` and `step`."""
    states = _load_states(session, names)
    runs = (RunName(*row) for row in _iter_rows(names.select(["name", "step"])))
    return [RunUpdate(run, states[run].meta, states[run].scalars, "refuse") for run in runs]


class _RunEditor:
    """The named runs and their backups in memory, until `save`."""

    def __init__(self, session: Session, names: Sequence[RunName]) -> None:
        self._session = session
        self._states = _load_states(session, _make_table(_NAME_SCHEMA, ((run.name, run.step) for run in names)))
        self._first_new_id: int = session.fetch_one("storage/next_run_id")[0]
        self._new_ids = count(self._first_new_id)
        # By run name, so that a restart that repeats many steps gives one warning.
        self._warnings: dict[str, list[str]] = {}

    def apply(self, update: RunUpdate) -> _RunState:
        state = self._states.get(update.run)
        if state and (keys := _find_conflicts(state.meta, update.meta)):
            self._resolve_meta_conflict(update, state, keys)
            state = self._states.get(update.run)
        if state is None:
            state = self._states[update.run] = _RunState(next(self._new_ids), {})
        if keys := _find_conflicts(state.scalars, update.scalars):
            self._resolve_scalar_conflict(update, state, keys)
        state.is_changed |= bool(update.scalars) or not update.meta.items() <= state.meta.items()
        state.meta, state.scalars = state.meta | update.meta, state.scalars | update.scalars
        return state

    def ensure_backup(
        self, run: RunName, meta: dict[str, Any], subject: str, has_room: Callable[[_RunState], bool]
    ) -> tuple[RunName, _RunState]:
        """An existing backup is reused, so that what a step had before a restart stays together."""
        name = next(
            name
            for name in _iter_backup_names(run)
            if (state := self._states.get(name)) is None or (has_room(state) and not _find_conflicts(state.meta, meta))
        )
        if name not in self._states:
            self._states[name] = _RunState(next(self._new_ids), meta)
        self._warn(run, f'already had other results for {subject}. The earlier ones are kept as "{name}".')
        return name, self._states[name]

    def save(self) -> None:
        changed = {name: state for name, state in self._states.items() if state.is_changed}
        rows = [(state.run_id, run.name, run.step, json.dumps(state.meta)) for run, state in changed.items()]
        if old_rows := [row for row in rows if row[0] < self._first_new_id]:
            self._session.run("storage/update_runs", changed=_make_table(_RUN_SCHEMA, old_rows))
        if new_rows := [row for row in rows if row[0] >= self._first_new_id]:
            self._session.append("runs", _make_table(_RUN_SCHEMA, new_rows), created_at=get_utc_now())
        if scalars := [(state.run_id, *item) for state in changed.values() for item in state.scalars.items()]:
            self._session.append("scalars", _make_table(_SCALAR_SCHEMA, scalars))
        for first, *others in self._warnings.values():
            warn(first + (f" The same happened {format_count(len(others), 'more time')}." if others else ""))

    def _resolve_meta_conflict(self, update: RunUpdate, state: _RunState, keys: list[str]) -> None:
        """Metadata describes every output and scalar of a step, so `keep` moves them all to a backup run."""
        changes = "; ".join(f"{key} was {state.meta[key]!r:.60} and is now {update.meta[key]!r:.60}" for key in keys)
        if update.if_taken == "refuse":
            raise ConflictError(f'Run "{update.run}" already has other metadata ({changes}).')
        if update.if_taken == "replace":
            self._warn(update.run, f"had other metadata, which is replaced ({changes}).")
            return
        name = next(name for name in _iter_backup_names(update.run) if name not in self._states)
        self._states[name], state.is_changed = self._states.pop(update.run), True
        self._warn(update.run, f'had other metadata ({changes}). Its earlier results are kept as "{name}".')

    def _resolve_scalar_conflict(self, update: RunUpdate, state: _RunState, keys: list[str]) -> None:
        if update.if_taken == "refuse":
            raise ConflictError(f'Run "{update.run}" already has another value of {", ".join(keys)}.')
        if update.if_taken == "keep":
            _, backup = self.ensure_backup(
                update.run, state.meta, ", ".join(keys), lambda other: other.scalars.keys().isdisjoint(keys)
            )
            backup.scalars, backup.is_changed = backup.scalars | {key: state.scalars[key] for key in keys}, True

    def _warn(self, run: RunName, message: str) -> None:
        self._warnings.setdefault(run.name, []).append(f'Run "{run}" {message}')


def _load_states(session: Session, names: pa.Table) -> dict[RunName, _RunState]:
    runs = session.fetch_table("storage/run_states", requested=names)
    scalars: dict[int, dict[str, float]] = defaultdict(dict)
    if len(runs):
        for run_id, name, value in _iter_rows(session.fetch_table("storage/run_scalars", selected=runs)):
            scalars[run_id][name] = value
    return {
        RunName(name, step): _RunState(run_id, json.loads(meta), scalars[run_id], is_changed=False)
        for run_id, name, step, meta in _iter_rows(runs)
    }


def _iter_rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    return zip(*table.to_pydict().values(), strict=True)


def _find_conflicts(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [key for key in new if key in old and old[key] != new[key] and not (_is_nan(old[key]) and _is_nan(new[key]))]


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _iter_backup_names(run: RunName) -> Iterator[RunName]:
    return (RunName(f"{run.name}~{number}", run.step) for number in count(1))


def _make_table(schema: pa.Schema, rows: Iterable[tuple[Any, ...]]) -> pa.Table:
    return pa.table(list(map(list, zip(*rows, strict=True))) or [[]] * len(schema), schema=schema)
