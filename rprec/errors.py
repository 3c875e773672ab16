"""The errors and the warning that rprec raises, and the wording that they share."""

import warnings
from collections.abc import Iterable
from contextvars import ContextVar
from importlib import import_module
from itertools import islice
from typing import Any

# Set by the command line, so that messages name flags there and keyword arguments in Python.
IS_COMMAND_LINE = ContextVar("is_command_line", default=False)


class RprecError(Exception):
    """Base of every error that rprec raises on purpose."""


class InputError(RprecError, ValueError):
    """A file, an array or an option cannot be used as given."""


class StoreError(RprecError):
    """The store cannot be opened, read or changed."""


class StoreBusyError(StoreError):
    """Another connection holds the store."""


class ReadOnlyStoreError(StoreError):
    """The store's file may be read but not written."""


class MissingExtraError(RprecError):
    """An optional dependency is not installed."""


class RprecWarning(UserWarning):
    """Something that the user should know, although the work was done."""


def warn(message: str) -> None:
    warnings.warn(message, RprecWarning, stacklevel=2)


def format_examples(values: Iterable[object], limit: int = 3) -> str:
    """The first few values, short enough for a message."""
    first = [str(value) for value in islice(values, limit + 1)]
    shown = [text if len(text) <= 60 else text[:57] + "..." for text in first[:limit]]
    return ", ".join(shown) + (", ..." if len(first) > limit else "")


def format_count(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def format_option(name: str, value: object = None) -> str:
    """An option as its user types it: `--missing zero` in a shell, and `missing="zero"` in Python.

    True stands for a flag. An upper-case value is a placeholder, which only the shell shows.
    """
    if IS_COMMAND_LINE.get():
        flag = f"--{name.replace('_', '-')}"
        return flag if value is None or value is True else f"{flag} {value}"
    if value is None or (isinstance(value, str) and value.isupper()):
        return f"{name}="
    return f"{name}={value}" if not isinstance(value, str) else f'{name}="{value}"'


def format_mapping_option(flag: str, keyword: str, key: str, value: str) -> str:
    """`--flag key=value` in a shell, and `keyword={"key": "value"}` in Python."""
    return f"--{flag} {key}={value}" if IS_COMMAND_LINE.get() else f'{keyword}={{"{key}": "{value}"}}'


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'This needs the "{extra}" extra ({error}).\nIn the rprec checkout, run: pip install ".[{extra}]"'
        ) from error
