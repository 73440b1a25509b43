"""Checks of the outline that the search ended on, with people and parameter sets that it never saw."""

import math
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ....experiment import Design, derive_seed
from ....models import Learner
from ....models.core.population import Population
from ....models.core.workings import Workings
from ...prediction.design_predictions import PEOPLE_FOR_ATTENTION
from ...prediction.personal_parameters import simulate_condition
from ...prediction.trace_means import means_at_test
from ...statistics import wilson
from .contenders import FIRST, SECOND, Contender, in_families
from .outline import Outline, SearchSpace
from .outline_designs import OutlineNames, item_and_outcomes, stage_name
from .outline_replay import MeasuredTrials, written_trials
from .outline_scores import LEARNERS_AT_ONCE, SampleSize, Scorer

ORDERS = 32
"""A parameter set's prediction is its mean over this many orders of the trials."""
MOVED_POPULATIONS = 100
MIDDLE_90_PERCENT = (0.05, 0.95)
WHOLE_DESIGN = "nothing"


def escapes_table(design: Design, contenders: Sequence[Contender], seed: int) -> pd.DataFrame:
    """Count each model's parameter sets that predict the other family's result."""
    trials = written_trials(design, ORDERS, seed)
    rows = []
    for contender in contenders:
        if contender.sets is None:
            continue
        shares = trials.responses(contender.model, contender.sets.values).shares.mean(axis=0)
        escaping = int(np.sum(contender.side * (shares - 0.5) < 0))
        ci_low, ci_high = wilson(escaping, len(shares))
        rows.append(
            {
                "model": contender.model.label,
                "shows_effect": contender.sets.shows_effect,
                "sets": len(shares),
                "escaping": escaping,
                "share": escaping / len(shares),
                "ci_low": float(ci_low),
                "ci_high": float(ci_high),
            }
        )
    return pd.DataFrame(rows)


def moved_populations_table(
    design: Design, contenders: Sequence[Contender], effects: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """Move each population within the uncertainty of its fit, and give the range of the deciding d.

    Moved populations drift towards chance, as `power_centring` explains. So their spread is centred on the d that
    `effects` has for the fit. The column least_uncentred shows the low end without that correction.
    """
    trials = written_trials(design, ORDERS, seed)
    fitted_d = {(row["model"], row["population"]): row["d"] for row in effects.to_dict("records")}
    rows = []
    for contender in in_families(contenders):
        for name, people in contender.populations.items():
            if not isinstance(people, Population) or people.sampling_error is None:
                continue
            moved = [people.perturbed(derive_seed(seed, number)) for number in range(MOVED_POPULATIONS)]
            sizes = np.array([_effect_size(trials, population, seed) for population in moved])
            d = fitted_d[contender.model.label, name]
            low, high = np.quantile(sizes - np.median(sizes) + d, MIDDLE_90_PERCENT)
            least_uncentred = contender.side * np.quantile(contender.side * sizes, MIDDLE_90_PERCENT[0])
            rows.append((contender.model.label, name, d, low, high, least_uncentred))
    return pd.DataFrame(rows, columns=["model", "population", "d", "low", "high", "least_uncentred"])


def _effect_size(trials: MeasuredTrials, population: Population, seed: int) -> float:
    shape = (ORDERS, LEARNERS_AT_ONCE)
    values, lapse = population.draw(math.prod(shape), seed)
    return trials.responses(population.model, values.reshape(*shape, -1), lapse.reshape(shape)).effect_size()


def contributions_table(
    outline: Outline, space: SearchSpace, contenders: Sequence[Contender], size: SampleSize, seed: int
) -> pd.DataFrame:
    """Give the terms of the score for the whole outline, and without each of its parts in turn."""
    scorer = Scorer(space, contenders, size, seed)
    has_baseline = any(not contender.is_in_a_family for contender in contenders)
    has_populations = any(contender.populations for contender in in_families(contenders))
    rows = []
    for part, rest in _without_each_part(outline, OutlineNames(outline, space)).items():
        terms = scorer.terms(rest)
        rows.append(
            {
                "left_out": part,
                "first_d": terms.effects[FIRST],
                "second_d": -terms.effects[SECOND],
                "baseline_d": terms.baseline_effect if has_baseline else math.nan,
                "escapes": terms.escapes,
                "accuracy": terms.accuracy if has_populations else math.nan,
            }
        )
    return pd.DataFrame(rows)


def _without_each_part(outline: Outline, names: OutlineNames) -> dict[str, Outline]:
    """Leave out each stage, trial type and filler, unless nothing is then taught or the test repeats an item."""
    rests = {WHOLE_DESIGN: outline}
    for index, stage in enumerate(outline.stages):
        rests[stage_name(index)] = outline.without_stage(index)
        for trial_type in sorted(stage.trial_types, key=lambda trial_type: names.item(trial_type.cues)):
            part = f"{names.item(trial_type.cues)} in {stage_name(index)}"
            rests[part] = outline.with_trial_type(index, trial_type, None)
    for filler in outline.fillers:
        rests[f"{names.item(filler)} in the test"] = outline.toggling_filler(filler)
    return {part: rest for part, rest in rests.items() if rest.last_taught and not rest.repeats_an_item}


def attention_at_test(design: Design, contenders: Sequence[Contender], seed: int) -> pd.DataFrame:
    """Give the mean attention to each cue of the deciding item, in the models that have attention."""
    item, _, _ = item_and_outcomes(design)
    rows = []
    for contender in contenders:
        model = contender.model
        if not isinstance(model, Learner) or "attention" not in model.quantities:
            continue
        if model.axes_of("attention") != ("cue",):
            continue
        name = contender.main_population
        sample, own = simulate_condition(design, contender.people[name], PEOPLE_FOR_ATTENTION, seed)
        with warnings.catch_warnings(action="ignore"):  # learning may diverge for a few people in the tails
            means = means_at_test(Workings(model, sample, own.values))
        for row in means.to_dict("records"):
            if row["quantity"] == "attention" and row["item"] == item and row["cue"] in design.cues:
                rows.append((model.label, name, row["cue"], row["value"]))
    return pd.DataFrame(rows, columns=["model", "population", "cue", "attention"])
