"""Digests of data and of code, so that saved work is never used after something that it depends on has changed."""

import dis
import hashlib
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache, partial
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

DIGITS = 32
"""The length of a fingerprint, in hexadecimal digits."""
_LITERAL = str | bytes | int | float | complex | np.generic | Path | range | None


def fingerprint(*things: Any) -> str:
    """Digest any data or code. The result is the same in every process, and can be a file's name.

    Containers, arrays, tables, dataclasses and designs count by their contents, and those of ibre's objects that
    have an ``identity`` method count by what it returns. A function or a user's class counts by its code, with the
    helpers and constants that it names, even if it was typed into a notebook. A library's code counts only by name.
    To cover ibre's own source as well, pass `source_fingerprint` as one of the things.

    Examples
    --------
    >>> fingerprint({"seed": 1}) == fingerprint({"seed": 2})
    False
    """
    return _digest(repr(_Describer().describe(things)).encode())


@cache
def source_fingerprint(*folders: str) -> str:
    """Digest the Python files in some of ibre's own folders, such as ``"analysis"`` or ``"models/engine"``."""
    root = Path(__file__).parents[2]
    files = [path for folder in folders for path in sorted((root / folder).rglob("*.py"))]
    return _digest(b"".join(path.read_bytes() for path in files))


def is_ours(module: str | None) -> bool:
    """Say whether the module of this name is part of ibre."""
    return str(module).startswith("ibre.")


@cache
def is_installed(module: str | None) -> bool:
    """Say whether the module of this name belongs to Python or to an installed library."""
    if module is None or module == "__main__":
        return False
    if module.partition(".")[0] in sys.stdlib_module_names:
        return True
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return any(folder in ("site-packages", "dist-packages") for folder in Path(file).parts)


@lru_cache(maxsize=1024)
def global_names(code: CodeType) -> frozenset[str]:
    """Find the global variables that some code uses, and that any function or class inside it uses."""
    uses = ("LOAD_GLOBAL", "STORE_GLOBAL", "LOAD_NAME")
    names = {instruction.argval for instruction in dis.get_instructions(code) if instruction.opname in uses}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= global_names(constant)
    return frozenset(names)


def is_filled(cell: CellType) -> bool:
    """Say whether a variable that a function encloses has been given a value yet."""
    try:
        _ = cell.cell_contents
    except ValueError:
        return False
    return True


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGITS]


class _Describer:
    """Turns things into nested lists of text, which hold no memory address."""

    def __init__(self) -> None:
        # By id, each object that has been met and its description. Holding the object keeps its id from being reused.
        self._met: dict[int, tuple[Any, str]] = {}

    def describe(self, thing: Any) -> Any:
        if isinstance(thing, _LITERAL):
            return repr(thing)
        if isinstance(thing, tuple | list):
            return [self.describe(member) for member in thing]
        if isinstance(thing, set | frozenset):
            return sorted(repr(self.describe(member)) for member in thing)
        if isinstance(thing, Mapping):
            return [(str(key), self.describe(thing[key])) for key in sorted(thing, key=str)]
        if id(thing) not in self._met:
            self._met[id(thing)] = (thing, _name_of(thing))  # this stands for it wherever it refers to itself
            description = [_name_of(thing), self.describe(_contents(thing))]
            self._met[id(thing)] = (thing, _digest(repr(description).encode()))
        return self._met[id(thing)][1]


def _name_of(thing: Any) -> str:
    if isinstance(thing, pd.DataFrame | pd.Series):
        return type(thing).__name__
    return str(getattr(thing, "__name__", type(thing).__name__))


def _contents(thing: Any) -> Any:
    """Give the parts that make an object what it is, or None if its name says all."""
    if isinstance(thing, np.ndarray):
        values = thing.tolist() if thing.dtype == object else _digest(thing.tobytes())
        return [thing.shape, str(thing.dtype), values]
    if isinstance(thing, pd.DataFrame | pd.Series):
        return thing.to_csv()
    if isinstance(thing, BaseModel):
        return thing.model_dump_json()
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_names, thing.co_varnames, thing.co_consts]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, property):
        return thing.fget
    if isinstance(thing, staticmethod | classmethod):
        return thing.__func__
    if isinstance(thing, ModuleType | type | FunctionType):
        return _contents_of_code(thing)
    return _contents_of_instance(thing)


def _contents_of_code(code: ModuleType | type | FunctionType) -> Any:
    if isinstance(code, ModuleType):
        return None if is_ours(code.__name__) or is_installed(code.__name__) else _attributes(code)
    ours = is_ours(code.__module__)
    if not ours and is_installed(code.__module__):
        return None
    if isinstance(code, FunctionType):
        named = {name: code.__globals__[name] for name in global_names(code.__code__) if name in code.__globals__}
        enclosed = [cell.cell_contents for cell in code.__closure__ or () if is_filled(cell)]
        return [code.__code__, code.__defaults__, code.__kwdefaults__, named, enclosed]
    if ours and not getattr(code, "name", ""):  # of our classes, only the models are ever changed in memory
        return None
    return [_attributes(code), code.__bases__]


def _contents_of_instance(thing: Any) -> Any:
    kind = type(thing)
    if hasattr(kind, "identity") and any(is_ours(parent.__module__) for parent in kind.__mro__):
        return thing.identity()
    if is_ours(kind.__module__):
        if is_dataclass(thing):  # its other attributes are caches
            return {field.name: getattr(thing, field.name) for field in fields(thing)}
        return getattr(thing, "__dict__", None)
    if is_installed(kind.__module__) and not callable(thing):
        return None
    return [_attributes(thing), kind]


def _attributes(thing: Any) -> dict[str, Any]:
    return {name: value for name, value in getattr(thing, "__dict__", {}).items() if not name.startswith("__")}
