"""Ground truth in memory, usable without a store."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rprec.core.fingerprints import compute_fingerprint
from rprec.core.ids import IdIndex, ImageIndex, NumericIdIndex, PromptIndex
from rprec.utils.arrays import Array, combine_chunks, to_numpy, to_string_array

# What a query or a ranked item can be. `query` is a row of the table `queries`.
type EntityType = Literal["image", "annotation", "prompt", "generated", "query"]

IMAGE_FILE_SCHEMA = pa.schema({"image": pa.string(), "path": pa.string(), "phash": pa.string()})


@dataclass(frozen=True)
class Dataset:
    """`tables` holds rows of the store's tables of the same names, each in the order of its key from 0.

    Captions and candidate lists have `images` and `annotations`. Every kind but captions has `queries`, and
    qrels add `judgments`. `query_attributes` (query_key, name, value) is optional, and each name is a kind of
    slice. `description` says which layout and columns the reader used.
    """

    kind: str
    tables: dict[str, pa.Table]
    source: str = ""
    default_metric: str | None = None
    description: str = ""
    name: str = ""
    image_files: pa.Table = field(default_factory=IMAGE_FILE_SCHEMA.empty_table)

    @cached_property
    def fingerprint(self) -> str:
        return compute_fingerprint(self.kind, self.tables)

    @property
    def has_answers(self) -> bool:
        """Whether its queries are questions with reference answers."""
        return "queries" in self.tables and not self.get_column("queries", "answers").null_count

    def get_column(self, table: str, column: str) -> pa.Array:
        """An optional text column that the table lacks is all null."""
        rows = self.tables[table]
        return combine_chunks(rows[column]) if column in rows.column_names else pa.nulls(len(rows), pa.string())

    def get_id_index(self, entity_type: EntityType) -> IdIndex:
        """The entities in the order of their keys, as rows of `key, topic_key, id, text, image`."""
        index: IdIndex = getattr(self, f"_{entity_type}_index")
        return index

    def get_relevance(self, query_type: EntityType) -> pa.Table:
        """One row of `topic_key, item, grade` for each item with a positive grade."""
        if self.kind == "qrels":
            judgments = self.tables["judgments"].select(["topic_key", "item", "grade"])
            return judgments.filter(pc.greater(judgments["grade"], 0))
        if query_type == "query":
            entries = self._query_index.entries
            items = entries["id"] if self.kind == "labels" else _hash_prompts(entries["text"])
            pairs = pa.table({"topic_key": entries["topic_key"], "item": items})
        elif query_type == "generated":
            pairs = self._prompt_index.entries.select(["key", "id"]).rename_columns(["topic_key", "item"])
        elif query_type == "image":
            annotations = self.tables["annotations"]
            pairs = pa.table({"topic_key": annotations["image_key"], "item": annotations["annotation"]})
        else:
            topic_keys = self.get_column("annotations", f"{query_type}_key")
            pairs = pa.table({"topic_key": topic_keys, "item": self._annotation_index.entries["image"]})
            if query_type == "prompt":
                pairs = pairs.group_by(pairs.column_names, use_threads=False).aggregate([])
        return pairs.append_column("grade", pa.array(np.ones(len(pairs))))

    @cached_property
    def _image_index(self) -> ImageIndex:
        if "images" in self.tables:
            ids, file_names = self.get_column("images", "image"), self.get_column("images", "file_name")
        else:
            ids = file_names = self.get_column("queries", "image").unique().drop_null()
        return self._make_image_index(_make_entries(np.arange(len(ids)), ids, file_names, ids), file_names)

    @cached_property
    def _annotation_index(self) -> IdIndex:
        rows = self.tables["annotations"]
        images = self.get_column("images", "image").take(rows["image_key"])
        return NumericIdIndex(_make_entries(np.arange(len(rows)), rows["annotation"], rows["text"], images))

    @cached_property
    def _prompt_index(self) -> IdIndex:
        prompt_keys = to_numpy(self.tables["annotations"]["prompt_key"])
        keys = np.flatnonzero(prompt_keys == np.arange(len(prompt_keys)))
        texts = pc.coalesce(self.get_column("annotations", "cleaned"), self.get_column("annotations", "text"))
        texts, images = texts.take(keys), self._annotation_index.entries["image"].take(keys)
        return PromptIndex(_make_entries(keys, _hash_prompts(texts), texts, images))

    @cached_property
    def _generated_index(self) -> IdIndex:
        """The n-th image generated from a prompt has the id `PROMPT_n`, and the first the prompt's own."""
        rows, prompts = self.tables["generated_queries"], self._prompt_index
        entries = prompts.entries.take(np.searchsorted(prompts.keys, to_numpy(rows["prompt_key"])))
        pairs = zip(entries["id"].to_pylist(), rows["nth"].to_pylist(), strict=True)
        ids = to_string_array(f"{prompt}_{nth}" if nth else prompt for prompt, nth in pairs)
        keys = to_numpy(rows["query_key"])
        return PromptIndex(_make_entries(keys, ids, entries["text"], entries["image"], entries["key"]))

    @cached_property
    def _query_index(self) -> IdIndex:
        ids, texts, images = (self.get_column("queries", name) for name in ("query", "text", "image"))
        entries = _make_entries(np.arange(len(ids)), ids, texts, images, self.tables["queries"]["topic_key"])
        if self.kind == "qrels":
            return IdIndex(entries)
        # VizWiz names each question after its image file.
        is_named_by_file = self.kind == "candidates" or (self.kind == "answers" and ids.equals(images))
        return self._make_image_index(entries, ids) if is_named_by_file else NumericIdIndex(entries)

    def _make_image_index(self, entries: pa.Table, file_names: pa.Array) -> ImageIndex:
        file_rows = pc.index_in(entries["id"], value_set=combine_chunks(self.image_files["image"]))
        hashes = self.image_files["phash"].take(file_rows)
        return ImageIndex(entries.append_column("file_name", file_names).append_column("phash", hashes))


def _make_entries(
    keys: Array, ids: pa.Array, texts: pa.Array, images: pa.Array, topic_keys: pa.Array | None = None
) -> pa.Table:
    keys = keys.astype(np.int32)
    topics = keys if topic_keys is None else topic_keys
    return pa.table({"key": keys, "topic_key": topics, "id": ids, "text": texts, "image": images})


def _hash_prompts(texts: pa.Array) -> pa.Array:
    """The ids that the stored macro `prompt_id` gives SQL clients."""
    return to_string_array(hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts.to_pylist())
