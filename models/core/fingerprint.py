"""A digest of a model's code, so that work saved before an edit is not used after it."""

import hashlib
import sys
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def fingerprint(*things: Any) -> str:
    """The same in every process. It covers classes typed into a notebook, and the helpers and constants they name."""
    return hashlib.sha256(repr([_own_code(), _spell(things, set())]).encode()).hexdigest()


@cache
def _own_code() -> str:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _spell(thing: Any, seen: set[int]) -> Any:
    if thing is None or isinstance(thing, str | bytes | int | float | complex | np.generic | Path | range):
        return repr(thing)
    if isinstance(thing, np.ndarray):
        return [thing.shape, hashlib.sha256(repr(thing.tolist()).encode()).hexdigest()]
    if isinstance(thing, tuple | list):
        return [_spell(each, seen) for each in thing]
    if isinstance(thing, set | frozenset):
        return sorted(repr(_spell(each, seen)) for each in thing)
    if isinstance(thing, dict):
        return [(str(key), _spell(thing[key], seen)) for key in sorted(thing, key=str)]
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_names, thing.co_varnames, _spell(thing.co_consts, seen)]
    if isinstance(thing, partial):
        return _spell([thing.func, thing.args, thing.keywords], seen)
    if isinstance(thing, property | staticmethod | classmethod):
        return _spell(thing.fget if isinstance(thing, property) else thing.__func__, seen)
    name = getattr(thing, "__name__", type(thing).__name__)
    if isinstance(thing, ModuleType):
        closed = is_ours(name) or is_installed(name)
    elif isinstance(thing, type | FunctionType):  # of our classes, only the models can have been changed in memory
        ours = is_ours(thing.__module__)
        closed = isinstance(thing, type) and not getattr(thing, "name", "") if ours else is_installed(thing.__module__)
    elif is_ours(type(thing).__module__):
        return [name, _spell(getattr(thing, "__dict__", None), seen)]
    else:
        closed = is_installed(type(thing).__module__) and not callable(thing)
    if closed or id(thing) in seen:
        return name
    seen.add(id(thing))
    if isinstance(thing, FunctionType):
        named = {each: thing.__globals__[each] for each in _names(thing.__code__) if each in thing.__globals__}
        enclosed = [cell.cell_contents for cell in thing.__closure__ or ()]
        return _spell([thing.__code__, thing.__defaults__, thing.__kwdefaults__, named, enclosed], seen)
    own = {key: value for key, value in getattr(thing, "__dict__", {}).items() if not key.startswith("__")}
    return [name, _spell([own, thing.__bases__ if isinstance(thing, type) else type(thing)], seen)]


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))


def is_ours(module: str | None) -> bool:
    return str(module).startswith("ibre.")


@cache
def is_installed(module: str | None) -> bool:
    """Whether it belongs to Python or to a library."""
    folders = Path(getattr(sys.modules.get(str(module)), "__file__", None) or "").parts
    library = str(module).partition(".")[0] in sys.stdlib_module_names or bool(
        {"site-packages", "dist-packages"} & {*folders}
    )
    return library and module != "__main__"
