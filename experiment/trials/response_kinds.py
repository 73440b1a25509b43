"""The kinds of response that a trial can ask for. Each owns its columns, their checks, and how a model makes it.

To add a kind, declare its columns in `columns.py`, give `Sample` a field for each, write its class here and list it
in `response_kinds`. A phase asks for it by returning its name from `Phase.response`. The task also needs its screen.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ..design.schema import Design
from ..design.seeds import stream
from ..design.structure import structure_of
from ..errors import InputError
from ..tables.cells import refuse
from ..tables.column_arrays import ColumnArrays
from .columns import RATED, RATING, RESPONSE, Column
from .sample import Sample

RATING_NOISE = 0.6
"""The SD of the noise in a simulated rating, in probits. It is our assumption, and is not fitted to people.

At the middle of the scale it gives ratings an SD of about a fifth of the scale. The SD is less near the ends.
"""
STABLE_SHARE = 0.5
"""The share of that noise's variance which stays the same whenever a person rates the same item in a phase."""

RATING_ASSUMPTION = (
    "A model’s rating is its probability of choosing that outcome, placed on the rating scale. "
    "This is ibre’s assumption, and no part of the model itself."
)
"""The sentence that goes with a model's ratings wherever they are shown."""


class ResponseKind(ABC):
    """One way of answering a trial.

    Attributes
    ----------
    name : what `Phase.response` calls it
    columns : the columns of the trial table that hold it
    """

    name: str
    columns: tuple[Column, ...]

    @abstractmethod
    def read(
        self, cells: ColumnArrays, design: Design, slots: np.ndarray, watched: np.ndarray
    ) -> dict[Column, np.ndarray]:
        """Read and check its columns, as a value for each row. `slots` and `watched` also have one for each row."""

    @abstractmethod
    def simulate(self, sample: Sample, probabilities: np.ndarray, seed: int) -> dict[str, np.ndarray]:
        """Draw a model's responses, and return them as fields of `Sample`.

        `probabilities` is trials x outcomes, for all the sample's trials, person by person.
        """


class ChoiceResponse(ResponseKind):
    """One of the outcomes on offer is chosen. A model chooses each with its probability."""

    name = "choice"
    columns = (RESPONSE,)

    def read(
        self, cells: ColumnArrays, design: Design, slots: np.ndarray, watched: np.ndarray
    ) -> dict[Column, np.ndarray]:
        responses = np.where(watched, RESPONSE.type.none, RESPONSE.read(cells, design))
        on_rated_trial = (responses >= 0) & structure_of(design).is_rated[slots]
        if on_rated_trial.any():
            cause = f"this trial has a response, but {design.name} asks for a rating here. Leave response empty"
            refuse(cells, on_rated_trial.argmax(), cause)
        return {RESPONSE: responses}

    def simulate(self, sample: Sample, probabilities: np.ndarray, seed: int) -> dict[str, np.ndarray]:
        responses = np.full(sample.slots.shape, RESPONSE.type.none)
        responses[sample.slots >= 0] = draw_choices(probabilities, stream(seed, "responses"))
        responses[~sample.asks_choice] = RESPONSE.type.none
        return {RESPONSE.array: responses}


@dataclass(frozen=True)
class RatingResponse(ResponseKind):
    """The likelihood of one outcome is rated on a scale. A model's rating follows `RATING_ASSUMPTION`.

    Attributes
    ----------
    noise : the SD of the noise in a simulated rating, in probits
    """

    noise: float = RATING_NOISE
    name = "rating"
    columns = (RATED, RATING)

    def read(
        self, cells: ColumnArrays, design: Design, slots: np.ndarray, watched: np.ndarray
    ) -> dict[Column, np.ndarray]:
        structure = structure_of(design)
        is_rated = structure.is_rated[slots]
        if RATING.name not in cells and is_rated.any():
            raise InputError(f"{design.name} asks for ratings, but the table has no column {RATING.name!r}. Add it.")
        ratings = RATING.read(cells, design) if RATING.name in cells else np.full(len(cells), np.nan)

        not_asked_for = ~np.isnan(ratings) & ~is_rated
        if not_asked_for.any():
            cause = f"this trial has a rating, but its phase has no rate key in {design.name}"
            refuse(cells, not_asked_for.argmax(), f"{cause}. If it rates confidence in a choice, name it confidence")

        low, high = structure.scale[slots].T
        off_scale = (ratings < low) | (ratings > high)
        if off_scale.any():
            row = off_scale.argmax()
            cause = f"rating is {ratings[row]:g}, but the scale of {design.name} is from {low[row]:g} to {high[row]:g}"
            refuse(cells, row, cause)
        return {RATED: read_rated(cells, design, structure.phase[slots]), RATING: ratings}

    def simulate(self, sample: Sample, probabilities: np.ndarray, seed: int) -> dict[str, np.ndarray]:
        """Add noise to each probability in a way that keeps its mean, and never leaves the scale.

        With normal noise of SD s, the mean of Phi(sqrt(1 + s^2) * Phi^-1(p) + noise) is exactly p.
        """
        from scipy.special import ndtr, ndtri  # SciPy is slow to import, and running a participant does not need it

        probits = ndtri(_rated_probabilities(sample, probabilities).clip(0, 1))
        shares = ndtr(np.hypot(1, self.noise) * probits + self.noise * _standard_noise(sample, seed))
        ratings = np.full(sample.slots.shape, np.nan)
        phases = sample.phases
        for index, phase in enumerate(sample.design.phases):
            if phase.rate:
                ratings[phases == index] = phase.rate.nearest(shares[phases == index])
        return {RATING.array: ratings}


