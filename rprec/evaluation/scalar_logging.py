"""`log_scalars` at the cost of one append to a file."""

import atexit
import os
from functools import cache
from pathlib import Path

from rprec.evaluation.submission import RunSubmission, Submission
from rprec.evaluation.transactions import TransactionManager
from rprec.storage.store import Store

# All ranks of a job exit at once, and each may have to wait for the replay of another.
EXIT_TIMEOUT_SECONDS = 10.0


def log_scalars(transactions: TransactionManager, run: RunSubmission) -> None:
    """Journal a run's increasing steps. Any other call is a transaction, so that it raises or warns at once."""
    step = -1 if run.run.step is None else run.run.step
    spool = transactions.spool if transactions.allows_spooling else None
    if spool and transactions.store.path:
        _register_exit_replay(os.getpid(), transactions.store.path, transactions.store.wait)
    if not (spool and _can_defer(run, step, transactions.last_steps.get(run.run.name))):
        transactions.log(Submission([run]))
    elif spool.add_scalars(run):
        transactions.replay_spool(0, scalars_only=True)
    transactions.last_steps.setdefault(run.run.name, {}).update(dict.fromkeys(run.scalars, step))


def _can_defer(run: RunSubmission, step: int, last_steps: dict[str, int] | None) -> bool:
    if last_steps is None or run.if_taken == "refuse":
        return False
    return run.if_taken == "replace" or all(step > last_steps[name] for name in run.scalars if name in last_steps)


@cache
def _register_exit_replay(pid: int, path: Path, wait: float) -> None:
    """Once per process, since multiprocessing clears the exit handlers of a forked child."""

    @atexit.register
    def replay_scalars() -> None:
        # Other submissions need thread pools, which refuse work during shutdown.
        if os.getpid() == pid:
            TransactionManager(Store(str(path), wait)).replay_spool(min(wait, EXIT_TIMEOUT_SECONDS), scalars_only=True)
