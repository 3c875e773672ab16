"""Commands that run a model or prepare its inputs."""

import shlex
from typing import Any

import click

import rprec
from rprec.cli import options
from rprec.cli.context import (
    allow_pandas,
    combine_decorators,
    format_example,
    format_option,
    get_store_path,
    print_result,
    print_to_stderr,
    store_option,
    with_printed_result,
)
lazy from rprec import Database, Result


@click.command(
    epilog=format_example(
        "rprec encode captions.json --image-dir images --model google/siglip-base-patch16-224",
        "rprec encode --dataset coco --generated outputs/ --run my-generator",
    )
)
@click.argument("truth", required=False)
@click.option("--dataset", "--name", "name", metavar="NAME", help="A stored dataset, or the name for TRUTH.")
@click.option(
    "--model",
    metavar="MODEL",
    help="A Hugging Face name, a directory, or module:object.  [default: openai/clip-vit-base-patch32]",
)
@click.option("--generated", metavar="DIR", help="Images named by annotation or prompt id, or an RPdata directory.")
@click.option("--run", metavar="NAME", help="The run's name.  [default: the model's, or the directory's]")
@click.option(
    "--device", metavar="DEVICE", help="For the model, such as cpu, cuda:1 or mps.  [default: cuda where there is one]"
)
@click.option(
    "--batch-size", type=click.IntRange(1), default=32, show_default=True, help="Inputs for each call of the model."
)
@combine_decorators(
    options.image_dir, options.split, options.run_details, options.ranking, options.task, options.scoring
)
@with_printed_result
def encode(db: Database, truth: str | None = None, **arguments: Any) -> Result:
    """Encode images and texts with a model, and score the run.

    TRUTH is a file of captions or class labels, an RPdata directory, or a stored dataset. Pretrained models
    need the extra `encode`.
    """
    allow_pandas()
    return db.encode(truth, **arguments)


@click.command(epilog=format_example("rprec rpdata outputs/ captions.json -o rpdata --seed 1"))
@click.argument("images", metavar="IMAGE_DIR")
@click.argument("captions")
@click.option("-o", "--output", required=True, metavar="DIR", help="The new directory.")
@click.option("--candidates", type=click.IntRange(2), default=100, show_default=True, help="Captions in each list.")
@combine_decorators(options.seed, options.split, options.encoding, store_option)
def rpdata(output: str, **arguments: Any) -> None:
    """Build an RPdata directory from images and their captions."""
    print_to_stderr(f"Wrote {rprec.build_rpdata(output=output, **arguments):,} images and their lists to {output}")


@click.command(epilog=format_example("rprec demo"))
@combine_decorators(store_option, options.seed, format_option)
@click.option("-o", "--output", metavar="FILE", help="The report.  [default: rprec-demo.html beside the store]")
def demo(seed: int, style: str, output: str | None) -> None:
    """Train a small model for a few seconds, and evaluate it as it learns.

    The store is rprec-demo.duckdb, unless --db or RPREC_DB names one.
    """
    path = get_store_path() or "rprec-demo.duckdb"
    db = rprec.open(path, park=False)
    result = rprec.demo(db, seed, output)
    print_result(result.scores, style)
    if db.path is None:
        print_to_stderr(f"\nWrote {result.report}. Open it in a browser.")
        return
    store = f"--db {shlex.quote(path)}"
    print_to_stderr(
        f"\nWrote {result.report}. Open it in a browser, or try:\n"
        f"  rprec compare {result.run}@10 {result.run}@50 {store}\n"
        f"  rprec failures {result.run} {store}\n"
        f"  rprec curve {result.run} -o curve.png {store}\n"
        f"  rprec sql \"from curves where metric = 'R@1'\" {store}"
    )


COMMANDS = [encode, rpdata, demo]
