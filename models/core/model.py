"""The interface of every model: trials and parameters in, choice probabilities out."""

import copy
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ...experiment import Dataset, InputError, Sample, unknown
from ...experiment.trials.quality import check_heights
from ...experiment.trials.response_kinds import expected_ratings
from ...experiment.trials.table_checks import read_conditions
from .encoding import ENCODINGS, Encoding
from .fingerprint import fingerprint, source_fingerprint
from .first_use import checked_session_replay
from .parameters import Parameter
from .replay import BoundReplay, Replay

PREDICTED_RATING = "predicted_rating"
CHUNK = 512
"""How many participants are replayed or drawn at a time, which bounds memory."""


class Model:
    """Any model. Subclass `Learner`, which is compiled; or subclass this, and write `session`. See docs/own-model.md.

    Attributes
    ----------
    forms : its nested forms by name, each with the parameters that it fixes
    fixed : the parameters that this instance holds fixed
    encoding : how it sees bars, which is one of its `encodings`
    native_bars : whether that encoding is part of the model, so that it cannot be changed
    starts : parameter values from which a fit also starts
    source : the text of the files that it came from, so that saved work is not reused after an edit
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
        """Return one participant's choice probabilities, trials x outcomes, each from before that trial's feedback.

        `cues` is trials x inputs. `feedback` is each trial's correct outcome as an index, or -1 for none.
        An argument named ``offered``, if there is one, gets trials x outcomes: whether each can be chosen.
        A `Learner` has steps in place of this method.
        """
        raise InputError(f"The model {self.name} has no session method. See docs/own-model.md.")

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value:.3g}" for name, value in self.settle().items())
        return f"<Model {self.label}: {values}>"

    @property
    def label(self) -> str:
        """Its name, with its encoding if that is not the default."""
        if self.native_bars or self.encoding.kind == "threshold":
            return self.name
        return f"{self.name}:{self.encoding.kind}"

    @property
    def free(self) -> tuple[Parameter, ...]:
        """The parameters that are not fixed."""
        return tuple(parameter for parameter in self.parameters if parameter.name not in self.fixed)

    def parameter(self, name: str) -> Parameter:
        """Find one of its parameters."""
        known = {parameter.name: parameter for parameter in self.parameters}
        if name not in known:
            raise unknown(f"parameter of {self.name}", name, known)
        return known[name]

    def changed(self, **attributes: Any) -> Self:
        """Make a copy with some attributes replaced."""
        other = copy.copy(self)
        vars(other).update(attributes)
        return other

    def fixing(self, values: Mapping[str, float]) -> Self:
        """Make a copy with more parameters fixed. Those that it fixes already stay as they are."""
        checked = {name: self.parameter(name).check(value) for name, value in values.items()}
        return self.changed(fixed={**checked, **self.fixed})

    def contains(self, other: "Model") -> bool:
        """Say whether `other` is this model with more parameters fixed."""
        same_model = type(self) is type(other) and self.encoding == other.encoding
        return same_model and self.fixed.items() < other.fixed.items()

    def settle(self, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Give every parameter, in order, a checked value or range: the given one, or else its default."""
        values: dict[str, Any] = {}
        for parameter in self.parameters:
            values[parameter.name] = self.fixed.get(parameter.name, parameter.default)
        for name, value in (given or {}).items():
            ends = [self.parameter(name).check(end) for end in np.ravel(value)]
            if name in self.fixed and set(ends) != {self.fixed[name]}:
                raise InputError(f"{self.name} fixes {name} at {self.fixed[name]:g}. Use the full model to set it.")
            if ends != sorted(ends):
                raise InputError(f"The range of {name} must go from low to high.")
            values[name] = ends[0] if len(ends) == 1 else (ends[0], ends[-1])
        return values

    def vector(self, given: Mapping[str, float] | None = None) -> np.ndarray:
        """Give the values of `settle` as an array. None of them may be a range."""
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
        The table again, with a ``p_<outcome>`` column for each outcome. Rows keep their order and index. In a
        design with ratings, ``predicted_rating`` is the rated outcome's probability on the scale, by our assumption.

        Examples
        --------
        >>> from ibre.experiment import schedule
        >>> from ibre.models import get_model
        >>> predicted = get_model("exit").predict(schedule("ibre-basic"))
        >>> float(predicted["p_R"].iloc[0])  # nothing has been learned before the first trial
        0.5
        """
        if isinstance(trials, Dataset):
            samples = trials.samples
            ends = np.cumsum([(sample.slots >= 0).sum() for sample in samples])
            places_once_sorted = trials.trials.index.argsort().argsort()  # Sorting the order gives each row's rank.
            rows = np.split(places_once_sorted, ends[:-1])
            table = trials.trials.sort_index()
        else:
            conditions = read_conditions(trials)
            samples = [condition.sample for condition in conditions]
            rows = [condition.cells.rows for condition in conditions]
            table = trials
        values = self.vector(parameters)
        predicted = defaultdict(lambda: np.full(len(table), np.nan))
        for sample, own_rows in zip(samples, rows, strict=True):
            check_trained(sample)
            for name, column in predicted_columns(sample, self.probabilities(sample, values)).items():
                predicted[name][own_rows] = column
        return _with_columns(table, predicted)

    def probabilities(self, sample: Sample, values: np.ndarray) -> np.ndarray:
        """Give trials x outcomes for all of a sample's trials, person by person, and warn if learning diverges.

        `values` is one row of parameters, or a row for each person.
        """
        values = np.broadcast_to(values, (len(sample), len(self.parameters)))
        parts = []
        for start in range(0, len(sample), CHUNK):
            chunk = slice(start, start + CHUNK)
            parts.append(self.replay(sample.take(chunk)).on_every_trial(values[chunk]))
        return np.concatenate(parts)

    def identity(self) -> dict[str, Any]:
        """Give everything that its results depend on, as JSON data."""
        listed = {
            "name": self.name,
            "parameters": [asdict(parameter) for parameter in self.parameters],
            "fixed": dict(self.fixed),
            "encoding": {**asdict(self.encoding), "nodes": list(self.encoding.nodes)},
            "starts": [dict(start) for start in self.starts],
        }
        others = {name: value for name, value in vars(self).items() if name not in listed}
        return listed | {"code": fingerprint(source_fingerprint("models"), type(self), others)}

    def replay(self, sample: Sample) -> Replay:
        """Prepare to replay `sample` under many parameter sets. A user's model is checked on its first use."""
        return checked_session_replay(self, sample)

    def bind(self, sample: Sample, wanted: np.ndarray) -> BoundReplay:
        """Prepare to replay `sample` many times. `wanted` (participants x trials) picks the trials to return."""
        return self.replay(sample).bind(wanted)


