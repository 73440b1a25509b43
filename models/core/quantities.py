"""What a `Learner` declares: its quantities, and the axes that they range over."""

from dataclasses import dataclass
from typing import Any, Self

from ...experiment import InputError, unknown
from .trial import Array

CUE = "cue"
OUTCOME = "outcome"
EXEMPLAR = "exemplar"
SUBSET = "subset"
"""The subsets of the exemplars. No quantity is declared over these."""
DIMENSION = "dimension"
"""The design's own cues, each of which an encoding may turn into several inputs. No quantity is declared over these."""

PROBABILITY = "probability"
"""The quantity that every model has: the probability of choosing each outcome."""
DIVERGED = 1e4
"""A weight of this size shows that learning has diverged."""

_MOST_TIMES = {CUE: 2, OUTCOME: 1, EXEMPLAR: 1}


@dataclass(frozen=True)
class Quantity:
    """A declaration made with `State` (which is `lasting`) or with `Traced`."""

    axes: tuple[str, ...]
    lasting: bool

    def __post_init__(self) -> None:
        for axis in self.axes:
            if axis not in _MOST_TIMES:
                raise unknown("axis", axis, _MOST_TIMES)
            if self.axes.count(axis) > _MOST_TIMES[axis]:
                raise InputError(
                    'A quantity can have the axis "cue" twice, and each other axis once. For any other shape, '
                    "subclass Model and write `session`."
                )

    def __get__(self, learner: Any, owner: type) -> Self:
        """Python calls this only if the quantity is read while it has no value."""
        if learner is None:
            return self
        name = next(name for name, quantity in learner.quantities.items() if quantity is self)
        advice = "`ibre trace` shows it" if self.lasting else "To carry it between trials, declare it with State"
        raise AttributeError(f"{learner.name}.{name} has no value here, as this trial has not worked it out. {advice}.")


def State(*axes: str) -> Array:
    """Declare what a learner carries from trial to trial. It starts at zero, unless `begin` sets it.

    Parameters
    ----------
    axes : any of ``"cue"``, ``"outcome"`` and ``"exemplar"``, or none for one number. ``"cue"`` may come twice.

    Returns
    -------
    A declaration, to assign to a name in the class.

    Examples
    --------
    >>> from ibre.models import Learner
    >>> class Counting(Learner):
    ...     count = State("outcome")
    ...
    ...     def respond(self, trial):
    ...         return 1 + self.count
    ...
    ...     def learn(self, trial):
    ...         self.count += trial.teacher
    """
    return Quantity(axes, lasting=True)


def Traced(*axes: str) -> Array:
    """Declare something that is worked out afresh on each trial, so that a trace shows it.

    Parameters
    ----------
    axes : as for `State`

    Returns
    -------
    A declaration, to assign to a name in the class.

    Examples
    --------
    >>> import numpy as np
    >>> from ibre.models import Learner
    >>> class Delta(Learner):
    ...     weight = State("cue", "outcome")
    ...     output = Traced("outcome")
    ...
    ...     def respond(self, trial):
    ...         self.output = trial.cues @ self.weight
    ...         return np.exp(self.output)
    ...
    ...     def learn(self, trial):
    ...         self.weight += 0.1 * np.outer(trial.cues, trial.error(self.output))
    """
    return Quantity(axes, lasting=False)
