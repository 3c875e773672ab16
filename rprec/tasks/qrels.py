"""Retrieval judged by qrels: graded judgments over an open collection, scored as trec_eval does."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.core.ids import UNKNOWN
from rprec.core.options import ScoreOptions, check_choice
from rprec.core.outputs import Embeddings, RankedLists, SimilarityMatrix
from rprec.storage.catalog import OutputRecord
from rprec.storage.outputs import OutputTables
from rprec.storage.session import Session
from rprec.tasks.base import ExecutionContext, ProtocolTerms
from rprec.tasks.retrieval.base import RetrievalTask, replace_r
lazy from rprec.tasks.retrieval.axes import assign_frame_labels, resolve_axis
lazy from rprec.tasks.retrieval.exact import Direction, RankingBlock, rank_blocks
lazy from rprec.tasks.retrieval.score_source import ScoreSource

_EXCLUSION = {"exclude_query_id": True}


class QrelsTask(RetrievalTask):
    default_missing_policy = "zero"
    default_truncation = "pad"
    output_options = ("exclude_query_id",)

    @property
    def score_options(self) -> tuple[str, ...]:
        return (*super().score_options, "min_grade")

    def prepare_lists(self, dataset: Dataset, output: RankedLists) -> list[OutputTables]:
        tables = self.make_list_tables(dataset, output)
        return [replace(tables, excludes_self=True, conditions=_EXCLUSION) if output.exclude_query_id else tables]

    def rank_exactly(
        self, dataset: Dataset, output: Embeddings | SimilarityMatrix, context: ExecutionContext
    ) -> list[OutputTables]:
        rows = output.rows if isinstance(output, SimilarityMatrix) else None
        check_choice("rows", rows, self.roles)
        output = assign_frame_labels(output, *(self.roles[::-1] if rows == "items" else self.roles))
        source = ScoreSource(output, *self.roles, is_transposed=rows == "items")
        queries = resolve_axis(dataset, self.query_type, source.get_side("queries"))
        items = resolve_axis(dataset, self.item_type, source.get_side("items"))
        direction = Direction.build(dataset, self, queries, items)
        if output.exclude_query_id:
            columns = items.index.find(queries.ids)
            direction = direction.exclude(np.flatnonzero(columns != UNKNOWN), columns[columns != UNKNOWN])
            direction = replace(direction, conditions=direction.conditions | _EXCLUSION)
        return rank_blocks(source, [RankingBlock(queries, items, (direction, None))], context)

    def load_queries(self, session: Session, output: OutputRecord, options: ScoreOptions) -> pa.Table:
        rows = super().load_queries(session, output, options)
        if options.min_grade == 1:
            return rows
        arguments = {"dataset_id": output.dataset.dataset_id, "min_grade": options.min_grade}
        return replace_r(rows, session.fetch_table("evaluation/r_at_grade", **arguments))

    def get_min_grade(self, options: ScoreOptions) -> float:
        return float(options.min_grade)

    def get_protocol_terms(self, options: ScoreOptions) -> ProtocolTerms:
        return super().get_protocol_terms(options) | {"min_grade": self.get_min_grade(options)}

    def load_grades(self, session: Session, output: OutputRecord) -> pa.Table:
        return session.fetch_table("evaluation/grades", dataset_id=output.dataset.dataset_id)


TASK = QrelsTask(
    name="retrieval",
    dataset_kind="qrels",
    roles=("queries", "items"),
    default_metrics=("Rprec", "MAP", "MRR", "nDCG@10", "P@10", "recall@100"),
)
