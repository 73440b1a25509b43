"""Power curves: many simulated studies, each put through the tests and exclusions of `analyse`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import KALISH, Design, Designs, ExclusionRule, InputError, derive_seed, load_designs
from ...experiment.arguments import several
from ...models import Model
from ...models.core.simulation import Parameters, SimulatedPeople
from ..behaviour.exclusions import passes
from ..behaviour.inference import contrast_tests, corrected, item_tests
from ..behaviour.planned import Planned, plan
from ..behaviour.scores import Scores
from ..jobs import Runner
from ..results import Tables
from ..sources import check_rule_changes
from ..statistics import ALPHA, wilson
from .simulated_people import (
    calibrate_leans,
    check_study_size,
    choose_people,
    comparisons_of,
    describe_pilot,
    draw_participants,
    settle_correlation,
)

SIZES = (10, 15, 20, 30, 40, 50, 65, 80, 100)
MOST_EXCLUDED = 0.5
"""Past this share, an accuracy rule tells more about the model's parameters than about a study."""
_PEOPLE_A_JOB = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Power(Tables):
    """Attributes
    ----------
    power : design, item, family, participants, power, ci_low, ci_high, power_holm, holm_low, holm_high, effect, null.
        `participants` is the number run in each design, before exclusions. `item` is a test item or a planned
        comparison, and `effect` is its mean share or mean difference, which is tested against `null`.
    sample_sizes : design, item, family, effect, null, participants, participants_holm: the N for the target power,
        empty where the largest N tried falls short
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
    loaded, sizes = load_designs(designs), sorted(set(map(int, several(participants))))
    rule = (rule or ExclusionRule()).changed(**rule_changes)
    for size in sizes or [0]:
        check_study_size(size, least=2)
    if not (1 <= studies <= 100_000 and 0 < target < 1):
        raise InputError("Give 1 to 100,000 studies, and a target between 0 and 1.")
    notes = _check_tests(loaded)
    correlation = settle_correlation(correlation, population)
    people = choose_people(model, parameters, population)
    leans = calibrate_leans(people, loaded, correlation)
    for design in loaded:  # this also compiles the model, before the workers each would
        _check_rule(people, leans, design, rule, sizes[-1], population is not None)
    settings = people.settings() | {
        "pilot": describe_pilot(population),
        "correlation": correlation,
        "designs": [design.model_dump() for design in loaded],
        "participants": sizes,
        "studies": studies,
        "exclusion": rule.model_dump(),
        "seed": seed,
    }
    batch = max(_PEOPLE_A_JOB // sizes[-1], 1)
    jobs = [
        (loaded, people, leans, sizes, rule, min(batch, studies - start), derive_seed(seed, "power", start))
        for start in range(0, studies, batch)
    ]
    results = (runner or Runner()).map("Simulating studies", _run_studies, jobs)
    totals = np.sum([each["totals"] for each in results], axis=0)  # sizes x tests x (plain, Holm, effect, count)
    rows = [
        (
            *label,
            size,
            plain / studies,
            *wilson(plain, studies),
            holm / studies,
            *wilson(holm, studies),
            effect / count if count else np.nan,
        )
        for label, curve in zip(results[0]["labels"], totals.transpose(1, 0, 2), strict=True)
        for size, (plain, holm, effect, count) in zip(sizes, curve, strict=True)
    ]
    columns = "design item family null participants power ci_low ci_high power_holm holm_low holm_high effect"
    table = pd.DataFrame(rows, columns=columns.split())
    table["null"] = table.pop("null")
    drawn = pd.DataFrame([row for each in results for row in each["people"]])
    about = pd.DataFrame(drawn.groupby("design", as_index=False, sort=False).mean())
    return Power(settings | {"target": target}, loaded, people.model, table, _sample_sizes(table, target), about, notes)


def _check_tests(designs: Sequence[Design]) -> tuple[str, ...]:
    planned = comparisons_of(designs)
    notes = tuple(f"“{each.comparison.name}” cannot be planned for. {each.note}" for each in planned if not each.sides)
    if len(notes) == len(planned) and not any(design.pairs for design in designs):
        advice = notes[0] if notes else "State what you will test under [[comparisons]], as in docs/designs.md."
        raise InputError(f"There is no test to find the power of. {advice}")
    return notes


def _check_rule(
    people: SimulatedPeople, leans: dict, design: Design, rule: ExclusionRule, largest: int, fitted: bool
) -> None:
    kept = passes(draw_participants(people, leans, design, 256 if rule.min_accuracy else 1, 0), rule).mean()
    drops = f"--min-accuracy {rule.min_accuracy:g} drops {1 - kept:.0%} of the simulated people in {design.name}"
    if not fitted and 1 - kept > MOST_EXCLUDED:
        raise InputError(
            f"{drops}. With these parameters, {people.model.label} is less accurate than the rule asks, "
            "which says nothing about how many real people it would drop. Fit a pilot with ibre fit, and give its "
            "folder with --population. Or plan with --min-accuracy 0, and add the share that you expect to lose."
        )
    if kept * largest < 2:
        raise InputError(f"{drops}, which leaves too few to test. Lower it, or raise --participants.")


def _run_studies(
    designs: Sequence[Design],
    people: SimulatedPeople,
    leans: dict,
    sizes: Sequence[int],
    rule: ExclusionRule,
    studies: int,
    seed: int,
) -> dict[str, Any]:
    samples = [draw_participants(people, leans, design, studies * sizes[-1], seed) for design in designs]
    pools = [(Scores.of(sample, rule), passes(sample, rule)) for sample in samples]
    planned, outcomes, tests = [each for each in plan(samples) if each.sides], [], []
    for first in range(0, studies * sizes[-1], sizes[-1]):
        for size in sizes:
            run = {scores.name: first + np.flatnonzero(kept[first : first + size]) for scores, kept in pools}
            groups = [replace(scores, counts=scores.counts[run[scores.name]]) for scores, _ in pools]
            tests = [each.tested(rule.missing == "keep", run) for each in planned]
            tests += item_tests(groups) + contrast_tests(groups)
            p, effect = np.array([(each.test.p, each.test.mean) for each in tests]).T
            outcomes.append([p < ALPHA, corrected(tests) < ALPHA, np.nan_to_num(effect), np.isfinite(effect)])
    totals = np.reshape(outcomes, (studies, len(sizes), 4, len(tests))).sum(axis=0).transpose(0, 2, 1)
    return {
        "labels": [(each.design, each.item, each.family, each.null) for each in tests],
        "totals": totals.tolist(),
        "people": [
            {"design": scores.name, "correlation": _correlation(scores, planned), "excluded": 1 - kept.mean()}
            for scores, kept in pools
        ],
    }


def observed_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Between two of a person's responses. Each side's counts are people x scores, and scores are pooled."""
    n = first + second
    pairs = (n * (n - 1)).sum(axis=0)
    mean, both = ((second * (other - 1)).sum(axis=0)[pairs > 0] / pairs[pairs > 0] for other in (n, second))
    variance = (mean * (1 - mean)).sum()
    return float((both - mean**2).sum() / variance) if variance else np.nan


