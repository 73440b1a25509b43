"""The shape of the source, which is read with `ast` and never imported."""

import ast
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["experiment", "models", "analysis", "cli"]
"""A layer may import only from itself and from those before it."""


class Source:
    """The Python files in the layers under `root`. A file is named by its path from there."""

    def __init__(self, root):
        files = sorted(file for layer in LAYERS for file in (root / layer).rglob("*.py"))
        self.nodes = {}
        for file in files:
            # Walking the whole tree also finds the imports inside functions and under TYPE_CHECKING.
            # A stub lists the imports that its package makes lazily.
            text = "\n".join(path.read_text("utf-8") for path in (file, file.with_suffix(".pyi")) if path.exists())
            nodes = ast.walk(ast.parse(text))
            wanted = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom | ast.ClassDef)]
            self.nodes[file.relative_to(root)] = wanted
        self.imports = {file: self._files_imported_by(file) for file in self.nodes}

    def absolute_imports(self, file):
        """The top-level packages that a file imports by name."""
        modules = []
        for node in self.nodes[file]:
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                modules.append(node.module)
        return {module.partition(".")[0] for module in modules}

    def circles(self):
        """Circles of imports, each as the files on the way round. If there is any circle, at least one is found."""
        found = []
        finished = set()

        def visit(file, path):
            if file in path:
                circle = [*path[path.index(file) :], file]
                found.append(" -> ".join(step.as_posix() for step in circle))
            elif file not in finished:
                for imported in sorted(self.imports[file]):
                    visit(imported, [*path, file])
                finished.add(file)

        for file in self.imports:
            visit(file, [])
        return found

    def upward_imports(self):
        """The imports from a layer that comes later in `LAYERS`."""
        found = []
        for file, imports in self.imports.items():
            for imported in sorted(imports):
                if LAYERS.index(imported.parts[0]) > LAYERS.index(file.parts[0]):
                    found.append(f"{file.as_posix()} -> {imported.as_posix()}")
        return found

    def repeated_class_names(self):
        classes = []
        for file, nodes in self.nodes.items():
            classes += [(node.name, file) for node in nodes if isinstance(node, ast.ClassDef)]
        return repeated(classes)

    def repeated_file_names(self):
        return repeated((file.name, file) for file in self.nodes if file.name != "__init__.py")

    def _files_imported_by(self, file):
        """Follow a file's relative imports. Another test sees to it that ibre is imported in no other way."""
        imported = set()
        for node in self.nodes[file]:
            if isinstance(node, ast.ImportFrom) and node.level > 0:
                module = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                for alias in node.names:  # each is a module of a package, or else a name that a file defines
                    source = self._file_of(module / alias.name) or self._file_of(module)
                    assert source, f"{file}, line {node.lineno}, imports from a file that is not there"
                    imported.add(source)
        # On its way to a file, Python runs the __init__.py of each package that the importer is not already inside.
        entered = {package for source in imported for package in source.parents if package not in file.parents}
        return imported | {package / "__init__.py" for package in entered if package / "__init__.py" in self.nodes}

    def _file_of(self, module):
        for file in (module.parent / f"{module.name}.py", module / "__init__.py"):
            if file in self.nodes:
                return file
        return None


def repeated(names_and_files):
    files_by_name = defaultdict(list)
    for name, file in names_and_files:
        files_by_name[name].append(file.as_posix())
    return {name: files for name, files in files_by_name.items() if len(files) > 1}


@pytest.fixture(scope="module")
def source():
    return Source(ROOT)


@pytest.fixture(scope="module")
def setuptools():
    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]


def test_no_files_import_each_other_in_a_circle(source):
    assert source.circles() == []


def test_imports_run_one_way(source):
    assert source.upward_imports() == []


def test_ibre_imports_itself_only_by_relative_imports(source):
    assert [file for file in source.nodes if source.absolute_imports(file) & {"ibre", *LAYERS}] == []


def test_one_file_imports_psychopy(source):
    assert [file.name for file in source.nodes if "psychopy" in source.absolute_imports(file)] == ["window.py"]


def test_class_names_are_unique(source):
    assert source.repeated_class_names() == {}


def test_file_names_are_unique(source):
    assert source.repeated_file_names() == {}


def test_the_wheel_lists_every_package(source, setuptools):
    assert {".".join(("ibre", *file.parent.parts)) for file in source.nodes} == set(setuptools["packages"])


def test_the_wheel_lists_every_kind_of_data_file(setuptools):
    files = [file for folder in setuptools["package-dir"].values() for file in (ROOT / folder).rglob("[!.]*.*")]
    patterns = {f"**/*{file.suffix}" for file in files if "__pycache__" not in file.parts}
    assert patterns <= {"**/*.py", *setuptools["package-data"]["*"]}


def made_up(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    return Source(root)


CHAIN = {
    "models/__init__.py": "from .a import x",
    "models/a.py": "from . import b",
    "models/b.py": "from .inner.c import z",
    "models/inner/__init__.py": "",
    "models/inner/c.py": "",
}


def test_the_checker_passes_a_chain(tmp_path):
    assert made_up(tmp_path, CHAIN).circles() == []


@pytest.mark.parametrize(
    ("file", "text", "circle"),
    [
        ("inner/c.py", "from ..a import x", "a b inner/c a"),
        ("inner/c.py", "from .. import b", "b inner/c b"),
        ("inner/c.py", "if TYPE_CHECKING:\n    from ..a import x", "a b inner/c a"),
        ("inner/c.py", "def later():\n    from ..a import x", "a b inner/c a"),
        ("inner/c.py", "from .. import x", "__init__ a b inner/c __init__"),
        ("inner/__init__.py", "from ..b import y", "b inner/__init__ b"),
    ],
    ids=["a name", "a module", "for types", "in a function", "a package's name", "a package on the way"],
)
def test_the_checker_finds_a_circle(tmp_path, file, text, circle):
    expected = " -> ".join(f"models/{name}.py" for name in circle.split())
    assert made_up(tmp_path, CHAIN | {f"models/{file}": text}).circles() == [expected]


def test_the_checker_finds_an_upward_import_and_repeated_names(tmp_path):
    files = {"experiment/a.py": "from ..models.a import x\nclass Trial: ...", "models/a.py": "class Trial: ..."}
    source = made_up(tmp_path, files)
    assert source.upward_imports() == ["experiment/a.py -> models/a.py"]
    assert source.repeated_class_names() == {"Trial": list(files)}
    assert source.repeated_file_names() == {"a.py": list(files)}
