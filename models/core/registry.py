"""Finding a model by its name, or in a researcher's own file."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...experiment import InputError, unknown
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
from .model_files import model_from_file

FAMILIES = (Corner, Novelty, Exit, Adit, RescorlaWagner)
"""The models of the papers that ibre reproduces."""
RIVALS = (ExitGating, ExitShifts, Mackintosh, Alcove, Context, Dissimilarity, Elimination)
"""The models that take part only when they are named."""
DEFAULTS = Path(__file__).parents[1] / "defaults.toml"
Named = str | Path | Model | type[Model]
Models = Named | Sequence[Named]


def model_names() -> list[str]:
    """List the built-in models.

    Returns
    -------
    Their names, each followed by those of its nested forms.

    Examples
    --------
    >>> model_names()[:2]
    ['corner', 'corner-value']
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

    Examples
    --------
    >>> model = get_model("rescorla-wagner")
    >>> [parameter.name for parameter in model.parameters]
    ['learning_rate', 'decisiveness']
    """
    if isinstance(name, type) and issubclass(name, Model):
        name = name()
    if isinstance(name, Model):
        if not nodes and threshold_mm is None:
            return name
        return _with_encoding(name, None, nodes, threshold_mm)
    if not isinstance(name, str | Path):
        raise InputError(f"A {type(name).__name__} is no model. Give a model's name, its file, its class or an object.")

    name, kind = split_encoding(str(name))
    in_file = re.fullmatch(r"(?P<path>.+\.py)(?::(?P<class>\w+))?", name)
    if in_file:
        model = model_from_file(Path(in_file["path"]).resolve(), in_file["class"])
        return _with_encoding(model, kind, nodes, threshold_mm)
    model = _with_encoding(_built_in(name.lower()), kind, nodes, threshold_mm)
    return _with_stored_fit(model)


def split_encoding(name: str) -> tuple[str, str | None]:
    """Split a name such as ``novelty:graded`` into the model and its encoding, which is None if it names none."""
    model, _, kind = name.rpartition(":")
    if model and kind.lower() in ENCODINGS:
        return model, kind.lower()
    return name, None


def _built_in(name: str) -> Model:
    for family in (*FAMILIES, *RIVALS):
        if name == family.name or name in family.forms:
            return family().changed(name=name, fixed=family.forms.get(name, {}))
    model, colon, kind = name.partition(":")
    if colon and model in model_names():
        raise unknown("encoding", kind, ENCODINGS)
    raise unknown("model", name, [*model_names(), "or the path of a .py file"])


def _with_encoding(
    model: Model, kind: str | None, nodes: tuple[float, ...] | None, threshold_mm: float | None
) -> Model:
    """Change those parts of a model's encoding that are given."""
    if kind and model.native_bars and kind != model.encoding.kind:
        raise InputError(f"{model.name} has its own coding of bars, so leave out :{kind}.")
    if kind and kind not in model.encodings:
        raise InputError(f"{model.name} takes bars only as {' or '.join(model.encodings)}, so leave out :{kind}.")
    encoding = model.encoding
    if kind:
        encoding = replace(encoding, kind=kind)
    if nodes:
        encoding = replace(encoding, nodes=tuple(nodes))
    if threshold_mm is not None:
        encoding = replace(encoding, threshold_mm=threshold_mm)
    return model.changed(encoding=encoding)


def _with_stored_fit(model: Model) -> Model:
    """Take a model's defaults from its fit to Kalish's tables, where it has no defaults of its own."""
    fitted = tomllib.loads(DEFAULTS.read_text("utf-8")).get(model.label, {})
    parameters = []
    for parameter in model.parameters:
        parameters.append(replace(parameter, default=fitted.get(parameter.name, parameter.default)))
    return model.changed(parameters=tuple(parameters))
