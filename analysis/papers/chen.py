"""Chen, Don and Livesey (2023): their Figures 1 to 4 and highlighting, simulated with the novelty model.

Each simulated participant has parameters drawn from the ranges in the paper's Table 3. The paper calls the shared
cue A, the common predictor B and the rare predictor C. In our designs they are I, PC and PR.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...experiment import ROLES, Design, Sample, derive_seed, draw_sample, load_design
from ...models import CHEN_RANGES, get_model
from ...models.core.simulation import draw_parameters
from ..behaviour.inference import NO_PREFERENCE
from ..statistics import one_sample
from .claims import Claim, judge

PAPER = "Chen et al. (2023)"
PARTICIPANTS = 1000
EARLY_BLOCKS = 5
"""The blocks of common trials alone with which highlighting starts. The paper gives no count."""
HIGHLIGHTING = "chen2023-highlighting"
"""The name of the paper's highlighting design. It is made here, and is not a built-in one."""
MODEST_PREFERENCE = 0.7


class ChoiceShare(NamedTuple):
    """On one type of item, the probability of the role `choice`, as a share of itself and the roles `against` it."""

    item: str
    choice: str
    against: tuple[str, ...]


def _rare_share(item: str) -> ChoiceShare:
    return ChoiceShare(item, choice="R", against=("C",))


def _accuracy(item: str, correct: str) -> ChoiceShare:
    return ChoiceShare(item, choice=correct, against=tuple(role for role in ROLES if role != correct))


class PaperFigure(NamedTuple):
    """A figure to simulate. It has a design, the measures that it shows by name, and a label for their axis."""

    design: str
    measures: Mapping[str, ChoiceShare]
    axis_label: str = "Rare share"


FIGURES = {
    "Figure 1": PaperFigure(
        "chen2023-ibre",
        {"A": _rare_share("I"), "BC": _rare_share("PC+PR"), "ABC": _rare_share("I+PC+PR")},
    ),
    "Figure 2": PaperFigure(
        "chen2023-ibre",
        {"B": _accuracy("PC", correct="C"), "C": _accuracy("PR", correct="R")},
        axis_label="Accuracy",
    ),
    "Figure 3": PaperFigure(
        "chen2023-unique-cue",
        {"shared": _rare_share("PC+PR shared"), "unique": _rare_share("PC+PR unique")},
    ),
    "Figure 4": PaperFigure(
        "chen2023-transfer",
        {
            "summation common": ChoiceShare("summation common", choice="C", against=("R",)),
            "summation rare": _rare_share("summation rare"),
            "negation": _rare_share("negation"),
        },
        axis_label="Accuracy, or rare share",
    ),
    "Highlighting": PaperFigure(
        HIGHLIGHTING,
        {"early A": _rare_share("I"), "early BC": _rare_share("PC+PR")},
    ),
    "Kruschke’s (2009) design": PaperFigure(
        "kruschke2009-highlighting",
        {"I": _rare_share("I"), "PE+PL": _rare_share("PE+PL")},
    ),
}


class _OrdinalClaim(NamedTuple):
    """The claim that one measure is higher than another. Where one is left out, `NO_PREFERENCE` takes its place."""

    claim: str
    published: str
    higher: str | None = None
    lower: str | None = None


_ORDINAL_CLAIMS = {
    "figure-1/A": _OrdinalClaim("Figure 1: A leads to the common outcome", "rare share below .5", lower="A"),
    "figure-1/BC": _OrdinalClaim("Figure 1: BC leads to the rare outcome", "rare share above .5", higher="BC"),
    "figure-2": _OrdinalClaim("Figure 2: B is more accurate than C", "B above C", higher="B", lower="C"),
    "figure-4/summation": _OrdinalClaim(
        "Figure 4: summation favours former rare predictors",
        "rare above common",
        higher="summation rare",
        lower="summation common",
    ),
    "figure-4/negation": _OrdinalClaim(
        "Figure 4: negation favours former rare predictors", "rare share above .5", higher="negation"
    ),
    "highlighting/A": _OrdinalClaim(
        "Highlighting: A leads to the early outcome", "late share below .5", lower="early A"
    ),
    "highlighting/BC": _OrdinalClaim(
        "Highlighting: BC leads to the late outcome", "late share above .5", higher="early BC"
    ),
}


def simulate_figures(seed: int) -> pd.DataFrame:
    """Simulate every figure. The values come from each participant's probabilities, and not from sampled responses.

    Returns
    -------
    A table with the columns figure, measure, participant and value.
    """
    model = get_model("novelty")
    participants = range(1, PARTICIPANTS + 1)
    tables = []
    for name, figure in FIGURES.items():
        design_seed = derive_seed(seed, figure.design)
        sample = draw_sample(_design(figure.design), PARTICIPANTS, design_seed)
        parameters = draw_parameters(model, CHEN_RANGES, PARTICIPANTS, design_seed)
        probabilities = model.probabilities(sample, parameters)
        for measure, share in figure.measures.items():
            values = _share_by_participant(sample, probabilities, share)
            columns = {"figure": name, "measure": measure, "participant": participants, "value": values}
            tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _design(name: str) -> Design:
    """Load a design. The paper's highlighting is the design of its Table 1, after a phase of common trials alone."""
    if name != HIGHLIGHTING:
        return load_design(name)
    design = load_design("chen2023-ibre")
    phases = design.model_dump()["phases"]
    common_outcomes = {pair.common for pair in design.pairs}
    common_items = [item for item in phases[0]["items"] if item["outcome"] in common_outcomes]
    early_phase = {"name": "early", "blocks": EARLY_BLOCKS, "items": common_items}
    return design.changed(name=name, phases=[early_phase, *phases])


