"""`power`: how many participants each test needs, found by simulating many studies."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import KALISH, Design, Designs, ExclusionRule, InputError, derive_seed, load_designs
from ...experiment.arguments import several
from ...experiment.design.comparisons import CONFIDENCE, RT_MS, WEIGHTED_CHOICE
from ...experiment.errors import argument, proportion_advice
from ...experiment.trials.dataset import WHOSE_PARAMETERS
from ...experiment.trials.response_kinds import RATING_NOISE
from ...models import Model
from ...models.core.built_in_people import BUILT_IN_POPULATIONS
from ...models.core.choosing_people import DEFAULTS, choose_people
from ...models.core.model_titles import in_prose
from ...models.core.population import Population
from ...models.core.simulation import Parameters, SimulatedPeople
from ..behaviour.exclusions import accuracy_keys, passes
from ..behaviour.planned import count_comparisons
from ..behaviour.scored_anovas import run_anovas
from ..jobs import Runner
from ..report.privacy import rule_settings
from ..results import Tables
from ..sources import check_rule_changes
from .power_anovas import obstacle
from .power_studies import PowerCounts, run_studies
from .power_tables import AS_FITTED, PILOT, mean_effects, power_tables
from .simulated_people import (
    Leans,
    calibrate_leans,
    check_study_size,
    describe_pilot,
    draw_participants,
    lean_correlation,
    people_at_once,
)

SIZES = (10, 15, 20, 30, 40, 50, 65, 80, 100)
FEWEST_TESTED = 2
STUDIES = 1000
STUDIES_FOR_EACH_POPULATION = 500
"""With several populations there are fewer studies for each, which halves the wait."""
MOST_STUDIES = 100_000
MOST_EXCLUDED = 0.5
"""Past this share, an accuracy rule tells more about the model's parameters than about a study."""
RULE_CHECK_PEOPLE = 256
TEST_CHECK_PEOPLE = 16
MOST_RATING_NOISE = 5
PEOPLE_PER_JOB = 2000
_UNMODELLED_MEASURES = (RT_MS, CONFIDENCE, WEIGHTED_CHOICE)
_NOT_MODELLED = "The models give no response times and no confidence."


@dataclass(frozen=True, eq=False, repr=False)
class Power(Tables):
    """The result of `power`.

    With several populations, `power` and `sample_sizes` have each test under the one that needs the most people.
    With a pilot they allow for its uncertainty.

    Attributes
    ----------
    power : design, item, family, participants, power, ci_low, ci_high, power_holm, holm_low, holm_high, effect, null,
        measure, population. `participants` is the number run in each design, before exclusions. `item` is a test item
        or a planned comparison, and `effect` is its mean score or mean difference on the `measure`, which is tested
        against `null`. In the family ``anova``, `item` is one effect of an ANOVA, and `effect` is its generalised eta
        squared.
    sample_sizes : design, item, family, effect, null, participants, participants_holm, participants_even,
        chance_of_direction, note, measure, population. The three sizes are the N at which the target is reached by
        power, by power after correction, and by the chance of the verdict ``even``. `note` says why there is no N.
        `chance_of_direction` is, for a pilot, the chance that the true effect has the sign of `effect`.
    people : design, correlation (between repeats of one item, as it came out), excluded (a share), rating_sd (of
        the ratings of one item), population
    verdicts : design, item, family, participants, above, below, even, unclear, untested, population. These are the
        chances of each verdict of `analyse`, under every built-in population.
    power_by_population, sample_sizes_by_population : those tables under every population, if there are several. A
        pilot is there twice: with its uncertainty, and as it was fitted.
    notes : the comparisons and ANOVAs that cannot be planned for, and why
    whose : whose parameters were used, in words
    """

    settings: dict[str, Any]
    designs: list[Design]
    model: Model
    power: pd.DataFrame
    sample_sizes: pd.DataFrame
    people: pd.DataFrame
    verdicts: pd.DataFrame
    power_by_population: pd.DataFrame
    sample_sizes_by_population: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def whose(self) -> str:
        return self.settings[WHOSE_PARAMETERS]


