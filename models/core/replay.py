"""One sample replayed under many parameter sets."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ...experiment import Sample
from .choice_probabilities import ChoiceProbabilities
from .fingerprint import is_ours
from .inputs import ModelInputs
from .interfaces import ReplayableModel
from .mistakes import FailureCause, ModelError, naming_the_line
from .quantities import PROBABILITY
from .showings import Showings

BoundReplay = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""Takes parameter values, as one row or a row for each participant. Gives the chosen trials' probabilities
(trials x outcomes), and for each participant whether learning diverged."""

_MOST_DIAGNOSES = 4
"""A search meets divergence all the time, and to find its cause takes a plain run. So few are made for each model."""
_diagnoses_made: WeakKeyDictionary[type, int] = WeakKeyDictionary()


class ReplayRequest(NamedTuple):
    """What to compute, whatever the parameters.

    Attributes
    ----------
    responses : people x trials, the response to score; -1 on a trial that is not wanted
    quantities : those to return, flattened and side by side; if there are none, the responses are scored
    cells : where to put the quantities, or -1 for nowhere. To add them up, it is people x trials x numbers, and
        gives each number's cell. To list them for one set, it is people x trials, and gives each trial's row.
    size : how many cells or rows there are
    """

    responses: np.ndarray
    quantities: tuple[str, ...] = ()
    cells: np.ndarray = np.empty((0, 0), np.int64)
    size: int = 0

    @property
    def summing(self) -> bool:
        """Whether the quantities are added up, and not listed."""
        return self.cells.ndim == 3


class ReplayResult(NamedTuple):
    """`log_likelihood` and `diverged` are people x sets. `sums` is cells x sets or, for a list, rows x numbers."""

    log_likelihood: np.ndarray
    sums: np.ndarray
    diverged: np.ndarray


