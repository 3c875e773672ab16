"""A hash of what a function computes, by which its stored scores are known to be stale."""

import hashlib
import inspect
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dis import get_instructions
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np

_LIBRARY_DIRECTORIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_MAX_DEPTH = 50


def hash_function(function: object, include_mutable: bool) -> str:
    """Covers its code, its defaults, and the variables, helpers and classes of the user's that it refers to.

    Lists, dicts and the attributes of objects count only with `include_mutable`, since calls may change them.
    """
    digest = hashlib.sha256()
    for token in _Walker(function, include_mutable).walk(function, 0):
        digest.update(token.encode(errors="backslashreplace") + b"\0")
    return digest.hexdigest()[:12]


class _Walker:
    def __init__(self, root: object, include_mutable: bool) -> None:
        self.root_module = getattr(root, "__module__", None)
        self.include_mutable = include_mutable
        # The values keep the ids from being reused.
        self.visited: dict[int, object] = {}

    def walk(self, value: object, depth: int) -> Iterator[str]:
        if isinstance(value, str | bytes | int | float | complex | np.generic | None):
            yield repr(value)
        elif isinstance(value, re.Pattern):
            yield repr((value.pattern, value.flags))
        elif isinstance(value, frozenset) or (isinstance(value, set) and self.include_mutable):
            yield from sorted("".join(self.walk(member, depth + 1)) for member in value)
        elif id(value) not in self.visited and depth < _MAX_DEPTH:
            if not isinstance(value, tuple):
                self.visited[id(value)] = value
            yield type(value).__name__
            for child in self._list_children(value):
                yield from self.walk(child, depth + 1)

    def _list_children(self, value: object) -> list[object]:
        match value:
            case tuple():
                return list(value)
            case CodeType():
                return [value.co_code, value.co_names, value.co_consts]
            case partial():
                return [value.func, value.args, tuple(value.keywords.items())]
            case MethodType():
                return [value.__func__, value.__self__]
            case staticmethod() | classmethod():
                return [value.__func__]
            case FunctionType() if self._is_user_code(value):
                defaults = [value.__defaults__, tuple((value.__kwdefaults__ or {}).items())]
                return [value.__code__, *defaults, *self._list_variables(value)]
            case type() if self._is_user_code(value):
                members = [
                    member for name, member in vars(value).items() if not name.startswith("__") or callable(member)
                ]
                return [*members, *value.__bases__]
            case list() | dict() if self.include_mutable:
                return list(value.items() if isinstance(value, dict) else value)
            case np.ndarray() if self.include_mutable and value.dtype != object:
                return [hashlib.sha256(value.tobytes()).hexdigest()]
            case ModuleType():
                return [value.__name__]
        if self._is_user_code(type(value)):
            return [type(value), getattr(value, "__dict__", None)]
        # A library's function is known by its name, and a decorator such as `cache` by what it wraps.
        return [
            inspect.getattr_static(value, "__wrapped__", None),
            value.__qualname__ if inspect.isroutine(value) else None,
        ]

    def _list_variables(self, function: FunctionType) -> list[object]:
        """The globals and closure variables that it reads and does not assign."""
        instructions = [step for code in _iter_code(function.__code__) for step in get_instructions(code)]
        assigned = {step.argval for step in instructions if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
        names = list(dict.fromkeys(name for code in _iter_code(function.__code__) for name in code.co_names))
        variables = {name: function.__globals__[name] for name in names if name in function.__globals__}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):
                variables[name] = cell.cell_contents
        values = [value for name, value in variables.items() if name not in assigned]
        modules = [value for value in values if isinstance(value, ModuleType) and self._is_user_code(value)]
        return values + [vars(module)[name] for module in modules for name in names if name in vars(module)]

    def _is_user_code(self, value: FunctionType | type | ModuleType) -> bool:
        name = value.__name__ if isinstance(value, ModuleType) else value.__module__
        if str(name).partition(".")[0] in (*sys.stdlib_module_names, "rprec"):
            return False
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        return name == self.root_module or not file.startswith(_LIBRARY_DIRECTORIES)


def _iter_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_code(constant)
