"""Reading the files of `sql/`, which are installed as package data."""

from importlib.resources import files


def read_sql(name: str) -> str:
    """`name` is a path below `sql/`, without the extension."""
    return files("rprec.sql").joinpath(f"{name}.sql").read_text(encoding="utf-8")
