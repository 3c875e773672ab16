"""The base of the tasks in which a model ranks items for each query."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.core.options import ScoreOptions, Truncation
from rprec.core.outputs import Embeddings, ModelOutput, RankedLists, Shard, SimilarityMatrix
from rprec.errors import InputError, format_option
from rprec.metrics.base import Metric, MetricResult
from rprec.metrics.retrieval.metric import RetrievalInputs, RetrievalMetric
from rprec.storage.catalog import OutputRecord
from rprec.storage.outputs import OutputTables
from rprec.storage.session import Session
from rprec.tasks.base import ExecutionContext, ProtocolTerms, QuerySet, Task
from rprec.tasks.retrieval.list_depth import ListDepth
from rprec.utils.arrays import Array, combine_chunks
lazy from rprec.tasks.retrieval.axes import ArraySide, resolve_axis
lazy from rprec.tasks.retrieval.index_arrays import make_index_shard
lazy from rprec.tasks.retrieval.lists import ListTables
lazy from rprec.tasks.retrieval.scoring import compute_query_values, summarize_values

# Options of an output that only some tasks use, and what they are for.
_OUTPUT_OPTIONS = {
    "include_self": "class labels",
    "exclude_query_id": "qrels",
    "folds": "the images and texts of a dataset of captions",
}


@dataclass(frozen=True, kw_only=True)
class RetrievalTask(Task):
    """`roles` are what the arrays of its queries and of its items are called, as keys of ID_OPTIONS."""

    roles: tuple[str, str]
    primary_metrics: tuple[str, ...] = ("Rprec", "Rprec-pool@100", "R@1")

    metric_group = "retrieval"
    output_noun = "ranking"
    reference_noun = "relevant item"
    default_truncation: ClassVar[Truncation] = "strict"
    output_options: ClassVar[tuple[str, ...]] = ()

    @property
    def score_options(self) -> tuple[str, ...]:
        return ("truncation", "keep_empty")

    def accepts(self, output: ModelOutput) -> bool:
        if isinstance(output, Embeddings):
            return set(output.matrices) == set(self.roles)
        return isinstance(output, RankedLists | SimilarityMatrix)

    def prepare_output(self, dataset: Dataset, output: ModelOutput, context: ExecutionContext) -> list[OutputTables]:
        for name, purpose in _OUTPUT_OPTIONS.items():
            if getattr(output, name, None) and name not in self.output_options:
                raise InputError(
                    f'{format_option(name)} goes with {purpose}, and not with the task {self.name} of "{dataset.name}".'
                )
        if isinstance(output, RankedLists):
            return self.prepare_lists(dataset, output)
        assert isinstance(output, Embeddings | SimilarityMatrix)
        return self.rank_exactly(dataset, output, context)

    @abstractmethod
    def rank_exactly(
        self, dataset: Dataset, output: Embeddings | SimilarityMatrix, context: ExecutionContext
    ) -> list[OutputTables]: ...

    def prepare_lists(self, dataset: Dataset, output: RankedLists) -> list[OutputTables]:
        return [self.make_list_tables(dataset, output)]

    def make_list_tables(self, dataset: Dataset, output: RankedLists) -> ListTables:
        sizes = None
        if self.item_type:
            key_count = dataset.get_id_index(self.query_type).keys.max() + 1
            sizes = np.full(key_count, len(dataset.get_id_index(self.item_type)))
        return ListTables(
            task=self.record,
            kind="lists",
            source=output.source,
            dataset=dataset,
            shards=output.shards or [self._make_index_shard(dataset, output)],
            lower_is_better=output.lower_is_better,
            gallery_sizes=sizes,
            details={} if output.shards or self.roles[0] in output.ids else {"has_ids": False},
        )

    def load_queries(self, session: Session, output: OutputRecord, options: ScoreOptions) -> pa.Table:
        """Adds `length`, `gallery` and `fold` of each list, and of its relevant items those `found` in it, their
        summed `gain`, and those `present` in the gallery."""
        return session.fetch_table(
            "evaluation/retrieval_queries",
            output_id=output.output_id,
            dataset_id=output.dataset.dataset_id,
            task=self.name.removesuffix("-folds"),
            min_grade=self.get_min_grade(options),
            is_open_gallery=self.item_type is None,
        )

    def get_min_grade(self, options: ScoreOptions) -> float:
        return 1.0

    def get_truncation(self, options: ScoreOptions) -> Truncation:
        return options.truncation or self.default_truncation

    def get_protocol_terms(self, options: ScoreOptions) -> ProtocolTerms:
        return {"truncation": self.get_truncation(options)}

    def annotate_queries(self, query_set: QuerySet) -> QuerySet:
        depth = ListDepth(query_set)
        notes = query_set.notes + depth.list_notes(self.get_truncation(query_set.options))
        return replace(query_set, counts=query_set.counts | {"short": int(depth.is_short.sum())}, notes=notes)

    def plan_metrics(self, query_set: QuerySet, metrics: list[Metric]) -> dict[Metric, str | None]:
        depth = ListDepth(query_set)
        has_cosines = self.name == "candidates" and query_set.output.details.get("similarity") == "cosine"
        return dict(
            (metric, "it needs the embeddings of generated images, compared by cosine.")
            if metric.needs_cosine_scores and not has_cosines
            else depth.fit_metric(metric)
            for metric in metrics
            if isinstance(metric, RetrievalMetric)
        )

    def load_grades(self, session: Session, output: OutputRecord) -> pa.Table | None:
        """Rows of `query_key, grade, items`, where items have other grades than 1."""
        return None

    def load_metric_inputs(self, session: Session, query_set: QuerySet, metrics: list[Any]) -> RetrievalInputs:
        is_penalized = ListDepth(query_set).is_short & (self.get_truncation(query_set.options) == "strict")
        min_grade = self.get_min_grade(query_set.options)
        inputs = compute_query_values(
            session,
            metrics,
            session.fetch_table("evaluation/relevant_ranks", output_id=query_set.output.output_id, min_grade=min_grade),
            query_set.rows.append_column("is_penalized", pa.array(is_penalized)),
            self.load_grades(session, query_set.output) if any(m.uses_ideal_gains for m in metrics) else None,
            min_grade,
        )
        # These were computed with the output, from data that the store does not hold.
        for metric in metrics:
            if metric.name in query_set.output.details.get("kept", ()):
                output_id = query_set.output.output_id
                kept = session.fetch_table("evaluation/kept_scores", output_id=output_id, metric=metric.name)
                inputs.values[metric.name] = query_set.align(kept, "value", metric.default_value)
        return inputs

    def summarize(self, query_set: QuerySet, metric: Any, statistics: Array, inputs: RetrievalInputs) -> MetricResult:
        return summarize_values(query_set, metric, statistics, inputs)

    def _make_index_shard(self, dataset: Dataset, output: RankedLists) -> Shard:
        assert output.indices is not None
        label, indices, (query_role, item_role) = output.indices.label, output.indices.values, self.roles
        side = ArraySide(label, query_role, len(indices), output.ids.get(query_role))
        item_ids, gallery = output.ids.get(item_role), None
        if size := len(item_ids or (dataset.get_id_index(self.item_type) if self.item_type else ())):
            items = resolve_axis(dataset, self.item_type, ArraySide(label, item_role, size, item_ids))
            gallery = items.get_ids_by_row(size)
        return make_index_shard(indices, side, resolve_axis(dataset, self.query_type, side), gallery)


def replace_r(rows: pa.Table, counts: pa.Table) -> pa.Table:
    """Query rows with the `r` of `counts`, which has `query_key, r` and leaves out zeros."""
    positions = pc.index_in(rows["query_key"], value_set=combine_chunks(counts["query_key"]))
    return rows.drop_columns("r").append_column("r", counts["r"].take(positions).fill_null(0).cast(pa.int32()))
