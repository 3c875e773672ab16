"""A progress bar on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress

DISPLAY_DELAY_SECONDS = 0.5


@contextmanager
def track_progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount of work just done."""
    started = time.monotonic()
    done = 0.0
    bar: Progress | None = None

    with ExitStack() as stack:

        def advance(amount: float) -> None:
            nonlocal done, bar
            done += amount
            if bar is None and time.monotonic() - started > DISPLAY_DELAY_SECONDS and sys.stderr.isatty():
                bar = stack.enter_context(_create_bar(label, total))
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)

        yield advance


def _create_bar(label: str, total: float) -> Progress:
    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(escape(label), total=total)
    return bar
