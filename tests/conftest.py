import json
from pathlib import Path

import duckdb
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import rprec
from rprec.cli import cli as program
from rprec.metrics import registry

settings.register_profile(
    "rprec",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("rprec")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def real_data():
    """The directory of public annotations and model outputs, which is not part of the project."""
    directory = ROOT.parent / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("the public data sets are not beside the checkout, in ../shared/data")
    return directory


@pytest.fixture(scope="session")
def samples():
    return ROOT / "sample_data"


@pytest.fixture(autouse=True)
def isolate_working_directory(tmp_path, monkeypatch):
    """Each test runs in an empty directory, with no store or cache of the user's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RPREC_CACHE", str(tmp_path.with_name(f"{tmp_path.name}-cache")))
    for name in ("RPREC_DB", "RPREC_WAIT", "RPREC_MEMORY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def isolate_metric_registry(monkeypatch):
    """A metric that one test registers is unknown to the next."""
    monkeypatch.setattr(registry, "_metrics", registry.list_metrics())


@pytest.fixture
def db():
    """The store that `cli` uses too."""
    return rprec.open()


class Cli:
    """Runs commands in this process. Any exit status but the expected one, and any traceback, fails the test."""

    def __call__(self, *arguments, status=0, stdin=None):
        result = CliRunner().invoke(
            program, [str(argument) for argument in arguments], input=stdin, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    def rows(self, *arguments):
        return json.loads(self(*arguments, "--format", "json").stdout)

    def values(self, *arguments):
        """Scores by `task/metric`."""
        return {f"{row['task']}/{row['metric']}": row["value"] for row in self.rows(*arguments)}

    def error(self, *arguments):
        """The message of a command that must refuse its input."""
        return self(*arguments, status=1).stderr


@pytest.fixture(scope="session")
def cli():
    return Cli()


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes, an array or JSON to a file, and gives its name."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            np.save(path, content)
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return name

    return write


@pytest.fixture(scope="session")
def contents():
    """Every row of every table of a store, read with DuckDB alone."""

    def contents(path="rprec.duckdb"):
        with duckdb.connect(str(path), read_only=True) as connection:
            tables = connection.sql("select schema_name || '.' || table_name from duckdb_tables()").fetchall()
            return {name: sorted(map(repr, connection.table(name).fetchall())) for (name,) in tables}

    return contents
