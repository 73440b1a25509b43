"""Personal leans: they make a person's responses alike, and leave every test's mean where the model put it."""

import numpy as np
import pandas as pd
import pytest
from ibre.analysis import Runner, power
from ibre.analysis.planning.simulated_people import calibrate_leans, draw_participants
from ibre.experiment import load_design
from ibre.models import Learner, Parameter
from ibre.models.core.simulation import GivenParameters

PEOPLE = 4000


class Guesser(Learner):
    """Chooses every outcome equally often, so every true share of one outcome against another is a half."""

    name = "guesser"
    parameters = (Parameter("unused", 0, 1, 0.5),)
    bounded = ()

    def respond(self, trial):
        return (0 * trial.base_rates + 1) / len(trial.base_rates)


def guessed(design, correlation=0.33):
    people = GivenParameters(Guesser())
    leans = calibrate_leans(people, [design], correlation)
    return draw_participants(people, leans, design, PEOPLE, seed=0).table()


def choices(trials, item, choice, against):
    """Give people x showings, with 1 for `choice`, 0 for `against` and NaN for any other outcome."""
    responses = trials.loc[(trials["phase"] == "test") & (trials["item"] == item), "response"]
    return responses.astype(object).map({choice: 1.0, against: 0.0}).to_numpy().reshape(PEOPLE, -1)


def mean_share(chosen):
    """Give the mean of people's shares, as `analyse` tests it."""
    with_a_score = chosen[np.isfinite(chosen).any(axis=1)]
    return np.nanmean(with_a_score, axis=1).mean()


def correlation_between(first, second):
    """Correlate one person's responses, over every two different showings."""
    showings = range(first.shape[1])
    pairs = np.concatenate([np.c_[first[:, i], second[:, j]] for i in showings for j in showings if i != j])
    return np.corrcoef(pairs[np.isfinite(pairs).all(axis=1)].T)[0, 1]


def without_pairs(outcome_count, rivals):
    """One cue for each outcome, and a comparison of o0 against each of the `rivals` on one item."""
    outcomes = [f"o{number}" for number in range(outcome_count)]
    cues = [f"c{number}" for number in range(outcome_count)]
    taught = [{"cues": cue, "outcome": outcome} for cue, outcome in zip(cues, outcomes, strict=True)]
    return load_design("ibre-basic").changed(
        cues=cues,
        outcomes=outcomes,
        pairs=[],
        phases=[{"name": "training", "items": taught}, {"name": "test", "items": [{"cues": "c0+c1", "count": 20}]}],
        comparisons=[{"name": rival, "item": "c0+c1", "choice": "o0", "against": rival} for rival in rivals],
    )


def two_sets(test_items, comparisons=()):
    taught = [("A+B", "c1", 3), ("A+C", "r1", 1), ("D+E", "c2", 3), ("D+F", "r2", 1)]
    training = [{"cues": cues, "outcome": outcome, "count": count} for cues, outcome, count in taught]
    return load_design("ibre-basic").changed(
        cues=list("ABCDEF"),
        outcomes=["c1", "r1", "c2", "r2"],
        pairs=[{"common": "c1", "rare": "r1"}, {"common": "c2", "rare": "r2"}],
        phases=[{"name": "training", "items": training}, {"name": "test", "blocks": 8, "items": test_items}],
        comparisons=comparisons,
    )


@pytest.mark.parametrize(
    ("outcome_count", "rivals"), [(3, ["o1"]), (20, ["o1"]), (4, ["o1", "o2"])], ids=["3", "20", "overlapping"]
)
def test_a_lean_keeps_a_comparisons_mean_among_many_outcomes(outcome_count, rivals):
    trials = guessed(without_pairs(outcome_count, rivals))
    for rival in rivals:
        chosen = choices(trials, "c0+c1", "o0", rival)
        assert mean_share(chosen) == pytest.approx(0.5, abs=0.02)
        assert correlation_between(chosen, chosen) == pytest.approx(0.33, abs=0.05)


def test_a_comparison_that_overlaps_an_items_own_test_biases_neither():
    comparison = {"name": "its own set", "item": "B+C", "choice": "r1", "against": "r2"}
    trials = guessed(two_sets([{"cues": "B+C"}], [comparison]))
    for rival in ("c1", "r2"):
        chosen = choices(trials, "B+C", "r1", rival)
        assert mean_share(chosen) == pytest.approx(0.5, abs=0.02)
        assert correlation_between(chosen, chosen) == pytest.approx(0.33, abs=0.05)


TWO_TYPES = [{"cues": "B+C", "type": "first"}, {"cues": "E+F", "type": "second"}]
ONE_TYPE = [{"cues": "B+C", "type": "conflict"}, {"cues": "E+F", "type": "conflict"}]
POOLED = {"name": "pooled", "item": "conflict", "choice": "R", "against": "C"}
WITHIN = {"name": "within", "item": "first", "choice": "R", "against": "C", "versus": {"item": "second"}}


@pytest.mark.parametrize(
    ("items", "comparisons"),
    [(TWO_TYPES, []), (TWO_TYPES, [WITHIN]), (ONE_TYPE, []), (ONE_TYPE, [POOLED])],
    ids=["two types", "contrasted", "one type", "pooled"],
)
def test_two_sets_correlate_about_half_as_much_as_repeats_of_one_item(items, comparisons):
    trials = guessed(two_sets(items, comparisons))
    first = choices(trials, "B+C", "r1", "c1")
    second = choices(trials, "E+F", "r2", "c2")
    assert correlation_between(first, first) == pytest.approx(0.33, abs=0.04)
    assert correlation_between(first, second) == pytest.approx(0.33 / 2, abs=0.03)


def test_a_lean_does_not_cancel_in_a_contrast_of_two_conflict_items():
    def spread_of_differences(correlation):
        trials = guessed(two_sets(TWO_TYPES, [WITHIN]), correlation)
        first = pd.DataFrame(choices(trials, "B+C", "r1", "c1")).mean(axis=1)
        second = pd.DataFrame(choices(trials, "E+F", "r2", "c2")).mean(axis=1)
        return (first - second).std()

    assert spread_of_differences(0) < spread_of_differences(0.33) < spread_of_differences(0.6)


def test_power_reports_the_correlation_between_repeats_of_one_item():
    result = power([two_sets(ONE_TYPE)], Guesser(), [100], studies=20, runner=Runner(workers=1))
    assert result.people["correlation"].item() == pytest.approx(0.33, abs=0.03)
