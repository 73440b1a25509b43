"""The interface of every model: trials and parameters in, choice probabilities out."""

import copy
import warnings
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ...experiment import Dataset, InputError, Sample, unknown
from ...experiment.trials.quality import check_heights
from .encoding import ENCODINGS, Encoding
from .fingerprint import fingerprint, source_fingerprint
from .inputs import Inputs
from .parameters import Parameter
from .replay import Bound, Replay

CHUNK = 512
"""Participants replayed or drawn at a time, which bounds memory."""


class Model:
    """Any model. Subclass `Learner`, which is compiled; or subclass this, and write `session`. See docs/models.md.

    Attributes
    ----------
    forms : nested forms by name, each the parameters that it fixes
    fixed : the parameters that this instance holds fixed
    encoding : how it sees bars, one of the `encodings`; with `native_bars`, that way is part of the model
    starts : parameter values from which a fit also starts
    source : the text of the file that it came from, so that saved work is not reused after an edit
    """

    name: str = ""
    parameters: tuple[Parameter, ...] = ()
    forms: ClassVar[Mapping[str, Mapping[str, float]]] = {}
    native_bars: ClassVar[bool] = False
    encodings: ClassVar[tuple[str, ...]] = ENCODINGS
    fixed: Mapping[str, float] = {}
    encoding: Encoding = Encoding()
    starts: tuple[Mapping[str, float], ...] = ()
    source: str = ""

    def session(self, cues: np.ndarray, feedback: np.ndarray, outcomes: int, **parameters: float) -> np.ndarray:
        """One participant's choice probabilities, trials x outcomes, each made before that trial's feedback.

        `cues` is trials x inputs. `feedback` is each trial's correct outcome as an index, or -1 for none.
        If it has an argument named ``offered``, that gets trials x outcomes: whether each can be chosen.
        """
        raise InputError(f"The model {self.name} needs a session method. See docs/models.md.")

    def __repr__(self) -> str:
        return f"<Model {self.label}: {', '.join(f'{name}={value:.3g}' for name, value in self.settle().items())}>"

    @property
    def label(self) -> str:
        """Its name, with its encoding if that is not the default."""
        plain = self.native_bars or self.encoding.kind == "threshold"
        return self.name if plain else f"{self.name}:{self.encoding.kind}"

    @property
    def free(self) -> tuple[Parameter, ...]:
        return tuple(each for each in self.parameters if each.name not in self.fixed)

    def parameter(self, name: str) -> Parameter:
        known = {each.name: each for each in self.parameters}
        if name not in known:
            raise unknown(f"parameter of {self.name}", name, known)
        return known[name]

    def changed(self, **attributes: Any) -> Self:
        other = copy.copy(self)
        vars(other).update(attributes)
        return other

    def fixing(self, values: Mapping[str, float]) -> Self:
        """A copy with more parameters fixed. Those that it fixes already stay as they are."""
        checked = {name: self.parameter(name).check(value) for name, value in values.items()}
        return self.changed(fixed={**checked, **self.fixed})

    def contains(self, other: "Model") -> bool:
        """Whether `other` is this model with more parameters fixed."""
        same = type(self) is type(other) and self.encoding == other.encoding
        return same and self.fixed.items() < other.fixed.items()

    def settle(self, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """A checked value or range for every parameter, in order: the given one, or else the default."""
        values: dict[str, Any] = {each.name: self.fixed.get(each.name, each.default) for each in self.parameters}
        for name, value in (given or {}).items():
            ends = [self.parameter(name).check(end) for end in np.ravel(value)]
            if name in self.fixed and set(ends) != {self.fixed[name]}:
                raise InputError(f"{self.name} fixes {name} at {self.fixed[name]:g}. Use the full model to set it.")
            if ends != sorted(ends):
                raise InputError(f"The range of {name} must go from low to high.")
            values[name] = ends[0] if len(ends) == 1 else (ends[0], ends[-1])
        return values

    def vector(self, given: Mapping[str, float] | None = None) -> np.ndarray:
        values = self.settle(given)
        if any(isinstance(value, tuple) for value in values.values()):
            raise InputError("Ranges are for simulation. Give each parameter one value here.")
        return np.array(list(values.values()), float)

    def predict(self, trials: pd.DataFrame | Dataset, parameters: Mapping[str, float] | None = None) -> pd.DataFrame:
        """Replay each participant's own order and bar heights.

        Parameters
        ----------
        trials : a trial table, or loaded data
        parameters : those that differ from the defaults

        Returns
        -------
        The table again, with a ``p_<outcome>`` column for each outcome. Rows keep their order and index.
        """
        data = trials if isinstance(trials, Dataset) else Dataset.from_table(trials)
        values = self.vector(parameters)
        parts = []
        for sample in data.samples:
            check_trained(sample)
            columns = [f"p_{outcome}" for outcome in sample.design.outcomes]
            parts.append(pd.DataFrame(self.probabilities(sample, values), columns=columns))
        predicted = pd.concat(parts).set_axis(data.trials.index).sort_index()
        table = data.trials.sort_index() if isinstance(trials, Dataset) else trials
        return table.assign(**{str(name): column.to_numpy() for name, column in predicted.items()})

    def probabilities(self, sample: Sample, values: np.ndarray) -> np.ndarray:
        """Trials x outcomes for all of a sample's trials, person by person. Warns if learning diverges."""
        values = np.broadcast_to(values, (len(sample), len(self.parameters)))
        parts, diverged = [], 0
        for start in range(0, len(sample), CHUNK):
            some = sample.take(slice(start, start + CHUNK))
            probabilities, lost = self.bind(some, some.slots >= 0)(values[start : start + CHUNK])
            parts.append(probabilities)
            diverged += lost.sum()
        if diverged:
            warn_of_divergence(self, sample)
        return np.concatenate(parts)

    def identity(self) -> dict[str, Any]:
        """Everything that its results depend on, as JSON data."""
        listed = ("name", "parameters", "fixed", "encoding", "starts")
        others = {name: value for name, value in vars(self).items() if name not in listed}
        return {
            "name": self.name,
            "parameters": [asdict(each) for each in self.parameters],
            "fixed": dict(self.fixed),
            "encoding": {**asdict(self.encoding), "nodes": list(self.encoding.nodes)},
            "starts": [dict(each) for each in self.starts],
            "code": fingerprint(source_fingerprint("models"), type(self), others),
        }

    def knowing(self, person: Inputs) -> Self:
        """The model whose `session` is to be called for this person."""
        return self

    def replay(self, sample: Sample) -> Replay:
        """Prepare to replay `sample` under many parameter sets. See `Replay`."""
        return Replay(self, Inputs(sample, self.encoding), sample.responses)

    def bind(self, sample: Sample, wanted: np.ndarray) -> Bound:
        """Prepare to replay `sample` many times. `wanted` (participants x trials) picks the trials to return."""
        return self.replay(sample).bind(wanted)


def warn_of_divergence(model: Model, sample: Sample) -> None:
    advice = " Lower the learning rate." if any(each.name == "learning_rate" for each in model.parameters) else ""
    warnings.warn(
        f"Learning diverged in {model.label} on {sample.design.name}, so its choices there mean little.{advice}",
        stacklevel=3,
    )


def check_trained(sample: Sample) -> None:
    """A model learns from the training trials, so it cannot replay a table without them, or with wrong heights."""
    check_heights(sample)
    untrained = sample.participants[~sample.structure.is_training[sample.slots].any(axis=1)]
    if len(untrained):
        raise InputError(
            f"Participant {untrained[0]} of {sample.design.name} has no training trials, and a model needs "
            "them to learn from. Add them to the table."
        )