class Replay(ABC):
    """A model and a sample, from `Model.replay`. Keep it to use many times; threads may share it.

    In its methods, `values` is sets x parameters, or people x sets x parameters, with columns in the order of
    ``model.parameters``. Many sets in one call cost much less than a call each.

    Attributes
    ----------
    showings : maps the rows of the sample that was given to the trials that the model meets
    sample, inputs : those trials
    shown : people x those trials, false where a person had fewer than the others
    """

    def __init__(self, model: ReplayableModel, sample: Sample) -> None:
        self.model = model
        self.showings = Showings(sample)
        self.sample = self.showings.sample
        self.inputs = ModelInputs(self.sample, model.encoding)
        self.shown = np.arange(self.sample.slots.shape[1]) < self.inputs.lengths[:, None]
        self.is_built_in = is_ours(type(model).__module__)

    @abstractmethod
    def shape_of(self, quantity: str) -> tuple[int, ...]:
        """Give the shape of a quantity on one trial."""

    @abstractmethod
    def _run_plain(self, person: int, values: np.ndarray, quantities: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Do the work of `run_plain`."""

    @abstractmethod
    def cause_of_failure(self, person: int, values: np.ndarray) -> FailureCause | None:
        """Find why a person gets no probabilities under one set of values, unless it is that learning diverges."""

    def log_likelihood(self, values: np.ndarray, scored: np.ndarray, lapse: np.ndarray | float = 0.0) -> np.ndarray:
        """Give each person's log likelihood under each set.

        Parameters
        ----------
        scored : people x trials; those without a response are left out
        lapse : the chance of a guess among the offered outcomes; broadcasts to people x sets

        Returns
        -------
        people x sets
        """
        scored = self.showings.of_rows(scored, padding=False)
        request = ReplayRequest(np.where(scored & self.shown, self.sample.responses, -1.0))
        return self._evaluate(request, values, lapse).log_likelihood

    def sums(self, values: np.ndarray, cells: np.ndarray, size: int, quantity: str = PROBABILITY) -> np.ndarray:
        """Add up the probabilities, or another of the model's quantities, over people and trials.

        Parameters
        ----------
        cells : people x trials x ``shape_of(quantity)``, the cell in which each number counts, or -1 for none.
            Of a showing with several ratings, only the last row counts.
        size : the number of cells

        Returns
        -------
        sets x size
        """
        cells = self.showings.of_rows(cells, padding=-1)
        cells = np.broadcast_to(cells, (*self.shown.shape, *self.shape_of(quantity)))
        cells = cells.reshape(*self.shown.shape, -1)
        if cells.max(initial=-1) >= size:
            raise ValueError(f"There are {size} cells, so none can have the number {cells.max()}.")
        wanted = (cells >= 0).any(axis=2)
        if (wanted & ~self.shown).any():
            cells = np.where(self.shown[..., None], cells, -1)
            wanted &= self.shown
        request = ReplayRequest(np.where(wanted, 0.0, -1.0), (quantity,), np.ascontiguousarray(cells, np.int64), size)
        return self._evaluate(request, values).sums.T

    def bind(self, wanted: np.ndarray, quantities: Sequence[str] = (PROBABILITY,)) -> BoundReplay:
        """Make a function that gives the `quantities`, flattened and side by side, on each `wanted` trial."""
        showings = self.showings
        request = self._request_to_list(wanted if showings.are_rows else self.shown, quantities)

        def bound(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            result = self._evaluate(request, np.asarray(values)[..., None, :])
            listed = result.sums
            if not showings.are_rows:
                listed = showings.to_rows(listed)[wanted[showings.is_row]]
            return listed, result.diverged[:, 0]

        return bound

    def on_every_trial(self, values: np.ndarray, quantities: Sequence[str] = (PROBABILITY,)) -> np.ndarray:
        """Give the `quantities` on every trial, as `bind` does, and report any failure with its cause."""
        listed, diverged = self.list_quietly(values, quantities)
        listed = self.showings.to_rows(listed)
        if not diverged.any():
            return listed
        person = int(diverged.argmax())
        own_values = values if np.ndim(values) == 1 else values[person]
        cause = None if self.is_built_in else self.cause_of_failure(person, own_values)
        if cause and cause.is_fatal:
            raise ModelError(cause.message(self.model.name))
        if cause:
            self._warn_of(cause)
        else:
            self._warn_of_divergence()
        return listed

    def list_quietly(self, values: np.ndarray, quantities: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Give the `quantities` on every showing, and for each person whether the model failed, with no warning."""
        request = self._request_to_list(self.shown, quantities)
        result = self._run(request, *self._for_each_person(np.asarray(values)[..., None, :], lapse=0.0))
        return result.sums, result.diverged[:, 0]

    def run_plain(self, person: int, values: np.ndarray, quantities: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Run one person under one set of values, as plain Python.

        Returns
        -------
        Trials x the quantities, flattened and side by side; and for each trial whether the model failed on it.
        """
        with np.errstate(all="ignore"), naming_the_line(self.model.name):
            return self._run_plain(person, values, quantities)

    def _request_to_list(self, wanted: np.ndarray, quantities: Sequence[str]) -> ReplayRequest:
        wanted = wanted & self.shown
        count = int(wanted.sum())
        rows = np.full(wanted.shape, -1, np.int64)
        rows[wanted] = np.arange(count)
        return ReplayRequest(np.where(wanted, 0.0, -1.0), tuple(quantities), rows, count)

    def _for_each_person(self, values: np.ndarray, lapse: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Broadcast the values to people x sets x parameters, and the lapse rates to people x sets."""
        shape = (len(self.shown), np.shape(values)[-2])
        values = np.broadcast_to(np.asarray(values, float), (*shape, len(self.model.parameters)))
        return values, np.broadcast_to(np.asarray(lapse, float), shape)

    def _evaluate(self, request: ReplayRequest, values: np.ndarray, lapse: np.ndarray | float = 0.0) -> ReplayResult:
        """Answer one of the many requests of a search, which may try values that no one would choose."""
        values, lapse = self._for_each_person(values, lapse)
        result = self._run(request, values, lapse)
        if self.is_built_in or not result.diverged.any():
            return result
        made = _diagnoses_made.get(type(self.model), 0)
        if made < _MOST_DIAGNOSES:
            _diagnoses_made[type(self.model)] = made + 1
            person, index = np.argwhere(result.diverged)[0]
            cause = self.cause_of_failure(person, values[person, index])
            if cause:
                self._warn_of(cause)
        return result

    def _run(self, request: ReplayRequest, values: np.ndarray, lapse: np.ndarray) -> ReplayResult:
        """Run each person under each set, one after another."""
        sums = self._empty_sums(request, sets=lapse.shape[1])
        result = ReplayResult(np.zeros(lapse.shape), sums, np.zeros(lapse.shape, bool))
        for person, index in np.ndindex(lapse.shape):
            length = self.inputs.lengths[person]
            responses = request.responses[person, :length]
            wanted = responses >= 0
            outputs, failed = self.run_plain(person, values[person, index], request.quantities or (PROBABILITY,))
            result.diverged[person, index] = failed[wanted].any()

            if not request.quantities:
                chosen = np.arange(self.inputs.outcomes) == responses[:, None]
                choice = ChoiceProbabilities(outputs, self.inputs.offered[person, :length])
                likelihoods = choice.likelihood(chosen, lapse[person, index])
                result.log_likelihood[person, index] = np.log(likelihoods[wanted]).sum()
                continue
            cells = request.cells[person, :length]
            used = cells >= 0
            if request.summing:
                np.add.at(sums[:, index], cells[used], outputs[used])
            else:
                sums[cells[used]] = outputs[used]
        return result

    def _numbers_a_trial(self, request: ReplayRequest) -> int:
        return sum(math.prod(self.shape_of(name)) for name in request.quantities)

    def _empty_sums(self, request: ReplayRequest, sets: int) -> np.ndarray:
        if request.summing:
            return np.zeros((request.size, sets))
        return np.empty((request.size, self._numbers_a_trial(request)))

    def _warn_of(self, cause: FailureCause) -> None:
        consequence = "The trials that this spoils count as guesses, as they do when learning has diverged."
        warnings.warn(f"{cause.message(self.model.name)} {consequence}", stacklevel=2)

    def _warn_of_divergence(self) -> None:
        design = self.sample.design.name
        message = f"Learning diverged in {self.model.label} on {design}, so its choices there mean little."
        if any(parameter.name == "learning_rate" for parameter in self.model.parameters):
            message += " Lower the learning rate."
        warnings.warn(message, stacklevel=4)