def _share_by_participant(sample: Sample, probabilities: np.ndarray, share: ChoiceShare) -> np.ndarray:
    """Compute a share on each trial of its item, and then take each participant's mean."""
    structure = sample.structure
    slots = sample.slots.ravel()
    is_item = structure.type[slots] == structure.type_names.index(share.item)
    role_of_outcome = structure.role[slots[is_item], :-1]  # the last column is for no response

    def probability_of(role: str) -> np.ndarray:
        return (probabilities[is_item] * (role_of_outcome == ROLES.index(role))).sum(axis=1)

    total = sum(probability_of(role) for role in (share.choice, *share.against))
    by_trial = probability_of(share.choice) / total
    return by_trial.reshape(PARTICIPANTS, -1).mean(axis=1)


def claims(simulated: pd.DataFrame) -> list[Claim]:
    """Judge the paper's claims on the table that `simulate_figures` gives."""
    values = {str(measure): rows.to_numpy() for measure, rows in simulated.groupby("measure")["value"]}
    found = [_judge_ordinal(key, ordinal, values) for key, ordinal in _ORDINAL_CLAIMS.items()]
    found.append(_modest_effect_claim(values["BC"]))
    found.append(_consistency_claim(values))
    found.append(_shared_cue_claim(values["shared"], values["unique"]))
    return sorted(found, key=lambda claim: claim.key)


def _reliably_positive(differences: np.ndarray) -> bool:
    """Say whether the whole 95% interval of the mean lies above zero."""
    return one_sample(differences, null=0).low > 0


def _judge_ordinal(key: str, ordinal: _OrdinalClaim, values: Mapping[str, np.ndarray]) -> Claim:
    higher = values[ordinal.higher] if ordinal.higher else NO_PREFERENCE
    lower = values[ordinal.lower] if ordinal.lower else NO_PREFERENCE
    means = [f"{values[measure].mean():.2f}" for measure in (ordinal.higher, ordinal.lower) if measure]
    return Claim(
        key,
        ordinal.claim,
        ordinal.published,
        ours=" against ".join(means),
        verdict=judge(_reliably_positive(np.subtract(higher, lower))),
        rule="the 95% interval lies on that side",
    )


def _modest_effect_claim(rare_shares: np.ndarray) -> Claim:
    is_modest = (rare_shares >= NO_PREFERENCE) & (rare_shares <= MODEST_PREFERENCE)
    proportion = is_modest.mean()
    return Claim(
        "figure-1/modest",
        "Figure 1: the BC share is often between .5 and .7",
        published="often",
        ours=f"{proportion:.0%} of participants",
        verdict=judge(fully=proportion >= 1 / 2, partly=proportion >= 1 / 4),
        rule="half; partly a quarter",
    )


def _consistency_claim(values: Mapping[str, np.ndarray]) -> Claim:
    """Judge consistency by the size of the majority, whether it prefers the rare outcome or the common one."""
    majorities = {}
    for measure in ("A", "BC", "ABC"):
        preferring_rare = (values[measure] > NO_PREFERENCE).mean()
        majorities[measure] = max(preferring_rare, 1 - preferring_rare)
    is_less_consistent = [majorities["ABC"] < majorities[other] for other in ("A", "BC")]
    majority_text = ", ".join(f"{measure} {majority:.0%}" for measure, majority in majorities.items())
    return Claim(
        "figure-1/consistency",
        "Figure 1: ABC is less consistent than A and BC",
        published="less consistent",
        ours=f"mean {values['ABC'].mean():.2f}; on the majority’s side: {majority_text}",
        verdict=judge(fully=all(is_less_consistent), partly=any(is_less_consistent)),
        rule="fewer agree than on both; partly than on one",
    )


def _shared_cue_claim(shared: np.ndarray, unique: np.ndarray) -> Claim:
    effect_is_smaller = _reliably_positive(shared - unique)
    effect_remains = _reliably_positive(unique - NO_PREFERENCE)
    return Claim(
        "figure-3",
        "Figure 3: the effect needs the shared cue",
        published="unique cues: common, or no preference",
        ours=f"shared {shared.mean():.2f}, unique {unique.mean():.2f}",
        verdict=judge(fully=effect_is_smaller and not effect_remains, partly=effect_is_smaller),
        rule="unique is below shared and not above .5; partly if only the first",
    )
