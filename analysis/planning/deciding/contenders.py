"""The models of the two families, with the people and the parameter sets under which each is tried."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....experiment import InputError, derive_seed, draw_sample, load_design, stream
from ....experiment.arguments import several
from ....experiment.errors import argument
from ....models import Model
from ....models.core.built_in_people import REFERENCE, has_built_in_people
from ....models.core.choosing_people import DEFAULTS, fitted_models, is_fit_folder, load_population
from ....models.core.model_titles import all_in_prose, in_prose
from ....models.core.parameters import Cube
from ....models.core.registry import Models, get_model
from ....models.core.simulation import Parameters, SimulatedPeople
from ....models.rescorla_wagner import RescorlaWagner
from ...fitting.fit_setup import choose_models
from ...jobs import Runner
from ...report.apa import listed

FIRST = 1
SECOND = -1
NEITHER = 0
"""A model's side is the sign that its effect should have. The model with no attention is on neither."""

SEARCHED_POPULATIONS = ("dome2025", "kruschke2009")
PILOT = "pilot"
PARAMETER_SETS = "parameter sets"
"""These two stand in for a population's name."""

STANDARD_DESIGN = "ibre-basic"
CONFLICT_ITEM = "PC+PR"
STANDARD_SHARE = 0.55
"""A parameter set shows the standard effect if its rare share on that item of that design is above this."""
STANDARD_ORDERS = 64
"""Some models are so sensitive to order that, with few orders, many sets would be kept by luck."""
SETS_AT_ONCE = 512
MOST_DRAWS_FOR_A_SET = 50
"""If fewer than one set in this many shows the standard effect, the model counts as not showing it."""


