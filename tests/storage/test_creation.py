"""The cached empty store."""

import os
import subprocess
import sys
from pathlib import Path

import rprec


def log_in_new_process(path):
    code = f"import rprec; rprec.open({path!r}).run('model', 1).log_scalars(loss=0.5)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert rprec.open(path).sql("select value from scalars")["value"] == [0.5]


def test_the_cached_store_is_reused_and_rebuilt_when_damaged():
    log_in_new_process("first.duckdb")
    [cached] = Path(os.environ["RPREC_CACHE"]).iterdir()
    inode = cached.stat().st_ino
    log_in_new_process("second.duckdb")
    assert cached.stat().st_ino == inode
    truncated = cached.read_bytes()[:-100]
    cached.write_bytes(truncated)
    log_in_new_process("third.duckdb")
    assert cached.read_bytes() != truncated


def test_an_unwritable_cache_is_skipped():
    Path(os.environ["RPREC_CACHE"]).touch()
    log_in_new_process("store.duckdb")
