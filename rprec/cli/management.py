"""Commands that list, rename, remove and merge what stores hold."""

from typing import Any

import click

from rprec.cli.context import format_example, with_printed_result
lazy from rprec import Database, Result


@click.command(epilog=format_example("rprec ls"))
@with_printed_result
def ls(db: Database) -> Result:
    """List the datasets and runs, with each run's metadata."""
    return db.ls()


@click.command(epilog=format_example("rprec mv results baseline", "rprec mv --dataset annotations vqa-val"))
@click.argument("old")
@click.argument("new")
@click.option("--dataset", is_flag=True, help="Rename a dataset instead of a run.")
@with_printed_result
def mv(db: Database, old: str, new: str, dataset: bool = False) -> Result:
    """Rename a run or a dataset. A bare run name means all its steps."""
    return db.mv(old, new, dataset=dataset)


@click.command(epilog=format_example("rprec rm clip@500", "rprec rm --dataset coco --force"))
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@click.option("--run", "more", multiple=True, metavar="RUN", help="The same as naming the run.")
@click.option("--dataset", metavar="NAME", help="Remove only the runs' results on it, or with no run the dataset.")
@click.option("--force", is_flag=True, help="Remove a dataset together with all results on it.")
@with_printed_result
def rm(db: Database, runs: tuple[str, ...], more: tuple[str, ...], **arguments: Any) -> Result:
    """Remove runs or a dataset. A bare run name means all its steps, and may be a glob."""
    return db.rm(*runs, *more, **arguments)


@click.command(
    epilog=format_example("rprec merge node1.duckdb node2.duckdb", "rprec merge node1.duckdb --run 'clip-*'")
)
@click.argument("others", nargs=-1, required=True, metavar="OTHER.duckdb...")
@click.option("--run", multiple=True, metavar="RUN", help="Only this run or glob, with its datasets. Repeatable.")
@with_printed_result
def merge(db: Database, others: tuple[str, ...], run: tuple[str, ...] = ()) -> Result:
    """Add other stores to this one. Equal content is kept once, and a conflict is refused."""
    return db.merge(*others, run=run)


COMMANDS = [ls, mv, rm, merge]
