"""Groups of options that several commands take."""

import json
from contextlib import suppress
from typing import Any, get_args

import click

from rprec.cli.context import Decorator, combine_decorators
from rprec.core.options import MatrixRows, Similarity


def _make_choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


def _make_file_option(name: str, text: str) -> Decorator:
    return click.option(name, metavar="FILE", help=text)


def _split_pairs(_: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str] | None:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f'"{pair}" is not {parameter.metavar}.')
    values = dict(pair.split("=", 1) for pair in pairs)
    if len(values) < len(set(pairs)):
        raise click.BadParameter("it has two values for one key.")
    return values or None


def _parse_meta(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    """A value is JSON where it can be, and text otherwise."""
    meta: dict[str, Any] = _split_pairs(context, parameter, pairs) or {}
    for key, text in meta.items():
        with suppress(ValueError, RecursionError):
            meta[key] = json.loads(text)
    return meta


def _parse_where(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, list[Any]]:
    """Several values for one key are alternatives."""
    where: dict[str, list[Any]] = {}
    for pair in pairs:
        for key, value in _parse_meta(context, parameter, (pair,)).items():
            where.setdefault(key, []).append(value)
    return where


def _parse_encodings(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> object:
    """One NAME for every text file, or any number of FILE=NAME."""
    if len(values) == 1 and "=" not in values[0]:
        return values[0]
    if any("=" not in value for value in values):
        raise click.BadParameter("give one NAME for every file, or FILE=NAME for each file that is not UTF-8.")
    return dict(value.rsplit("=", 1) for value in values) or None


def _get_single_value(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> str | None:
    if len(set(values)) > 1:
        raise click.BadParameter("this command takes only one.")
    return values[0] if values else None


def _make_single_option(*names: str, **settings: Any) -> Decorator:
    """An option that other commands take several times. Click would silently keep the last."""
    return click.option(*names, multiple=True, callback=_get_single_value, **settings)


runs = click.argument("runs", nargs=-1, metavar="[RUN]...")
task = _make_single_option(
    "--task", metavar="TASK", type=str.lower, help="The task, such as t2i, caption or vqa, where more than one fits."
)
dataset = _make_single_option("--dataset", metavar="NAME", help="The dataset, where more than one fits.")
dataset_name = _make_single_option(
    "--name", "--dataset", "name", metavar="NAME", help="The dataset's name.  [default: the file's]"
)
filters = combine_decorators(
    click.option("--task", multiple=True, metavar="TASK", help="Only this task, such as t2i or vqa; repeat for more."),
    click.option("--dataset", multiple=True, metavar="NAME", help="Only this dataset; repeat for more."),
    click.option(
        "--where",
        multiple=True,
        metavar="KEY=VALUE",
        callback=_parse_where,
        help="Only runs with this metadata; repeat for more keys, or for alternative values.",
    ),
    click.option("--select-on", metavar="DATASET", help="The dataset on which RUN@best is chosen."),
)
encoding = click.option(
    "--encoding",
    multiple=True,
    metavar="[FILE=]NAME",
    callback=_parse_encodings,
    help="The encoding of one text file, or of all.  [default: utf-8]",
)
columns = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=NAME",
    callback=_split_pairs,
    help="The column that has a role, such as prediction=model_answer; repeat for more.",
)
exclude_query_id = click.option(
    "--exclude-query-id", is_flag=True, help="Drop a result whose id is the query's, as BEIR does."
)
device = click.option("--device", metavar="DEVICE", help="Rank on this torch device, such as cuda.")
extractor = click.option(
    "--extractor", metavar="NAME", help="How to find the chosen option in an answer.  [default: standard]"
)
replace = click.option("--replace", is_flag=True, help="Replace other content that has the same name.")
metrics = click.option(
    "-m",
    "--metric",
    "metrics",
    multiple=True,
    metavar="METRIC",
    help="A metric, such as R@5, CIDEr or your own module:function; repeat for more.",
)
image_dir = click.option("--image-dir", metavar="DIR", help="The folder with the dataset's images.")
split = click.option("--split", metavar="NAME", help="The split to take from a file that has several.")
seed = click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="The seed of all that is random."
)
lower_is_better = click.option("--lower-is-better", is_flag=True, help="The scores are distances.")
include_self = click.option("--include-self", is_flag=True, help="Count a sample among its own neighbours.")
rows = click.option(
    "--rows", type=_make_choice(*get_args(MatrixRows.__value__)), help="What the rows of a similarity matrix are."
)

truth = combine_decorators(
    _make_file_option("--questions", "The questions that go with VQA annotations."),
    click.option("--layout", metavar="NAME", help="The layout of the ground truth.  [default: by its content]"),
    split,
    image_dir,
)
run_details = combine_decorators(
    click.option("--step", type=click.IntRange(0), metavar="N", help="The training step; the same as --run NAME@N."),
    click.option(
        "--meta", multiple=True, metavar="KEY=VALUE", callback=_parse_meta, help="Metadata of the run; repeat for more."
    ),
    replace,
)
ids = combine_decorators(
    _make_file_option("--image-ids", "The id of each image row, one on a line."),
    _make_file_option("--text-ids", "The annotation id of each text row."),
    _make_file_option("--query-ids", "The id of each query row."),
    _make_file_option("--item-ids", "The id of each item row."),
    _make_file_option("--sample-ids", "The id of each sample row."),
)
embeddings = combine_decorators(
    _make_file_option("--images", "Image embeddings."),
    _make_file_option("--texts", "Text embeddings, one for each caption."),
    _make_file_option("--queries", "Query embeddings, for qrels."),
    _make_file_option("--items", "Item embeddings, for qrels."),
    _make_file_option("--samples", "Sample embeddings, for class labels."),
    _make_file_option("--generated", "Embeddings of generated images, with --texts."),
    _make_file_option("--generated-ids", "The annotation or prompt id of each generated row."),
    click.option("--encoder", metavar="NAME", help="The model that made the embeddings."),
    click.option(
        "--similarity",
        type=_make_choice(*get_args(Similarity.__value__)),
        help="How to compare embeddings.  [default: cosine]",
    ),
)
ranking = combine_decorators(
    click.option(
        "--top-k", type=click.IntRange(1), metavar="K", help="How many top items to keep for each query.  [default: 10]"
    ),
    click.option(
        "--folds", type=click.IntRange(1), metavar="N", help="Also rank inside N folds of images; 5 gives COCO 1K."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Rank on the workers of this Dask scheduler."),
)
scoring = combine_decorators(
    metrics,
    click.option(
        "--truncation", type=_make_choice("strict", "pad"), help="Rprec of a list shorter than R: 0, or hits over R."
    ),
    click.option(
        "--missing", type=_make_choice("error", "zero", "skip"), help="What to do with a query that has no output."
    ),
    _make_file_option("--subset", "Score only these queries: ids or prompts, one on a line."),
    click.option("--keep-empty", is_flag=True, help="Score queries with no relevant item as 0."),
    click.option("--min-grade", type=float, metavar="GRADE", help="The least grade that is relevant.  [default: 1]"),
    _make_file_option("--config", "An eval_config.yaml. Options given here win."),
    encoding,
)
selecting = combine_decorators(scoring, extractor, filters)
detail = combine_decorators(
    click.option("--per-query", is_flag=True, help="Print one row for each query."),
    click.option(
        "--by", metavar="KIND", help="Print one row for each slice of a kind, such as answer_type or category."
    ),
)
resampling = combine_decorators(
    click.option("--resamples", type=int, default=10_000, show_default=True, help="How many to draw."), seed
)
