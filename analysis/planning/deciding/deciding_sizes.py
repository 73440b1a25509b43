"""How many participants the deciding comparison and the control need. The answers come from `power`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ....experiment import Design
from ....models.core.simulation import SimulatedPeople
from ...jobs import Runner
from ...statistics import ALPHA
from ..power import power
from .contenders import NEITHER, PILOT, Contender
from .outline_designs import CONTROL, DECIDING

TARGETS = {DECIDING: 0.95, CONTROL: 0.8}
"""The power to plan for. The deciding comparison gets more, as nobody knows which family's effect there will be."""
STUDIES = {DECIDING: 600, CONTROL: 200}
LEAST_CONTROL_EFFECT = 0.25
"""A model with a smaller d on the control hardly shows the standard effect, so no N is sought for it."""
FEWEST_PARTICIPANTS = 6
SIZE_FACTORS = (0.6, 0.8, 1, 1.25, 1.6)
"""The sizes that are tried are these multiples of a rough guess."""
PILOT_SIZE_FACTORS = (*SIZE_FACTORS, 2.2, 3)
SMALL_SAMPLE_ALLOWANCE = 3
"""A t test needs about this many more participants than a z test."""
PLANNED_COMPARISONS = 2


def sizes_table(
    design: Design, contenders: Sequence[Contender], effects: pd.DataFrame, seed: int, runner: Runner
) -> pd.DataFrame:
    """Find the N for the people who need the most, after Holm's correction for the two planned comparisons.

    For the deciding comparison, those are each model's population with the smallest d, and any pilot. For the
    control, they are the main population of the model in which the standard effect is weakest.
    """
    d_of = {(row["effect"], row["model"], row["population"]): row["d"] for row in effects.to_dict("records")}
    cases = []
    controls = []
    for contender in contenders:
        if contender.side == NEITHER:
            continue
        label = contender.model.label
        deciding = {name: contender.side * d_of[DECIDING, label, name] for name in contender.people}
        smallest = min(deciding.values())
        for name, d in deciding.items():
            if d == smallest or name == PILOT:
                cases.append((DECIDING, contender, name, d))
        control_d = d_of[CONTROL, label, contender.main_population]
        if control_d >= LEAST_CONTROL_EFFECT:
            controls.append((CONTROL, contender, contender.main_population, control_d))
    if controls:
        cases.append(min(controls, key=lambda case: case[-1]))

    rows: list[dict[str, Any]] = []
    for comparison, contender, name, d in cases:
        factors = PILOT_SIZE_FACTORS if name == PILOT else SIZE_FACTORS
        sizes = _sizes_to_try(d, TARGETS[comparison], factors)
        needed = _participants(design, contender.people[name], comparison, sizes, seed, runner)
        labels = {"comparison": comparison, "model": contender.model.label, "population": name}
        rows.append(labels | {"power": TARGETS[comparison], "participants": needed, "most_tried": sizes[-1]})
    return pd.DataFrame(rows).astype({"participants": "Int64"})


def _sizes_to_try(d: float, target: float, factors: Sequence[float]) -> list[int]:
    z = special.ndtri(1 - ALPHA / 2 / PLANNED_COMPARISONS) + special.ndtri(target)
    guess = (z / d) ** 2 + SMALL_SAMPLE_ALLOWANCE
    return sorted({max(math.ceil(guess * factor), FEWEST_PARTICIPANTS) for factor in factors})


def _participants(
    design: Design, people: SimulatedPeople, comparison: str, sizes: list[int], seed: int, runner: Runner
) -> float:
    """Give the N that reaches the comparison's target, or NaN if none of the `sizes` does."""
    target = TARGETS[comparison]
    result = power(
        design, people, sizes, correlation=0, studies=STUDIES[comparison], target=target, seed=seed, runner=runner
    )
    needed = result.sample_sizes.set_index("item").loc[comparison, "participants_holm"]
    return np.nan if pd.isna(needed) else float(needed)


def recommended_size(sizes: pd.DataFrame, comparison: str) -> int | None:
    """Give the largest N that a comparison needs in `sizes_table`, or None if it has none or any is missing."""
    needed = [row["participants"] for row in sizes.to_dict("records") if row["comparison"] == comparison]
    if not needed or any(pd.isna(size) for size in needed):
        return None
    return int(max(needed))
