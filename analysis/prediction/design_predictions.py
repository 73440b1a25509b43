"""The function `predict`, which simulates several models on a design, each with several populations of people."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ...experiment import Dataset, Design, Designs, ExclusionRule, InputError, Sample
from ...experiment.arguments import several
from ...experiment.design.catalogue import load_designs
from ...experiment.errors import argument
from ...models import Learner
from ...models.core.registry import Models
from ...models.core.simulation import SimulatedPeople
from ...models.core.workings import Workings
from ..behaviour.learning import learning_curves
from ..behaviour.pooled import transfer_table
from ..behaviour.scores import Scores
from ..fitting.fit_setup import choose_models
from ..fitting.rating_predictions import mean_ratings
from ..planning.simulated_people import check_study_size
from ..results import Tables
from .compared_people import ComparedPeople, default_models, people_to_compare, people_with_each_value, record_of
from .parameter_sources import check_encoding
from .personal_parameters import simulate_condition
from .predicted_effects import effects_table
from .trace_means import means_in_training

PARTICIPANTS = 4000
FEWEST_PARTICIPANTS = 100
PEOPLE_FOR_LEARNING = 1000
PEOPLE_FOR_ATTENTION = 200
"""The curves are averaged over only this many people. No verdict rests on them, and they take long to work out."""
LEAST_IN_A_BLOCK = 0.25
"""A curve ends where less than this part of the people are still in its phase."""
ATTENTION = ("attention", "shifted_attention")


@dataclass(frozen=True, repr=False)
class Prediction(Tables):
    """What `predict` returns. Every table has the columns model and population; docs/predictions.md lists the rest.

    Attributes
    ----------
    people : the simulated people, by the model's label and the population's name
    participants : how many of each were simulated in each design
    varied : the name of the parameter that was varied, or an empty text
    predicted_effects : the planned comparisons, or else the conflict items, with effect sizes and verdicts
    predicted_choices : the share of each response to each test item
    predicted_ratings : the mean rating of each rated item, which rests on our assumption of how a model rates
    predicted_learning : the accuracy in each block of training
    predicted_attention : the attention to each cue in each block of training, in the models that have attention
    varied_effects, varied_choices, varied_ratings : the first three tables again, at each value of the varied parameter
    model_record : how far each model and population is from the tables that the papers printed
    """

    designs: Sequence[Design]
    people: ComparedPeople
    participants: int
    seed: int
    varied: str
    predicted_effects: pd.DataFrame
    predicted_choices: pd.DataFrame
    predicted_ratings: pd.DataFrame
    predicted_learning: pd.DataFrame
    predicted_attention: pd.DataFrame
    varied_effects: pd.DataFrame
    varied_choices: pd.DataFrame
    varied_ratings: pd.DataFrame
    model_record: pd.DataFrame


@dataclass(frozen=True)
class _SimulatedCondition:
    """The answered trials of one design, and the parameters of each person who answered them."""

    sample: Sample
    people: SimulatedPeople
    values: np.ndarray


def predict(
    designs: Designs,
    models: Models = (),
    parameters: Mapping[str, float] | None = None,
    *,
    population: str | Path | Sequence[str | Path] = (),
    vary: Mapping[str, Sequence[float]] | None = None,
    participants: int = PARTICIPANTS,
    seed: int = 0,
    nodes: tuple[float, ...] | None = None,
    threshold_mm: float | None = None,
) -> Prediction:
    """Show what models predict for a design, before anyone has been run.

    Parameters
    ----------
    designs : one design, or the conditions of one study
    models : names, ``.py`` files or `Model` objects. By default there are four, or those of a fit's folder.
    parameters : values for every model that has them. Without `population`, the rest are the models' defaults.
    population : built-in names, fits' folders or ``defaults``. By default, every built-in population on words.
    vary : one parameter and its values, such as ``{"learning_rate": [0.1, 0.2, 0.4]}``
    participants : how many people of each model and population to simulate in each design
    seed : fixes every random step
    nodes, threshold_mm : how bars become inputs

    Returns
    -------
    A `Prediction`. Give it to `write_report`, or use its tables.

    Examples
    --------
    >>> effects = predict("ibre-basic", "rescorla-wagner", population="reference").predicted_effects
    >>> effects[["model", "population", "effect"]].to_numpy().tolist()
    [['rescorla-wagner', 'reference', 'PC+PR']]
    """
    loaded = _load_designs(designs)
    check_study_size(participants, FEWEST_PARTICIPANTS)
    populations = several(population or ())
    for source in populations:
        check_encoding(source, nodes, threshold_mm)
    names = several(models or default_models(loaded, populations))
    chosen = choose_models(names, on_bars=False, nodes=nodes, threshold_mm=threshold_mm)  # each with one encoding
    people = people_to_compare(loaded, chosen, parameters or {}, populations)
    varied, people_by_value = people_with_each_value(people, vary or {}, parameters or {})

    def tables_of(compared: ComparedPeople, *measures: Callable) -> list[pd.DataFrame]:
        return _measure(loaded, compared, participants, seed, measures)

    effects, choices, ratings, learning, attention = tables_of(
        people, _effects, _choices, _ratings, _learning, _attention
    )
    if varied and effects.empty and choices.empty and ratings.empty:
        raise InputError(
            f"{argument('vary')} draws comparisons, test choices or ratings, and the design has none. Add a comparison."
        )
    at_each_value: tuple[list[pd.DataFrame], ...] = ([], [], [])
    for value, fixed_people in people_by_value.items():
        for tables, table in zip(at_each_value, tables_of(fixed_people, _effects, _choices, _ratings), strict=True):
            tables.append(table.assign(parameter=varied, value=value))
    varied_effects, varied_choices, varied_ratings = map(_joined, at_each_value)
    return Prediction(
        designs=loaded,
        people=people,
        participants=participants,
        seed=seed,
        varied=varied,
        predicted_effects=effects,
        predicted_choices=choices,
        predicted_ratings=ratings,
        predicted_learning=learning,
        predicted_attention=attention,
        varied_effects=varied_effects,
        varied_choices=varied_choices,
        varied_ratings=varied_ratings,
        model_record=record_of(people),
    )


def _load_designs(designs: Designs) -> list[Design]:
    given = several(designs)
    if not given:
        raise InputError(f"Give at least one design, with {argument('designs')}.")
    if any(isinstance(design, pd.DataFrame | Dataset) for design in given):
        raise InputError("predict takes designs. For a model's probabilities on these trials, use predict_trials.")
    return load_designs(given)


def simulated_tables(
    designs: Sequence[Design], compared: ComparedPeople, participants: int, seed: int
) -> list[pd.DataFrame]:
    """Give the tables of effects, choices, learning and attention for these people, as `Prediction` has them."""
    return _measure(designs, compared, participants, seed, (_effects, _choices, _learning, _attention))


def _measure(
    designs: Sequence[Design],
    compared: ComparedPeople,
    participants: int,
    seed: int,
    measures: Sequence[Callable[[Sequence[_SimulatedCondition]], pd.DataFrame]],
) -> list[pd.DataFrame]:
    """Simulate a study of each kind of people, and give a table for each measure, with the rows of all the studies."""
    parts: list[list[pd.DataFrame]] = [[] for _ in measures]
    for (model, population), people in compared.items():
        study = []
        for design in designs:
            sample, own = simulate_condition(design, people, participants, seed)
            study.append(_SimulatedCondition(sample, people, own.values))
        for tables, measure in zip(parts, measures, strict=True):
            table = measure(study)
            table.insert(0, "population", population)
            table.insert(0, "model", model)
            tables.append(table)
    return [_joined(tables) for tables in parts]


def _effects(study: Sequence[_SimulatedCondition]) -> pd.DataFrame:
    return effects_table([condition.sample for condition in study])


def _choices(study: Sequence[_SimulatedCondition]) -> pd.DataFrame:
    tested = [condition.sample for condition in study if condition.sample.design.has_choice_test]
    if not tested:
        return pd.DataFrame()
    return transfer_table([Scores.of(sample, ExclusionRule()) for sample in tested])


def _ratings(study: Sequence[_SimulatedCondition]) -> pd.DataFrame:
    tables = []
    for condition in study:
        if condition.sample.rating is not None:
            means = mean_ratings(condition.sample, condition.sample.rating)
            tables.append(means.drop(columns=["ci_low", "ci_high"]).rename(columns={"rating": "predicted"}))
    return _joined(tables)


def _learning(study: Sequence[_SimulatedCondition]) -> pd.DataFrame:
    tables = []
    for condition in study:
        sample = condition.sample.take(slice(PEOPLE_FOR_LEARNING))
        curves = learning_curves([sample], ExclusionRule())
        curves = curves.drop(columns=["ci_low", "ci_high"])  # they would show only the error of the simulation
        tables.append(_without_thin_blocks(curves, sample))
    return _joined(tables)


def _attention(study: Sequence[_SimulatedCondition]) -> pd.DataFrame:
    """Average the attention to each cue over each block of training, as `trace` does."""
    model = study[0].people.model
    if not isinstance(model, Learner):
        return pd.DataFrame()
    names = [name for name in ATTENTION if name in model.quantities and "cue" in model.axes_of(name)]
    if not names:
        return pd.DataFrame()
    tables = []
    some = slice(PEOPLE_FOR_ATTENTION)
    for condition in study:
        workings = Workings(model, condition.sample.take(some), condition.values[some])
        with warnings.catch_warnings(action="ignore"):  # any warning was due when these people made their choices
            means = means_in_training(workings, names)
        # A model may attend to a cue differently for each outcome.
        by_cue = means.groupby(["phase", "block", "quantity", "cue"], sort=False).agg({"value": "mean"}).reset_index()
        by_cue.insert(0, "design", condition.sample.name)
        tables.append(_without_thin_blocks(by_cue, workings.sample))
    return _joined(tables)


def _without_thin_blocks(table: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """Drop the blocks that few people reach, as most have met the phase's criterion. Their means are mostly noise."""
    if not sample.design.has_criterion:
        return table
    phases = sample.phases
    blocks = sample.blocks
    last_kept = {}
    for index, phase in enumerate(sample.design.phases):
        last_of_each_person = np.where(phases == index, blocks, 0).max(axis=1)
        last_kept[phase.name] = np.quantile(last_of_each_person, 1 - LEAST_IN_A_BLOCK)
    return table.loc[table["block"] <= table["phase"].map(last_kept.get)]


def _joined(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
