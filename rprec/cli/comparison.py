"""Commands that score runs and compare them."""

from typing import Any

import click

from rprec.cli import options
from rprec.cli.context import (
    combine_decorators,
    format_example,
    format_option,
    print_result,
    with_printed_result,
    with_store,
)
lazy from rprec import Database, Result

CHECK_FAILED = 3

_percent = click.option("--percent", is_flag=True, help="Show fractions times 100. JSON and CSV keep fractions.")


@click.command(epilog=format_example("rprec score clip -m R@1 -m MAP@R --task t2i"))
@combine_decorators(options.runs, options.selecting, options.detail)
@with_printed_result
def score(db: Database, runs: tuple[str, ...], **arguments: Any) -> Result:
    """Score runs, and store each query's values."""
    return db.score(*runs, **arguments)


@click.command(
    epilog=format_example(
        "rprec table clip siglip -m R@1 -m R@5 --ci --percent --format latex",
        "rprec table --summary --group-by method --base baseline --percent",
    )
)
@options.runs
@click.option("--summary", is_flag=True, help="One table of runs by benchmarks, with an average.")
@click.option("--base", metavar="RUN", help="In the summary, mark significant differences from this run or group.")
@click.option("--group-by", metavar="KEY", help="Show mean ± standard deviation over runs with equal metadata KEY.")
@click.option("--ci", is_flag=True, help="Add 95% confidence intervals.")
@combine_decorators(_percent, options.selecting, options.resampling)
@with_printed_result
def table(db: Database, runs: tuple[str, ...], **arguments: Any) -> Result:
    """Runs by metrics or by benchmarks, with the best marked."""
    return db.table(*runs, **arguments)


@click.command(
    epilog=format_example(
        "rprec compare clip@0 clip@500 --slices",
        "rprec compare main candidate -m R@1 --fail-if-worse",
        "rprec compare baseline ours --group-by method",
    )
)
@click.argument("base")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@click.option("--group-by", metavar="KEY", help="BASE and RUN are values of this metadata key: compare their runs.")
@click.option("--slices", is_flag=True, help="Also test each slice, such as a category, a word or a tag.")
@click.option(
    "--fail-if-worse", is_flag=True, help="Exit with status 3 on a significant drop, and 1 if none could be found."
)
@combine_decorators(_percent, options.selecting, options.resampling)
@format_option
@with_store
def compare(db: Database, base: str, runs: tuple[str, ...], style: str, fail_if_worse: bool, **arguments: Any) -> None:
    """Is each run really better than the base?"""
    result = db.compare(base, *runs, **arguments)
    print_result(result, style)
    if fail_if_worse:
        _check_not_worse([row for row in result if row.get("slice") is None])


def _check_not_worse(rows: list[dict[str, Any]]) -> None:
    """A check that could not have failed does not pass."""
    if any(row["verdict"] == "worse" for row in rows):
        raise click.exceptions.Exit(CHECK_FAILED)
    for run in dict.fromkeys(row["run"] for row in rows) or ["the run"]:
        run_rows = [row for row in rows if row["run"] == run]
        is_tested = any(row["verdict"] in ("better", "no clear difference") for row in run_rows)
        for row in run_rows:
            if row["verdict"] == "cannot be significant" and (row["losses"] > row["wins"] or not is_tested):
                raise click.ClickException(
                    f"--fail-if-worse cannot check {run} on {row['dataset']}: no outcome could be significant. "
                    "Add queries, or test fewer metrics with -m."
                )
        if not is_tested:
            raise click.ClickException(f"--fail-if-worse has nothing to go by: no metric of {run} could be tested.")


COMMANDS = [score, table, compare]