@dataclass(frozen=True, eq=False)
class ParameterSets(SimulatedPeople):
    """Sets from all over a model's ranges. As people, they each have one of the sets, and never lapse.

    Attributes
    ----------
    values : sets x parameters
    shows_effect : whether these are the sets that show the standard effect. If almost none does, they are any sets.
    """

    model: Model
    values: np.ndarray
    shows_effect: bool

    @property
    def whose(self) -> str:
        kind = "that show the standard effect" if self.shows_effect else "from all over its ranges"
        return (
            f"There is no fitted population of {in_prose(self.model.label)}, so its people are parameter sets {kind}."
        )

    def fixing(self, parameters: Parameters) -> "ParameterSets":
        return self.centred_on({name: float(np.mean(value)) for name, value in parameters.items()})

    def draw(self, people: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Take the sets in a random order, and repeat them only if there are more people than sets."""
        order = stream(seed, "sets").permutation(len(self.values))
        return self.values[np.resize(order, people)], np.zeros(people)

    def medians(self) -> dict[str, float]:
        names = [parameter.name for parameter in self.model.parameters]
        return dict(zip(names, np.median(self.values, axis=0).tolist(), strict=True))

    def centred_on(self, medians: Mapping[str, float]) -> "ParameterSets":
        """Give every set these values."""
        values = self.values.copy()
        for name, value in medians.items():
            values[:, self.model.parameters.index(self.model.parameter(name))] = value
        return replace(self, values=values)

    def settings(self) -> dict[str, Any]:
        return {"model": self.model.identity(), "sets": len(self.values), "shows_effect": self.shows_effect}


@dataclass(frozen=True, eq=False)
class Contender:
    """One model, on its side.

    Attributes
    ----------
    populations : the people that the search uses, by name
    held_out : the people that are kept for the confirmation
    sets : the sets from which a refit might choose. The model on neither side needs none.
    """

    model: Model
    side: int
    populations: Mapping[str, SimulatedPeople]
    held_out: Mapping[str, SimulatedPeople] = field(default_factory=dict)
    sets: ParameterSets | None = None

    @property
    def is_in_a_family(self) -> bool:
        return self.side != NEITHER

    @property
    def people(self) -> dict[str, SimulatedPeople]:
        """Its populations or, if it has none, its parameter sets as people."""
        if self.populations or self.sets is None:
            return dict(self.populations)
        return {PARAMETER_SETS: self.sets}

    @property
    def main_population(self) -> str:
        """Name the people to show where there is room for only one kind: a pilot's, or else the first."""
        return PILOT if PILOT in self.people else next(iter(self.people))

    def for_confirmation(self) -> "Contender":
        """Give the same contender, with the held-out people among its populations."""
        return replace(self, populations={**self.held_out, **self.populations}, held_out={})


class Families(NamedTuple):
    """The labels of the models on each side."""

    first: list[str]
    second: list[str]

    @property
    def in_both(self) -> list[str]:
        return [label for label in self.first if label in self.second]


def models_in_prose(labels: Iterable[str]) -> str:
    """List some models in the middle of a sentence."""
    return listed(all_in_prose(labels))


def in_families(contenders: Sequence[Contender]) -> list[Contender]:
    """Leave out the model that is on neither side."""
    return [contender for contender in contenders if contender.is_in_a_family]


def families_of(contenders: Sequence[Contender]) -> Families:
    first = [contender.model.label for contender in contenders if contender.side == FIRST]
    second = [contender.model.label for contender in contenders if contender.side == SECOND]
    return Families(first, second)


def choose_contenders(models: Models, against: Models, population: str | Path | None) -> list[Contender]:
    """Load both families with their people, and add Rescorla-Wagner on neither side unless it is in one."""
    first = [get_model(name) for name in several(models)]
    second = [get_model(name) for name in several(against)]
    if not first or not second:
        raise InputError(f"Give one family of models with {argument('models')}, and one with {argument('against')}.")
    choose_models([*first, *second], on_bars=False, nodes=None, threshold_mm=None)  # refuses two models of one name

    first_by_label = {model.label: model for model in first}
    second_by_label = {model.label: model for model in second}
    _check_overlap(Families(list(first_by_label), list(second_by_label)))

    contenders = [_with_people(model, FIRST, population) for model in first_by_label.values()]
    contenders += [_with_people(model, SECOND, population) for model in second_by_label.values()]
    if RescorlaWagner.name not in [*first_by_label, *second_by_label]:
        contenders.append(_with_people(get_model(RescorlaWagner.name), NEITHER, population))
    uses_pilot = any(PILOT in contender.populations for contender in in_families(contenders))
    if is_fit_folder(population) and not uses_pilot:
        raise InputError(f"The fit in {population} has none of these models. Fit them, or give another folder.")
    return contenders


def _check_overlap(families: Families) -> None:
    """Refuse a model on both sides. A whole family may be set against itself, as a check that nothing is then found."""
    if families.in_both and set(families.first) != set(families.second):
        raise InputError(
            f"Both families have {models_in_prose(families.in_both)}, so no design could separate them. Give each "
            f"model to either {argument('models')} or {argument('against')}."
        )


def _with_people(model: Model, side: int, population: str | Path | None) -> Contender:
    if population == DEFAULTS:
        raise InputError(f"A design must hold for people who differ, so leave out {argument('population', DEFAULTS)}.")
    built_in = has_built_in_people(model)
    held_out = {REFERENCE: load_population(REFERENCE, model)} if built_in else {}
    if population and is_fit_folder(population) and model.label in fitted_models(population):
        pilot = load_population(population, model)
        return Contender(pilot.model, side, {PILOT: pilot}, held_out)
    if not built_in:
        return Contender(model, side, {})
    names = SEARCHED_POPULATIONS if population is None or is_fit_folder(population) else [str(population)]
    return Contender(model, side, {name: load_population(name, model) for name in names}, held_out)


def with_parameter_sets(contenders: Sequence[Contender], count: int, seed: int, runner: Runner) -> list[Contender]:
    """Give the models of both families `count` new parameter sets each."""
    models = {contender.model.label: contender.model for contender in in_families(contenders)}
    drawn = runner.map("Drawing parameter sets", draw_sets, [(model, count, seed) for model in models.values()])
    sets = {}
    for model, (values, shows_effect) in zip(models.values(), drawn, strict=True):
        sets[model.label] = ParameterSets(model, np.array(values), shows_effect)
    return [replace(contender, sets=sets.get(contender.model.label)) for contender in contenders]


def draw_sets(model: Model, count: int, seed: int) -> tuple[list[list[float]], bool]:
    """Draw sets evenly over the model's ranges, on the scales of a fit, and keep those that show the standard effect.

    Returns
    -------
    The sets, and whether they show the effect. If too few do, they are simply the first that were drawn.
    """
    rng = stream(seed, "sets", model.label)
    kept: list[list[float]] = []
    drawn = 0
    while len(kept) < count:
        values = _anywhere_in_range(model, SETS_AT_ONCE, rng)
        rare_shares = _standard_rare_shares(model, values, derive_seed(seed, "standard", drawn))
        kept += values[rare_shares > STANDARD_SHARE].tolist()
        drawn += SETS_AT_ONCE
        if drawn > SETS_AT_ONCE + MOST_DRAWS_FOR_A_SET * len(kept):
            return _anywhere_in_range(model, count, rng).tolist(), False
    return kept[:count], True


def _standard_rare_shares(model: Model, values: np.ndarray, seed: int) -> np.ndarray:
    """Give each set's rare share on the conflict item of the standard design."""
    sample = draw_sample(load_design(STANDARD_DESIGN), STANDARD_ORDERS, seed)
    is_conflict = sample.structure.type[sample.slots] == sample.structure.type_names.index(CONFLICT_ITEM)
    cells = np.where(is_conflict[..., None], [0, 1], -1)  # the common and the rare outcome
    common, rare = model.replay(sample).sums(values, cells, size=2).T
    return rare / (common + rare)


def _anywhere_in_range(model: Model, count: int, rng: np.random.Generator) -> np.ndarray:
    values = np.tile(model.vector(), (count, 1))
    is_free = [parameter.name not in model.fixed for parameter in model.parameters]
    values[:, is_free] = Cube(model.free).values(rng.random((count, len(model.free))))
    return values
