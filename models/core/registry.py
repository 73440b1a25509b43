"""Finding a model by its name, or in a researcher's own file."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType

from ...experiment import InputError, unknown
from ...experiment.files import read_text
from ..adit import Adit
from ..alcove import Alcove
from ..context import Context
from ..corner import Corner
from ..dissimilarity import Dissimilarity
from ..elimination import Elimination
from ..exit import Exit
from ..exit_gating import ExitGating
from ..exit_shifts import ExitShifts
from ..mackintosh import Mackintosh
from ..novelty import Novelty
from ..rescorla_wagner import RescorlaWagner
from .encoding import ENCODINGS
from .model import Model

FAMILIES = (Corner, Novelty, Exit, Adit, RescorlaWagner)
"""The models of the papers that ibre reproduces."""
RIVALS = (ExitGating, ExitShifts, Mackintosh, Alcove, Context, Dissimilarity, Elimination)
DEFAULTS = Path(__file__).parents[1] / "defaults.toml"
Named = str | Path | Model | type[Model]
Models = Named | Sequence[Named]


def model_names() -> list[str]:
    """The built-in models.

    Returns
    -------
    Their names, each followed by those of its nested forms.
    """
    return [name for family in (*FAMILIES, *RIVALS) for name in (family.name, *family.forms)]


def get_model(name: Named, *, nodes: tuple[float, ...] | None = None, threshold_mm: float | None = None) -> Model:
    """Find a model.

    Parameters
    ----------
    name : such as ``corner``, ``novelty:graded``, ``mine.py`` or ``mine.py:MyModel:graded``; or a model or its class
    nodes : the positions of a bar's nodes, in mm
    threshold_mm : the height above which a bar is present

    Returns
    -------
    The model, with that encoding of bars.
    """
    if isinstance(name, type) and issubclass(name, Model):
        name = name()
    if not isinstance(name, str | Path | Model):
        raise InputError(f"A {type(name).__name__} is no model. Give a model's name, its file, its class or an object.")
    if isinstance(name, Model):
        return _encoded(name, None, nodes, threshold_mm) if nodes or threshold_mm is not None else name
    spec, kind = split_encoding(str(name))
    own = re.fullmatch(r"(.+\.py)(?::(\w+))?", spec)
    model = _from_file(Path(own[1]).resolve(), own[2]) if own else _built_in(spec.lower())
    model = _encoded(model, kind, nodes, threshold_mm)
    return model if own else _with_stored_fit(model)


def _encoded(model: Model, kind: str | None, nodes: tuple[float, ...] | None, threshold_mm: float | None) -> Model:
    if kind and model.native_bars and kind != model.encoding.kind:
        raise InputError(f"{model.name} has its own coding of bars, so leave out :{kind}.")
    if kind and kind not in model.encodings:
        raise InputError(f"{model.name} takes bars only as {' or '.join(model.encodings)}, so leave out :{kind}.")
    given = {"kind": kind, "nodes": tuple(nodes) if nodes else None, "threshold_mm": threshold_mm}
    return model.changed(encoding=replace(model.encoding, **{k: v for k, v in given.items() if v is not None}))


def _with_stored_fit(model: Model) -> Model:
    """Where a model has no defaults of its own, they are its fit to Kalish's tables."""
    fitted = tomllib.loads(DEFAULTS.read_text("utf-8")).get(model.label, {})
    parameters = tuple(replace(each, default=fitted.get(each.name, each.default)) for each in model.parameters)
    return model.changed(parameters=parameters)


def split_encoding(name: str) -> tuple[str, str | None]:
    spec, _, kind = name.rpartition(":")
    return (spec, kind.lower()) if spec and kind.lower() in ENCODINGS else (name, None)


def _built_in(name: str) -> Model:
    for family in (*FAMILIES, *RIVALS):
        if name == family.name or name in family.forms:
            return family().changed(name=name, fixed=family.forms.get(name, {}))
    base, colon, kind = name.partition(":")
    if colon and base in model_names():
        raise unknown("encoding", kind, ENCODINGS)
    raise unknown("model", name, [*model_names(), "or the path of a .py file"])


def _from_file(path: Path, wanted: str | None) -> Model:
    source = read_text(path)
    classes = _classes(path, source)
    if wanted and wanted not in classes:
        raise unknown(f"class in {path.name}", wanted, classes)
    if not wanted and len(classes) != 1:
        raise InputError(f"{path} must define one subclass of Model, or you must name one, as in {path.name}:MyModel.")
    chosen = classes[wanted] if wanted else next(iter(classes.values()))
    return chosen().changed(name=chosen.name or chosen.__name__, source=source)


@cache
def _classes(path: Path, source: str) -> dict[str, type[Model]]:
    """The module stays out of sys.modules, so that its classes travel to worker processes whole."""
    module = ModuleType(f"ibre_model_{path.stem}")
    module.__file__ = str(path)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"{path} failed to load: {type(error).__name__}: {error}") from None
    return {
        name: each
        for name, each in vars(module).items()
        if isinstance(each, type) and issubclass(each, Model) and each.__module__ == module.__name__
    }
