"""The apostrophe that keeps a spreadsheet from running a CSV cell as a formula, and its exact inverse."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

# A CSV file is taken to be an export, and so to be guarded, if it has all of these columns.
_EXPORT_COLUMNS = {"dataset", "task", "query"}


def add_formula_guard(texts: pa.Array) -> pa.Array:
    return pc.if_else(_needs_guard(texts), pc.binary_join_element_wise("'", texts, ""), texts)


def remove_formula_guard(texts: pa.Array) -> pa.Array:
    is_guarded = pc.and_(pc.starts_with(texts, "'"), _needs_guard(texts))
    return pc.if_else(is_guarded, pc.utf8_slice_codeunits(texts, 1), texts)


def has_formula_guard(column_names: Collection[str]) -> bool:
    return _EXPORT_COLUMNS.issubset(column_names)


def _needs_guard(texts: pa.Array) -> pa.Array:
    """Leading apostrophes are ignored, so text that only looks guarded is guarded too, and the inverse is exact."""
    is_formula = pc.match_substring_regex(texts, r"^'*(\s*[=+\-@]|[\t\r])")
    return pc.and_not(is_formula, pc.match_substring_regex(texts, r"^'*[+-]?[0-9.]+$"))
