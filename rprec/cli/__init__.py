"""The command line. It parses options, calls the Python API, and prints what comes back."""

import click

from rprec.cli import comparison, importing, ingest, inspection, management, models, publishing
from rprec.cli.context import Group, record_store_path
from rprec.version import __version__


@click.group(
    cls=Group,
    epilog="""\b
Example:
  rprec eval qrels.txt bm25.run dense.run
  rprec compare bm25 dense""",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.option("--db", metavar="PATH", expose_value=False, callback=record_store_path, help="The store.")
@click.version_option(__version__, prog_name="rprec")
def cli() -> None:
    """Score retrieval, captions and VQA, keep every per-query score in DuckDB, and compare runs."""


for module in (ingest, importing, comparison, inspection, publishing, management, models):
    for command in module.COMMANDS:
        cli.add_command(command)
