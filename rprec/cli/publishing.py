"""Commands that write files."""

import json
from pathlib import Path
from typing import Any

import click

from rprec.cli import options
from rprec.cli.context import (
    FORMATS,
    combine_decorators,
    format_example,
    print_result,
    print_to_stderr,
    with_printed_result,
    with_store,
)
lazy from rprec import Database, Result


@click.command(epilog=format_example("rprec curve clip -m R@1 -o curve.pdf", "rprec curve 'lora-*' --group-by lr"))
@options.runs
@click.option("-o", "--output", default="curve.png", show_default=True, metavar="FILE", help="A PNG, SVG or PDF file.")
@click.option("--group-by", metavar="KEY", help="Average the runs that share this metadata value, and draw a band.")
@options.selecting
@with_printed_result
def curve(db: Database, runs: tuple[str, ...], output: str, **arguments: Any) -> Result:
    """Plot metrics over steps, beside the logged loss."""
    points = db.curve(*runs, output=output, **arguments)
    print_to_stderr(f"Wrote {output}")
    return points


@click.command(epilog=format_example("rprec report clip siglip -o report.html"))
@options.runs
@click.option("-o", "--output", default="report.html", show_default=True, metavar="FILE", help="The HTML file.")
@combine_decorators(options.image_dir, options.selecting)
@with_store
def report(db: Database, runs: tuple[str, ...], **arguments: Any) -> None:
    """Write one HTML file to send to a co-author.

    The first run is the base of the comparison.
    """
    print_to_stderr(f"Wrote {db.report(*runs, **arguments)}")


@click.command(
    epilog=format_example(
        "rprec export query_scores -o scores.parquet --run clip",
        "rprec export prompts -o prompts.csv",
        "rprec export r_values.json --dataset coco",
        "rprec export metrics.json --run clip",
    )
)
@click.argument("what")
@click.option("-o", "--output", metavar="FILE", help="A .parquet, .csv, .json, .md or .tex file.  [default: print]")
@click.option("--run", metavar="RUN", help="Only this run, or the runs that match a glob.")
@click.option(
    "--format", "style", type=click.Choice([*FORMATS, "parquet"]), help="The format.  [default: by the file's name]"
)
@options.selecting
@with_store
def export(db: Database, what: str, output: str | None = None, style: str | None = None, **arguments: Any) -> None:
    """Write a view, R values or a run's metrics to a file.

    WHAT is a view, or a file named after one. r_values.json is {prompt: R}, and metrics.json has a
    run's mean_r_precision and std. Missing scores are computed.
    """
    if Path(what).suffix:
        what, output = (Path(what).name if Path(what).name == "r_values.json" else Path(what).stem, output or what)
    if style == "parquet" and output is None:
        raise click.UsageError("Parquet needs a file. Give -o FILE.")
    exported = db.export(what, output, format=style, **arguments)
    if exported is None:
        print_to_stderr(f"Wrote {output}")
    elif isinstance(exported, dict):
        click.echo(json.dumps(exported, indent=2))
    else:
        print_result(exported, style or "table")


COMMANDS = [curve, report, export]
