"""Formatting scores, differences and p-values."""

from dataclasses import dataclass

from rprec.analysis.scores import Unit
from rprec.rendering.display_table import Cell

UNDEFINED = Cell("n/a", is_number=True)


@dataclass(frozen=True)
class NumberFormat:
    unit: Unit = "other"
    percent: bool = False

    def format(self, value: float, sign: str = "") -> str:
        """`sign` is "+" for a difference."""
        if self.percent and self.unit == "fraction":
            return f"{100 * value:{sign}z.1f}"
        digits = 1 if self.unit == "points" else 2 if self.percent else 4
        return f"{value:{sign}z.{digits}f}"

    def format_interval(self, low: float | None, high: float | None, sign: str = "") -> str:
        return "" if low is None or high is None else f"[{self.format(low, sign)}, {self.format(high, sign)}]"

    def make_cell(
        self,
        value: float | None,
        *,
        sign: str = "",
        std: float | None = None,
        is_best: bool = False,
        mark: str = "",
        annotation: str = "",
    ) -> Cell:
        if value is None:
            return UNDEFINED
        deviation = "" if std is None else self.format(std)
        return Cell(self.format(value, sign), True, is_best, annotation, mark, deviation)


def make_p_cell(p: float | None) -> Cell:
    return Cell("" if p is None else "<0.0001" if p < 0.00005 else f"{p:.4f}", is_number=True)
