"""Finding the variables, other than its declared state, in which a model's code could keep something.

These are the attributes of the model and of its classes, the globals and enclosed variables that its functions name,
and whatever those lead to in the user's own code. None of them is reset for a new person, and compiled code sees
each only once.
"""

import copy
from collections import deque
from collections.abc import Iterator
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from .fingerprint import global_names, is_filled, is_installed, is_ours


class OutsideVariable(NamedTuple):
    """The attribute `name` of `owner` or, if that is a dictionary of globals, its item. `label` is for messages."""

    label: str
    owner: Any
    name: str
    value: Any

    def assign(self, value: Any) -> None:
        """Give it another value."""
        if isinstance(self.owner, dict):
            self.owner[self.name] = value
        else:
            setattr(self.owner, self.name, value)

    def delete(self) -> None:
        """Remove it from its owner."""
        if isinstance(self.owner, dict):
            del self.owner[self.name]
        else:
            delattr(self.owner, self.name)


def variables_of(model: object) -> list[OutsideVariable]:
    """Find all the outside variables of a model."""
    waiting = deque(_attributes(model, "self"))
    for parent in type(model).__mro__[:-1]:
        if not is_ours(parent.__module__):
            waiting.extend(_attributes(parent, parent.__name__))
    found: dict[tuple[int, str], OutsideVariable] = {}
    while waiting:
        variable = waiting.popleft()
        if _key(variable) not in found:
            found[_key(variable)] = variable
            waiting.extend(_variables_within(variable.value, variable.label))
    return list(found.values())


class OutsideSnapshot:
    """A model's outside variables as they are now, with the contents of their lists, arrays and the like."""

    def __init__(self, model: object) -> None:
        self._model = model
        self._variables = {_key(variable): variable for variable in variables_of(model)}
        self._containers: list[tuple[str, Any, Any]] = []
        seen: set[int] = set()
        for variable in self._variables.values():
            for container in _containers_within(variable.value, seen):
                self._containers.append((variable.label, container, copy.copy(container)))

    def restore(self) -> list[str]:
        """Put everything back as it was, and give the labels of the variables that had changed."""
        changed = []
        for label, container, saved in self._containers:
            if not _same_contents(container, saved):
                changed.append(label)
                _refill(container, saved)
        for variable in variables_of(self._model):
            saved = self._variables.get(_key(variable))
            if saved and variable.value is not saved.value:
                changed.append(variable.label)
                variable.assign(saved.value)
        for variable in variables_of(self._model)[::-1]:  # any that is still new has been added to an old owner
            if _key(variable) not in self._variables:
                changed.append(variable.label)
                if variable.owner is self._model or isinstance(variable.owner, type | dict):
                    variable.delete()
        return list(dict.fromkeys(changed))


def _key(variable: OutsideVariable) -> tuple[int, str]:
    return id(variable.owner), variable.name


def _attributes(owner: Any, label: str) -> Iterator[OutsideVariable]:
    for name, value in list(getattr(owner, "__dict__", {}).items()):
        if not name.startswith("__") or isinstance(value, FunctionType):
            yield OutsideVariable(f"{label}.{name}", owner, name, value)


def _variables_within(value: Any, label: str) -> Iterator[OutsideVariable]:
    if isinstance(value, staticmethod | classmethod):
        value = value.__func__
    elif isinstance(value, property):
        value = value.fget
    if not _is_users(value):
        return
    yield from _attributes(value, label)
    if isinstance(value, FunctionType):
        yield from _variables_of_function(value)
    elif not isinstance(value, type | ModuleType):
        yield from _variables_within(type(value), type(value).__name__)


def _variables_of_function(function: FunctionType) -> Iterator[OutsideVariable]:
    for name in sorted(global_names(function.__code__)):
        if name in function.__globals__:
            yield OutsideVariable(name, function.__globals__, name, function.__globals__[name])
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if is_filled(cell):
            yield OutsideVariable(name, cell, "cell_contents", cell.cell_contents)
    for name in ("__defaults__", "__kwdefaults__"):
        yield OutsideVariable(f"a default argument of {function.__name__}", function, name, getattr(function, name))


def _is_users(value: Any) -> bool:
    """Say whether it is a user's own module, class or function, or an object whose attributes the user chose."""
    if isinstance(value, SimpleNamespace):
        return True
    if isinstance(value, ModuleType):
        module = value.__name__
    elif isinstance(value, type | FunctionType):
        module = value.__module__
    else:
        module = type(value).__module__
    return not is_ours(f"{module}.") and not is_installed(module)


def _containers_within(value: Any, seen: set[int]) -> Iterator[Any]:
    if id(value) in seen or not isinstance(value, np.ndarray | list | deque | set | dict | tuple):
        return
    seen.add(id(value))
    if not isinstance(value, tuple):
        yield value
    if isinstance(value, list | deque | dict | tuple):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _containers_within(member, seen)


def _same_contents(container: Any, saved: Any) -> bool:
    if isinstance(container, np.ndarray):
        return container.tobytes() == saved.tobytes()
    if isinstance(container, set):
        return container == saved
    if isinstance(container, dict):
        return _same_contents([*container, *container.values()], [*saved, *saved.values()])
    return [id(member) for member in container] == [id(member) for member in saved]


def _refill(container: Any, saved: Any) -> None:
    if isinstance(container, np.ndarray):
        container[...] = saved
        return
    container.clear()
    if isinstance(container, list | deque):
        container.extend(saved)
    else:
        container.update(saved)
