"""`eval` and `ingest`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from rprec.cli import options
from rprec.cli.context import Group, combine_decorators, format_example, with_printed_result
from rprec.core.options import IfTaken
lazy from rprec import Database, Result, Run


@click.command(
    "eval",
    epilog=format_example(
        "rprec eval qrels.txt bm25.run dense.run", "rprec eval captions.json --images images.npy --texts texts.npy"
    ),
)
@click.argument("truth")
@click.argument("outputs", nargs=-1, metavar="[OUTPUT]...")
@options.dataset_name
@click.option("--run", metavar="NAME", help="One run's name; the outputs are its shards.  [default: each file's]")
@combine_decorators(options.truth, options.run_details, options.embeddings, options.ids, options.rows, options.ranking)
@combine_decorators(options.lower_is_better, options.include_self, options.exclude_query_id, options.device)
@combine_decorators(options.columns, options.task, options.scoring, options.extractor, options.detail)
@with_printed_result
def evaluate(db: Database, truth: str, outputs: tuple[str, ...], **arguments: Any) -> Result:
    """Ingest and score in one step.

    TRUTH is a file of ground truth, or the name of a stored dataset. Each file's kind is told from its content.
    """
    return db.eval(truth, *outputs, **arguments)


@click.group(
    cls=Group,
    epilog=format_example(
        "rprec ingest dataset captions.json --name coco", "rprec ingest rankings run.json --run clip"
    ),
)
def ingest() -> None:
    """Store ground truth or a model's outputs, without scoring."""


@ingest.command(epilog=format_example("rprec ingest dataset dataset_coco.json --name coco --split test"))
@click.argument("file")
@click.option("--name", metavar="NAME", help="The dataset's name.  [default: the file's]")
@combine_decorators(options.truth, options.replace, options.columns, options.encoding)
@with_printed_result
def dataset(db: Database, file: str, name: str | None = None, **arguments: Any) -> Result:
    """Captions, qrels, class labels, answers or an RPdata folder."""
    return db.add_dataset(name, file, **arguments)


_output = combine_decorators(
    click.option("--run", required=True, metavar="NAME", help="The run's name, or NAME@STEP."),
    options.dataset,
    options.task,
    options.run_details,
    options.encoding,
)
_shards = click.argument("files", nargs=-1, required=True, metavar="FILE...", type=Path)


def _log(db: Database, method: Callable[[Run], Any], *data: Any, **arguments: Any) -> Result:
    if_taken: IfTaken = "replace" if arguments.pop("replace") else "refuse"
    run = db.run(arguments.pop("run"), arguments.pop("step", None), arguments.pop("meta"), if_taken=if_taken)
    method(run)(arguments.pop("dataset", None), *data, score=False, **arguments)
    return run.get_outputs()


@ingest.command(
    epilog=format_example("rprec ingest rankings shard-0.json shard-1.json --run clip --dataset coco --task t2i")
)
@combine_decorators(
    _shards,
    _output,
    options.lower_is_better,
    options.include_self,
    options.exclude_query_id,
    options.ids,
    options.columns,
)
@click.option("--folds", type=int, hidden=True)
@with_printed_result
def rankings(db: Database, files: tuple[Path, ...], **arguments: Any) -> Result:
    """Ranked lists. Several files are shards of one run."""
    return _log(db, lambda run: run.log_rankings, files, **arguments)


@ingest.command(
    epilog=format_example("rprec ingest embeddings --run clip --dataset coco --images I.npy --texts T.npy --folds 5")
)
@combine_decorators(
    _output,
    options.embeddings,
    options.ids,
    options.ranking,
    options.include_self,
    options.exclude_query_id,
    options.device,
    options.metrics,
)
@with_printed_result
def embeddings(db: Database, **arguments: Any) -> Result:
    """Embeddings, which are ranked exactly.

    Rows follow the order of the dataset's file unless their ids are given. On class labels, -m names
    further metrics to work out while the ranks are at hand.
    """
    return _log(db, lambda run: run.log_embeddings, **arguments)


@ingest.command(epilog=format_example("rprec ingest similarity scores.npy --run blip --dataset coco"))
@click.argument("file")
@combine_decorators(
    _output,
    options.rows,
    options.lower_is_better,
    options.ids,
    options.ranking,
    options.include_self,
    options.exclude_query_id,
    options.device,
    options.metrics,
)
@with_printed_result
def similarity(db: Database, file: str, **arguments: Any) -> Result:
    """A matrix of scores, which is ranked exactly."""
    return _log(db, lambda run: run.log_similarity, file, **arguments)


def _add_prediction_command(kind: str, text: str, file: str) -> None:
    @ingest.command(
        kind,
        help=f"{text} Several files are shards of one run.",
        epilog=format_example(f"rprec ingest {kind} {file} --run my-model"),
    )
    @combine_decorators(_shards, _output, options.columns)
    @with_printed_result
    def command(db: Database, files: tuple[Path, ...], **arguments: Any) -> Result:
        return _log(db, lambda run: getattr(run, f"log_{kind}"), files, **arguments)


_add_prediction_command("captions", "A model's captions.", "captions.json")
_add_prediction_command("answers", "A model's answers.", "answers.jsonl")
_add_prediction_command("clusters", "A cluster id for each sample.", "kmeans.npy")


@ingest.command(epilog=format_example("rprec ingest scores judge.csv --run my-model --dataset textvqa"))
@click.argument("file")
@combine_decorators(_output, options.columns)
@click.option("--lower-is-better", is_flag=True, help="Lower values of these metrics are better.")
@with_printed_result
def scores(db: Database, file: str, **arguments: Any) -> Result:
    """Scores made elsewhere: a table with an id column and a numeric column for each metric.

    They attach to the run's output on the dataset, or stand alone. A new dataset name makes a dataset of the ids.
    """
    return _log(db, lambda run: run.log_scores, file, **arguments)


@ingest.command(epilog=format_example("rprec ingest tags tags.csv --dataset coco"))
@click.argument("file")
@combine_decorators(options.dataset, options.task, options.columns, options.encoding)
@click.option("--replace", is_flag=True, help="Drop the dataset's earlier tags.")
@with_printed_result
def tags(db: Database, file: str, dataset: str | None = None, **arguments: Any) -> Result:
    """Your own tags for queries or images. Each tag becomes a slice."""
    return db.add_tags(dataset, file, **arguments)


COMMANDS = [evaluate, ingest]
