"""What the code that runs a model needs of it.

`Model` and `Learner` import that code, so it cannot import them. They document these attributes and methods.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from .encoding import Encoding
from .exemplar_memory import ExemplarKind
from .parameters import Parameter
from .quantities import Quantity
from .trial import Array, Feedback, Trial


class ReplayableModel(Protocol):
    """Any `Model`."""

    name: str
    parameters: tuple[Parameter, ...]
    fixed: Mapping[str, float]
    encoding: Encoding

    @property
    def label(self) -> str: ...
    def changed(self, **attributes: Any) -> Self: ...
    def vector(self) -> np.ndarray: ...
    def session(self, cues: np.ndarray, feedback: np.ndarray, outcomes: int, **parameters: float) -> np.ndarray: ...


class StepwiseModel(ReplayableModel, Protocol):
    """A `Learner`."""

    context_cue: bool
    exemplars: ExemplarKind
    bounded: tuple[str, ...]
    compiled: bool
    quantities: ClassVar[dict[str, Quantity]]

    @property
    def states(self) -> list[str]: ...
    @property
    def switched_off(self) -> set[str]: ...
    def axes_of(self, quantity: str) -> tuple[str, ...]: ...
    def begin(self) -> None: ...
    def respond(self, trial: Trial) -> Array: ...
    def learn(self, trial: Feedback) -> None: ...
