"""How many participants the deciding comparison and the control need. The answers come from `power`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd
from scipy import special

from ....experiment import Design
from ....models.core.model_titles import in_prose
from ...jobs import Runner
from ...statistics import ALPHA
from ..power import power
from .contenders import PILOT, Contender, in_families
from .outline_designs import CONTROL, DECIDING

TARGETS = {DECIDING: 0.95, CONTROL: 0.8}
"""The power to plan for. The deciding comparison gets more, as nobody knows which family's effect there will be."""
FEWER_CONTROL_STUDIES = 3
"""The control needs larger studies and a less exact N, so it gets this many times fewer studies."""
LEAST_CONTROL_EFFECT = 0.25
"""A model with a smaller d on the control hardly shows the standard effect, so no N is sought for it."""
FEWEST_PARTICIPANTS = 6
SIZE_FACTORS = (0.6, 0.8, 1, 1.25, 1.6)
"""The sizes that are tried are these multiples of a rough guess."""
PILOT_SIZE_FACTORS = (*SIZE_FACTORS, 2.2, 3)
SMALL_SAMPLE_ALLOWANCE = 3
"""A t test needs about this many more participants than a z test."""
PLANNED_COMPARISONS = 2


class _PowerCase(NamedTuple):
    """A comparison whose N is sought, the people under whom it is sought, and their d in the predicted direction."""

    comparison: str
    contender: Contender
    population: str
    d: float


def sizes_table(
    design: Design, contenders: Sequence[Contender], effects: pd.DataFrame, studies: int, seed: int, runner: Runner
) -> pd.DataFrame:
    """Find the N for the people who need the most, after Holm's correction for the two planned comparisons.

    For the deciding comparison, those are each model's population with the smallest d, and any pilot. For the
    control, they are the main population of the model in which the standard effect is weakest.
    """
    rows = []
    for case in _hardest_cases(contenders, effects):
        comparison, contender, name, d = case
        target = TARGETS[comparison]
        sizes = _sizes_to_try(d, target, PILOT_SIZE_FACTORS if name == PILOT else SIZE_FACTORS)
        own_studies = studies if comparison == DECIDING else studies // FEWER_CONTROL_STUDIES
        people = contender.people[name]
        own_runner = _labelled(runner, case)
        result = power(
            design, people, sizes, correlation=0, studies=own_studies, target=target, seed=seed, runner=own_runner
        )
        needed = result.sample_sizes.set_index("item").loc[comparison, "participants_holm"]
        rows.append((comparison, contender.model.label, name, target, needed, sizes[-1]))
    table = pd.DataFrame(rows, columns=["comparison", "model", "population", "power", "participants", "most_tried"])
    return table.astype({"participants": "Int64"})


def _labelled(runner: Runner, case: _PowerCase) -> Runner:
    """Give a runner whose progress says which N is being sought."""

    def progress(name: str, done: int, total: int) -> None:
        model = in_prose(case.contender.model.label)
        runner.progress(f"{name} for “{case.comparison}” under {model} ({case.population})", done, total)

    return replace(runner, progress=progress)


def _hardest_cases(contenders: Sequence[Contender], effects: pd.DataFrame) -> list[_PowerCase]:
    d_of = {(row["effect"], row["model"], row["population"]): row["d"] for row in effects.to_dict("records")}
    cases = []
    controls = []
    for contender in in_families(contenders):
        label = contender.model.label
        deciding = {name: contender.side * d_of[DECIDING, label, name] for name in contender.people}
        smallest = min(deciding.values())
        for name, d in deciding.items():
            if d == smallest or name == PILOT:
                cases.append(_PowerCase(DECIDING, contender, name, d))
        control_d = d_of[CONTROL, label, contender.main_population]
        if control_d >= LEAST_CONTROL_EFFECT:
            controls.append(_PowerCase(CONTROL, contender, contender.main_population, control_d))
    if controls:
        cases.append(min(controls, key=lambda case: case.d))
    return cases


def _sizes_to_try(d: float, target: float, factors: Sequence[float]) -> list[int]:
    z = special.ndtri(1 - ALPHA / 2 / PLANNED_COMPARISONS) + special.ndtri(target)
    guess = (z / d) ** 2 + SMALL_SAMPLE_ALLOWANCE
    return sorted({max(math.ceil(guess * factor), FEWEST_PARTICIPANTS) for factor in factors})


def recommended_size(sizes: pd.DataFrame, comparison: str) -> int | None:
    """Give the largest N that a comparison needs in `sizes_table`, or None if it has none or any is missing."""
    needed = [row["participants"] for row in sizes.to_dict("records") if row["comparison"] == comparison]
    if not needed or any(pd.isna(size) for size in needed):
        return None
    return int(max(needed))
