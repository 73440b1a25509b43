"""Exclusion on overall accuracy, beside the worst item, against counts made by hand."""

import numpy as np
import pytest
from ibre.analysis.behaviour.exclusions import apply_rule
from ibre.experiment import Dataset, Design, ExclusionRule, InputError, schedule

TRAINING = {
    "name": "training",
    "items": [
        {"cues": "A", "outcome": "flu", "count": 6},
        {"cues": "A", "outcome": "gout", "count": 2},
        {"cues": "B", "outcome": "gout", "count": 2},
    ],
}
RATED_TEST = {"name": "test", "rate": {"outcome": "flu"}, "items": [{"cues": "A"}, {"cues": "B"}]}


def data_of(*phases):
    """Person 1 always gives the likeliest outcome. Person 2 always says flu, and so is right on 8 trials of 10."""
    keys = {"name": "d", "cues": ["A", "B"], "outcomes": ["flu", "gout"], "display": {"kind": "words"}}
    design = Design.model_validate(keys | {"phases": phases})
    trials = schedule(design, participants=2)
    says_gout = (trials["participant"] == "1") & (trials["item"] == "B")
    in_training = trials["phase"] == "training"
    trials["response"] = np.where(in_training, np.where(says_gout, "gout", "flu"), "")
    if design.has_ratings:
        trials["rating"] = np.where(in_training, np.nan, 50)
    return Dataset.from_table(trials, [design])


@pytest.mark.parametrize("phases", [[TRAINING], [TRAINING, RATED_TEST]], ids=["no test", "a rated test"])
@pytest.mark.parametrize(
    ("rule", "reasons"),
    [
        ({"min_overall_accuracy": 0.8}, []),
        ({"min_overall_accuracy": 1}, ["80% correct on the trained items together"]),
        ({"min_overall_accuracy": 0.8, "min_accuracy": 0.8}, ["0% correct on B"]),
    ],
)
def test_overall_accuracy_weighs_each_trial_and_counts_the_likeliest_outcome(phases, rule, reasons):
    _, exclusions = apply_rule(data_of(*phases), ExclusionRule(**rule))
    assert exclusions["reason"].tolist() == reasons


@pytest.mark.parametrize(("phases", "message"), [([TRAINING], "has no test"), ([TRAINING, RATED_TEST], "for ratings")])
def test_accuracy_at_a_test_without_choices_is_refused(phases, message):
    with pytest.raises(InputError, match=message):
        apply_rule(data_of(*phases), ExclusionRule(min_overall_accuracy=0.5, accuracy_on="test"))
