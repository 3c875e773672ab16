"""Naming datasets and runs after their files."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rprec.errors import InputError, format_option

_EXTENSIONS = re.compile(
    r"(\.(jsonl?|ndjson|[ct]sv|txt|trec|run|res|pkl|pickle|np[yz]|parquet|pth?|safetensors|xlsx))?(\.gz)?$",
    re.IGNORECASE,
)


def list_name_choices(path: str | os.PathLike[str]) -> list[str]:
    """The file's name without its extension, then that with one and two directories before it."""
    absolute = Path(path).expanduser().absolute()
    parts = [*absolute.parent.resolve().parts[1:], _EXTENSIONS.sub("", absolute.name, count=1) or absolute.name]
    if absolute.name in ("", ".", ".."):
        parts = list(absolute.resolve().parts[1:])
    if not parts:
        raise InputError(f"Cannot derive a name from {path}. Give {format_option('name')} or {format_option('run')}.")
    printable = ["".join(character if character.isprintable() else "_" for character in part) for part in parts]
    return ["/".join(printable[-depth:]) for depth in range(1, min(3, len(parts)) + 1)]


def list_distinct_name_choices(files: Sequence[object]) -> list[list[str]]:
    """Each file's choices, less those that another of the files has too. A value in memory is called `run`."""
    paths = [Path(file).expanduser().absolute() if isinstance(file, str | os.PathLike) else None for file in files]
    choices = {path: [*list_name_choices(path), path.name] if path else ["run"] for path in paths}
    counts = Counter(name for names in choices.values() for name in set(names))
    return [[name for name in choices[path] if counts[name] == 1] or choices[path] for path in paths]
