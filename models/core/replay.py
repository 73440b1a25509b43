"""One sample replayed under many parameter sets."""

import inspect
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...experiment import InputError
from ..engine.steps import PROBABILITY, Choice
from .inputs import Inputs

if TYPE_CHECKING:
    from .model import Model

Bound = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""Takes parameter values (one row, or a row a participant). Gives the chosen trials' probabilities
(trials x outcomes), and for each participant whether learning diverged."""


class Request(NamedTuple):
    """What to compute, whatever the parameters.

    Attributes
    ----------
    responses : people x trials, the response to score; -1 on a trial that is not wanted
    quantities : those to return, flattened and side by side; with none, the responses are scored
    cells : people x trials x those numbers: the cell, below `size`, to which each is added, or -1. Or, for one set,
        people x trials: the row in which they are listed.
    """

    responses: np.ndarray
    quantities: tuple[str, ...] = ()
    cells: np.ndarray = np.empty((0, 0), np.int64)
    size: int = 0


class Result(NamedTuple):
    """People x sets, but `sums` is cells x sets, or rows x numbers."""

    log_likelihood: np.ndarray
    sums: np.ndarray
    diverged: np.ndarray


class Replay:
    """A model and a sample, from `Model.replay`. Keep it to use many times; threads may share it.

    In its methods, `values` is sets x parameters, or people x sets x parameters, with columns in the order of
    ``model.parameters``. Many sets in one call cost much less than a call each.
    """

    def __init__(self, model: "Model", inputs: Inputs, responses: np.ndarray) -> None:
        self.model, self.inputs, self.responses = model, inputs, responses
        self.shown = np.arange(responses.shape[1]) < inputs.lengths[:, None]

    def log_likelihood(self, values: np.ndarray, scored: np.ndarray, lapse: np.ndarray | float = 0.0) -> np.ndarray:
        """Each person's log likelihood under each set.

        Parameters
        ----------
        scored : people x trials; those without a response are left out
        lapse : the chance of a guess among the offered outcomes; broadcasts to people x sets

        Returns
        -------
        people x sets
        """
        request = Request(np.where(scored & self.shown, self.responses, -1.0))
        return self._spread(request, values, lapse).log_likelihood

    def sums(self, values: np.ndarray, cells: np.ndarray, size: int, quantity: str = PROBABILITY) -> np.ndarray:
        """The probabilities, or another of the model's quantities, added up over people and trials.

        Parameters
        ----------
        cells : people x trials x ``shape_of(quantity)``, the cell in which each number counts, or -1 for none
        size : the number of cells

        Returns
        -------
        sets x size
        """
        cells = np.broadcast_to(cells, (*self.shown.shape, *self.shape_of(quantity))).reshape(*self.shown.shape, -1)
        if cells.max(initial=-1) >= size:
            raise ValueError(f"There are {size} cells, so none can have the number {cells.max()}.")
        wanted = (cells >= 0).any(axis=2)
        if (wanted & ~self.shown).any():
            cells, wanted = np.where(self.shown[..., None], cells, -1), wanted & self.shown
        request = Request(np.where(wanted, 0.0, -1.0), (quantity,), np.ascontiguousarray(cells, np.int64), size)
        return self._spread(request, values).sums.T

    def bind(self, wanted: np.ndarray, quantities: Sequence[str] = (PROBABILITY,)) -> Bound:
        """A function that gives the `quantities`, flattened and side by side, on each `wanted` trial."""
        wanted = wanted & self.shown
        rows, count = np.full(wanted.shape, -1, np.int64), int(wanted.sum())
        rows[wanted] = np.arange(count)
        request = Request(np.where(wanted, 0.0, -1.0), tuple(quantities), rows, count)

        def bound(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            result = self._spread(request, np.asarray(values)[..., None, :])
            return result.sums, result.diverged[:, 0]

        return bound

    def shape_of(self, quantity: str) -> tuple[int, ...]:
        """The shape of a quantity on one trial."""
        if quantity != PROBABILITY:
            raise InputError(f"{self.model.name} is written as a session, so it cannot show {quantity}.")
        return (self.inputs.outcomes,)

    def _spread(self, request: Request, values: np.ndarray, lapse: np.ndarray | float = 0.0) -> Result:
        shape = (len(self.shown), np.shape(values)[-2])
        values = np.broadcast_to(np.asarray(values, float), (*shape, len(self.model.parameters)))
        return self._run(request, values, np.broadcast_to(np.asarray(lapse, float), shape))

    def _run(self, request: Request, values: np.ndarray, lapse: np.ndarray) -> Result:
        result = Result(np.zeros(lapse.shape), self._blank(request, lapse.shape[1]), np.zeros(lapse.shape, bool))
        for person, index in np.ndindex(lapse.shape):
            length = self.inputs.lengths[person]
            responses, offered = request.responses[person, :length], self.inputs.offered[person, :length]
            with np.errstate(all="ignore"):
                outputs, broken = self._person(person, values[person, index], request.quantities or (PROBABILITY,))
            result.diverged[person, index] = broken[responses >= 0].any()
            if not request.quantities:
                chosen = np.arange(offered.shape[1]) == responses[:, None]
                each = Choice(outputs, offered).likelihood(chosen, lapse[person, index])
                result.log_likelihood[person, index] = np.log(each[responses >= 0]).sum()
            elif (cells := request.cells[person, :length]).ndim == 1:
                result.sums[cells[cells >= 0]] = outputs[cells >= 0]
            else:
                np.add.at(result.sums[:, index], cells[cells >= 0], outputs[cells >= 0])
        return result

    def _width(self, request: Request) -> int:
        return sum(math.prod(self.shape_of(name)) for name in request.quantities)

    def _blank(self, request: Request, sets: int) -> np.ndarray:
        if request.cells.ndim == 3:
            return np.zeros((request.size, sets))
        return np.empty((request.size, self._width(request)))

    def _person(self, person: int, values: np.ndarray, quantities: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Trials x outputs, and which trials had no usable probabilities."""
        model, own = self.model, self.inputs.person(person)
        offered, given = (
            own.offered[0],
            dict(zip((each.name for each in model.parameters), values.tolist(), strict=True)),
        )
        extra = {"offered": offered.copy()} if self._session_takes_offered else {}
        session = model.knowing(own).session
        cues, feedback = own.activations(own.values[0]), own.feedback[0].copy()
        found = np.asarray(session(cues, feedback, offered.shape[1], **given, **extra))
        if found.shape != offered.shape or (
            np.isfinite(found).all() and ((found < 0).any() or (abs(found.sum(axis=1) - 1) > 1e-6).any())
        ):
            raise InputError(f"{model.name}.session must return trials x outcomes, each row summing to 1.")
        return Choice(found, offered).probabilities, ~np.isfinite(found.sum(axis=1))

    @cached_property
    def _session_takes_offered(self) -> bool:
        named = inspect.signature(self.model.session).parameters
        return "offered" in named and all(each.name != "offered" for each in self.model.parameters)
