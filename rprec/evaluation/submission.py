"""What one transaction adds to a store: a dataset, model outputs, or both. The spool serializes these types."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

from rprec.core.dataset import Dataset
from rprec.core.names import RunName
from rprec.core.options import IfTaken, ScoreOptions
from rprec.core.outputs import ModelOutput
from rprec.storage.runs import RunUpdate


@dataclass(frozen=True)
class DatasetSubmission:
    """With `fallback_names`, a file that shares its name with another takes one of those, or a numbered one."""

    dataset: Dataset
    fallback_names: list[str] | None = None
    replace: bool = False


@dataclass(frozen=True)
class RunSubmission:
    """The outputs and scalars that one run submits. `fallback_names` is as for a dataset.

    With `append`, its one output is a batch of a larger one.
    """

    run: RunName
    outputs: list[ModelOutput] = field(default_factory=list)
    fallback_names: list[str] | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    if_taken: IfTaken = "refuse"
    scalars: dict[str, float] = field(default_factory=dict)
    append: bool = False


@dataclass(frozen=True)
class Submission:
    """The outputs are for `new_dataset`, or the dataset `dataset_name`, or else the only one that fits."""

    runs: list[RunSubmission] = field(default_factory=list)
    dataset_name: str | None = None
    new_dataset: DatasetSubmission | None = None
    options: ScoreOptions = field(default_factory=ScoreOptions)
    should_score: bool = False

    @property
    def outputs(self) -> list[ModelOutput]:
        return [output for run in self.runs for output in run.outputs]

    @property
    def scalar_updates(self) -> list[RunUpdate]:
        return [RunUpdate(run.run, run.meta, run.scalars, run.if_taken) for run in self.runs if run.scalars]


def iter_names(name: str, fallback_names: list[str] | None) -> Iterator[str]:
    """The names to try, in order."""
    if fallback_names is None:
        return iter([name])
    return chain([name], fallback_names, (f"{name}~{number}" for number in count(2)))
