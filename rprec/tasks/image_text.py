"""Retrieval between the images and the texts of a dataset of captions: both directions, folds and prompts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.core.fingerprints import hash_id_set
from rprec.core.ids import UNKNOWN
from rprec.core.options import ScoreOptions, check_choice
from rprec.core.outputs import Embeddings, Matrix, RankedLists, Shard, SimilarityMatrix
from rprec.errors import InputError, format_examples, format_option
from rprec.storage.catalog import OutputRecord
from rprec.storage.outputs import OutputTables
from rprec.storage.session import Session
from rprec.tasks.base import ExecutionContext, ProtocolTerms
from rprec.tasks.retrieval.base import RetrievalTask, replace_r
from rprec.utils.arrays import combine_chunks, to_numpy, to_string_array
lazy from rprec.tasks.retrieval.axes import Axis, assign_frame_labels, resolve_axis
lazy from rprec.tasks.retrieval.exact import Direction, RankingBlock, rank_blocks
lazy from rprec.tasks.retrieval.score_source import ScoreSource

FOLDS_NEED_SCORES = (
    "Folds need embeddings or a full similarity matrix: "
    "the ranks inside a fold cannot be derived from lists over the whole gallery."
)


class ImageTextTask(RetrievalTask):
    """An output that names no task gives both directions from scores, and from lists the task that their ids fit."""

    output_options = ("folds",)

    def prepare_lists(self, dataset: Dataset, output: RankedLists) -> list[OutputTables]:
        if self in FOLD_TASKS.values():
            raise InputError(FOLDS_NEED_SCORES)
        if output.task:
            return super().prepare_lists(dataset, output)
        if output.indices:
            return [_choose_task_by_shape(dataset, output.indices, output.ids).make_list_tables(dataset, output)]
        shards: dict[RetrievalTask, list[Shard]] = {}
        for shard in output.shards:
            shards.setdefault(_choose_task_by_ids(dataset, shard), []).append(shard)
        return [task.make_list_tables(dataset, replace(output, shards=group)) for task, group in shards.items()]

    def rank_exactly(
        self, dataset: Dataset, output: Embeddings | SimilarityMatrix, context: ExecutionContext
    ) -> list[OutputTables]:
        """Images are the rows, since counting is cheaper along the side with more relevant items."""
        if self is PROMPT and output.folds:
            raise InputError("Folds go with the tasks t2i and i2t, and not with prompt.")
        if self in FOLD_TASKS.values() and not output.folds:
            raise InputError(f"The task {self.name} needs {format_option('folds', 'N')}.")
        has_text_rows = _has_text_rows(dataset, output)
        output = assign_frame_labels(output, *(T2I if has_text_rows else I2T).roles)
        source = ScoreSource(output, "images", "texts", is_transposed=has_text_rows)
        images = resolve_axis(dataset, "image", source.get_side("images"))
        texts = resolve_axis(dataset, "prompt" if self is PROMPT else "annotation", source.get_side("texts"))
        tasks = [self] if output.task else [T2I, I2T]
        blocks = [] if self in FOLD_TASKS.values() else [_make_block(dataset, tasks, images, texts)]
        if output.folds:
            blocks += _make_fold_blocks(
                dataset, [FOLD_TASKS.get(task, task) for task in tasks], images, texts, output.folds
            )
        order = [task.record for task in TASKS]
        return sorted(rank_blocks(source, blocks, context), key=lambda tables: order.index(tables.task))


class PromptTask(ImageTextTask):
    @property
    def score_options(self) -> tuple[str, ...]:
        return (*super().score_options, "deduplicate")

    def load_queries(self, session: Session, output: OutputRecord, options: ScoreOptions) -> pa.Table:
        rows = super().load_queries(session, output, options)
        if options.deduplicate:
            return rows
        return replace_r(rows, session.fetch_table("evaluation/r_of_annotations", dataset_id=output.dataset.dataset_id))

    def get_protocol_terms(self, options: ScoreOptions) -> ProtocolTerms:
        return super().get_protocol_terms(options) | {"deduplicate_ground_truth": options.deduplicate}


def _make_block(dataset: Dataset, tasks: list[ImageTextTask], images: Axis, texts: Axis) -> RankingBlock:
    by_image = (Direction.build(dataset, task, images, texts) for task in tasks if task.query_type == "image")
    by_text = (Direction.build(dataset, task, texts, images) for task in tasks if task.query_type != "image")
    return RankingBlock(images, texts, (next(by_image, None), next(by_text, None)))


def _make_fold_blocks(
    dataset: Dataset, tasks: list[ImageTextTask], images: Axis, texts: Axis, fold_count: int
) -> Iterator[RankingBlock]:
    """A fold is consecutive images, in the dataset's order, with their captions."""
    if fold_count > len(images):
        raise InputError(f"{fold_count:,} folds need at least as many images, and there are {len(images):,}.")
    image_keys = to_numpy(dataset.get_column("annotations", "image_key"))[texts.entries]
    image_folds = map(images.select, np.array_split(np.arange(len(images)), fold_count))
    folds = [(fold, texts.select(np.isin(image_keys, fold.keys))) for fold in image_folds]
    if not all(len(fold_texts) for _, fold_texts in folds):
        raise InputError(f"Some of the {fold_count:,} folds have no caption. Use fewer folds.")
    members = to_string_array(hash_id_set(axis.ids) for fold in folds for axis in fold)
    conditions = {"folds": f"{fold_count} ({hash_id_set(members)})"}
    for number, fold in enumerate(folds):
        block = _make_block(dataset, tasks, *fold)
        by_image, by_text = (side and replace(side, conditions=conditions, fold=number) for side in block.directions)
        yield replace(block, directions=(by_image, by_text))


