"""Files past a limit are refused under a cap on memory and time, and no file runs code."""

import gzip
import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rprec.core import limits
from rprec.errors import InputError
from rprec.readers import ReadOptions, read_config, read_matrix

CAPPED_READER = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (3 << 29, 3 << 29))
import pyarrow
pyarrow.set_memory_pool(pyarrow.system_memory_pool())
from rprec.errors import InputError
from rprec.readers import ReadOptions, read_config, read_dataset, read_output

messages = {}
for name in sys.argv[1:]:
    try:
        if name.endswith(".yaml"):
            read_config(name, ReadOptions())
        elif name.startswith("truth"):
            read_dataset(name, ReadOptions())
        else:
            [list(shard) for shard in read_output(name, "captions", ReadOptions()).shards]
    except InputError as error:
        messages[name] = str(error)
print(json.dumps(messages))
"""


def make_gzip_bomb(start, filler):
    """About 4 GiB, as gzip members one after another."""
    return gzip.compress(start) + gzip.compress(filler * (1 << 20)) * 4096


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_refusals_under_a_cap(write):
    doubled, endless = [1], []
    for _ in range(100):
        doubled = [doubled, doubled]
    endless.append(endless)
    with zipfile.ZipFile("zeros.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", bytes(limits.EXPANSION_FLOOR_BYTES + 1))
    with Path(write("truth-huge.json", "[" + " " * 100_000)).open("ab") as file:
        file.truncate(limits.WHOLE_FILE_BYTES + 1)
    same = pa.table(dict.fromkeys(("query", "item", "rank"), np.ones(1 << 20, np.int8)))
    with pq.ParquetWriter("same.parquet", same.schema, write_statistics=False) as writer:
        for _ in range(24):
            writer.write_table(same)
    laughs = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50))
    expected = {
        write("truth-bomb.json", make_gzip_bomb(b'[{"image": 1, "caption": "', b"a")): "times its size",
        write("bomb.npy", make_gzip_bomb(b"\x93NUMPY", b"\0")): "times its size",
        write("one-line.run", make_gzip_bomb(b"q Q0 a 1 1 t\n", b"a")): "a line is over the limit",
        "zeros.npz": "times its size",
        "same.parquet": "times its size",
        "truth-huge.json": "2,048 MiB",
        write("truth-deep.json", "[" * 1_000_000): "nested past the limit",
        write("deep.json", '{"a":' * 1_000_000): "nested past the limit",
        write("truth-long.json", [{"image": 1, "caption": "a" * 100_001}]): "100,000 characters",
        write("truth-long.csv", "image,caption\n1," + "a" * 200_000): "limit",
        write("doubled.pkl", pickle.dumps({"q": [doubled]})): "is a list",
        write("doubled-rows.pkl", pickle.dumps(doubled)): "nested past the limit",
        write("endless.pkl", pickle.dumps({"q": endless})): "is a list",
        write("truth-endless.pkl", pickle.dumps({"q": {"a": endless}})): "is a list",
        write("repeated.pkl", pickle.dumps(dict.fromkeys(range(30_000), [0] * 30_000))): "500,000,000 entries",
        write("deep.yaml", "[" * 10_000): "20 levels",
        write("laughs.yaml", laughs): "40 aliases",
    }
    process = subprocess.run(
        [sys.executable, "-c", CAPPED_READER, *expected], capture_output=True, text=True, timeout=120
    )
    assert process.returncode == 0, process.stderr
    messages = json.loads(process.stdout)
    assert {name: messages.get(name) for name, part in expected.items() if part not in messages.get(name, "")} == {}


class FileCreator:
    def __reduce__(self):
        return open, ("ran", "w")


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickle_runs_no_code(read_rows, write, protocol):
    with pytest.raises(InputError, match="could run code"):
        read_rows(write("run.pkl", pickle.dumps({"q": FileCreator()}, protocol)))
    assert not Path("ran").exists()


@pytest.mark.parametrize(("save", "name"), [(np.save, "a.npy"), (np.savez, "a.npz")])
def test_an_array_runs_no_code(save, name):
    save(name, np.array([[FileCreator()]]))
    with pytest.raises(InputError, match="could run code"):
        read_matrix(name, "images", ReadOptions())
    assert not Path("ran").exists()


@pytest.mark.encoders
def test_a_torch_file_runs_no_code():
    pytest.importorskip("torch").save({"images": FileCreator()}, "a.pt")
    with pytest.raises(InputError, match="could run code"):
        read_matrix("a.pt", "images", ReadOptions())
    assert not Path("ran").exists()


def test_yaml_runs_no_code(write):
    with pytest.raises(InputError, match="not plain YAML"):
        read_config(write("a.yaml", "evaluation: !!python/object/apply:builtins.open [ran, w]"), ReadOptions())
    assert not Path("ran").exists()
