"""The base of the tasks whose output is one text a query."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.core.ids import UNKNOWN, IdIndex
from rprec.core.options import ScoreOptions
from rprec.core.outputs import ModelOutput, PredictionKind, Predictions
from rprec.errors import InputError, format_count, format_examples, format_mapping_option
from rprec.metrics.base import Metric, TextInputs
from rprec.storage.catalog import OutputRecord
from rprec.storage.datasets import load_dataset
from rprec.storage.outputs import OutputTables
from rprec.storage.session import Session
from rprec.tasks.base import ExecutionContext, QuerySet, Task
from rprec.tasks.unknown_ids import UnknownIds
from rprec.utils.arrays import Array, combine_chunks, make_keys, to_numpy


class PredictionTask(Task):
    """A subclass sets the class attributes, and defines `get_references` and `load_metric_inputs`."""

    prediction_kind: ClassVar[PredictionKind]

    @abstractmethod
    def get_references(self, dataset: Dataset) -> pa.ListArray:
        """The list of reference texts of each query, in key order."""

    def accepts(self, output: ModelOutput) -> bool:
        return output.kind == self.prediction_kind

    def prepare_output(self, dataset: Dataset, output: ModelOutput, context: ExecutionContext) -> list[OutputTables]:
        assert isinstance(output, Predictions)
        label = format_examples(shard.label for shard in output.shards) if output.shards[1:] else output.shards[0].label
        index = dataset.get_id_index(self.query_type)
        rows = pa.concat_tables(table for shard in output.shards for table in shard)
        has_ids = not rows["query"].null_count
        if not has_ids:
            if len(rows) != len(index):
                raise InputError(
                    f"{label} has {format_count(len(rows), self.output_noun)} without ids, and dataset "
                    f'"{dataset.name}" has {self.format_query_count(len(index))}. '
                    "Give one for each, in order, or give ids."
                )
            rows = rows.drop_columns("query").append_column("query", index.ids)
        rows, keys = self.match_queries(dataset, rows, label)
        unknown_ids = UnknownIds(label, dataset, index, self.query_nouns)
        unknown_ids.record(combine_chunks(rows["query"]), keys)
        details = output.details | {"unknown_queries": unknown_ids.report(), "has_ids": has_ids}
        known = np.flatnonzero(keys != UNKNOWN)
        predictions = self._deduplicate(index, keys[known], combine_chunks(rows["prediction"]).take(known), label)
        if output.alternative_columns:
            self._check_not_references(dataset, predictions, output, label)
        tables: dict[str, Any] = {"predictions": [predictions]}
        return [
            OutputTables(task=self.record, kind="predictions", source=output.source, tables=tables, details=details)
        ]

    def match_queries(self, dataset: Dataset, rows: pa.Table, label: str) -> tuple[pa.Table, Array]:
        """The rows, and the key of each one's query or UNKNOWN."""
        index, ids = dataset.get_id_index(self.query_type), combine_chunks(rows["query"])
        return rows, make_keys(len(ids)) if ids.equals(index.ids) else index.find(ids)

    def load_queries(self, session: Session, output: OutputRecord, options: ScoreOptions) -> pa.Table:
        """Adds the column `prediction`."""
        reference_counts = self.get_references(load_dataset(session, output.dataset)).value_lengths()
        stored = session.fetch_table("evaluation/predictions", output_id=output.output_id)
        positions = np.full(len(reference_counts), -1)
        positions[to_numpy(stored["query_key"])] = np.arange(len(stored))
        return pa.table(
            {
                "query_key": make_keys(len(positions)),
                "r": reference_counts,
                "has_output": positions >= 0,
                "prediction": stored["prediction"].take(pa.array(positions, mask=positions < 0)),
            }
        )

    def load_texts(self, session: Session, query_set: QuerySet) -> tuple[pa.Array, pa.Array, pa.ListArray]:
        """The fields of TextInputs."""
        references = self.get_references(load_dataset(session, query_set.output.dataset))
        return (
            combine_chunks(query_set.load_entries(session)["id"]),
            combine_chunks(query_set.rows["prediction"]),
            references if len(references) == len(query_set) else references.take(query_set["query_key"]),
        )

    def make_complete_inputs(
        self, dataset: Dataset, predictions: pa.Array, metrics: list[Metric], threads: int | None
    ) -> TextInputs | None:
        """What `load_metric_inputs` gives for all queries, without a store. With it, scoring overlaps with storing."""
        return None

    def _deduplicate(self, index: IdIndex, keys: Array, texts: pa.Array, label: str) -> pa.Table:
        """One row of `query_key, prediction` for each query that has any, in key order."""

        def check_rows(is_invalid: Array, problem: str, advice: str) -> None:
            if is_invalid.any():
                ids = index.ids.take(np.unique(keys[is_invalid]))
                raise InputError(
                    f"{label} has {problem} for {self.format_query_count(len(ids))}: "
                    f"{format_examples(ids[:4].to_pylist())}\n{advice}"
                )

        noun = self.output_noun
        check_rows(
            to_numpy(texts.is_null()), f"a null {noun}", 'Write "" where the model said nothing, or drop the row.'
        )
        rows = np.full(len(index), -1)
        rows[keys] = np.arange(len(keys))
        is_different = to_numpy(pc.not_equal(texts, texts.take(rows[keys])))
        check_rows(is_different, f"two different {noun}s", "Keep one for each. Are two runs mixed?")
        answered = np.flatnonzero(rows >= 0)
        return pa.table({"query_key": index.keys[answered], "prediction": texts.take(rows[answered])})

    def _check_not_references(self, dataset: Dataset, predictions: pa.Table, output: Predictions, label: str) -> None:
        references = self.get_references(dataset).take(combine_chunks(predictions["query_key"]))
        rows = to_numpy(pc.list_parent_indices(references))
        texts = [predictions["prediction"].take(rows), references.flatten()]
        is_equal = to_numpy(pc.equal(*(pc.utf8_lower(pc.utf8_trim_whitespace(column)) for column in texts)))
        if len(np.unique(rows[is_equal])) == len(predictions):
            advice = format_mapping_option("column", "columns", "prediction", output.alternative_columns[0])
            raise InputError(
                f'{label}: the column "{output.column}" only repeats the references, so the predictions may be in '
                f"{format_examples(map(repr, output.alternative_columns))}. Name their column, as in {advice}."
            )


def get_categories(dataset: Dataset) -> Array:
    """Each query's `category`, or else its `question_type`, or else an empty text."""
    categories = np.full(len(dataset.tables["queries"]), "", object)
    if (attributes := dataset.tables.get("query_attributes")) is not None:
        for name in ("question_type", "category"):
            rows = attributes.filter(pc.equal(attributes["name"], name))
            categories[to_numpy(rows["query_key"])] = to_numpy(rows["value"])
    return categories
