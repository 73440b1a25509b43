"""A model as its equations: named parameters, named state, and the steps of one trial."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

from ...experiment import InputError, Sample, unknown
from .exemplar_memory import ExemplarKind
from .first_use import checked_learner_replay
from .model import Model
from .quantities import OUTCOME, PROBABILITY, Quantity
from .replay import Replay
from .trial import Array, Feedback, Trial


class Learner(Model):
    """A model that is written trial by trial, in NumPy, and is compiled. See docs/own-model.md.

    Subclass it: list the `parameters`, declare each `State`, and write `respond` and `learn`. In those steps,
    parameters and state are attributes of ``self``. Anything else that is set on ``self`` lasts for the trial.

    Attributes
    ----------
    context_cue : whether one more cue, the last, is always present
    exemplars : what makes an exemplar: each trained item, with bars at the centre of their distribution
        (``items``); each distinct pattern (``trials``); or each distinct pattern and outcome (``rules``)
    bounded : the states in which huge values show that learning has diverged
    compiled : false to run the steps as plain Python
    quantities : all that the class declares with `State` and `Traced`, by name
    """

    context_cue: bool = False
    exemplars: ExemplarKind = "items"
    bounded: tuple[str, ...] = ("weight",)
    compiled: bool = True
    quantities: ClassVar[dict[str, Quantity]] = {}

    def __init_subclass__(cls) -> None:
        if cls.session is not Model.session:
            raise InputError(
                f"{cls.__name__} is a Learner, so it cannot have a session method. To change its probabilities, "
                "override respond, and call super().respond(trial) there. To write the whole session yourself, "
                "subclass Model. See docs/own-model.md."
            )
        # A variant must not pass for its parent, or for one of its parent's forms.
        cls.name = vars(cls).get("name", cls.__name__)
        cls.forms = vars(cls).get("forms", {})

        attributes = {}
        for parent in reversed(cls.__mro__):
            attributes.update(vars(parent))
        cls.quantities = {name: value for name, value in attributes.items() if isinstance(value, Quantity)}

    def begin(self) -> None:
        """Set any state that does not start at zero."""

    def respond(self, trial: Trial) -> Array:
        """Return the outcomes' probabilities, or anything in proportion to them. This runs on every trial."""
        raise InputError(f"The model {self.name} needs a respond method. See docs/own-model.md.")

    def learn(self, trial: Feedback) -> None:
        """Change the state. This runs after `respond`, on trials with feedback."""

    def plain(self) -> Self:
        """Make a copy that is not compiled, so that a debugger or ``print`` sees real numbers on every trial."""
        return self.changed(compiled=False)

    @property
    def states(self) -> list[str]:
        """The names of the quantities that last from trial to trial."""
        return [name for name, quantity in self.quantities.items() if quantity.lasting]

    @property
    def switched_off(self) -> set[str]:
        """The parameters that this form fixes at zero."""
        return {name for name, value in self.fixed.items() if value == 0}

    def axes_of(self, quantity: str) -> tuple[str, ...]:
        """Say what one of its quantities ranges over, such as ``("cue", "outcome")``."""
        if quantity == PROBABILITY:
            return (OUTCOME,)
        if quantity not in self.quantities:
            raise unknown(f"quantity of {self.name}", quantity, [*self.quantities, PROBABILITY])
        return self.quantities[quantity].axes

    def replay(self, sample: Sample) -> Replay:
        for parameter in self.parameters:
            if hasattr(type(self), parameter.name):
                raise InputError(
                    f"In the model {self.name}, the name {parameter.name} is taken. Rename that parameter."
                )
        return checked_learner_replay(self, sample)

    if TYPE_CHECKING:  # The parameters become attributes only as a trial runs, which a type checker cannot see.

        def __getattr__(self, name: str) -> Any: ...
