"""Pickles of plain containers and NumPy arrays. Nothing that a pickle names is imported or run."""

import pickle
from collections.abc import Iterable
from typing import Any

import numpy as np

from rprec.core import limits
from rprec.errors import InputError
from rprec.readers.formats.source import Source


class _Dtype:
    """NumPy's own classes trust the state that they are given, so these stand in for them."""

    def __init__(self, code: str, *_: Any) -> None:
        self.dtype = np.dtype(str(code))
        if self.dtype.kind not in "biufSUO":
            raise ValueError(f"arrays of {self.dtype} are not read")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _PickledArray:
    def __init__(self, *_: Any) -> None:
        self.array = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, is_fortran, data = state[-4:]
        flat = np.fromiter(data, object) if isinstance(data, list) else np.frombuffer(data, dtype.dtype)
        self.array = flat.reshape(shape, order="F" if is_fortran else "C")

    def __len__(self) -> int:
        return self.array.size

    def __array__(self, *_: Any, **__: Any) -> Any:
        return self.array

    def tolist(self) -> Any:
        return self.array.tolist()


def _build_array(data: bytes, dtype: _Dtype, shape: tuple[int, ...], order: str, *_: Any) -> _PickledArray:
    array = _PickledArray()
    array.__setstate__((shape, dtype, order == "F", data))
    return array


def _build_scalar(dtype: _Dtype, data: bytes) -> Any:
    return np.frombuffer(data, dtype.dtype)[0].item() if dtype.dtype.itemsize else ""


_ALLOWED_GLOBALS: dict[tuple[str, str], Any] = {
    **{("builtins", kind.__name__): kind for kind in (list, dict, set, frozenset, tuple, int, float)},
    ("builtins", "long"): int,
    ("builtins", "bytes"): lambda: b"",
    ("collections", "OrderedDict"): dict,
    ("collections", "defaultdict"): lambda *_: {},
    ("_codecs", "encode"): lambda text, _: text.encode("latin-1"),
    ("numpy", "dtype"): _Dtype,
    ("numpy", "ndarray"): _PickledArray,
    ("numpy._core.multiarray", "_reconstruct"): _PickledArray,
    ("numpy._core.multiarray", "scalar"): _build_scalar,
    ("numpy._core.numeric", "_frombuffer"): _build_array,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        current = module.replace("numpy.core", "numpy._core").replace("__builtin__", "builtins")
        if (current, name) not in _ALLOWED_GLOBALS:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which could run code")
        return _ALLOWED_GLOBALS[current, name]


def load_pickle(source: Source) -> Any:
    with source.open_binary() as stream:
        try:
            value = _Unpickler(stream).load()
        except InputError:
            raise
        # A damaged pickle can raise almost anything.
        except Exception as error:
            raise source.make_error(
                f"the pickle was refused: {str(error)[:200] or type(error).__name__}. "
                "Save plain dicts, lists and NumPy arrays, or JSON."
            ) from error
    if isinstance(value, dict | list):
        _check_entries(source, value.values() if isinstance(value, dict) else value)
    if isinstance(value, list):
        return _convert_rows(source, value)
    if isinstance(value, dict):
        return {key: _unwrap_array(member) for key, member in value.items()}
    return _unwrap_array(value)


def _unwrap_array(value: Any) -> Any:
    return value.array if isinstance(value, _PickledArray) else value


def _check_entries(source: Source, lists: Iterable[Any]) -> None:
    entries = sum(len(value) for value in lists if hasattr(value, "__len__"))
    if entries > limits.PICKLED_ENTRIES:
        raise source.make_error(f"its lists are over the limit of {limits.PICKLED_ENTRIES:,} entries. Split it.")


def _convert_rows(source: Source, rows: list[Any]) -> list[Any]:
    """NumPy follows the first entry down, and would never reach the end of a list that holds itself."""
    first: Any = rows
    for _ in range(2):
        first = first[0] if isinstance(first, list | tuple) and first else None
    if isinstance(first, list | tuple):
        raise source.make_error("its lists are nested past the limit of 2 levels. Save a dict from queries to lists.")
    return list(map(_unwrap_array, rows))