def _has_text_rows(dataset: Dataset, output: Embeddings | SimilarityMatrix) -> bool:
    if isinstance(output, Embeddings):
        return False
    if output.rows:
        check_choice("rows", output.rows, T2I.roles)
        return output.rows == "texts"
    for labels, are_rows in ((output.matrix.ids, True), (output.ids.get("columns"), False)):
        indexes = (dataset.get_id_index(task.query_type) for task in (T2I, I2T) if labels)
        are_known = [bool((index.find(to_string_array(labels or ())) != UNKNOWN).all()) for index in indexes]
        if sum(are_known) == 1:
            return are_known[0] == are_rows
    label, shape = output.matrix.label, output.matrix.values.shape
    image_count = len(output.ids.get("images") or dataset.get_id_index("image"))
    if shape == (image_count, image_count):
        choices = " or ".join(format_option("rows", role) for role in T2I.roles)
        raise InputError(f"{label} is square, so it could be either way round. Give {choices}.")
    caption_count = len(output.ids.get("texts") or dataset.get_id_index("annotation"))
    if image_count not in shape or (caption_count not in shape and output.task != PROMPT.name):
        raise InputError(
            f'{label} has shape {shape}, and dataset "{dataset.name}" has {image_count:,} images and {caption_count:,} '
            f"captions. A similarity matrix needs both; give embeddings as {format_option('images', 'FILE')} "
            f"and {format_option('texts', 'FILE')}."
        )
    return bool(shape[1] == image_count)


def _choose_task_by_ids(dataset: Dataset, shard: Shard) -> RetrievalTask:
    """Rows are read until their ids decide, since the ids of images and captions can overlap."""
    tasks = best_tasks = [T2I, I2T, PROMPT]
    known_counts, id_counts = np.zeros((len(tasks), 2)), np.zeros(2)
    for table in shard:
        ids = [combine_chunks(table[column]).unique().drop_null() for column in ("query", "item")]
        id_counts += [len(column) for column in ids]
        for row, task in enumerate(tasks):
            for side, entity_type in enumerate((task.query_type, task.item_type)):
                if entity_type and (side == 0 or known_counts[row, 0]):
                    known_counts[row, side] += np.count_nonzero(
                        dataset.get_id_index(entity_type).find(ids[side]) != UNKNOWN
                    )
        shares = (known_counts / np.maximum(id_counts, 1)).sum(axis=1)
        best_tasks = [task for task, share in zip(tasks, shares, strict=True) if share == shares.max()]
        if len(best_tasks) == 1:
            return best_tasks[0]
    if not known_counts.any():
        # Nothing fits, and the likeliest task gives the most helpful error.
        is_text = any(" " in query for table in shard for query in table["query"].slice(0, 5).to_pylist())
        return PROMPT if is_text else T2I
    names = format_examples(task.name for task in best_tasks)
    raise InputError(
        f"{shard.label}: its ids fit the tasks {names} equally well. Choose one with {format_option('task')}."
    )


def _choose_task_by_shape(dataset: Dataset, indices: Matrix, ids: dict[str, list[str]]) -> RetrievalTask:
    sizes = {task: len(ids.get(task.roles[0]) or dataset.get_id_index(task.query_type)) for task in (T2I, I2T)}
    matches = [task for task, size in sizes.items() if size == len(indices.values)]
    if len(matches) == 1:
        return matches[0]
    counts = " and ".join(f"{size:,} for {task.name}" for task, size in sizes.items())
    advice = f"Choose one with {format_option('task')}." if matches else "It needs one row for each query."
    raise InputError(f'{indices.label} has {len(indices.values):,} rows, and "{dataset.name}" has {counts}. {advice}')


_TEXT_TO_IMAGE: dict[str, Any] = {
    "dataset_kind": "captions",
    "item_type": "image",
    "roles": ("texts", "images"),
    "default_metrics": ("Rprec", "R@1", "R@5", "R@10", "MRR"),
}
T2I = ImageTextTask(name="t2i", query_type="annotation", query_nouns=("caption", "captions"), **_TEXT_TO_IMAGE)
I2T = replace(
    T2I,
    name="i2t",
    query_type="image",
    item_type="annotation",
    roles=("images", "texts"),
    query_nouns=("image", "images"),
)
PROMPT = PromptTask(name="prompt", query_type="prompt", query_nouns=("prompt", "prompts"), **_TEXT_TO_IMAGE)
FOLD_TASKS = {task: replace(task, name=f"{task.name}-folds") for task in (T2I, I2T)}
TASKS = [T2I, I2T, *FOLD_TASKS.values(), PROMPT]
