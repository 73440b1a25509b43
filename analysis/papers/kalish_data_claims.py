"""Kalish's (2001) claims about his stimuli and his participants' choices. None of them involves a model."""

from collections.abc import Iterator

import pandas as pd

from ...experiment import KALISH, draw_sample, load_design
from ..behaviour.analysis import analyse
from ..published.printed_results import PREFIX, printed_tests
from ..report.apa import Row
from .claims import Claim, judge, numerical_claim
from .kalish import DATA_SET

EXPERIMENT_3 = KALISH[2]
SIMULATED_PARTICIPANTS = 500
TRAINING_TRIALS = 200
TALL_BARS = 2
SHORT_BARS = 4
"""A training trial shows six bars. Those of the item's two cues are meant to be tall, and the others short."""
CHI_SQUARE_TOLERANCE = 0.01


def stimulus_claims(seed: int) -> Iterator[Claim]:
    """Judge how often the heights overlap in Experiment 3, so that a short bar is higher than a tall one."""
    sample = draw_sample(load_design(EXPERIMENT_3), SIMULATED_PARTICIPANTS, seed)
    assert sample.heights is not None
    is_training = sample.structure.is_training[sample.slots]
    heights = sample.heights[is_training]
    is_tall = sample.structure.present[sample.slots[is_training]]
    short = heights[~is_tall].reshape(-1, SHORT_BARS, 1)
    tall = heights[is_tall].reshape(-1, 1, TALL_BARS)
    short_is_higher = short > tall  # trials x short bars x tall bars

    yield numerical_claim(
        "overlap/bars",
        "Experiment 3: chance that a short bar tops a tall one, %",
        published=10,
        ours=100 * short_is_higher.mean(),
        within=1,
        partly_within=3,
    )
    yield numerical_claim(
        "overlap/trials",
        f"Experiment 3: trials in {TRAINING_TRIALS} on which one does",
        published=40,
        ours=TRAINING_TRIALS * short_is_higher.any(axis=(1, 2)).mean(),
        within=4,
        partly_within=10,
    )


def chi_square_claims() -> Iterator[Claim]:
    """Judge his chi-square tests against ours on the counts that he printed."""
    ours = analyse(PREFIX + DATA_SET).chi_square
    yield from _single_item_claims(ours)
    yield from _between_experiment_claims(ours)


def _single_item_claims(ours: pd.DataFrame) -> Iterator[Claim]:
    both = printed_tests().merge(ours, on=["design", "item", "n"], suffixes=("_printed", "_ours"))
    for row in both.to_dict("records"):
        experiment = KALISH.index(row["design"]) + 1
        yield numerical_claim(
            f"chi-square/{row['design']}/{row['item']}",
            f"Experiment {experiment}, {row['item']}: χ²(1, N = {row['n']})",
            published=row["chi2_printed"],
            ours=row["chi2_ours"],
            within=CHI_SQUARE_TOLERANCE,
            places=3,
        )


def _between_experiment_claims(ours: pd.DataFrame) -> Iterator[Claim]:
    tests = ours.set_index("design")
    overall = tests.loc["between all"]
    third = tests.loc[f"{EXPERIMENT_3} vs the others"]
    yield _between_claim("between/all", "Between the experiments", printed=14.92, ours=overall)
    yield _between_claim("between/third", "Experiment 3 against 1 and 2", printed=14.91, ours=third)

    part = third["chi2"] / overall["chi2"]
    yield Claim(
        "between/part",
        "Experiment 3’s part of that difference",
        published="over 99%",
        ours=f"{part:.1%}",
        verdict=judge(part > 0.99),
        rule="over 99%",
    )


def _between_claim(key: str, claim: str, printed: float, ours: Row) -> Claim:
    return Claim(
        key,
        claim,
        published=f"χ²(1, N = 313) = {printed}",
        ours=f"χ²({ours['df']}, N = {ours['n']}) = {ours['chi2']:.2f}",
        verdict=judge(fully=abs(ours["chi2"] - printed) <= CHI_SQUARE_TOLERANCE, partly=ours["p"] < 0.01),
        rule=f"within {CHI_SQUARE_TOLERANCE}; partly if p < .01 as printed",
    )
