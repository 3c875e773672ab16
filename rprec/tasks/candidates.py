"""Images generated from prompts, judged by how an encoder ranks their prompt among distractors."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.dataset import Dataset
from rprec.core.options import ScoreOptions
from rprec.core.outputs import (
    CLIP_SCORE_PREFIX,
    Embeddings,
    ModelOutput,
    RankedLists,
    Shard,
    SimilarityMatrix,
    make_ranking_rows,
)
from rprec.errors import InputError
from rprec.metrics.base import Metric
from rprec.storage.catalog import OutputRecord
from rprec.storage.outputs import OutputTables
from rprec.storage.session import STREAM_ROWS, Session
from rprec.tasks.base import ExecutionContext, QuerySet
from rprec.tasks.retrieval.base import RetrievalTask
from rprec.utils.arrays import Array, as_array, get_group_offsets, to_numpy
lazy from rprec.ranking.relevance import RankedItems
lazy from rprec.tasks.retrieval.axes import Axis, find_prompts, resolve_axis
lazy from rprec.tasks.retrieval.exact import Direction, RankingBlock, rank_blocks
lazy from rprec.tasks.retrieval.lists import ListTables
lazy from rprec.tasks.retrieval.score_source import ScoreSource


class _CandidatesTask(RetrievalTask):
    def plan_metrics(self, query_set: QuerySet, metrics: list[Metric]) -> dict[Metric, str | None]:
        """Of the default metrics, those that the output cannot give are left out."""
        planned = super().plan_metrics(query_set, metrics)
        defined: dict[Metric, str | None] = {metric: reason for metric, reason in planned.items() if reason is None}
        return planned if query_set.options.metrics else defined or dict(list(planned.items())[:1])


class GeneratedImagesTask(_CandidatesTask):
    """On a dataset of captions, an image's distractors are the prompts of other source images."""

    def accepts(self, output: ModelOutput) -> bool:
        return isinstance(output, Embeddings) and super().accepts(output)

    def rank_exactly(
        self, dataset: Dataset, output: Embeddings | SimilarityMatrix, context: ExecutionContext
    ) -> list[OutputTables]:
        assert isinstance(output, Embeddings)
        source = ScoreSource(output, *self.roles)
        prompts = resolve_axis(dataset, "prompt", source.get_side("texts"))
        image_prompts = find_prompts(dataset, source.get_side("generated"))
        if not prompts.is_complete:
            expected = f"{len(prompts.index):,} prompts, all of them needed as distractors"
            raise source.get_side("texts").make_size_error(dataset, expected)
        rows = np.argsort(image_prompts, kind="stable")
        images = Axis(prompts.index, image_prompts[rows], rows)
        image_counts = np.bincount(image_prompts, minlength=len(prompts))
        nth = get_group_offsets(image_counts)
        # Keys follow from the prompt alone, so they are the same in every store.
        keys = images.keys + nth * len(dataset.tables["annotations"])
        # Each image excludes every sibling of its prompt. The images of one prompt are adjacent.
        sibling_of, siblings = find_sibling_prompts(dataset)
        counts = image_counts[sibling_of]
        excluding_images = np.repeat(np.searchsorted(images.entries, sibling_of), counts) + get_group_offsets(counts)
        direction = Direction.build(dataset, self, images, prompts).exclude(
            excluding_images, np.repeat(siblings, counts)
        )
        direction = replace(direction, query_keys=keys)
        [tables] = rank_blocks(source, [RankingBlock(images, prompts, (direction, None))], context)
        queries = pa.table({"query_key": keys, "prompt_key": images.keys, "nth": nth})
        return [_add_encoder_data(replace(tables, generated_queries=queries), output, prompts, keys, rows)]

    def load_queries(self, session: Session, output: OutputRecord, options: ScoreOptions) -> pa.Table:
        """Generated images belong to the run, so those of other runs are not missing from it."""
        rows = super().load_queries(session, output, options)
        return rows.filter(rows["has_output"])