def power(
    designs: Designs = KALISH,
    model: str | Model | SimulatedPeople | None = None,
    participants: int | Sequence[int] = SIZES,
    *,
    parameters: Parameters | None = None,
    population: str | Path | None = None,
    correlation: float | None = None,
    rating_noise: float = RATING_NOISE,
    studies: int | None = None,
    target: float = 0.8,
    rule: ExclusionRule | None = None,
    seed: int = 0,
    runner: Runner | None = None,
    **rule_changes: Any,
) -> Power:
    """Find the chance of p < .05 for each planned comparison, effect of an ANOVA, item and contrast.

    Parameters
    ----------
    designs : built-in names, files or designs; each is one condition of the study
    model : whom the people behave like; by default the `default_model` of the designs, or the best model of a fit
    participants : the sizes to try, for each design. A smaller study is the first people of the largest.
    parameters : values in place of the model's defaults. ``(low, high)`` is drawn for each person. With a
        `population`, they are fixed for everyone.
    population : the folder of a pilot's fit, the name of built-in people, or ``defaults`` for one learner. By default,
        designs of words are planned under each of the built-in populations. From a pilot, each study draws
        its own population around the fitted one, and only results in the expected direction count.
    correlation : the aim for a person's responses to repeats of one item; by default as in real data, or as the
        `population` has it
    rating_noise : the SD of the noise in a simulated rating, in probits. The default is our assumption, and gives an
        SD of about a fifth of the scale at its middle.
    studies : simulated studies for each size and population; by default 1,000, or 500 if there are several
    target : the power to find a sample size for
    rule : who is excluded
    seed : fixes every random step
    runner : the workers, and where finished work is kept
    rule_changes : changes to that rule, such as ``min_accuracy=0.75``

    Returns
    -------
    A `Power`, for `write_report` or for your own use. Its table `power` has the curves, `sample_sizes` the N for each
    test, and `verdicts` the chance of each verdict.

    Examples
    --------
    >>> result = power("ibre-basic", "exit", [10, 40], population="defaults", studies=20, runner=Runner(workers=1))
    >>> result.power.query("item == 'PC+PR'")["participants"].tolist()
    [10, 40]
    """
    check_rule_changes(rule_changes, power)
    loaded = load_designs(designs)
    sizes = sorted({int(size) for size in several(participants)})
    rule = (rule or ExclusionRule()).changed(**rule_changes)
    populations = _populations(loaded, model, parameters, population)
    if studies is None:
        studies = STUDIES if len(populations) == 1 else STUDIES_FOR_EACH_POPULATION
    _check_numbers(sizes, studies, target)
    if not 0 < rating_noise <= MOST_RATING_NOISE:
        raise InputError(f"{argument('rating_noise')} must be above 0, and at most {MOST_RATING_NOISE}.")
    main_people = next(iter(populations.values()))
    notes = _check_tests(loaded, main_people)
    correlation = lean_correlation(correlation, main_people)

    jobs = {}
    for name, people in populations.items():
        leans = calibrate_leans(people, loaded, correlation)
        for design in loaded:  # this also compiles the model, before each worker would
            _check_rule(people, leans, design, rule, sizes[-1])
        jobs[name] = [
            (loaded, people, leans, rule, rating_noise, count, name == PILOT, derive_seed(seed, "power", start))
            for start, count in _batches(loaded, sizes[-1], studies)
        ]
    run = _run_pilot_jobs if PILOT in jobs else _run_jobs
    results = run(jobs, sizes, runner or Runner())

    settings = {
        **main_people.settings(),
        WHOSE_PARAMETERS: _whose(list(populations.values())),
        "population_names": list(populations),
        "populations": [people.settings() for people in populations.values() if isinstance(people, Population)],
        "pilot": describe_pilot(population),
        "pilot_uncertainty": _uncertainty_of(main_people),
        "correlation": correlation,
        "rating_noise": rating_noise,
        "designs": [design.model_dump() for design in loaded],
        "participants": sizes,
        "studies": studies,
        "exclusion": rule_settings(rule),
        "seed": seed,
        "target": target,
    }
    tables = power_tables(results, sizes, studies, target)
    return Power(settings, loaded, main_people.model, notes=notes, **tables)


def _populations(
    designs: Sequence[Design],
    model: str | Model | SimulatedPeople | None,
    parameters: Parameters | None,
    population: str | Path | None,
) -> dict[str, SimulatedPeople]:
    """Give the people to plan with, by name. Built-in people whom nobody asked for stand for all their populations."""
    people = choose_people(designs, model, parameters, population)
    if not isinstance(people, Population):
        return {DEFAULTS: people}
    if population is None and not isinstance(model, SimulatedPeople):
        return {name: choose_people(designs, people.model, None, name) for name in BUILT_IN_POPULATIONS}
    if _uncertainty_of(people):
        return {PILOT: people, AS_FITTED: people}
    return {people.built_in or AS_FITTED: people}


def _whose(populations: Sequence[SimulatedPeople]) -> str:
    fitted = [people for people in populations if isinstance(people, Population) and people.built_in]
    if len(fitted) < 2:
        return populations[0].whose
    sources = "; ".join(f"“{people.built_in}”, fitted to {people.fitted_to}" for people in fitted)
    return f"The parameters are those of the built-in people of {in_prose(fitted[0].model.label)}: {sources}."


def _uncertainty_of(people: SimulatedPeople) -> str | None:
    """Say whether a pilot's uncertainty was ``fitted`` or is ``approximate``. Other people have none to carry."""
    if not isinstance(people, Population) or people.built_in or not people.sampling_error:
        return None
    return "approximate" if people.sampling_error.is_approximate else "fitted"


