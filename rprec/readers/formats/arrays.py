"""The array formats: .npy, .npz, .pt and .safetensors."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from rprec.errors import RprecError, import_extra
from rprec.readers.formats.source import Source
from rprec.utils.arrays import Array

_SAFETENSORS_TYPES = {
    "BOOL": "?",
    "BF16": "<u2",
    **{f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "FIU" for size in (1, 2, 4, 8)},
}


def load_arrays(source: Source) -> Any:
    """An array, or a dict or list of arrays and plain values."""
    file = source.open_seekable()
    with translate_errors(source, "an array"):
        if source.format == "npy":
            return np.load(file, mmap_mode="r" if isinstance(file, Path) else None, allow_pickle=False)
        if source.format == "safetensors":
            return _load_safetensors(file)
        with zipfile.ZipFile(file) as archive:
            if not any(name.endswith("data.pkl") for name in archive.namelist()):
                return _load_npz(source, archive)
        torch = import_extra("torch", "encode")
        return torch.load(source.open_seekable(), map_location="cpu", weights_only=True, mmap=isinstance(file, Path))


@contextmanager
def translate_errors(source: Source, expected: str) -> Iterator[None]:
    try:
        yield
    except RprecError:
        raise
    # Each library has its own errors for a damaged file.
    except Exception as error:
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        if "pickle" in cause.lower() or "Python objects" in cause or "Weights only" in cause:
            cause = "it holds Python objects, which could run code"
        raise source.make_error(f"it cannot be read as {expected}: {cause}. Save plain values again.") from error


def _load_npz(source: Source, archive: zipfile.ZipFile) -> dict[str, Array]:
    names = [name for name in archive.namelist() if name.endswith(".npy")]
    if not names:
        raise source.make_error("it is a zip archive. Extract it, and give the file inside.")
    return {name[:-4]: np.lib.format.read_array(archive.open(name), allow_pickle=False) for name in names}


def _load_safetensors(file: Path | io.BytesIO) -> dict[str, Array]:
    """The safetensors package needs torch for bfloat16, and the format is only a JSON header before the data."""
    content = np.memmap(file, mode="r") if isinstance(file, Path) else np.frombuffer(file.getbuffer(), np.uint8)
    data_start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    arrays = {}
    for name, entry in json.loads(content[8:data_start].tobytes()).items():
        if name != "__metadata__":
            data = content[data_start:][slice(*entry["data_offsets"])]
            array = np.require(data.view(_SAFETENSORS_TYPES[entry["dtype"]]), requirements="A").reshape(entry["shape"])
            # A bfloat16 is the upper half of a float32.
            arrays[name] = (array.astype(np.uint32) << 16).view(np.float32) if entry["dtype"] == "BF16" else array
    return arrays
