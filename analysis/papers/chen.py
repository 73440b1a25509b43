"""Chen, Don and Livesey (2023): Figures 1-4 and highlighting, from participants drawn as in their Table 3."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from ...experiment import ROLES, Design, derive_seed, draw_sample, load_design
from ...models import CHEN_RANGES, get_model
from ...models.core.simulation import draw_parameters
from ..statistics import one_sample
from .claims import Claim, judge

PAPER = "Chen et al. (2023)"
PARTICIPANTS = 1000
EARLY_BLOCKS = 5
"""Of common trials alone, for highlighting. The paper gives no count."""
HIGHLIGHTING = "chen2023-highlighting"
RARE_SHARE, COMMON_SHARE = ("R", "C"), ("C", "R")
MEASURES = {
    "Figure 1": (
        "chen2023-ibre",
        {"A": ("I", RARE_SHARE), "BC": ("PC+PR", RARE_SHARE), "ABC": ("I+PC+PR", RARE_SHARE)},
    ),
    "Figure 2": ("chen2023-ibre", {"B": ("PC", ("C", *ROLES[1:])), "C": ("PR", ("R", "C", *ROLES[2:]))}),
    "Figure 3": (
        "chen2023-unique-cue",
        {"shared": ("PC+PR shared", RARE_SHARE), "unique": ("PC+PR unique", RARE_SHARE)},
    ),
    "Figure 4": (
        "chen2023-transfer",
        {
            "summation common": ("summation common", COMMON_SHARE),
            "summation rare": ("summation rare", RARE_SHARE),
            "negation": ("negation", RARE_SHARE),
        },
    ),
    "Highlighting": (HIGHLIGHTING, {"early A": ("I", RARE_SHARE), "early BC": ("PC+PR", RARE_SHARE)}),
    "Kruschke’s (2009) design": ("kruschke2009-highlighting", {"I": ("I", RARE_SHARE), "PE+PL": ("PE+PL", RARE_SHARE)}),
}
"""Each measure's item type and roles. Its value on a trial is the first role's part of them all."""
ORDERED = {
    "figure-1/A": ("Figure 1: A leads to the common outcome", "rare share below .5", "", "A"),
    "figure-1/BC": ("Figure 1: BC leads to the rare outcome", "rare share above .5", "BC", ""),
    "figure-2": ("Figure 2: B is more accurate than C", "B above C", "B", "C"),
    "figure-4/summation": (
        "Figure 4: summation favours former rare predictors",
        "rare above common",
        "summation rare",
        "summation common",
    ),
    "figure-4/negation": ("Figure 4: negation favours former rare predictors", "rare share above .5", "negation", ""),
    "highlighting/A": ("Highlighting: A leads to the early outcome", "late share below .5", "", "early A"),
    "highlighting/BC": ("Highlighting: BC leads to the late outcome", "late share above .5", "early BC", ""),
}
"""Claims that one measure is above another, with what the paper says. No measure stands for one half."""


def _design(name: str) -> Design:
    """The paper's highlighting is its Table 1, after a phase of common trials alone."""
    if name != HIGHLIGHTING:
        return load_design(name)
    design = load_design("chen2023-ibre")
    phases, common = design.model_dump()["phases"], {pair.common for pair in design.pairs}
    early = [item for item in phases[0]["items"] if item["outcome"] in common]
    return design.changed(name=name, phases=[{"name": "early", "blocks": EARLY_BLOCKS, "items": early}, *phases])


def simulate_figures(seed: int) -> pd.DataFrame:
    """Each simulated person's probabilities, not sampled responses. Columns: figure, measure, participant, value."""
    model, parts = get_model("novelty"), []
    for figure, (name, measures) in MEASURES.items():
        own = derive_seed(seed, name)
        sample = draw_sample(_design(name), PARTICIPANTS, own)
        structure, slots = sample.structure, sample.slots.ravel()
        chances = model.probabilities(sample, draw_parameters(model, CHEN_RANGES, PARTICIPANTS, own))
        for measure, (item, roles) in measures.items():
            trials = structure.type[slots] == structure.type_names.index(item)
            mass = [(chances[trials] * (structure.role[slots[trials], :-1] == ROLES.index(n))).sum(1) for n in roles]
            values = (mass[0] / np.sum(mass, axis=0)).reshape(PARTICIPANTS, -1).mean(axis=1)
            people = {"participant": range(1, PARTICIPANTS + 1), "value": values}
            parts.append(pd.DataFrame({"figure": figure, "measure": measure} | people))
    return pd.concat(parts, ignore_index=True)


def claims(simulated: pd.DataFrame) -> list[Claim]:
    value = {str(measure): rows.to_numpy() for measure, rows in simulated.groupby("measure")["value"]}
    ordered = [_ordered(key, claim, text, *map(value.get, sides)) for key, (claim, text, *sides) in ORDERED.items()]
    return sorted([*ordered, *_spread(value), _unique_cue(value["shared"], value["unique"])], key=lambda each: each.key)


def _exceeds(high: np.ndarray | None, low: np.ndarray | None) -> bool:
    """None stands for one half."""
    return one_sample(np.subtract(0.5 if high is None else high, 0.5 if low is None else low), 0).low > 0


def _ordered(key: str, claim: str, published: str, *sides: np.ndarray | None) -> Claim:
    ours = " against ".join(f"{each.mean():.2f}" for each in sides if each is not None)
    return Claim(key, claim, published, ours, judge(_exceeds(*sides)), "the 95% interval lies on that side")


def _spread(value: Mapping[str, np.ndarray]) -> Iterator[Claim]:
    modest = ((value["BC"] >= 0.5) & (value["BC"] <= 0.7)).mean()
    claim, verdict = "Figure 1: the BC share is often between .5 and .7", judge(modest >= 0.5, modest >= 0.25)
    yield Claim("figure-1/modest", claim, "often", f"{modest:.0%} of participants", verdict, "half; partly a quarter")
    agreeing = {name: max(above := (value[name] > 0.5).mean(), 1 - above) for name in ("A", "BC", "ABC")}
    fewer = [agreeing["ABC"] < agreeing[name] for name in ("A", "BC")]
    yield Claim(
        "figure-1/consistency",
        "Figure 1: ABC is less consistent than A and BC",
        "less consistent",
        f"mean {value['ABC'].mean():.2f}; on the majority’s side: "
        + ", ".join(f"{name} {part:.0%}" for name, part in agreeing.items()),
        judge(all(fewer), any(fewer)),
        "fewer agree than on both; partly than on one",
    )


def _unique_cue(shared: np.ndarray, unique: np.ndarray) -> Claim:
    lowered = _exceeds(shared, unique)
    return Claim(
        "figure-3",
        "Figure 3: the effect needs the shared cue",
        "unique cues: common, or no preference",
        f"shared {shared.mean():.2f}, unique {unique.mean():.2f}",
        judge(lowered and not _exceeds(unique, None), lowered),
        "unique is below shared and not above .5; partly if only the first",
    )
