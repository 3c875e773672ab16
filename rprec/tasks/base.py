"""What a task is, and the set of queries that it scores."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, SupportsInt

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset, EntityType
from rprec.core.options import MissingPolicy, ScoreOptions
from rprec.core.outputs import ModelOutput
from rprec.errors import format_count
from rprec.metrics.base import Metric, MetricResult
from rprec.storage.catalog import DatasetRecord, OutputRecord, TaskRecord
from rprec.storage.datasets import load_id_index
from rprec.storage.outputs import OutputTables
from rprec.storage.session import Session
from rprec.utils.arrays import Array, to_numpy

# All that can move a number, apart from the model. Their hash is the protocol.
type ProtocolTerms = dict[str, Any]


@dataclass(frozen=True)
class ExecutionContext:
    """`metrics` are the requested names, for a task that must compute them while it ranks."""

    metrics: tuple[str, ...] = ()
    threads: int | None = None
    scheduler: Any = None


@dataclass(frozen=True)
class QuerySet:
    """`rows` has one row a scored query in key order, with the columns of `Task.load_queries`.

    `is_complete` says that they are the task's default queries. `counts` and `notes` say what was left out.
    """

    task: Task
    output: OutputRecord
    options: ScoreOptions
    rows: pa.Table
    is_complete: bool = True
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> Array:
        return to_numpy(self.rows[column])

    def add_note(self, note: str) -> QuerySet:
        return replace(self, notes=[*self.notes, note])

    def align(self, values: pa.Table, column: str, default: float = np.nan) -> Array:
        """A numeric column of a table with `query_key`, with one value for each query of this set."""
        keys, set_keys = to_numpy(values["query_key"]), self["query_key"]
        by_key = np.full(max(keys.max(initial=0), set_keys.max(initial=0)) + 1, default, np.float64)
        by_key[keys] = to_numpy(values[column].cast(pa.float64()), default)
        return np.asarray(by_key[set_keys])

    def load_entries(self, session: Session) -> pa.Table:
        """One row of `key, topic_key, id, text, image` for each query."""
        index = load_id_index(session, self.output.dataset, self.task.query_type)
        is_every_entry = len(index) == len(self)
        return index.entries if is_every_entry else index.entries.take(np.searchsorted(index.keys, self["query_key"]))


@dataclass(frozen=True, kw_only=True)
class Task(ABC):
    """A question that one kind of dataset asks of a run. `tasks/registry.py` lists the instances."""

    name: str
    dataset_kind: str
    query_type: EntityType = "query"
    item_type: EntityType | None = None
    default_metrics: tuple[str, ...] = ()
    # The candidates for the metric that stands for the task, in order of preference.
    primary_metrics: tuple[str, ...] = ()
    # Singular and plural, for messages.
    query_nouns: tuple[str, str] = ("query", "queries")

    # The metrics whose `groups` has this name apply to the task.
    metric_group: ClassVar[str]
    # What the model gives for one query, for messages.
    output_noun: ClassVar[str]
    # What a query whose R is 0 lacks, for messages.
    reference_noun: ClassVar[str] = "reference"
    default_missing_policy: ClassVar[MissingPolicy] = "error"

    @property
    def record(self) -> TaskRecord:
        return TaskRecord(self.name, self.query_type, self.item_type)

    @property
    def score_options(self) -> tuple[str, ...]:
        """The fields of ScoreOptions that apply to this task but not to all."""
        return ()

    def uses_option(self, name: str, options: ScoreOptions) -> bool:
        return name in self.score_options

    @abstractmethod
    def accepts(self, output: ModelOutput) -> bool:
        """Whether `prepare_output` takes this variant, with these arrays."""

    @abstractmethod
    def prepare_output(self, dataset: Dataset, output: ModelOutput, context: ExecutionContext) -> list[OutputTables]:
        """Match ids and rank, with no store open. One matrix product may give the outputs of several tasks."""

    @abstractmethod
    def load_queries(self, session: Session, output: OutputRecord, options: ScoreOptions) -> pa.Table:
        """One row a query in key order, with `query_key`, `r` (its references), `has_output`, and any others."""

    @abstractmethod
    def load_metric_inputs(self, session: Session, query_set: QuerySet, metrics: list[Metric]) -> Any:
        """What `Metric.compute_statistics` takes, for all of `metrics` at once."""

    def get_default_metrics(self, dataset: Dataset | DatasetRecord) -> tuple[str, ...]:
        return self.default_metrics

    def choose_primary_metric(self, dataset: DatasetRecord, names: Sequence[str]) -> str:
        """The one of `names` that says most about an output."""
        return next(
            (name for name in (dataset.default_metric, *self.primary_metrics) if name and name in names), names[0]
        )

    def get_protocol_terms(self, options: ScoreOptions) -> ProtocolTerms:
        """The options that can move this task's numbers. They are hashed, so released ones never change."""
        return {}

    def annotate_queries(self, query_set: QuerySet) -> QuerySet:
        """Add the task's own counts and notes."""
        return query_set

    def plan_metrics(self, query_set: QuerySet, metrics: list[Metric]) -> dict[Metric, str | None]:
        """The metrics to report in place of these, each with the reason why it is undefined, if it is."""
        return dict.fromkeys(metrics)

    def get_scoring_tables(self, inputs: Any) -> dict[str, pa.Table]:
        """Further rows to store once with a scoring, by table name."""
        return {}

    def summarize(self, query_set: QuerySet, metric: Metric, statistics: Array, inputs: Any) -> MetricResult:
        """A task overrides this to add a chance level."""
        return MetricResult.from_statistics(metric, statistics)

    def format_query_count(self, count: SupportsInt) -> str:
        return format_count(int(count), *self.query_nouns)