class CandidateListsTask(_CandidatesTask):
    """In an RPdata directory, each image has its own list of candidate captions."""

    def accepts(self, output: ModelOutput) -> bool:
        return not isinstance(output, SimilarityMatrix) and super().accepts(output)

    def make_list_tables(self, dataset: Dataset, output: RankedLists) -> ListTables:
        sizes = np.bincount(_list_image_prompts(dataset)[0])
        return replace(super().make_list_tables(dataset, output), gallery_sizes=sizes)

    def rank_exactly(
        self, dataset: Dataset, output: Embeddings | SimilarityMatrix, context: ExecutionContext
    ) -> list[OutputTables]:
        """Each image is scored against its own candidates, which gives ranked lists like any other."""
        assert isinstance(output, Embeddings)
        source = ScoreSource(output, *self.roles)
        images = resolve_axis(dataset, "query", source.get_side("generated"))
        prompts = resolve_axis(dataset, "prompt", source.get_side("texts"))
        if not prompts.is_complete:
            label = source.get_side("texts").label
            raise InputError(f"{label} has {len(prompts):,} of the {len(prompts.index):,} candidate captions.")
        image_keys, columns = _list_image_prompts(dataset)
        rows = to_numpy(pc.index_in(pa.array(image_keys, pa.int32()), value_set=pa.array(images.keys)), -1)
        rows, columns = rows[rows >= 0], columns[rows >= 0]
        with source.open_scores(replace(context, scheduler=None)) as (all_scores, _):
            scores = all_scores.select_block(images.rows, prompts.rows)
            pairs = RankedItems(rows, columns, rows, scores.compute_exact(rows, columns))
            values = source.to_stored_scores(scores, pairs, True)

        def read_tables() -> Iterator[pa.Table]:
            for start in range(0, len(rows), STREAM_ROWS):
                batch = slice(start, start + STREAM_ROWS)
                yield make_ranking_rows(
                    images.ids.take(rows[batch]), prompts.ids.take(columns[batch]), scores=values[batch]
                )

        lists = RankedLists(source=output.source, shards=[Shard(output.source, read_tables)])
        tables = replace(self.make_list_tables(dataset, lists), details=source.details)
        return [_add_encoder_data(tables, output, prompts, images.keys, images.rows)]


def find_sibling_prompts(dataset: Dataset) -> tuple[Array, Array]:
    """Pairs of prompt entries that share a source image. They describe one scene, so neither is a distractor."""
    image_keys, prompts = _list_image_prompts(dataset)
    sizes = np.bincount(image_keys)[image_keys]
    others = np.repeat(np.searchsorted(image_keys, image_keys), sizes) + get_group_offsets(sizes)
    first, second = _find_distinct_pairs(np.repeat(prompts, sizes), prompts[others])
    return first[first != second], second[first != second]


def _list_image_prompts(dataset: Dataset) -> tuple[Array, Array]:
    """The distinct pairs of an image key and a prompt entry, sorted."""
    image_keys, prompt_keys = (
        to_numpy(dataset.get_column("annotations", name)) for name in ("image_key", "prompt_key")
    )
    return _find_distinct_pairs(image_keys, np.searchsorted(dataset.get_id_index("prompt").keys, prompt_keys))


def _find_distinct_pairs(first: Array, second: Array) -> tuple[Array, Array]:
    codes = np.unique(first.astype(np.int64) << 32 | second)
    return codes >> 32, codes & 0xFFFFFFFF


def _add_encoder_data(
    tables: OutputTables, output: Embeddings, prompts: Axis, keys: Array, rows: Array
) -> OutputTables:
    """The protocol's terms, the image files and the paper's CLIPScore. Query `keys[i]` is generated row `rows[i]`."""
    conditions = {"encoder": output.encoder or _describe_encoder(output, prompts), "similarity": output.similarity}
    row_tables, details = dict(tables.tables), dict(tables.details)
    if output.files:
        paths, hashes = zip(*(output.files[row] for row in rows), strict=True)
        row_tables["generated_files"] = [pa.table({"query_key": keys, "path": list(paths), "phash": list(hashes)})]
    if output.prefixed_cosines:
        # As sql/metrics/clip_score.sql, which has only the cosines that the prompts were ranked by.
        values = 2.5 * np.take(output.prefixed_cosines, rows).clip(min=0)
        row_tables["kept_scores"] = [
            pa.table({"metric": ["CLIPScore"] * len(keys), "query_key": keys, "value": values})
        ]
        conditions["clip_score_prefix"], details["kept"] = CLIP_SCORE_PREFIX, ["CLIPScore"]
    return replace(tables, tables=row_tables, conditions=conditions, details=details)


def _describe_encoder(output: Embeddings, prompts: Axis) -> str:
    """An encoder without a name is identified by its text embeddings."""
    vectors = np.ascontiguousarray(as_array(output.matrices["texts"].values[prompts.rows]), np.float32)
    return f"unnamed, with texts {hashlib.sha256(vectors.data).hexdigest()[:12]}"


_SHARED: dict[str, Any] = {
    "name": "candidates",
    "item_type": "prompt",
    "roles": ("generated", "texts"),
    "default_metrics": ("Rprec-pool@5", "Rprec-pool@10", "Rprec-pool@20", "Rprec-pool@100", "CLIPScore"),
}
TASKS = [
    GeneratedImagesTask(dataset_kind="captions", query_type="generated", **_SHARED),
    CandidateListsTask(dataset_kind="candidates", **_SHARED),
]