def predicted_columns(sample: Sample, probabilities: np.ndarray) -> dict[str, np.ndarray]:
    """Make the columns that a model adds to a sample's trials, from its `Model.probabilities`."""
    columns = {f"p_{outcome}": probabilities[:, index] for index, outcome in enumerate(sample.design.outcomes)}
    if sample.design.has_ratings:
        columns[PREDICTED_RATING] = expected_ratings(sample, probabilities)[sample.slots >= 0]
    return columns


def _with_columns(table: pd.DataFrame, columns: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Do as ``table.assign``, which takes a long time for each column that it adds."""
    if any(name in table for name in columns):
        return table.assign(**columns)
    added = pd.DataFrame(np.column_stack(list(columns.values())), table.index, list(columns))
    result = pd.concat([table, added], axis=1)
    result.attrs = table.attrs
    return result


def check_trained(sample: Sample) -> None:
    """Refuse a sample that a model cannot learn from, because it lacks training trials or has wrong heights."""
    check_heights(sample)
    has_training = sample.structure.is_training[sample.slots].any(axis=1)
    untrained = sample.participants[~has_training]
    if len(untrained):
        raise InputError(
            f"Participant {untrained[0]} of {sample.design.name} has no training trials, and a model needs "
            "them to learn from. Add them to the table."
        )
