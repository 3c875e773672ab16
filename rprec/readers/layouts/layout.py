"""What a layout is, and the wording of its refusals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rprec.errors import InputError, format_count, format_examples, format_option
from rprec.readers.formats.documents import Document, KeyedValues, NamedArrays, Table, TextLines, ValueList
from rprec.readers.formats.source import Source


@dataclass(frozen=True)
class Layout[Result]:
    """One arrangement of a dataset or an output in a document.

    `matches` and `read` are called only with an instance of `document_types`, whose `source` has the options.
    A user who names a column for `reference_role` rules out the layouts that have another such role.
    """

    name: str
    document_types: tuple[type[Document], ...]
    matches: Callable[[Any], bool]
    read: Callable[[Any], Result]
    reference_role: str | None = None


def describe_document(document: Document) -> str:
    """What a message says that a file is."""
    match document:
        case Table():
            return f"a table with the columns {document.format_names()}"
        case KeyedValues():
            return f"a mapping with the keys {format_examples(document.keys)}"
        case ValueList():
            return f"a list of {format_count(len(document.values), 'value')}"
        case NamedArrays():
            shapes = (tuple(array.shape) for array in document.arrays.values() if hasattr(array, "shape"))
            return f"an array of shape {format_examples(shapes)}"
        case TextLines():
            return f"text that starts with {''.join(document.sample[:1])[:200]!r}"
    return "a directory"


def make_ambiguity_error(source: Source, first: str, second: str) -> InputError:
    options = " or ".join(format_option("layout", name) for name in (first, second))
    return source.make_error(f"it could hold {first} or {second}. Pass {options}.")
