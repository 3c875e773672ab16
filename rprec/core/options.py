"""The options of scoring, and the values that options can take. It imports no large library."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from rprec.errors import InputError, format_option

type Similarity = Literal["cosine", "dot", "l2"]
type MatrixRows = Literal["texts", "images", "queries", "items"]
type Truncation = Literal["strict", "pad"]
type MissingPolicy = Literal["error", "zero", "skip"]
type IfTaken = Literal["keep", "replace", "refuse"]


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{format_option(name)} is one of {', '.join(choices)}, not {value!r}.")


@dataclass(frozen=True)
class ScoreOptions:
    """None and empty tuples leave the choice to the task's default."""

    metrics: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()
    truncation: Truncation | None = None
    missing: MissingPolicy | None = None
    subset: tuple[str, ...] | None = None
    keep_empty: bool = False
    min_grade: float = 1.0
    deduplicate: bool = True
    extractor: str | None = None
    # Which runs to select by their metadata, and the dataset on which `RUN@best` is chosen.
    where: dict[str, object] = field(default_factory=dict)
    select_on: str | None = None
    threads: int | None = None
    # Options that were passed and not read from a configuration file. Each must apply to some scored task.
    explicit_options: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choice("truncation", self.truncation, get_args(Truncation.__value__))
        check_choice("missing", self.missing, get_args(MissingPolicy.__value__))
        if not self.min_grade > 0:
            raise InputError(f"{format_option('min_grade')} must be above 0, since grade 0 means not relevant.")
