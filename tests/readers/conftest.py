import pytest

from rprec import readers
from rprec.readers import ReadOptions


@pytest.fixture(scope="session")
def read_dataset():
    def read_dataset(data, questions=None, **settings):
        options = ReadOptions(**settings)
        dataset = readers.read_dataset(data, options, questions)
        options.check_all_used()
        return dataset

    return read_dataset


@pytest.fixture(scope="session")
def get_fingerprint(read_dataset):
    return lambda data, **settings: read_dataset(data, **settings).fingerprint


@pytest.fixture(scope="session")
def read_rows():
    """An output's rows without their nulls: (query, item, rank or score), or (query, prediction)."""

    def read_rows(data, dataset_kind="qrels", **settings):
        shards = getattr(readers.read_output(data, dataset_kind, ReadOptions(**settings)), "shards", [])
        rows = [row for shard in shards for table in shard for row in table.to_pylist()]
        return [tuple(value for value in row.values() if value is not None) for row in rows]

    return read_rows
