"""Adding, loading and removing ground truth."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import count

import pyarrow as pa

from rprec.core.dataset import Dataset, EntityType
from rprec.core.ids import IdIndex
from rprec.core.names import validate_name
from rprec.errors import format_option, warn
from rprec.storage import catalog
from rprec.storage.appended import list_appended_outputs
from rprec.storage.catalog import DatasetRecord, TaskRecord
from rprec.storage.conflicts import ConflictError
from rprec.storage.paths import make_paths_relative, make_portable_source, make_relative, resolve_paths
from rprec.storage.session import SCHEMA, Session, get_utc_now

# A kind that is not listed here has _QUERY_TABLES, and no derived rows.
_QUERY_TABLES = ("queries", "query_attributes")
_TABLES = {
    "captions": ("images", "annotations", "generated_queries"),
    "qrels": ("queries", "judgments"),
    "candidates": ("images", "annotations", "queries"),
}
_DERIVING_SQL = {
    "captions": "storage/derive_captions",
    "qrels": "storage/derive_qrels",
    "labels": "storage/derive_labels",
    "candidates": "storage/derive_candidates",
}
_KIND_WITH_IMAGES = "candidates"
_DESCRIPTION_COLUMNS = ("query", "text", "image", "answer_type", "question_type")
# The columns whose order gives meaning to the rows of arrays without ids.
_ORDERED_COLUMNS = {"images": ["image"], "annotations": ["annotation", "image_key", "text"], "queries": ["query"]}


def add_dataset(
    session: Session, dataset: Dataset, tasks: Iterable[TaskRecord], names: Iterable[str], replace: bool = False
) -> DatasetRecord:
    """Store the dataset under the first of `names` that is free, or that holds this content or file.

    The last name is used in any case, so other content under it is refused or replaced.
    """
    taken = {record.name: record for record in catalog.list_datasets(session)}
    source = make_portable_source(session, dataset.source)
    for name in names:
        old = taken.get(validate_name(name, "dataset"))
        if old and old.fingerprint == dataset.fingerprint and _has_same_order(session, old, dataset):
            _update_descriptions(session, old, dataset)
            return old
        if old is None or make_portable_source(session, old.source) == source:
            break
    if old and not replace:
        difference = (
            "the same annotations in another order or layout, which would mix up rows of embeddings"
            if old.fingerprint == dataset.fingerprint
            else "other content"
        )
        raise ConflictError(
            f'Dataset "{name}" is already in the store with {difference}.',
            f"Give another name, or {format_option('replace', True)}.",
        )
    if old:
        _release_name(session, old, set(taken))
    dataset_id = max((record.dataset_id for record in taken.values()), default=0) + 1
    source = dataset.source if dataset.kind == _KIND_WITH_IMAGES else source
    with ThreadPoolExecutor(1) as pool:
        # Hashing holds the GIL and inserting does not, so the two overlap.
        fingerprint = pool.submit(lambda: dataset.fingerprint)
        _insert_tables(session, dataset_id, dataset)
    record = DatasetRecord(
        dataset_id, name, dataset.kind, fingerprint.result(), dataset.default_metric, source, get_utc_now()
    )
    _insert_record(session, record, dataset)
    add_tasks(session, record, tasks)
    return record


def add_tasks(session: Session, record: DatasetRecord, tasks: Iterable[TaskRecord]) -> None:
    rows = [[task.name, task.query_type, task.item_type] for task in tasks]
    session.run("storage/add_tasks", dataset_id=record.dataset_id, tasks=rows)


def load_dataset(session: Session, record: DatasetRecord) -> Dataset:
    """It is read once a session."""
    if record not in session.cache:
        tables = {name: load_dataset_rows(session, record, name) for name in _TABLES.get(record.kind, _QUERY_TABLES)}
        session.cache[record] = Dataset(
            record.kind,
            {name: rows.sort_by("query_key") if name == "generated_queries" else rows for name, rows in tables.items()},
            record.source,
            record.default_metric,
            name=record.name,
            image_files=resolve_paths(
                session, session.fetch_table("storage/image_files", dataset_id=record.dataset_id)
            ),
        )
    dataset: Dataset = session.cache[record]
    return dataset


def load_id_index(session: Session, record: DatasetRecord, entity_type: EntityType) -> IdIndex:
    return load_dataset(session, record).get_id_index(entity_type)


def load_dataset_rows(session: Session, record: DatasetRecord, table: str) -> pa.Table:
    return session.fetch_table("storage/rows_of_dataset", table=f"{SCHEMA}.{table}", id=record.dataset_id)


def add_generated_queries(session: Session, record: DatasetRecord, queries: pa.Table) -> None:
    """`queries` has the columns `query_key`, `prompt_key` and `nth`."""
    session.run("storage/register_generated", generated=queries, dataset_id=record.dataset_id)
    session.cache.pop(record, None)


def delete_dataset(session: Session, record: DatasetRecord) -> None:
    session.run("storage/delete_dataset", dataset_id=record.dataset_id)


def _has_same_order(session: Session, old: DatasetRecord, dataset: Dataset) -> bool:
    """Whether content with an equal fingerprint also gives the same meaning to rows without ids."""
    stored = load_dataset(session, old).tables
    return old.default_metric == dataset.default_metric and all(
        stored[name][column].equals(table[column])
        for name, table in dataset.tables.items()
        for column in _ORDERED_COLUMNS.get(name, [])
    )


def _update_descriptions(session: Session, record: DatasetRecord, dataset: Dataset) -> None:
    """The same content may now come with question texts, categories or image files."""
    if dataset.has_answers:
        columns = {name: dataset.get_column("queries", name) for name in _DESCRIPTION_COLUMNS}
        session.run("storage/describe_questions", dataset_id=record.dataset_id, queries=pa.table(columns))
    if "query_attributes" in dataset.tables:
        session.run("storage/add_query_attributes", dataset_id=record.dataset_id, **dataset.tables)
    _add_image_files(session, record, dataset.image_files)
    session.cache.pop(record, None)


def _add_image_files(session: Session, record: DatasetRecord, files: pa.Table) -> None:
    if len(files):
        session.run("storage/delete_image_files", files=files, dataset_id=record.dataset_id)
        session.append("image_files", make_paths_relative(session, files), dataset_id=record.dataset_id)


def _release_name(session: Session, old: DatasetRecord, taken: set[str]) -> None:
    """Runs scored on the old dataset would be wrong on the new content, so they keep it under another name."""
    used_ids = {output.dataset.dataset_id for output in catalog.list_outputs(session)}
    if old.dataset_id not in used_ids | {appended.dataset_id for appended in list_appended_outputs(session)}:
        delete_dataset(session, old)
        return
    name = next(name for number in count(1) if (name := f"{old.name}~{number}") not in taken)
    session.run("storage/rename_dataset", dataset_id=old.dataset_id, name=name)
    warn(f'The earlier dataset "{old.name}" has runs, so it is kept with them as "{name}".')


def _insert_tables(session: Session, dataset_id: int, dataset: Dataset) -> None:
    # Generated images become queries together with the outputs that have them.
    tables = {name: rows for name, rows in dataset.tables.items() if name != "generated_queries"}
    for name, rows in tables.items():
        session.append(name, rows, dataset_id=dataset_id)
    if dataset.kind in _DERIVING_SQL:
        session.run(_DERIVING_SQL[dataset.kind], dataset_id=dataset_id, **tables)


def _insert_record(session: Session, record: DatasetRecord, dataset: Dataset) -> None:
    paths = {
        "source": make_portable_source(session, record.source),
        "image_directory": make_relative(session, record.source) if record.kind == _KIND_WITH_IMAGES else None,
    }
    session.insert("datasets", **asdict(record) | paths)
    _add_image_files(session, record, dataset.image_files)
    session.cache[record] = dataset
