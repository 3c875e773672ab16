"""Commands that look into a run."""

import sys
from typing import Any

import click

from rprec.cli import options
from rprec.cli.context import combine_decorators, format_example, with_printed_result
lazy from rprec import Database, Result


@click.command(
    epilog=format_example(
        "rprec failures clip@500 --vs clip@0 -n 20", "rprec failures llava --slice answer_type=number --sample"
    )
)
@click.argument("run")
@click.option("--vs", metavar="BASE", help="List the worst regressions against this run.")
@click.option("-n", type=click.IntRange(0), default=10, show_default=True, help="How many for each task.")
@click.option(
    "--slice", multiple=True, metavar="KIND=VALUE", help="Only this slice, such as word=dog; repeat for more."
)
@click.option("--sample", is_flag=True, help="List a random sample instead of the worst.")
@combine_decorators(options.seed, options.selecting)
@with_printed_result
def failures(db: Database, run: str, **arguments: Any) -> Result:
    """The worst queries, with what was expected and what the model returned."""
    return db.failures(run, **arguments)


@click.command("show", epilog=format_example("rprec show clip 179765", 'rprec show clip "A dog runs on grass."'))
@click.argument("run")
@click.argument("query")
@options.selecting
@with_printed_result
def show_query(db: Database, run: str, query: str, **arguments: Any) -> Result:
    """Everything about one query, named by id or text."""
    return db.show(run, query, **arguments)


@click.command(epilog=format_example("rprec doctor clip"))
@combine_decorators(options.runs, options.selecting)
@with_printed_result
def doctor(db: Database, runs: tuple[str, ...], **arguments: Any) -> Result:
    """Explain a suspicious number, and say what to do."""
    return db.doctor(*runs, **arguments)


@click.command(epilog=format_example("rprec sql \"from query_scores where metric = 'Rprec' order by value limit 10\""))
@click.argument("query")
@with_printed_result
def sql(db: Database, query: str) -> Result:
    """Run a read-only query over the views.

    A QUERY of - is read from standard input. `rprec sql "show tables"` lists the views.
    """
    return db.sql(sys.stdin.read() if query == "-" else query)


COMMANDS = [failures, show_query, doctor, sql]
