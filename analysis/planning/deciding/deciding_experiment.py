"""`discriminate` with two families: search for the experiment that decides between them, and confirm it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ....experiment import Design, derive_seed
from ....experiment.design.comparisons import RivalTheories
from ....models.core.registry import Models
from ...jobs import Runner
from ...prediction.compared_people import ComparedPeople
from ...prediction.design_predictions import simulated_tables
from ...results import Tables
from . import confirmation
from .contenders import (
    Contender,
    Families,
    choose_contenders,
    families_of,
    in_families,
    models_in_prose,
    with_parameter_sets,
)
from .deciding_sizes import recommended_size, sizes_table
from .outline import Outline, SearchSpace
from .outline_designs import CONTROL, CONTROL_CUES, CONTROL_TRIALS, DECIDING, design_of, search_space
from .outline_scores import is_compiled
from .outline_search import FULL_SEARCH, QUICK_SEARCH, DecidingEffort, search_outlines

LEAST_EFFECT = 0.3
"""A design is found only if every population has this d in its own direction. Less would need over 170 people."""


@dataclass(frozen=True, eq=False, repr=False)
class DecidingExperiment(Tables):
    """The result of `discriminate` with `against`. docs/deciding.md lists the columns of its tables.

    Every table comes from people and parameter sets that the search never saw. The last four are empty if no design
    was found.

    Attributes
    ----------
    best_attempt : the design that the search ended on, whether or not it separates the families
    score : the search's own score for it
    worst_d : the smallest d of any model and population on the deciding comparison, in its family's direction
    contenders : each model, with its side and its people
    predicted_effects, predicted_choices, predicted_learning, predicted_attention : as from `predict`
    escapes : how many of each model's parameter sets predict the other family's result
    sample_sizes : the N for each planned comparison, under the people who need the most
    moved_populations : the range of d when each population is moved within its uncertainty
    contributions : what happens when each stage or trial type is left out
    deciding_attention : the attention to each cue of the deciding item at test
    """

    settings: dict[str, Any]
    best_attempt: Design
    score: float
    worst_d: float
    contenders: Sequence[Contender]
    predicted_effects: pd.DataFrame
    predicted_choices: pd.DataFrame
    predicted_learning: pd.DataFrame
    predicted_attention: pd.DataFrame
    escapes: pd.DataFrame
    sample_sizes: pd.DataFrame = field(default_factory=pd.DataFrame)
    moved_populations: pd.DataFrame = field(default_factory=pd.DataFrame)
    contributions: pd.DataFrame = field(default_factory=pd.DataFrame)
    deciding_attention: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def design(self) -> Design | None:
        """The deciding design, or None if none was found."""
        return self.best_attempt if self.worst_d >= LEAST_EFFECT else None

    @property
    def participants(self) -> int | None:
        """The N for the deciding comparison, whichever family is right."""
        return recommended_size(self.sample_sizes, DECIDING)

    @property
    def participants_for_control(self) -> int | None:
        """The N at which the control should show the standard effect."""
        return recommended_size(self.sample_sizes, CONTROL)

    @property
    def families(self) -> Families:
        return families_of(self.contenders)

    def effects_on(self, comparison: str) -> pd.DataFrame:
        """Give the rows of `predicted_effects` for one of the two planned comparisons."""
        return self.predicted_effects.loc[self.predicted_effects["effect"] == comparison]


def find_deciding_experiment(
    models: Models,
    against: Models,
    start: str | Path | Design | None,
    trials: int | None,
    cues: int | None,
    population: str | Path | None,
    quick: bool,
    seed: int,
    runner: Runner,
) -> DecidingExperiment:
    """Do the work of `discriminate` with `against`, which describes the arguments."""
    space = search_space(start, trials, cues)
    contenders = choose_contenders(models, against, population)
    effort = QUICK_SEARCH if quick else FULL_SEARCH
    _warn_of_slow_models(contenders, quick)
    with_sets = with_parameter_sets(contenders, effort.sets, derive_seed(seed, "search sets"), runner)
    score, outline = search_outlines(space, with_sets, effort, derive_seed(seed, "search"), runner)
    return confirm(outline, score, space, contenders, effort, seed, runner)


def _warn_of_slow_models(contenders: Sequence[Contender], quick: bool) -> None:
    slow = dict.fromkeys(contender.model.label for contender in contenders if not is_compiled(contender.model))
    if not slow:
        return
    wait = "many minutes" if quick else "hours"
    warnings.warn(
        f"The search may take {wait}, as it cannot compile {models_in_prose(slow)}. Written as a Learner, a model "
        "runs hundreds of times as fast. See docs/own-model.md.",
        stacklevel=2,
    )


def confirm(
    outline: Outline,
    score: float,
    space: SearchSpace,
    contenders: Sequence[Contender],
    effort: DecidingEffort,
    seed: int,
    runner: Runner,
) -> DecidingExperiment:
    """Write an outline as a design, and simulate it with fresh people, fresh sets and the held-out populations."""
    settings = _settings(space, contenders, effort, seed)
    seed = derive_seed(seed, "confirmation")
    fresh = with_parameter_sets([contender.for_confirmation() for contender in contenders], effort.sets, seed, runner)
    families = families_of(fresh)
    theories = RivalTheories(above=models_in_prose(families.first), below=models_in_prose(families.second))
    design = design_of(outline, space, theories)

    effects, choices, learning, attention = simulated_tables([design], people_of(fresh), effort.people, seed)
    deciding = effects.loc[effects["effect"] == DECIDING]
    escapes = confirmation.escapes_table(design, fresh, seed)
    worst_d = _worst_d(deciding, fresh)
    result = DecidingExperiment(settings, design, score, worst_d, fresh, effects, choices, learning, attention, escapes)
    if result.design:
        result = replace(
            result,
            moved_populations=confirmation.moved_populations_table(design, fresh, deciding, seed),
            contributions=confirmation.contributions_table(outline, space, fresh, effort.judging, seed),
            deciding_attention=confirmation.attention_at_test(design, fresh, seed),
            sample_sizes=sizes_table(design, fresh, effects, effort.studies, seed, runner),
        )
    return result


def people_of(contenders: Sequence[Contender]) -> ComparedPeople:
    """Give everyone's people, by the model's label and the population's name."""
    compared = {}
    for contender in contenders:
        for name, people in contender.people.items():
            compared[contender.model.label, name] = people
    return compared


def _worst_d(deciding: pd.DataFrame, contenders: Sequence[Contender]) -> float:
    """Find the smallest d in a family's own direction."""
    sizes = []
    for contender in in_families(contenders):
        own = deciding.loc[deciding["model"] == contender.model.label, "d"]
        sizes.extend(contender.side * own)
    return float(np.min(np.nan_to_num(sizes)))


def _settings(space: SearchSpace, contenders: Sequence[Contender], effort: DecidingEffort, seed: int) -> dict[str, Any]:
    families = families_of(contenders)
    searched_with = {}
    for contender in in_families(contenders):
        searched_with[contender.model.label] = {name: people.settings() for name, people in contender.people.items()}
    return {
        "models": families.first,
        "against": families.second,
        "identities": [contender.model.identity() for contender in contenders],
        "searched_with": searched_with,
        "trials": space.trials + CONTROL_TRIALS,
        "cues": len(space.cues) + len(CONTROL_CUES),
        "start": space.start_name,
        "quick": effort == QUICK_SEARCH,
        "changes_tried": effort.changes_tried,
        "people": effort.people,
        "seed": seed,
    }
