"""File locks, unusual paths and pipes."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import rprec

# Replaces fcntl, so that the commands in FAILING_COMMANDS fail with ERROR_NUMBER.
NO_LOCKS_SOURCE = """
#include <dlfcn.h>
#include <errno.h>
int fcntl(int descriptor, int command, void *argument) {
    if (FAILING_COMMANDS) return errno = ERROR_NUMBER, -1;
    return ((int (*)(int, int, void *))dlsym(RTLD_NEXT, "fcntl"))(descriptor, command, argument);
}
int fcntl64(int, int, void *) __attribute__((alias("fcntl")));
"""


def is_locked(path="rprec.duckdb"):
    script = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    return b"BlockingIOError" in subprocess.run([sys.executable, "-S", "-c", script, path], capture_output=True).stderr


def test_read_keeps_the_lock_of_a_read_only_connection(tiny, cli):
    with duckdb.connect("rprec.duckdb", read_only=True):
        tiny.ls()
        assert is_locked()
        cli("merge", "rprec.duckdb", "--db", "other.duckdb")
        cli.error("rm", "tiny", "--wait", 0)
        assert is_locked()
    assert not is_locked()


def test_migrating_a_copy_keeps_the_lock_of_a_read_only_connection(tiny, cli, add_migration):
    add_migration("create table rprec_tables.later (n integer);")
    with duckdb.connect() as connection:
        connection.execute("attach 'rprec.duckdb' (read_only)")
        cli("merge", tiny.path, "--db", ":memory:")
        assert is_locked()
    assert not is_locked()


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and a C compiler")
@pytest.mark.parametrize(
    ("commands", "error_number"),
    [("command==6", errno.ENOLCK), ("command==5||command==6", errno.ENOSYS)],
    ids=["F_SETLK", "F_GETLK and F_SETLK"],
)
@pytest.mark.usefixtures("tiny")
def test_file_system_without_locks_is_named(write, commands, error_number):
    definitions = ["-D_GNU_SOURCE", f"-DFAILING_COMMANDS={commands}", f"-DERROR_NUMBER={error_number}"]
    subprocess.run(["cc", "-shared", "-fPIC", *definitions, write("no_locks.c", NO_LOCKS_SOURCE)], check=True)
    command = [sys.executable, "-m", "rprec", "rm", "tiny"]
    process = subprocess.run(command, env=os.environ | {"LD_PRELOAD": "./a.out"}, capture_output=True, text=True)
    assert f"does not support file locks ({os.strerror(error_number)})" in process.stderr
    assert "held by" not in process.stderr


@pytest.mark.parametrize("path", ["what?/runs/rprec.duckdb", "what?/a?b.duckdb"])
def test_question_mark_in_the_path(path, cli, samples):
    cli("eval", samples / "retrieval/qrels.txt", samples / "retrieval/run_a.txt", "--db", path)
    assert rprec.open(path).sql("select distinct run from leaderboard")["run"] == ["run_a"]
    assert set(Path().rglob("*")) == {Path(path), *Path(path).parents[:-1]}


@pytest.mark.usefixtures("tiny")
def test_export_to_stdout_in_a_pipe():
    command = [sys.executable, "-m", "rprec", "export", "judgments", "--format", "csv", "-o", "/dev/stdout"]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    assert lines[0].startswith("dataset,")
    assert len(lines) == 4
