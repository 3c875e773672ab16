import os
import pty
import subprocess
import sys

import click
import pytest

from rprec.cli import cli as program


def iter_commands(group, path=()):
    for name, command in group.commands.items():
        yield (*path, name)
        if isinstance(command, click.Group):
            yield from iter_commands(command, (*path, name))


@pytest.fixture
def evaluated(cli, samples):
    cli("eval", samples / "captions/coco.json", samples / "captions/prompts.pkl", "--run", "m@3", "--meta", "lr=1e-5")


@pytest.mark.parametrize("path", list(iter_commands(program)), ids=" ".join)
def test_help_has_an_example(cli, path):
    assert f"rprec {' '.join(path)}" in cli(*path, "--help").stdout.partition("Example:")[2]


@pytest.mark.parametrize(
    "code", ["import rprec", "from rprec.cli import cli; cli(['eval', '--help'], standalone_mode=False)"]
)
def test_starting_loads_no_large_library(code):
    check = "assert not {'numpy', 'duckdb', 'pyarrow', 'torch', 'pandas', 'matplotlib'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", f"import sys; {code}; {check}"], check=True, capture_output=True)


def test_the_store_is_the_option_then_the_variable_then_the_default(cli, samples, monkeypatch, tmp_path):
    truth = samples / "retrieval/qrels.txt"
    cli("eval", truth, "--db", ":memory:")
    assert not list(tmp_path.iterdir())
    cli("eval", truth)
    monkeypatch.setenv("RPREC_DB", "variable.duckdb")
    cli("eval", truth)
    cli("eval", truth, "--db", "after.duckdb")
    cli("--db", "before.duckdb", "eval", truth)
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["after", "before", "rprec", "variable"]


def test_exit_statuses(cli):
    assert "absent.json" in cli.error("eval", "absent.json")
    assert "No such option" in cli("score", "--fast", status=2).stderr
    assert "no run to score" in cli.error("score")


@pytest.mark.usefixtures("evaluated")
@pytest.mark.parametrize("style", ["table", "json", "csv", "md", "latex"])
@pytest.mark.parametrize(
    "command",
    [
        "score",
        "score --per-query",
        "table --ci",
        "compare m m --slices",
        "failures m",
        "show m|A sliced pizza.",
        "doctor",
        "ls",
        "sql|from runs",
    ],
)
def test_every_command_prints_every_format(cli, command, style):
    words, _, last = command.partition("|")
    printed = cli(*words.split(), *filter(None, [last]), "--format", style).stdout
    marks = {"table": "--", "json": '"task":"prompt"', "csv": "task", "md": "| ---", "latex": r"\begin{tabular}"}
    assert marks[style] in printed


@pytest.mark.usefixtures("evaluated")
def test_steps_and_metadata(cli):
    assert cli.rows("sql", "select run, step, (meta ->> 'lr')::double as lr from runs") == [
        {"run": "m", "step": 3, "lr": 1e-5}
    ]


def test_long_work_shows_a_bar_on_a_terminal_only():
    code = (
        "import time\nfrom rprec.utils.progress import track_progress\n"
        "with track_progress('[b]Work', 2) as step: time.sleep(0.6); "
        "step(1)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stderr == b""
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-c", code], check=True, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    assert b"[b]Work" in os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
