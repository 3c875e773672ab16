"""The options that settle how a file is read."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rprec.errors import InputError, format_examples, format_mapping_option, format_option, warn

ROLES = ("query", "item", "rank", "score", "grade", "image", "caption", "question", "answer", "label", "prediction")


@dataclass(frozen=True)
class ReadOptions:
    """The options of one command, which all of its files share.

    `columns` maps a role to a column name. `encoding` is one for all text files, or one for each named file.
    `lower_is_better` is the direction in which scores must agree with ranks.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    layout: str | None = None
    encoding: str | Mapping[str, str] | None = None
    split: str | None = None
    task: str | None = None
    lower_is_better: bool = False
    # What the readers have met so far, for `check_all_used`.
    used_roles: set[str] = field(default_factory=set, compare=False, repr=False)
    used_encodings: set[str] = field(default_factory=set, compare=False, repr=False)
    seen_columns: dict[str, None] = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.columns, Mapping):
            raise InputError(f"columns= maps roles to column names, and is a {type(self.columns).__name__}.")
        if unknown := [role for role in self.columns if role not in ROLES]:
            raise InputError(f"{format_column_option(unknown[0])} has an unknown role. Roles: {', '.join(ROLES)}.")

    def get_encoding(self, path: Path) -> str | None:
        """A key of `encoding` is the file's path, or its last components."""
        if not isinstance(self.encoding, Mapping):
            return self.encoding
        for key in sorted(self.encoding, key=lambda key: -len(os.fspath(key))):
            named = Path(key).expanduser()
            if named.resolve() == path.resolve() or path.absolute().parts[-len(named.parts) :] == named.parts:
                self.used_encodings.add(key)
                return self.encoding[key]
        return None

    def check_all_used(self) -> None:
        """Refuse a column or an encoding that applied to no file. Call it after the command's last file is read."""
        for role in self.columns.keys() - self.used_roles:
            found = f" Columns found: {format_examples(self.seen_columns, 20)}." if self.seen_columns else ""
            option = format_column_option(role, self.columns[role])
            raise InputError(f"{option} applies to none of the files: none has that column in that role.{found}")
        if isinstance(self.encoding, Mapping) and (unused := self.encoding.keys() - self.used_encodings):
            raise InputError(f"{format_option('encoding')} names {format_examples(unused)}, which is not being read.")
        if self.split is not None and "split" not in self.used_roles:
            warn(f"{format_option('split', self.split)} needs a `split` column, so the whole file is used.")


def format_column_option(role: str, name: str = "NAME") -> str:
    return format_mapping_option("column", "columns", role, name)
