"""`power`: how many participants each test needs, found by simulating many studies."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import KALISH, Design, Designs, ExclusionRule, InputError, derive_seed, load_designs
from ...experiment.arguments import several
from ...experiment.errors import argument
from ...models import Model
from ...models.core.simulation import Parameters, SimulatedPeople
from ..behaviour.exclusions import passes
from ..jobs import Runner
from ..report.privacy import rule_settings
from ..results import Tables
from ..sources import check_rule_changes
from ..statistics import wilson
from .power_studies import PowerCounts, run_studies
from .simulated_people import (
    Leans,
    calibrate_leans,
    check_study_size,
    choose_people,
    comparisons_of,
    describe_pilot,
    draw_participants,
    people_at_once,
    settle_correlation,
)

SIZES = (10, 15, 20, 30, 40, 50, 65, 80, 100)
FEWEST_TESTED = 2
MOST_STUDIES = 100_000
MOST_EXCLUDED = 0.5
"""Past this share, an accuracy rule tells more about the model's parameters than about a study."""
RULE_CHECK_PEOPLE = 256
PEOPLE_PER_JOB = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Power(Tables):
    """The result of `power`.

    Attributes
    ----------
    power : design, item, family, participants, power, ci_low, ci_high, power_holm, holm_low, holm_high, effect, null.
        `participants` is the number run in each design, before exclusions. `item` is a test item or a planned
        comparison, and `effect` is its mean share or mean difference, which is tested against `null`.
    sample_sizes : design, item, family, effect, null, participants, participants_holm. The last two are the N for the
        target power, and are empty where the largest N tried falls short.
    people : design, correlation (as it came out), excluded (the share of people)
    notes : the planned comparisons that these designs cannot make, and why
    """

    settings: dict[str, Any]
    designs: list[Design]
    model: Model
    power: pd.DataFrame
    sample_sizes: pd.DataFrame
    people: pd.DataFrame
    notes: tuple[str, ...]


