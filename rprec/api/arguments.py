"""Keyword arguments that several methods share, and the option objects that they become."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from rprec.core.options import ScoreOptions
from rprec.errors import InputError
lazy from rprec.metrics.custom import import_metric
lazy from rprec.metrics.registry import split_metric_names
lazy from rprec.readers import ReadOptions, read_config, read_ids

type PathLike = str | os.PathLike[str]
# One name or several.
type Names = str | Iterable[str] | None
# A file of ids, or the ids.
type Ids = PathLike | Iterable[Any] | None
# One encoding for every text file, or one for each named file.
type Encoding = str | Mapping[str, str] | None

# The keys of eval_config.yaml, and the fields of ScoreOptions that they set.
_CONFIG_FIELDS = {
    "deduplicate_ground_truth": "deduplicate",
    "truncation_policy": "truncation",
    "subset_prompts": "subset",
}
# Options that only some tasks have, with the value at which they change nothing.
_TASK_OPTIONS = {"truncation": None, "keep_empty": False, "min_grade": None, "deduplicate": True, "extractor": None}


def build_read_options(arguments: Mapping[str, Any]) -> ReadOptions:
    """`arguments` is the `locals()` of an API method, which need not have every option."""
    names = ("columns", "layout", "encoding", "split", "task", "lower_is_better")
    return ReadOptions(**{name: arguments[name] for name in names if arguments.get(name)})


def build_score_options(arguments: Mapping[str, Any], read_options: ReadOptions | None = None) -> ScoreOptions:
    """`arguments` is the `locals()` of an API method. They win over the configuration file."""
    names = (*_TASK_OPTIONS, "missing", "subset", "select_on")
    values = {name: arguments[name] for name in names if arguments.get(name) is not None}
    explicit_options = tuple(name for name, neutral in _TASK_OPTIONS.items() if values.get(name, neutral) != neutral)
    if arguments.get("config") is not None:
        settings = read_config(arguments["config"], read_options or build_read_options(arguments))
        values = {_CONFIG_FIELDS[key]: value for key, value in settings.items() if key in _CONFIG_FIELDS} | values
        values["threads"] = max(settings.get("num_workers", 0), 0) or None
    if "subset" in values:
        values["subset"] = tuple(read_ids(values["subset"], "subset", read_options or build_read_options(arguments)))
    metrics = split_metric_names(_to_tuple(arguments.get("metrics")))
    return ScoreOptions(
        metrics=tuple(import_metric(name) if ":" in name else name for name in metrics),
        tasks=tuple(name.lower() for name in _to_tuple(arguments.get("task"))),
        datasets=_to_tuple(arguments.get("dataset")),
        where=to_json_values(arguments.get("where"), "where"),
        explicit_options=explicit_options,
        **values,
    )


def to_json_values(mapping: Any, name: str) -> dict[str, Any]:
    """A dict as JSON can hold it. What JSON has no form for is kept as its text."""
    try:
        text = json.dumps(
            dict(mapping or {}), default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value)
        )
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{name} must be a dict of names and values: {error}") from error
    return dict(json.loads(text, parse_constant=str))


def _to_tuple(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())
