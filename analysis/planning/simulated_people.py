"""The simulated people of the planning commands: who they are, and how a study of them is drawn."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...experiment import Design, InputError, Sample, derive_seed, draw_sample
from ...experiment.errors import argument
from ...experiment.trials.response_kinds import RATING_NOISE
from ...models.core.choosing_people import is_fit_folder
from ...models.core.population import Population
from ...models.core.population_file import read_stored
from ...models.core.simulation import SimulatedPeople, take_part
from ..behaviour.planned import CountedComparison, count_comparisons
from .leans import Lean, anova_sides, calibrate, leaned, sides_in

REAL_CORRELATION = 0.33
"""The correlation between one person's responses to the conflict item, in real data."""
MOST_CORRELATION = 0.9
CALIBRATION_PEOPLE = 256
MAX_PEOPLE = 5000
NUMBERS_AT_ONCE = 25_000_000
"""About how many bar heights and probabilities are held for the people who are drawn together."""

Leans = dict[str, list[Lean]]
"""The personal leans of simulated people, by the name of the design."""


def draw_participants(
    people: SimulatedPeople, leans: Leans, design: Design, count: int, seed: int, rating_noise: float = RATING_NOISE
) -> Sample:
    """Draw `count` new participants, and take them through a design."""
    seed = derive_seed(seed, design.name)
    values, lapse = people.draw(count, seed)

    def probabilities(sample: Sample) -> np.ndarray:
        return leaned(leans.get(design.name, []), sample, people.probabilities(values, lapse, sample), seed)

    return take_part(draw_sample(design, count, seed), probabilities, seed, rating_noise)


def calibrate_leans(people: SimulatedPeople, designs: Sequence[Design], correlation: float) -> Leans:
    """Find the leans that bring two responses of one person to `correlation`. For 0 there are none."""
    if not correlation:
        return {}
    planned = comparisons_of(designs)
    leans = {}
    for design in designs:
        count = min(CALIBRATION_PEOPLE, people_at_once(design))
        sample = draw_participants(people, {}, design, count, seed=0)
        values, lapse = people.draw(count, derive_seed(0, design.name))  # the same people as in the sample
        probabilities = people.probabilities(values, lapse, sample)
        compared = list(dict.fromkeys([*sides_in(design, planned), *anova_sides(design)]))
        leans[design.name] = calibrate(sample, probabilities, compared, correlation)
    return leans


def people_at_once(design: Design) -> int:
    """Say how many participants of a design can be drawn together in bounded memory."""
    return NUMBERS_AT_ONCE // (design.length * (len(design.cues) + len(design.outcomes)))


def describe_pilot(population: str | Path | None) -> dict[str, Any] | None:
    """Give what a report says of the data behind a user's own fit. Built-in people have no pilot."""
    if population is None or not is_fit_folder(population):
        return None
    return read_stored(population).model_dump(include={"participants", "designs", "simulated"})


def lean_correlation(correlation: float | None, people: SimulatedPeople) -> float:
    """Check the correlation that personal leans aim at, or give its default.

    By default a single learner's people get a lean. A population's people already differ, so they get none.
    """
    if correlation is None:
        return 0 if isinstance(people, Population) else REAL_CORRELATION
    if not 0 <= correlation <= MOST_CORRELATION:
        raise InputError(f"{argument('correlation')} must be from 0 to {MOST_CORRELATION}.")
    return correlation


def check_study_size(participants: int, least: int) -> None:
    if not least <= participants <= MAX_PEOPLE:
        raise InputError(f"Give {least} to {MAX_PEOPLE:,} participants for each design.")


def comparisons_of(designs: Sequence[Design]) -> list[CountedComparison]:
    """Give the planned comparisons, as they would be made with one condition for each design."""
    if not any(design.comparisons for design in designs):
        return []
    return count_comparisons([draw_sample(design, 1, seed=0) for design in designs])
