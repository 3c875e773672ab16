"""The rows that a query or an analysis returns."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from rprec.errors import InputError, import_extra
from rprec.rendering.data_formats import iterate_csv_chunks, iterate_json_chunks, to_dicts
from rprec.rendering.display_table import DisplayTable, build_display_table
lazy from rprec.rendering.latex import format_latex
lazy from rprec.rendering.markup import format_html, format_markdown
lazy from rprec.rendering.terminal import format_text

PREVIEW_ROW_COUNT = 60


class Result:
    """Rows that print as a table, iterate as dicts, and convert to Arrow and pandas.

    `notes` holds remarks on the rows, such as how many queries were left out.
    """

    def __init__(
        self, table: pa.Table, display_tables: Sequence[DisplayTable] | None = None, notes: Sequence[str] = ()
    ) -> None:
        self._table = table
        self._display_tables = display_tables
        self.notes = list(dict.fromkeys(notes))

    @classmethod
    def of(
        cls,
        rows: Iterable[Any],
        display_tables: Sequence[DisplayTable] | None = None,
        notes: Sequence[str] = (),
        *,
        exclude: Collection[str] = (),
    ) -> Result:
        """From dataclass instances or dicts. The columns are all their fields but those in `exclude`."""
        records = [row if isinstance(row, dict) else asdict(row) for row in rows]
        names = dict.fromkeys(name for record in records for name in record if name not in exclude)
        return cls(pa.table({name: [record.get(name) for record in records] for name in names}), display_tables, notes)

    @property
    def columns(self) -> list[str]:
        return list(self._table.column_names)

    def to_arrow(self) -> pa.Table:
        return self._table

    def to_pandas(self) -> Any:
        import_extra("pandas", "pandas")
        return self._table.to_pandas()

    def to_pylist(self) -> list[dict[str, Any]]:
        return to_dicts(self._table)

    def format(self, style: str = "table", *, max_width: int | None = None) -> str:
        """As `table`, `json`, `csv`, `md` or `latex`. A `table` wraps its text columns to fit `max_width`."""
        match style:
            case "json":
                return "".join(iterate_json_chunks([self._table]))
            case "csv":
                return "".join(iterate_csv_chunks(self.columns, [self._table]))
            case "table":
                blocks = [format_text(table, max_width) for table in self.get_display_tables()]
            case "md" | "latex":
                blocks = list(map(format_markdown if style == "md" else format_latex, self.get_display_tables()))
            case _:
                raise InputError(f'"{style}" is not a format. The formats are table, json, csv, md and latex.')
        return "\n\n".join(blocks) + "\n"

    def get_display_tables(self, max_row_count: int | None = None) -> Sequence[DisplayTable]:
        """The tables given at construction, or else the first `max_row_count` rows as they are."""
        if self._display_tables is not None:
            return self._display_tables
        head = self._table.slice(0, max_row_count)
        legend = [f"... {len(self) - len(head):,} more rows"] if len(head) < len(self) else []
        rows = zip(*(column.to_pylist() for column in head.columns), strict=True)
        return [build_display_table(self.columns, rows, legend=legend)]

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.to_pylist())

    def __getitem__(self, key: int | str) -> Any:
        """A row by index, or a column by name."""
        if isinstance(key, str):
            return self._table[key].to_pylist()
        return to_dicts(self._table.slice(range(len(self))[key], 1))[0]

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._table.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return "\n\n".join(map(format_text, self._build_preview()))

    def _repr_html_(self) -> str:
        return "".join(map(format_html, self._build_preview()))

    def _build_preview(self) -> list[DisplayTable]:
        notes = [DisplayTable([], [], legend=self.notes)] if self.notes else []
        return [*self.get_display_tables(PREVIEW_ROW_COUNT), *notes]