def response_kinds(design: Design, rating_noise: float = RATING_NOISE) -> list[ResponseKind]:
    """List the kinds of response in a design's table. Every table has the column for choices."""
    asked_for = {phase.response for phase in design.phases} | {ChoiceResponse.name}
    kinds = (ChoiceResponse(), RatingResponse(rating_noise))
    return [kind for kind in kinds if kind.name in asked_for]


def draw_choices(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw the index of one outcome for each row of probabilities."""
    uniform = rng.random(len(probabilities))
    cumulative = np.zeros(len(probabilities))
    choices = np.zeros(len(probabilities), int)
    for column in probabilities.T[:-1]:
        cumulative += column
        choices += uniform >= cumulative
    return choices


def expected_ratings(sample: Sample, probabilities: np.ndarray) -> np.ndarray:
    """Give a model's rating on each trial, without noise, as participants x trials. It is NaN where none is asked for.

    `probabilities` is trials x outcomes, for all the sample's trials, person by person.
    """
    low, high = np.moveaxis(sample.structure.scale[sample.slots], -1, 0)
    return low + _rated_probabilities(sample, probabilities) * (high - low)


def read_rated(cells: ColumnArrays, design: Design, phases: np.ndarray) -> np.ndarray:
    """Read which outcome each row asked about. A table need not say, where a phase rates only one."""
    asked = np.array([np.isin(design.outcomes, design.rated(phase)) for phase in design.phases])[phases]
    rated = RATED.read(cells, design) if RATED.name in cells else np.full(len(cells), RATED.type.none)
    rated = np.where((rated < 0) & (asked.sum(axis=1) == 1), asked.argmax(axis=1), rated)
    is_rated = asked.any(axis=1)

    not_said = is_rated & (rated < 0)
    if not_said.any():
        cause = f"{design.name} asks for a rating of each outcome here, so the column rated must say which this is"
        refuse(cells, not_said.argmax(), cause)

    not_asked = is_rated & ~asked[np.arange(len(cells)), rated]
    if not_asked.any():
        row = not_asked.argmax()
        cause = f"rated is {design.outcomes[rated[row]]}, but {design.name} asks for no rating of it on this trial"
        refuse(cells, row, cause)
    return np.where(is_rated, rated, RATED.type.none)


def _rated_probabilities(sample: Sample, probabilities: np.ndarray) -> np.ndarray:
    """Pick out the probability of each trial's rated outcome, as participants x trials, with NaN where none is."""
    picked = np.full(sample.slots.shape, np.nan)
    if sample.rated is not None:
        is_rated = sample.rated >= 0
        rows = np.flatnonzero(is_rated[sample.slots >= 0])
        picked[is_rated] = probabilities[rows, sample.rated[is_rated]]
    return picked


def _standard_noise(sample: Sample, seed: int) -> np.ndarray:
    """Draw standard normal noise for participants x trials.

    People repeat their own ratings more than they agree with each other's. If all the noise were new on each trial,
    asking again and again would average it away, and a study would seem to need too few participants.
    """
    assert sample.rated is not None
    structure = sample.structure
    rng = stream(seed, "ratings")
    noise = np.zeros(sample.slots.shape)
    person, trial = np.nonzero(sample.rated >= 0)
    # Under probabilistic feedback an item has several slots, which look alike until the feedback comes.
    question = structure.first_alike[sample.slots[person, trial]] * len(sample.design.outcomes)
    questions, question = np.unique(question + sample.rated[person, trial], return_inverse=True)
    stable = rng.standard_normal((len(sample), len(questions)))[person, question]
    fresh = rng.standard_normal(len(person))
    noise[person, trial] = np.sqrt(STABLE_SHARE) * stable + np.sqrt(1 - STABLE_SHARE) * fresh
    return noise
