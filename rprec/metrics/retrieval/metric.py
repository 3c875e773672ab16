"""A metric whose per-query values come from SQL, and the one statement that computes several."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pyarrow as pa

from rprec.core import limits
from rprec.errors import InputError, RprecError
from rprec.metrics.base import Metric
from rprec.metrics.retrieval.chance import ChanceFunction
from rprec.utils.arrays import Array
from rprec.utils.sql_files import read_sql


@dataclass(frozen=True)
class RetrievalInputs:
    """By metric name: the values that the one statement computed, and the rows of `ideals` that it read."""

    values: dict[str, Array]
    ideal_gains: dict[str, pa.Table]


@dataclass(frozen=True, kw_only=True, eq=False)
class RetrievalMetric(Metric):
    """`sql_file` selects `$position, query_key, value` from `hits` (sql/evaluation/hits.sql), and may use `$k`.

    `cutoff_rule` says whether the name takes `@K`. `reach` says which relevant items count: the `first`, those in
    the top `R`, `all` up to the cut-off, or all of a fully ranked gallery, where K is the size of a `pool`.
    """

    groups: tuple[str, ...] = ("retrieval",)
    compute: Any = None
    sql_file: str
    cutoff_rule: Literal["never", "optional", "required"] = "never"
    reach: Literal["first", "R", "all", "pool"] = "all"
    chance: ChanceFunction | None = None
    # The value of a query for which the SQL returns no row. NaN means that it is unknown.
    default_value: float = 0.0
    # Whether the SQL reads `ideals`, the best DCG that is possible.
    uses_ideal_gains: bool = False
    needs_cosine_scores: bool = False
    # The name of the companion, which takes the same cut-off.
    companion_base_name: str | None = None
    k: int | None = None
    sql: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not self.sql:
            try:
                object.__setattr__(self, "sql", read_sql(self.sql_file))
            except FileNotFoundError:
                raise RprecError(f"The retrieval metric {self.name} has no file sql/{self.sql_file}.sql.") from None

    @property
    def base_name(self) -> str:
        """The name without its cut-off."""
        return self.name.removesuffix(f"@{self.k}")

    @property
    def cutoff(self) -> int | None:
        """The deepest rank that can count."""
        return None if self.reach == "pool" else self.k

    @property
    def usage(self) -> str:
        return self.name + {"never": "", "optional": "[@K]", "required": "@K"}[self.cutoff_rule]

    @property
    def companion(self) -> str | None:
        return self.companion_base_name and f"{self.companion_base_name}@{self.k}"

    def compute_statistics(self, inputs: RetrievalInputs) -> Array:
        return inputs.values[self.name][:, None]

    def resolve(self, cutoff: int | None) -> RetrievalMetric | None:
        if cutoff is None:
            return None if self.cutoff_rule == "required" else self
        if self.cutoff_rule == "never":
            return None
        if not 1 <= cutoff <= limits.RANK:
            raise InputError(f'"{self.base_name}@{cutoff}" needs a cut-off from 1 to {limits.RANK:,}.')
        return replace(self, name=f"{self.base_name}@{cutoff}", k=cutoff)


def compile_statement(metrics: list[RetrievalMetric]) -> str:
    """One row of `position, query_key, value` for each metric, by its position in the list, and query."""
    branches = [
        re.sub(r"\$k\b", str(metric.k or limits.RANK + 1), metric.sql).replace("$position", str(position)).rstrip(";\n")
        for position, metric in enumerate(metrics)
    ]
    return read_sql("evaluation/hits").replace("from metric_values", f"from ({'\nunion all\n'.join(branches)})")
