"""The simulated people of the planning commands: a model's, or those of a population that was fitted to a pilot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ...experiment import Design, InputError, Sample, derive_seed, draw_sample
from ...experiment.design.comparisons import Side
from ...models import Model
from ...models.core.simulation import Crowd, Parameters, chances, crowd_of, take_part
from ..behaviour.planned import Planned, plan
from ..fitting.population.stored import load_population, read_stored
from .leans import Lean, calibrate, leaned

REAL_CORRELATION = 0.33
"""Between one person's responses to the conflict item, in real data."""
CALIBRATION_PEOPLE = 256
MAX_PEOPLE = 5000


@dataclass(frozen=True)
class People:
    """A crowd, with the personal leans that it has in each design."""

    crowd: Crowd
    leans: dict[Design, list[Lean]]

    @classmethod
    def of(cls, crowd: Crowd, designs: Sequence[Design], correlation: float) -> "People":
        """`correlation` is the aim for two responses of one person; 0 adds no lean."""
        plain = cls(crowd, {design: [] for design in designs})
        if not correlation:
            return plain
        planned, leans = comparisons_of(designs), {}
        for design in designs:
            sample = plain.draw(design, CALIBRATION_PEOPLE, 0)
            values = crowd.draw(len(sample), derive_seed(0, design.name))
            leans[design] = calibrate(sample, chances(crowd, *values, sample), _sides(planned, design), correlation)
        return cls(crowd, leans)

    def draw(self, design: Design, people: int, seed: int) -> Sample:
        seed = derive_seed(seed, design.name)
        model = partial(chances, self.crowd, *self.crowd.draw(people, seed))
        sample = draw_sample(design, people, seed)
        return take_part(sample, lambda own: leaned(self.leans[design], own, model(own), seed), seed)


def choose_crowd(model: str | Model | None, parameters: Parameters | None, population: str | Path | None) -> Crowd:
    """With no `model`, Corner, or else the best of the `population` folder."""
    if isinstance(model, Crowd):
        raise InputError("Give a fitted population as the folder of its report, with --population.")
    if population is not None:
        return crowd_of(load_population(population, model), parameters)
    return crowd_of(model or "corner", parameters)


def describe_pilot(population: str | Path | None) -> dict | None:
    """What a report says of the data that a population was fitted to."""
    if population is None:
        return None
    return read_stored(population).model_dump(include={"participants", "designs", "simulated"})


def settle_correlation(correlation: float | None, population: object) -> float:
    """By default a model's people get a lean, and a fitted population's, who already differ, get none."""
    if correlation is None:
        return REAL_CORRELATION if population is None else 0
    if not 0 <= correlation <= 0.9:
        raise InputError("--correlation must be from 0 to 0.9.")
    return correlation


def check_people(participants: int, least: int = 1) -> None:
    if not least <= participants <= MAX_PEOPLE:
        raise InputError(f"Give {least} to {MAX_PEOPLE:,} participants for each design.")


def comparisons_of(designs: Sequence[Design]) -> list[Planned]:
    """The planned comparisons, as they would be made with one condition for each design."""
    return plan([draw_sample(design, 1, 0) for design in designs if any(each.comparisons for each in designs)])


def observed_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Between two of a person's responses. Each side's counts are people x scores, and scores are pooled."""
    n = first + second
    pairs = (n * (n - 1)).sum(axis=0)
    mean, both = ((second * (other - 1)).sum(axis=0)[pairs > 0] / pairs[pairs > 0] for other in (n, second))
    variance = (mean * (1 - mean)).sum()
    return float((both - mean**2).sum() / variance) if variance else np.nan


def _sides(planned: Sequence[Planned], design: Design) -> list[Side]:
    """The sides that count this design's people, whichever design states them."""
    pairs = (zip((each.comparison.first, each.comparison.second), each.sides, strict=False) for each in planned)
    own = (side for pair in pairs for side, tally in pair if side and tally.condition == design.name)
    return list(dict.fromkeys(own))
