"""The user's own tags, which become slices."""

import numpy as np
import pyarrow as pa

from rprec.core.dataset import Dataset, EntityType
from rprec.core.ids import UNKNOWN
from rprec.errors import InputError, format_option
from rprec.storage.catalog import DatasetRecord
from rprec.storage.datasets import load_dataset
from rprec.storage.session import Session
from rprec.tasks.registry import get_task
from rprec.tasks.unknown_ids import UnknownIds
from rprec.utils.arrays import combine_chunks


def add_tags(
    session: Session, record: DatasetRecord, tags: pa.Table, label: str, header_type: str | None, task: str | None
) -> int:
    """`tags` has the columns `id` and `tag`. `header_type` is the entity type that the file's header names."""
    dataset, ids = load_dataset(session, record), combine_chunks(tags["id"])
    matches = {name: dataset.get_id_index(name).find(ids) for name in _list_entity_types(dataset, header_type, task)}
    counts = {name: np.count_nonzero(rows != UNKNOWN) for name, rows in matches.items()}
    entity_type, *ties = [name for name, count in counts.items() if count == max(counts.values())]
    if ties and counts[entity_type]:
        raise InputError(
            f"{label}: its ids could be of captions or of images. "
            f"Choose with {format_option('task', 't2i')} or {format_option('task', 'i2t')}."
        )
    index = dataset.get_id_index(entity_type)
    unknown_ids = UnknownIds(label, dataset, index, ("id", "ids"))
    is_known = unknown_ids.record(ids, matches[entity_type]) != UNKNOWN
    unknown_ids.report()
    rows, names = matches[entity_type][is_known], tags["tag"].filter(is_known)
    if entity_type == "image":
        image_tags = pa.table({"image": index.ids.take(rows), "tag": names})
        new_tags = session.fetch_table("tasks/tags_of_images", image_tags=image_tags, dataset_id=record.dataset_id)
    else:
        new_tags = pa.table({"space": pa.repeat(entity_type, len(rows)), "key": index.keys[rows], "tag": names})
    session.run("storage/add_tags", new_tags=new_tags, dataset_id=record.dataset_id)
    return len(rows)


def _list_entity_types(dataset: Dataset, header_type: str | None, task: str | None) -> list[EntityType]:
    """What the ids may stand for."""
    if task:
        return [get_task(dataset.kind, task).query_type]
    if "queries" in dataset.tables:
        has_images = "images" not in dataset.tables and len(dataset.get_id_index("image"))
        return ["image" if header_type == "image" and has_images else "query"]
    choices: list[EntityType] = ["annotation", "image", "prompt"]
    return [name for name in choices if header_type in (None, name)]
