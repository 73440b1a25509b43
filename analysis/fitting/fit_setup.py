"""Turning the arguments of `fit` into an estimator, models and participants."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ...experiment import Design, InputError, Sample, unknown
from ...experiment.errors import argument
from ...models import Model, get_model
from ...models.core.registry import split_encoding
from ..behaviour.exclusions import NO_SCORED_RESPONSE
from .estimator import Estimator
from .likelihood import NO_RESPONSES, POOLED_LIKELIHOODS, POPULATION_LIKELIHOODS, Target, scores_training
from .pooled_estimator import PooledEstimator
from .population.population_estimator import PopulationEstimator


def default_likelihood(participants: int, designs: Sequence[Design] = ()) -> str:
    """Name the likelihood that is fitted to trial-level data by default. One person is no population."""
    if participants > 1:
        return "population"
    return "table" if all(design.has_choice_test for design in designs) else "all-trials"


def check_has_choices(designs: Sequence[Design], likelihood: str) -> None:
    """Refuse a design in which a likelihood would have nothing to score."""
    for design in designs:
        if not any(phase.response == "choice" for phase in design.phases):
            raise InputError(
                f"A fit scores choices, and {design.name} asks for none. To see the ratings that models give, use "
                "predict or trace."
            )
        if not design.has_choice_test and not scores_training(likelihood):
            instead = "population" if likelihood in POPULATION_LIKELIHOODS else "all-trials"
            raise InputError(
                f"The {likelihood} likelihood scores only the choices in a test, and {design.name} has none. To score "
                f"the choices in training, use {argument('likelihood', instead)}."
            )


def estimator_for(likelihood: str, quick: bool = False) -> Estimator:
    """Give the estimator that fits a likelihood."""
    if likelihood in POPULATION_LIKELIHOODS:
        return PopulationEstimator(likelihood, quick)
    if likelihood in POOLED_LIKELIHOODS:
        return PooledEstimator(likelihood, quick)
    raise unknown("likelihood", likelihood, (*POPULATION_LIKELIHOODS, *POOLED_LIKELIHOODS))


def choose_models(
    names: Sequence[str | Model], on_bars: bool, nodes: tuple[float, ...] | None, threshold_mm: float | None
) -> list[Model]:
    """Load the models, each once.

    In a comparison on bars, a present/absent model that is named without an encoding takes part with each encoding.
    """
    models: dict[str, Model] = {}
    for name in dict.fromkeys(names):
        model = get_model(name, nodes=nodes, threshold_mm=threshold_mm)
        variants = [model]
        if on_bars and len(names) > 1 and not model.native_bars and _names_no_encoding(name):
            variants = [get_model(f"{name}:{kind}", nodes=nodes, threshold_mm=threshold_mm) for kind in model.encodings]
        for variant in variants:
            first_of_label = models.setdefault(variant.label, variant)
            if type(first_of_label) is not type(variant):
                raise InputError(f"Two different models are named {variant.label}. Give yours another name.")
    return list(models.values())


def _names_no_encoding(name: str | Model) -> bool:
    if not isinstance(name, str):
        return False
    _, encoding = split_encoding(name)
    return not encoding


def hold_parameters(models: Sequence[Model], fixed: Mapping[str, float], estimator: Estimator) -> list[Model]:
    """Hold each `fixed` value in every model that has the parameter. Refuse a name that nothing has."""
    known = [parameter.name for model in models for parameter in model.parameters]
    known += estimator.own_parameters
    for name in fixed:
        if name not in known:
            raise unknown("parameter", name, dict.fromkeys(known))
    held = []
    for model in models:
        names = [parameter.name for parameter in model.parameters]
        held.append(model.fixing({name: fixed[name] for name in names if name in fixed}))
    return held


def drop_unresponsive(
    samples: Sequence[Sample], exclusions: pd.DataFrame, estimator: Estimator
) -> tuple[list[Sample], pd.DataFrame]:
    """Move everyone who made no scored response from the samples to the table of exclusions."""
    kept = []
    dropped = []
    for sample in samples:
        responded = Target(sample).scored(estimator.likelihood).sum(axis=1) > 0
        if responded.any():
            kept.append(sample.take(responded))
        for participant in sample.participants[~responded]:
            dropped.append({"participant": participant, "design": sample.name, "reason": NO_SCORED_RESPONSE})
    if not kept:
        raise InputError(NO_RESPONSES)
    if sum(map(len, kept)) < estimator.fewest_participants:
        raise InputError(f"One participant is no population. Use {argument('likelihood', 'all-trials')}.")
    if dropped:
        exclusions = pd.concat([exclusions, pd.DataFrame(dropped)], ignore_index=True)
    return kept, exclusions
