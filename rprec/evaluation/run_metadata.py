"""Filtering and grouping runs by their metadata."""

import json
import re
from collections.abc import Mapping
from decimal import Decimal

from rprec.errors import InputError, format_examples, format_option
from rprec.storage.catalog import OutputRecord, RunRecord

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?")
_JSON_CONSTANTS = {"True": "true", "False": "false", "None": "null"}


def normalize_value(value: object) -> str:
    """One spelling for equal values, so that `1e-4`, `0.0001` and `"1e-4"` all give `0.0001`."""
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    if _NUMBER.fullmatch(text):
        plain = f"{Decimal(text):zf}"
        return plain.rstrip("0").removesuffix(".") if "." in plain else plain
    return _JSON_CONSTANTS.get(text, text)


def find_value(run: RunRecord, key: str) -> str | None:
    """The run's normalized value for `key`, which may be a dotted path such as `optimizer.lr`."""
    values = _flatten(run.meta)
    return normalize_value(values[key]) if key in values else None


def matches_filter(run: RunRecord, where: Mapping[str, object]) -> bool:
    """Every key must match. A list matches a value that equals the list or any of its elements."""
    return all(
        find_value(run, key) in (normalize_value(expected), *_list_alternatives(expected))
        for key, expected in where.items()
    )


def describe_filter(where: Mapping[str, object]) -> str:
    return " and ".join(f"{key}={' or '.join(_list_alternatives(expected))}" for key, expected in where.items())


def describe_values(outputs: list[OutputRecord], key: str) -> str:
    """A sentence for an error message: the values that the runs have for `key`, or else their keys."""
    if values := dict.fromkeys(value for output in outputs if (value := find_value(output.run, key)) is not None):
        return f'The values of "{key}" are: {format_examples(values, 12)}.'
    if keys := dict.fromkeys(name for output in outputs for name in _flatten(output.run.meta)):
        return f'No run has the metadata key "{key}". The keys are: {format_examples(keys, 12)}.'
    return f'No run has the metadata key "{key}". Add metadata with {format_option("meta", "KEY=VALUE")}.'


def get_group_label(run: RunRecord, key: str) -> str:
    """A run without `key`, such as a baseline, is a group of its own under its name."""
    value = find_value(run, key)
    return run.name.name if value is None else value


def check_group_key(outputs: list[OutputRecord], key: str) -> None:
    if all(find_value(output.run, key) is None for output in outputs):
        raise InputError(f"{format_option('group_by', key)} cannot group the runs. {describe_values(outputs, key)}")


def _list_alternatives(expected: object) -> list[str]:
    return [normalize_value(value) for value in (expected if isinstance(expected, list) else [expected])]


def _flatten(meta: Mapping[str, object]) -> dict[str, object]:
    nested = {
        f"{key}.{path}": value
        for key, child in meta.items()
        if isinstance(child, dict)
        for path, value in _flatten(child).items()
    }
    return nested | dict(meta)
