"""`import`."""

from typing import Any

import click

from rprec.cli import options
from rprec.cli.context import combine_decorators, format_example, with_printed_result
lazy from rprec import Database, Result


@click.command("import", epilog=format_example("rprec import outputs/", "rprec import samples.jsonl --dataset textvqa"))
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--run", metavar="NAME", help="The run's name.  [default: the model's]")
@click.option("--name", metavar="NAME", help="The dataset's name.  [default: the benchmark's]")
@click.option("--dataset", metavar="NAME", help="The stored dataset that a log without references joins.")
@click.option("--split", metavar="NAME", help="One split of a log that mixes them, or `all`.  [default: each apart]")
@combine_decorators(options.run_details, options.extractor, options.metrics)
@click.option(
    "--missing", type=click.Choice(["error", "zero", "skip"]), help="What to do with a question that has no answer."
)
@combine_decorators(options.columns, options.encoding, options.detail)
@with_printed_result
def import_logs(db: Database, paths: tuple[str, ...], **arguments: Any) -> Result:
    """Import harness logs and score them again.

    PATH is a log or a directory tree of lmms-eval, VLMEvalKit, MME, MMMU, MMMU-Pro or Winoground.
    """
    return db.import_logs(*paths, **arguments)


COMMANDS = [import_logs]