def _correlation(scores: Scores, planned: Sequence[Planned]) -> float:
    """On the conflict items, or else on the sides of the planned comparisons."""
    if conflict := scores.structure.of_kind("conflict"):
        return observed_correlation(*np.moveaxis(scores.sides()[:, conflict], 2, 0))
    sides = [(side.choice, side.against) for each in planned for side in each.sides if side.condition == scores.name]
    return observed_correlation(*np.transpose(sides, (1, 2, 0))) if sides else np.nan


def _sample_sizes(table: pd.DataFrame, target: float) -> pd.DataFrame:
    rows = [
        {
            **curve.iloc[-1][["design", "item", "family", "effect", "null"]],
            "participants": needed(curve["participants"].to_numpy(), curve["power"].to_numpy(), target),
            "participants_holm": needed(curve["participants"].to_numpy(), curve["power_holm"].to_numpy(), target),
        }
        for _, curve in table.groupby(["design", "item", "family"], sort=False)
    ]
    return pd.DataFrame(rows).astype({"participants": "Int64", "participants_holm": "Int64"})


def needed(sizes: np.ndarray, curve: np.ndarray, target: float) -> int | None:
    """The N from which power stays at the target, interpolated between the sizes tried."""
    short = np.flatnonzero(curve < target)
    if not len(short):
        return int(sizes[0])
    last = short[-1]
    if last == len(sizes) - 1:
        return None
    return int(np.ceil(np.interp(target, curve[last : last + 2], sizes[last : last + 2])))
