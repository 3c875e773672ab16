"""What waits in `STORE.parked/`: one directory per submission to a busy store, and the journals of scalars.

A directory gets its name only when it is complete and on disk. One that cannot be stored is quarantined, never deleted.
"""

import gc
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa

from rprec.core.names import RunName
from rprec.errors import InputError, StoreError
from rprec.evaluation.submission import RunSubmission, Submission
from rprec.storage import journal
from rprec.storage.runs import update_runs
from rprec.storage.session import Session
from rprec.storage.store import Store
from rprec.utils.files import replace_atomically
lazy from rprec.evaluation.spool_format import read_submission, write_submission

_REJECTED = ".rejected"
_STORED = ".stored"


class SubmissionSpool:
    def __init__(self, store_path: Path) -> None:
        self.directory = store_path.with_name(f"{store_path.name}.parked")

    def list_pending(self) -> list[Path]:
        """The oldest first, and then the journals that are not sealed yet."""
        entries = (path for path in self.directory.glob("[0-9]*") if path.suffix in ("", journal.SEALED_SUFFIX))
        return [*sorted(entries), *journal.list_open_journals(self.directory)]

    def list_rejections(self) -> list[str]:
        reasons = sorted(self.directory.glob(f"*{_REJECTED}/why.txt"))
        return [f"{path.parent} could not be stored: {path.read_text(encoding='utf-8')}" for path in reasons]

    def add(self, submission: Submission) -> None:
        path = self.directory / f"{time.time_ns():020}-{os.urandom(6).hex()}"
        with self._translate_errors(), replace_atomically(path, durable=True) as temporary_path:
            temporary_path.mkdir()
            write_submission(submission, temporary_path)

    def add_scalars(self, run: RunSubmission) -> bool:
        """Returns whether the journal is due for a replay."""
        with self._translate_errors():
            return journal.append_record(
                self.directory, [run.run.name, run.run.step, run.meta, run.scalars, run.if_taken]
            )

    def seal(self) -> list[Path]:
        """Seal the journals, which needs the store's write lock. Returns what can be replayed, in order."""
        with self._translate_errors():
            journal.seal_journals(self.directory)
        return [path for path in self.list_pending() if path.suffix != journal.OPEN_SUFFIX]

    def load(self, path: Path) -> Submission | None:
        """None where another process has just replayed it."""
        try:
            return _read_journal(path) if path.suffix else read_submission(path)
        except InputError:
            raise
        except (OSError, EOFError, ValueError, TypeError, LookupError, pa.ArrowException) as error:
            if not path.exists():
                return None
            if isinstance(error, PermissionError):
                raise StoreError(f"The results parked in {path} cannot be read: {error}") from error
            raise InputError(f"its files are damaged ({error}).") from error

    def list_pending_scalars(self) -> list[Path]:
        """The pending entries that have nothing but scalars."""
        return [path for path in self.list_pending() if path.suffix or self._has_only_scalars(path)]

    def copy_with_scalars(self, store: Store) -> Store:
        """A copy of `store` in memory that includes the pending scalars. Neither store nor spool changes."""
        # The read lock keeps other processes from replaying in between.
        with store.read(may_migrate=False):
            copy = store.copy_to_memory()
            submissions = {path.name: self.load(path) for path in self.list_pending_scalars()}
        for name, submission in submissions.items():
            # The real replay reports a conflict.
            with suppress(InputError), copy.write() as session:
                if submission and not is_replayed(session, name):
                    update_runs(session, submission.scalar_updates)
        return copy

    def remove(self, path: Path) -> None:
        """Also deletes what an earlier removal left when it was killed."""
        self._move_to_directory(path, path.with_suffix(_STORED))
        for stored in self.directory.glob(f"*{_STORED}"):
            shutil.rmtree(stored, ignore_errors=True)

    def reject(self, path: Path, reason: str) -> Path | None:
        """Quarantine it with the reason."""
        rejected = path.with_suffix(_REJECTED)
        # The reason goes first, so that a crash cannot quarantine a submission unreported.
        with suppress(OSError):
            if path.is_file():
                rejected.mkdir(exist_ok=True)
            ((rejected if path.is_file() else path) / "why.txt").write_text(reason, encoding="utf-8")
        return rejected if self._move_to_directory(path, rejected) else None

    def _has_only_scalars(self, path: Path) -> bool:
        with suppress(InputError, StoreError):
            submission = self.load(path)
            return submission is not None and not (submission.outputs or submission.new_dataset)
        return False

    def _move_to_directory(self, path: Path, directory: Path) -> bool:
        """False where another process has moved it first."""
        with self._translate_errors(), suppress(FileNotFoundError):
            if path.is_file():
                directory.mkdir(exist_ok=True)
                directory /= path.name
            elif any(path.glob("*.npy")):
                # Windows cannot rename a directory with mapped files, and a reference cycle may keep them mapped.
                gc.collect()
            path.rename(directory)
            return True
        return False

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"{self.directory} cannot be written: {error}") from error


def is_replayed(session: Session, spool_id: str) -> bool:
    return bool(session.fetch_one("storage/is_replayed", submission=spool_id)[0])


def _read_journal(path: Path) -> Submission:
    return Submission(
        [
            RunSubmission(RunName(name, step), meta=meta, scalars=scalars, if_taken=if_taken)
            for name, step, meta, scalars, if_taken in journal.read_records(path)
        ]
    )
