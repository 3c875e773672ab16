"""The examples in the README and the docs run, and the reference pages match the product."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

import rprec
from rprec.analysis.doctor import CHECK_NAMES
from rprec.cli import cli as program
from rprec.metrics.registry import list_metrics

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def find_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def read_pages(*names):
    return "".join((ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8") for name in names)


def list_example_pages():
    """A page that imports torch runs with the other tests that need it."""
    for page in PAGES:
        if code := "".join(find_code_blocks(page, "(?:sh|python|sql)")):
            needs_torch = re.search(r"^(from|import) torch", code, re.MULTILINE)
            yield pytest.param(page, id=page.name, marks=[pytest.mark.encoders] if needs_torch else [])


@pytest.mark.parametrize("page", list(list_example_pages()))
def test_examples_run(page, samples, tmp_path):
    """A page's shell blocks share one shell, and its Python blocks one interpreter. Shown output must be printed."""
    shutil.copytree(samples, "sample_data")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = []
    for command, language in ((["bash", "-e"], "sh"), ([sys.executable], "python")):
        script = "\n".join(find_code_blocks(page, language))
        done = subprocess.run([*command, "-c", script], env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        printed += done.stdout.splitlines()
    assert [
        line for block in find_code_blocks(page, "output") for line in block.splitlines() if line not in printed
    ] == []
    for query in find_code_blocks(page, "sql"):
        assert len(rprec.open(next(tmp_path.rglob("rprec.duckdb"))).sql(query)), query


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text(encoding="utf-8")] == []


def test_every_command_metric_and_check_is_documented():
    names = [
        f"rprec {name} {inner}".strip()
        for name, command in program.commands.items()
        for inner in (command.commands if isinstance(command, click.Group) else [""])
    ]
    assert [name for name in names if f"`{name}" not in read_pages("commands")] == []
    metrics = read_pages("retrieval", "captions", "answers", "models", "harnesses")
    assert [metric.name for metric in list_metrics() if f"`{metric.name}" not in metrics + "`BLEU-2 `BLEU-3"] == []
    assert [name for name in CHECK_NAMES if f"`{name}`" not in read_pages("failures")] == []


def test_the_schema_page_has_each_view_and_its_columns():
    db = rprec.open(":memory:")
    listed = dict(re.findall(r"^\| `(\w+)` \|.*\| `(.*)` \|$", read_pages("schema"), re.MULTILINE))
    assert listed == {view: ", ".join(db.sql(f"from {view}").columns) for view in db.sql("show tables")["name"]}


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["packages"]
    packages = {".".join(file.parent.relative_to(ROOT).parts) for file in (ROOT / "rprec").rglob("*.py")}
    assert packages - set(listed) == set()
