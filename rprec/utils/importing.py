"""Importing an object of the user's, named on the command line."""

import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from rprec.errors import InputError


def import_object(reference: str) -> Any:
    """`module:name`, where the module is in the working directory or on the path, and may end in `.py`."""
    module, _, attribute = reference.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return resolve_name(f"{module.removesuffix('.py').replace('/', '.')}:{attribute}")
    # The user's module can fail in any way.
    except Exception as error:
        raise InputError(
            f"{reference} cannot be imported: {type(error).__name__}: {error}\n"
            "The module must be in the working directory or on PYTHONPATH."
        ) from error