def power(
    designs: Designs = KALISH,
    model: str | Model | None = None,
    participants: int | Sequence[int] = SIZES,
    *,
    parameters: Parameters | None = None,
    population: str | Path | None = None,
    correlation: float | None = None,
    studies: int = 1000,
    target: float = 0.8,
    rule: ExclusionRule | None = None,
    seed: int = 0,
    runner: Runner | None = None,
    **rule_changes: Any,
) -> Power:
    """Find the chance of p < .05 for each planned comparison, item and contrast.

    Parameters
    ----------
    designs : built-in names, files or designs; each is one condition of the study
    model : whom the people behave like; by default Corner, or the best model of the `population`
    participants : the sizes to try, for each design. A smaller study is the first people of the largest.
    parameters : values in place of the model's defaults. ``(low, high)`` is drawn for each person.
    population : the folder of a population fit, to draw the people from
    correlation : the aim for one person's repeated responses; by default as in real data, or as the
        `population` has it
    studies : simulated studies for each size
    target : the power to find a sample size for
    rule : who is excluded
    runner : the workers, and where finished work is kept
    rule_changes : changes to that rule, such as ``min_accuracy=0.75``

    Returns
    -------
    The power curves and sample sizes, for `write_report`.
    """
    check_rule_changes(rule_changes, power)
    loaded = load_designs(designs)
    sizes = sorted({int(size) for size in several(participants)})
    rule = (rule or ExclusionRule()).changed(**rule_changes)
    _check_numbers(sizes, studies, target)
    notes = _check_tests(loaded)
    correlation = settle_correlation(correlation, population)
    people = choose_people(model, parameters, population)
    leans = calibrate_leans(people, loaded, correlation)
    for design in loaded:  # this also compiles the model, before each worker would
        _check_rule(people, leans, design, rule, sizes[-1], from_pilot=population is not None)

    people_per_job = min(PEOPLE_PER_JOB, *map(people_at_once, loaded))
    studies_per_job = max(people_per_job // sizes[-1], 1)
    jobs = []
    for start in range(0, studies, studies_per_job):
        count = min(studies_per_job, studies - start)
        jobs.append((loaded, people, leans, sizes, rule, count, derive_seed(seed, "power", start)))
    results = (runner or Runner()).map("Simulating studies", run_studies, jobs)

    settings = {
        **people.settings(),
        "pilot": describe_pilot(population),
        "correlation": correlation,
        "designs": [design.model_dump() for design in loaded],
        "participants": sizes,
        "studies": studies,
        "exclusion": rule_settings(rule),
        "seed": seed,
        "target": target,
    }
    curves = _power_table(results, sizes, studies)
    return Power(settings, loaded, people.model, curves, _sample_sizes(curves, target), _people_table(results), notes)


def _check_numbers(sizes: Sequence[int], studies: int, target: float) -> None:
    check_study_size(min(sizes, default=0), FEWEST_TESTED)
    check_study_size(max(sizes), FEWEST_TESTED)
    if not (1 <= studies <= MOST_STUDIES and 0 < target < 1):
        raise InputError(f"Give 1 to {MOST_STUDIES:,} studies, and a target between 0 and 1.")


def _check_tests(designs: Sequence[Design]) -> tuple[str, ...]:
    """Refuse designs with nothing to test. Give a note on each planned comparison that cannot be made."""
    comparisons = comparisons_of(designs)
    impossible = [planned for planned in comparisons if not planned.sides]
    notes = tuple(f"“{planned.comparison.name}” cannot be planned for. {planned.note}" for planned in impossible)
    if len(impossible) == len(comparisons) and not any(design.pairs for design in designs):
        advice = notes[0] if notes else "State what you will test under [[comparisons]], as in docs/designs.md."
        raise InputError(f"There is no test to find the power of. {advice}")
    return notes


def _check_rule(
    people: SimulatedPeople, leans: Leans, design: Design, rule: ExclusionRule, largest: int, from_pilot: bool
) -> None:
    """Refuse an accuracy rule that drops too many of the simulated people for the answer to mean anything."""
    count = min(RULE_CHECK_PEOPLE, people_at_once(design)) if rule.min_accuracy else 1
    kept = passes(draw_participants(people, leans, design, count, seed=0), rule).mean()
    threshold = argument("min_accuracy", rule.min_accuracy)
    drops = f"{threshold} drops {1 - kept:.0%} of the simulated people in {design.name}"
    if not from_pilot and 1 - kept > MOST_EXCLUDED:
        raise InputError(
            f"{drops}. With these parameters, {people.model.label} is less accurate than the rule asks, "
            "which says nothing about how many real people it would drop. Fit a pilot with ibre fit, and give its "
            f"folder with {argument('population')}. Or plan with {argument('min_accuracy', 0)}, and add the share "
            "that you expect to lose."
        )
    if kept * largest < FEWEST_TESTED:
        raise InputError(f"{drops}, which leaves too few to test. Lower it, or raise {argument('participants')}.")


def _power_table(results: Sequence[PowerCounts], sizes: Sequence[int], studies: int) -> pd.DataFrame:
    totals = np.sum([result["totals"] for result in results], axis=0)
    rows = []
    for test, (design, item, family, null) in enumerate(results[0]["labels"]):
        for size, (significant, after_holm, effect_sum, effect_count) in zip(sizes, totals[:, test], strict=True):
            ci_low, ci_high = wilson(significant, studies)
            holm_low, holm_high = wilson(after_holm, studies)
            rows.append(
                {
                    "design": design,
                    "item": item,
                    "family": family,
                    "participants": size,
                    "power": significant / studies,
                    "ci_low": ci_low,
                    "ci_high": ci_high,
                    "power_holm": after_holm / studies,
                    "holm_low": holm_low,
                    "holm_high": holm_high,
                    "effect": effect_sum / effect_count if effect_count else np.nan,
                    "null": null,
                }
            )
    return pd.DataFrame(rows)


def _people_table(results: Sequence[PowerCounts]) -> pd.DataFrame:
    by_job = pd.DataFrame([row for result in results for row in result["people"]])
    return pd.DataFrame(by_job.groupby("design", as_index=False, sort=False).mean())


def _sample_sizes(curves: pd.DataFrame, target: float) -> pd.DataFrame:
    rows = []
    for _, curve in curves.groupby(["design", "item", "family"], sort=False):
        sizes = curve["participants"].to_numpy()
        row = dict(curve.iloc[-1][["design", "item", "family", "effect", "null"]])
        row["participants"] = _size_needed(sizes, curve["power"].to_numpy(), target)
        row["participants_holm"] = _size_needed(sizes, curve["power_holm"].to_numpy(), target)
        rows.append(row)
    return pd.DataFrame(rows).astype({"participants": "Int64", "participants_holm": "Int64"})


def _size_needed(sizes: np.ndarray, curve: np.ndarray, target: float) -> int | None:
    """Find the N from which power stays at the target, by interpolating between the sizes tried."""
    too_low = np.flatnonzero(curve < target)
    if not len(too_low):
        return int(sizes[0])
    last = too_low[-1]
    if last == len(sizes) - 1:
        return None
    return int(np.ceil(np.interp(target, curve[last : last + 2], sizes[last : last + 2])))
