"""The methods of `Database` that list, rename, remove and merge what stores hold."""

import os
from collections.abc import Callable

from rprec.api.arguments import Names, PathLike
from rprec.api.base import DatabaseBase
from rprec.errors import InputError
from rprec.evaluation.transactions import SPOOL_TIMEOUT_SECONDS
from rprec.rendering.result import Result
from rprec.storage.session import Session
lazy from rprec.evaluation.merging import merge_stores, open_sources
lazy from rprec.rendering import contents
lazy from rprec.storage.removal import remove_contents
lazy from rprec.storage.renaming import rename_dataset, rename_run


class ManagementMethods(DatabaseBase):
    def ls(self) -> Result:
        """The datasets and runs, with each run's metadata."""
        return self._transactions.run_read_transaction(contents.list_contents)

    def mv(self, old: str, new: str, *, dataset: bool = False) -> Result:
        """Rename a run with all its steps, one step `name@step`, or with `dataset` a dataset."""
        rename = rename_dataset if dataset else rename_run
        self._change_existing_store("rename", lambda session: rename(session, old, new))
        return Result.of([{"renamed": "dataset" if dataset else "run", "old": old, "new": new}])

    def rm(self, *runs: str, dataset: str | None = None, force: bool = False) -> Result:
        """Remove runs, or only their results on `dataset`. With no run, remove the dataset."""
        removed = self._change_existing_store("remove", lambda session: remove_contents(session, runs, dataset, force))
        return contents.describe_removed(removed)

    def merge(self, *others: PathLike, run: Names = None) -> Result:
        """Add other stores' content to this one, all of it or none. `run` limits that to some runs, by name or glob."""
        stores = open_sources([os.fspath(path) for path in others], self._transactions.store)
        patterns = [run] if isinstance(run, str) else list(run or ())
        return Result.of(
            self._transactions.run_write_transaction(lambda session: merge_stores(session, stores, patterns))
        )

    def close(self) -> None:
        """Move logged scalars and parked results into the store's file. The handle stays usable."""
        self._transactions.replay_spool(min(SPOOL_TIMEOUT_SECONDS, self._transactions.store.wait))

    def _change_existing_store[T](self, verb: str, change: Callable[[Session], T]) -> T:
        if not self._transactions.store.exists():
            raise InputError(f"There is no store at {self._transactions.store.label}, and so nothing to {verb}.")
        return self._transactions.run_write_transaction(change)
