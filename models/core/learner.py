"""A model as its equations: named parameters, named state, and the steps of one trial."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from ...experiment import InputError, Sample, unknown
from ..engine.graph import CUE, EXEMPLAR, OUTCOME
from ..engine.runner import LearnerReplay
from ..engine.steps import PROBABILITY
from .inputs import Exemplars, Inputs, session_inputs
from .model import Model
from .replay import Replay
from .trial import Array, Feedback, Trial


@dataclass(frozen=True)
class Quantity:
    axes: tuple[str, ...]
    lasting: bool

    def __post_init__(self) -> None:
        for axis in self.axes:
            if axis not in (CUE, OUTCOME, EXEMPLAR):
                raise unknown("axis", axis, (CUE, OUTCOME, EXEMPLAR))
        if len(set(self.axes)) < len(self.axes):
            raise InputError("A quantity can have each axis only once. For any other shape, write `session`.")

    def __get__(self, learner: "Learner | None", _: type) -> Self:
        if learner is None:
            return self
        name = next(name for name, each in learner.quantities.items() if each is self)
        advice = "`ibre trace` shows it" if self.lasting else "To carry it between trials, declare it with State"
        raise AttributeError(f"{learner.name}.{name} has no value here, as this trial has not worked it out. {advice}.")


def State(*axes: str) -> Array:
    """Declare what a learner carries from trial to trial. It starts at zero, unless `begin` sets it.

    Parameters
    ----------
    axes : any of ``"cue"``, ``"outcome"`` and ``"exemplar"``; none for one number

    Returns
    -------
    A declaration, to assign to a name in the class.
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
    """
    return Quantity(axes, lasting=False)


class Learner(Model):
    """Subclass it: list the `parameters`, declare each `State`, and write `respond` and `learn` in NumPy.

    In those steps, parameters and state are attributes of ``self``. Anything else that is set on ``self`` lasts
    for the trial. See docs/models.md.

    Attributes
    ----------
    context_cue : whether one more cue, the last, is always present
    exemplars : what makes an exemplar: each trained item, with bars at the centre of their distribution; each
        distinct pattern among the ``trials``; or each distinct pattern and outcome (``rules``)
    bounded : the states in which huge values show that learning has diverged
    """

    context_cue: bool = False
    exemplars: Exemplars = "items"
    bounded: tuple[str, ...] = ("weight",)
    compiled: bool = True
    quantities: ClassVar[dict[str, Quantity]] = {}
    _person: Inputs | None = None

    def __init_subclass__(cls) -> None:
        # A variant must not pass for its parent, or for one of its parent's forms.
        cls.name, cls.forms = vars(cls).get("name", cls.__name__), vars(cls).get("forms", {})
        attributes = {name: value for parent in cls.__mro__[::-1] for name, value in vars(parent).items()}
        cls.quantities = {name: value for name, value in attributes.items() if isinstance(value, Quantity)}

    def begin(self) -> None:
        """Set any state that does not start at zero."""

    def respond(self, trial: Trial) -> Array:
        """The outcomes' probabilities, or anything in proportion to them. It runs on every trial."""
        raise InputError(f"The model {self.name} needs a respond method. See docs/models.md.")

    def learn(self, trial: Feedback) -> None:
        """Change the state. It runs after `respond`, on trials with feedback."""

    def plain(self) -> Self:
        """A copy that is not compiled, so that a debugger or ``print`` sees real numbers on every trial."""
        return self.changed(compiled=False)

    @property
    def switched_off(self) -> set[str]:
        """The parameters that this form fixes at zero."""
        return {name for name, value in self.fixed.items() if value == 0}

    def axes_of(self, quantity: str) -> tuple[str, ...]:
        """What one of its quantities ranges over, such as ``("cue", "outcome")``."""
        if quantity == PROBABILITY:
            return (OUTCOME,)
        if quantity not in self.quantities:
            raise unknown(f"quantity of {self.name}", quantity, [*self.quantities, PROBABILITY])
        return self.quantities[quantity].axes

    def replay(self, sample: Sample) -> Replay:
        if type(self).session is not Learner.session:
            return super().replay(sample)
        return self._replay(Inputs(sample, self.encoding), sample.responses)

    def knowing(self, person: Inputs) -> Self:
        return self.changed(_person=person)

    def session(self, cues: np.ndarray, feedback: np.ndarray, outcomes: int, **parameters: float) -> np.ndarray:
        """The steps, run over one person's trials. A subclass may wrap this. Omitted parameters take defaults."""
        inputs = session_inputs(cues, feedback, outcomes, self._person)
        values = self.settle() | {self.parameter(name).name: value for name, value in parameters.items()}
        run = self._replay(inputs, inputs.feedback).bind(np.ones(inputs.feedback.shape, bool))
        return run(np.array([*values.values()], float))[0]

    def _replay(self, inputs: Inputs, responses: np.ndarray) -> Replay:
        for each in self.parameters:
            if hasattr(type(self), each.name):
                raise InputError(f"In the model {self.name}, the name {each.name} is taken. Rename that parameter.")
        return LearnerReplay(self, inputs, responses)

    if TYPE_CHECKING:  # the parameters

        def __getattr__(self, name: str) -> Any: ...
