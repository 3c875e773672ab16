"""What every command shares: opening the store, printing results, and errors without tracebacks."""

import gc
import os
import shutil
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

import rprec
from rprec.errors import IS_COMMAND_LINE, RprecError, RprecWarning
lazy from rprec import Database, Result
lazy from rprec.rendering.display_table import escape_control_characters

type Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FORMATS = ("table", "json", "csv", "md", "latex")


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings(), IS_COMMAND_LINE.set(True):
            warnings.simplefilter("default", RprecWarning)
            warnings.showwarning = lambda message, *_, **__: print_to_stderr(f"Warning: {message}")
            try:
                return super().invoke(ctx)
            except RprecError as error:
                raise click.ClickException(_escape_message(str(error))) from error
            except MemoryError as error:
                raise click.ClickException("There is not enough memory for this. The store is as it was.") from error


def run_program(cli: click.Group) -> None:
    # rprec makes few reference cycles, and collecting among millions of parsed values is slow.
    gc.set_threshold(1_000_000)
    # DuckDB and Arrow take the GIL between steps, and would wait 5 ms each time for a thread that runs Python.
    sys.setswitchinterval(0.0002)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.meta_path.insert(0, _NoPandasForArrow())
    # Idle BLAS threads would otherwise spin for a while, on cores that DuckDB needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        cli()
    finally:
        # Spares the interpreter a last search of every object on its way out.
        gc.freeze()


def record_store_path(context: click.Context, _: click.Parameter, path: str | None) -> None:
    """`--db` may come before the command or after it."""
    if path:
        context.meta["rprec.db"] = path


def get_store_path() -> str | None:
    return click.get_current_context().meta.get("rprec.db") or os.environ.get("RPREC_DB")


def combine_decorators(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def format_example(*lines: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


store_option = click.option(
    "--db",
    metavar="PATH",
    expose_value=False,
    callback=record_store_path,
    help="The store; :memory: keeps nothing.  [default: $RPREC_DB or ./rprec.duckdb]",
)
format_option = click.option(
    "--format",
    "style",
    type=click.Choice(FORMATS, case_sensitive=False),
    default="table",
    help="How to print the rows.",
)


def with_store(function: Callable[..., Any]) -> Callable[..., Any]:
    """Pass the store as the first argument. Options that were not given are left to the API's defaults."""

    @store_option
    @click.option(
        "--wait",
        type=click.FloatRange(0),
        default=60.0,
        envvar="RPREC_WAIT",
        metavar="SECONDS",
        show_default=True,
        help="How long to wait for a busy store.",
    )
    @wraps(function)
    def command(wait: float, scheduler: str | None = None, **arguments: Any) -> Any:
        if any(":" in name for name in arguments.get("metrics", ())):
            allow_pandas()
        db = rprec.open(get_store_path(), wait=wait, park=False, scheduler=scheduler)
        return function(db, **{name: value for name, value in arguments.items() if value is not None})

    return command


def with_printed_result(function: Callable[..., Result]) -> Callable[..., Any]:
    @format_option
    @with_store
    @wraps(function)
    def command(db: Database, style: str, **arguments: Any) -> None:
        print_result(function(db, **arguments), style)

    return command


def print_result(result: Result, style: str) -> None:
    max_width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    click.echo(result.format(style, max_width=max_width), nl=False, color=True)
    for note in result.notes:
        print_to_stderr(f"Note: {note}")


def print_to_stderr(message: str) -> None:
    click.echo(_escape_message(message), err=True)


def _escape_message(message: str) -> str:
    return "\n".join(map(escape_control_characters, message.split("\n")))


class _NoPandasForArrow:
    """Arrow imports pandas on first use where it is installed, which can take longer than the command."""

    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ImportError(name)


def allow_pandas() -> None:
    """For a command that runs the user's own code."""
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, _NoPandasForArrow)]
