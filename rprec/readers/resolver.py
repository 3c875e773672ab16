"""The one resolver that maps a table's columns to the roles of a layout.

A column that the user named for a role wins. Otherwise the earliest of the role's candidate names does.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rprec.errors import InputError, format_examples
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import Table
from rprec.readers.names import find_name, normalize_name
from rprec.readers.options import ROLES, format_column_option

# Only one kind of file has these roles, so a named column that such a file lacks is a mistake.
_UNSHARED_ROLES = ("prediction", "rank", "score", "grade")


@dataclass(frozen=True)
class Role:
    """A column that the user named for one of `aliases` also takes this role."""

    name: str
    candidates: Sequence[str]
    aliases: Sequence[str] = ()


def find_named_column(table: Table, role: Role) -> str | None:
    """The column that the user named for the role, if the table has it."""
    named = table.source.options.columns
    requested = [str(named[key]) for key in (role.name, *role.aliases) if key in named]
    return next((name for name in requested if name in table.names), None) or find_name(table.names, requested)


def find_column(table: Table, role: Role, excluded: Sequence[str] = ()) -> str | None:
    available = [name for name in table.names if name not in excluded]
    named = find_named_column(table, role)
    return named if named in available else find_name(available, role.candidates)


def has_columns(table: Table, *roles: Role) -> bool:
    return all(find_column(table, role) is not None for role in roles)


def resolve_columns(table: Table, required: Sequence[Role], optional: Sequence[Role] = ()) -> dict[str, str]:
    """The column of each role that the table has. No two required roles get the same column."""
    options = table.source.options
    named = {role.name: find_named_column(table, replace(role, aliases=())) for role in (*required, *optional)}
    resolved: dict[str, str] = {}
    for role in (*required, *optional):
        is_required = role in required
        reserved = [name for key, name in named.items() if name and key != role.name]
        name = named[role.name] or find_column(table, role, [*reserved, *resolved.values()] if is_required else ())
        is_overruled = role.name in _UNSHARED_ROLES and role.name in options.columns and not named[role.name]
        if is_overruled or (name is None and is_required):
            raise make_missing_column_error(table, role)
        if name is not None:
            _check_unique(table, name, is_named=name == options.columns.get(role.name))
            resolved[role.name] = name
            keys = (role.name, *role.aliases)
            options.used_roles.update(key for key in keys if find_named_column(table, Role(key, ())) == name)
    table.source.resolved_columns |= {key: name for key, name in resolved.items() if key in ROLES}
    return resolved


def read_columns(table: Table, required: Sequence[Role], optional: Sequence[Role] = ()) -> dict[str, Column]:
    """The whole column of each role that the table has."""
    resolved = resolve_columns(table, required, optional)
    columns = table.read_columns(list(resolved.values()))
    return {role: replace(column, label=role) for role, column in zip(resolved, columns, strict=True)}


def make_missing_column_error(table: Table, role: Role) -> InputError:
    requested = table.source.options.columns.get(role.name)
    if requested is not None:
        problem = f'it has no column "{requested}", which {format_column_option(role.name, requested)} names'
    else:
        problem = f"it has no {role.name} column ({format_examples(role.candidates, 5)})"
    advice = f" Name the right one with {format_column_option(role.name)}." if role.name in ROLES else ""
    return table.source.make_error(f"{problem}. Columns found: {table.format_names()}.{advice}")


def _check_unique(table: Table, name: str, is_named: bool) -> None:
    duplicates = [other for other in table.names if normalize_name(other) == normalize_name(name)]
    if table.names.count(name) > 1 or (len(duplicates) > 1 and not is_named):
        raise table.source.make_error(f'two columns are called "{name}". Rename or drop one.')
