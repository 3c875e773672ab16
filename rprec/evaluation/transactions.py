"""Transactions on a store that others use too: waiting, spooling submissions, and replaying the spool."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rprec.core.dataset import Dataset
from rprec.core.options import ScoreOptions
from rprec.core.outputs import QueryScores
from rprec.errors import InputError, StoreBusyError, StoreError, format_count, warn
from rprec.evaluation.spool import SubmissionSpool, is_replayed
from rprec.evaluation.submission import DatasetSubmission, Submission
from rprec.storage import catalog
from rprec.storage.session import Session
from rprec.storage.store import MEMORY, Store
lazy from rprec.evaluation import pipeline
lazy from rprec.evaluation.evaluator import Evaluator
lazy from rprec.evaluation.pipeline import ConcurrentChangeError, SubmissionResult, Target
lazy from rprec.storage.datasets import load_dataset
lazy from rprec.tasks.base import ExecutionContext
lazy from rprec.tasks.registry import list_dataset_kinds

# Long enough for another process's write to end, and short enough not to hold up training.
SPOOL_TIMEOUT_SECONDS = 2.0
# How long a reader tries to replay scalars before it falls back to a copy of the store.
READ_TIMEOUT_SECONDS = 0.5
# While the spool is replayed, the lock is released this often, so that other processes can take it.
MAX_LOCK_SECONDS = 2.0

type Finisher[T] = Callable[[Session, SubmissionResult], T]


class TransactionManager:
    """With `allows_spooling`, `log` writes a submission to the spool where the store is busy."""

    def __init__(self, store: Store, scheduler: Any = None, allows_spooling: bool = False) -> None:
        self.store = store
        self.threads = store.threads
        self.scheduler = scheduler
        self.spool = SubmissionSpool(store.path) if store.path else None
        self.allows_spooling = allows_spooling
        # The step at which this handle last logged each scalar, by run name and scalar name.
        self.last_steps: dict[str, dict[str, int]] = {}
        # The datasets that this handle has used, with which it can score while the store is busy.
        self._datasets: dict[str, Dataset] = {}
        self._spooled_dataset_names: set[str] = set()
        self._append_targets: dict[str, Target] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return TransactionManager, (self.store, self.scheduler, self.allows_spooling)

    def run_read_transaction[T](self, function: Callable[[Session], T]) -> T:
        with self._prepare_to_read(None).read() as session:
            return function(session)

    def run_write_transaction[T](self, function: Callable[[Session], T]) -> T:
        self.replay_spool(None)
        with self.store.write() as session:
            return function(session)

    def run_analysis[R, T](
        self, options: ScoreOptions, evaluate: Callable[[Evaluator], R], analyze: Callable[[Session, R], T]
    ) -> T:
        """Evaluate in a read transaction, store any new scores, and analyze with all of them stored."""
        store = self._prepare_to_read(options.threads)
        while True:
            with store.read() as session:
                evaluator = Evaluator(session)
                evaluated = evaluate(evaluator)
                evaluator.check_options(options)
                if not evaluator.unsaved:
                    return analyze(session, evaluated)
                cache = session.cache
            with (store if store.is_writable() else store.copy_to_memory()).write() as session:
                current = {(output.output_id, output.created_at) for output in catalog.list_outputs(session)}
                if current.issuperset((output.output_id, output.created_at) for output in evaluator.outputs):
                    session.cache = cache
                    evaluator.save(session)
                    return analyze(session, evaluated)

    def submit[T](self, submission: Submission, finish: Finisher[T]) -> T:
        """Wait for the store as long as the handle allows. `finish` runs in the submission's transaction."""
        self.replay_spool(None)
        return self._execute(submission, finish, None)

    def log(self, submission: Submission) -> SubmissionResult | None:
        """None where the submission was spooled and could not be scored."""
        if not (self.allows_spooling and self.spool):
            return self.submit(submission, _get_result)
        timeout = min(SPOOL_TIMEOUT_SECONDS, self.store.wait)
        try:
            # Spooled submissions go first, and show that waiting is of little use.
            self._replay_all(0)
        except StoreBusyError:
            return self._add_to_spool(self.spool, submission, timeout)
        with suppress(StoreBusyError):
            return self._execute(submission, _get_result, timeout)
        return self._add_to_spool(self.spool, submission, 0)

    def replay_spool(self, wait: float | None, *, scalars_only: bool = False) -> bool:
        """Store each spooled submission exactly once. Returns whether that worked; with no `wait` it has to."""
        try:
            self._replay_all(wait, scalars_only)
        except StoreError:
            if wait is None:
                raise
            return False
        return True

    def _prepare_to_read(self, threads: int | None) -> Store:
        """The store, or a copy that has the pending scalars if they cannot be replayed."""
        store = self.store
        if self.spool and not self.replay_spool(0):
            timeout = min(READ_TIMEOUT_SECONDS, store.wait)
            if self.spool.list_pending_scalars() and not self.replay_spool(timeout, scalars_only=True):
                store = self.spool.copy_with_scalars(store)
            if count := len(set(self.spool.list_pending()) - set(self.spool.list_pending_scalars())):
                warn(f"This leaves out {format_count(count, 'submission')} still parked in {self.spool.directory}.")
        store.threads = threads or self.threads
        return store

    def _replay_all(self, wait: float | None, scalars_only: bool = False) -> None:
        spool = self.spool
        if not (spool and (spool.list_pending_scalars() if scalars_only else spool.list_pending())):
            return
        with ExitStack() as lock:
            lock.enter_context(self.store.hold_write_lock(wait))
            locked_at, paths = time.monotonic(), spool.seal()
            for path in sorted(set(paths) & set(spool.list_pending_scalars())) if scalars_only else paths:
                # After `_replay` has returned, nothing refers to the submission's mapped arrays.
                if (reason := self._replay(spool, path, lock, wait)) is None:
                    spool.remove(path)
                elif rejected := spool.reject(path, reason):
                    warn(f"Results that were parked could not be stored, and are kept in {rejected}: {reason}")
                if time.monotonic() - locked_at > MAX_LOCK_SECONDS:
                    lock.close()
                    locked_at = time.monotonic()

    def _replay(self, spool: SubmissionSpool, path: Path, lock: ExitStack, wait: float | None) -> str | None:
        """Returns the reason if the submission cannot be stored."""
        # Taking the lock first saves ranking a submission that could not be stored anyway.
        lock.enter_context(self.store.hold_write_lock(wait))
        try:
            with self.store.write(commit=False) as session:
                _check_not_replayed(session, path.name)
            if submission := spool.load(path):
                # The lock is not held while ranking, and a read cannot be nested in it.
                if any(output.kind in ("embeddings", "similarity") for output in submission.outputs):
                    lock.close()
                self._execute(submission, _get_result, SPOOL_TIMEOUT_SECONDS if wait == 0 else wait, path.name)
        except _AlreadyReplayedError:
            pass
        except StoreError, Warning:
            raise
        except Exception as error:
            # Left pending, a submission that fails for any reason of its own would fail every later command.
            return str(error) or type(error).__name__
        return None

    def _execute[T](self, submission: Submission, finish: Finisher[T], wait: float | None, spool_id: str = "") -> T:
        self.store.threads = submission.options.threads or self.threads
        context = ExecutionContext(submission.options.metrics, self.store.threads, self.scheduler)
        while True:
            target = self._take_append_target(submission) or self._find_target(submission, wait, bool(spool_id))
            prepared = pipeline.prepare_outputs(submission, target, context)
            with suppress(ConcurrentChangeError), self.store.write(wait) as session:
                if spool_id:
                    _check_not_replayed(session, spool_id)
                    session.insert("intakes", submission=spool_id)
                result = pipeline.write_submission(session, submission, target, prepared)
                if target and result.dataset and self.allows_spooling:
                    self._datasets[result.dataset.name] = target.dataset
                    self._spooled_dataset_names.discard(result.dataset.name)
                if target and target.record and any(run.append for run in submission.runs):
                    self._append_targets[target.record.name] = target
                return finish(session, result)

    def _take_append_target(self, submission: Submission) -> Target | None:
        """Loading the dataset would take longer than the batch. It is cached again once the write has validated it."""
        is_batch = any(run.append for run in submission.runs) and not submission.new_dataset
        return self._append_targets.pop(submission.dataset_name or "", None) if is_batch else None

    def _find_target(self, submission: Submission, wait: float | None, is_replay: bool) -> Target | None:
        if submission.new_dataset:
            return Target(submission.new_dataset.dataset)
        if not submission.outputs:
            return None
        store = self.store if self.store.exists() else Store(MEMORY, 0)
        with store.write(wait, commit=False) if is_replay else store.read(wait) as session:
            return pipeline.find_target(session, submission)

    def _add_to_spool(self, spool: SubmissionSpool, submission: Submission, wait: float) -> SubmissionResult | None:
        """`wait` is how long to try to read a dataset that this handle does not know."""
        if submission.new_dataset or submission.outputs:
            self._refresh_dataset(
                spool, submission, 0 if submission.new_dataset or self._find_known(submission) else wait
            )
        known = self._find_known(submission)
        if known and not submission.new_dataset:
            # With its dataset inside, the submission can never be stored against other content of that name.
            submission = replace(submission, new_dataset=DatasetSubmission(known))
        result = self._simulate(submission, known) if submission.new_dataset else None
        spool.add(submission)
        if submission.new_dataset and not submission.runs:
            self._datasets[submission.new_dataset.dataset.name] = submission.new_dataset.dataset
            self._spooled_dataset_names.add(submission.new_dataset.dataset.name)
        is_unscored = submission.outputs and not result
        warn(
            f"{self.store.label} is busy, so results are parked in {spool.directory}. "
            "The next command that can write stores them."
            + (" This handle has not read their dataset, so it cannot score them now." if is_unscored else "")
        )
        return result

    def _refresh_dataset(self, spool: SubmissionSpool, submission: Submission, wait: float) -> None:
        """A store that others only read can still be read."""
        with suppress(StoreBusyError), self.store.read(wait) as session:
            try:
                if new := submission.new_dataset:
                    dataset = load_dataset(session, catalog.find_dataset(session, new.dataset.name))
                else:
                    dataset = pipeline.find_target(session, submission).dataset
            except InputError:
                # The dataset may be this submission's own, or spooled as well.
                if submission.new_dataset or spool.list_pending():
                    return
                raise
            if not (dataset.name in self._spooled_dataset_names and spool.list_pending()):
                self._datasets[dataset.name] = dataset

    def _find_known(self, submission: Submission) -> Dataset | None:
        """The dataset that the submission names, or else the only one that could take its outputs."""
        name = submission.new_dataset.dataset.name if submission.new_dataset else submission.dataset_name
        known = [replace(d, name=key) if d.name != key else d for key, d in self._datasets.copy().items()]
        if name is not None or not submission.outputs:
            return next((dataset for dataset in known if dataset.name == name), None)
        first = submission.outputs[0]
        matches = [d for d in known if isinstance(first, QueryScores) or d.kind in list_dataset_kinds(first)]
        return matches[0] if len(matches) == 1 else None

    def _simulate(self, submission: Submission, known: Dataset | None) -> SubmissionResult:
        """Execute it in memory, which gives its scores and finds bad input before it is spooled."""
        scratch = TransactionManager(Store(MEMORY, 0, self.threads), self.scheduler)
        if known and submission.new_dataset and known is not submission.new_dataset.dataset:
            scratch.submit(Submission(new_dataset=DatasetSubmission(known)), _get_result)
        return scratch.submit(submission, _get_result)


class _AlreadyReplayedError(Exception):
    """This spooled submission is in the store already."""


def _get_result(_: Session, result: SubmissionResult) -> SubmissionResult:
    return result


def _check_not_replayed(session: Session, spool_id: str) -> None:
    if is_replayed(session, spool_id):
        raise _AlreadyReplayedError
