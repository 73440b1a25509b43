"""Loading a model from a researcher's own file, with any files beside it that it imports."""

import ast
import builtins
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from ...experiment import InputError, unknown
from ...experiment.files import read_text
from .model import Model

_loaded: dict[Path, "_ModelFolder"] = {}


def model_from_file(path: Path, class_name: str | None) -> Model:
    """Make the model that a file defines. `class_name` says which, if it defines several."""
    if path not in _loaded or _loaded[path].has_been_edited():
        folder = _ModelFolder(path.parent)
        folder.load(path)
        _loaded[path] = folder
    folder = _loaded[path]
    classes = _models_in(folder.modules[path])
    if class_name and class_name not in classes:
        raise unknown(f"class in {path.name}", class_name, classes)
    if not class_name and len(classes) != 1:
        raise InputError(f"{path} must define one subclass of Model, or you must name one, as in {path.name}:MyModel.")
    chosen = classes[class_name or next(iter(classes))]
    return chosen().changed(name=chosen.name or chosen.__name__, source="\n".join(folder.texts.values()))


def _models_in(module: ModuleType) -> dict[str, type[Model]]:
    """Find the model classes that a module defines, and not those that it imports."""
    classes = {}
    for name, value in vars(module).items():
        if isinstance(value, type) and issubclass(value, Model) and value.__module__ == module.__name__:
            classes[name] = value
    return classes


class _ModelFolder:
    """Runs one model's file, and the files beside it that it imports.

    None of these modules goes into ``sys.modules``. So two folders may each have a ``helpers.py``, and a model's
    classes and functions are sent to worker processes whole, where the files may be out of reach.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.modules: dict[Path, ModuleType] = {}
        self.texts: dict[Path, str] = {}

    def has_been_edited(self) -> bool:
        """Say whether any of the files is no longer as it was when it was run."""
        return any(not path.is_file() or read_text(path) != text for path, text in self.texts.items())

    def load(self, path: Path) -> ModuleType:
        """Run a file, unless it has been run already, and give its module."""
        if path in self.modules:
            return self.modules[path]
        self.texts[path] = read_text(path)
        module = ModuleType(f"ibre_model_{path.stem}")
        module.__file__ = str(path)
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        self.modules[path] = module
        try:
            tree = ast.parse(self.texts[path], path)
            self._refuse_late_imports(tree, path)
            exec(compile(tree, path, "exec"), vars(module))
        except InputError as error:
            raise InputError(f"{path} failed to load: {error}") from None
        except Exception as error:
            raise InputError(f"{path} failed to load: {type(error).__name__}: {error}") from None
        return module

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> Any:
        """Stand in for ``__import__``. As for a script, a file in the same folder comes before a library."""
        importer = (globals or {}).get("__file__")
        if level == 1 and not name:  # from . import helpers
            package = ModuleType("ibre_model_folder")
            vars(package).update({member: self.load(self.folder / f"{member}.py") for member in fromlist})
            return package
        if level <= 1 and self._is_beside(name, importer):
            return self.load(self.folder / f"{name}.py")
        return builtins.__import__(name, globals, locals, fromlist, level)

    def _is_beside(self, name: str, importer: str | None) -> bool:
        path = self.folder / f"{name}.py"
        return name.isidentifier() and path.is_file() and str(path) != importer

    def _refuse_late_imports(self, tree: ast.Module, path: Path) -> None:
        """An import inside a function would run in a worker process, which does not have the file."""
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        for function in functions:
            for name in _imported_names(function):
                if self._is_beside(name, str(path)):
                    raise InputError(f"{function.name} imports {name}.py. Move that import to the top of the file.")


def _imported_names(code: ast.AST) -> list[str]:
    names = []
    for node in ast.walk(code):
        if isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names += [alias.name for alias in node.names]
    return names