def _batches(designs: Sequence[Design], largest: int, studies: int) -> list[tuple[int, int]]:
    """Divide the studies among jobs. Give the number of each job's first study, and how many it has."""
    people_per_job = min(PEOPLE_PER_JOB, *map(people_at_once, designs))
    studies_per_job = max(people_per_job // largest, 1)
    return [(start, min(studies_per_job, studies - start)) for start in range(0, studies, studies_per_job)]


def _run_jobs(jobs: dict[str, list[tuple]], sizes: list[int], runner: Runner) -> dict[str, list[PowerCounts]]:
    """Run every population's jobs as one list, so that they share the workers and the display of progress."""
    all_jobs = [(*job, sizes) for own_jobs in jobs.values() for job in own_jobs]
    results = iter(runner.map("Simulating studies", run_studies, all_jobs))
    return {name: list(islice(results, len(own_jobs))) for name, own_jobs in jobs.items()}


def _run_pilot_jobs(jobs: dict[str, list[tuple]], sizes: list[int], runner: Runner) -> dict[str, list[PowerCounts]]:
    """Run a pilot's jobs, with its uncertain studies centred on the fit's effects. `power_centring` says why.

    Those studies are simulated twice from the same seeds, first to find how far their mean effects have drifted.
    """
    as_fitted = runner.map("Simulating studies", run_studies, [(*job, sizes) for job in jobs[AS_FITTED]])
    drifted = runner.map("Centring the uncertainty", run_studies, [(*job, sizes[-1:]) for job in jobs[PILOT]])
    shifts = np.nan_to_num(mean_effects(as_fitted) - mean_effects(drifted)).tolist()
    centred = runner.map("Simulating uncertain studies", run_studies, [(*job, sizes, shifts) for job in jobs[PILOT]])
    return {PILOT: centred, AS_FITTED: as_fitted}


def _check_numbers(sizes: Sequence[int], studies: int, target: float) -> None:
    check_study_size(min(sizes, default=0), FEWEST_TESTED)
    check_study_size(max(sizes), FEWEST_TESTED)
    if not 1 <= studies <= MOST_STUDIES:
        raise InputError(f"Give 1 to {MOST_STUDIES:,} studies.")
    if target in (0, 1):
        raise InputError(f"{argument('target')} must be above 0 and below 1, such as 0.8.")
    if not 0 < target < 1:
        raise InputError(f"{argument('target')}: {proportion_advice(target)}.")


def _check_tests(designs: Sequence[Design], people: SimulatedPeople) -> tuple[str, ...]:
    """Refuse designs with nothing to test. Give a note on each comparison and ANOVA that cannot be planned for."""
    count = min(TEST_CHECK_PEOPLE, *map(people_at_once, designs))
    samples = [draw_participants(people, {}, design, count, seed=0) for design in designs]
    reasons = []
    for counted in count_comparisons(samples):
        reason = _NOT_MODELLED if counted.comparison.measure in _UNMODELLED_MEASURES else counted.note
        reasons.append((counted.comparison.name, reason))
    partly_planned = []
    for scored in run_anovas(samples):
        name = scored.anova.name
        reason = _NOT_MODELLED if scored.anova.measure_name in _UNMODELLED_MEASURES else obstacle(scored, designs)
        reasons.append((name, reason or scored.note))
        if not scored.note and any(len(levels) < 2 for levels in scored.between.values()):
            partly_planned.append(
                f"“{name}” is planned for as if there were one group, so its effects between groups have no power "
                "here. To plan for those, give each group a design of its own."
            )

    notes = [f"“{name}” cannot be planned for. {reason}" for name, reason in reasons if reason]
    has_item_tests = any(design.pairs and design.has_choice_test for design in designs)
    if len(notes) == len(reasons) and not has_item_tests:
        advice = "State what you will test under [[comparisons]] or [[anovas]], as in docs/designs.md."
        raise InputError(f"There is no test to find the power of. {notes[0] if notes else advice}")
    return tuple(dict.fromkeys([*notes, *partly_planned]))


def _check_rule(people: SimulatedPeople, leans: Leans, design: Design, rule: ExclusionRule, largest: int) -> None:
    """Refuse an accuracy rule that drops too many of the simulated people for the answer to mean anything."""
    count = min(RULE_CHECK_PEOPLE, people_at_once(design)) if rule.asks_for_accuracy else 1
    kept = passes(draw_participants(people, leans, design, count, seed=0), rule).mean()
    threshold = " with ".join(argument(key, getattr(rule, key)) for key in accuracy_keys(rule))
    no_threshold = " and ".join(argument(key, 0) for key in accuracy_keys(rule))
    drops = f"{threshold} drops {1 - kept:.0%} of the simulated people in {design.name}"
    if not isinstance(people, Population) and 1 - kept > MOST_EXCLUDED:
        raise InputError(
            f"{drops}. With these parameters, {in_prose(people.model.label)} is less accurate than the rule asks, "
            "which says nothing about how many real people it would drop. Fit a pilot with ibre fit, and give its "
            f"folder with {argument('population')}. Or plan with {no_threshold}, and add the share "
            "that you expect to lose."
        )
    if kept * largest < FEWEST_TESTED:
        raise InputError(f"{drops}, which leaves too few to test. Lower it, or raise {argument('participants')}.")
