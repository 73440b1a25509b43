"""A fit's posterior predictive checks, on the items of a design's planned comparisons."""

from dataclasses import replace

import numpy as np
import pytest
from ibre.analysis import fit
from ibre.analysis.fitting.model_checks import check_fits
from ibre.analysis.report.page import report_of
from ibre.experiment import draw_sample, load_design
from ibre.models.core.population import Population
from toys import FAIR, HERE

PEOPLE = 16
REPEATS = 8
COIN_TOSSERS = Population.alike(FAIR, {"chance": 0.5})


def study_with(choices_of_y):
    """Make people who give each item its two outcomes equally often, except for so many choices of Y on B+D in all."""
    sample = draw_sample(load_design("error-or-novelty"), PEOPLE, 0)
    structure = sample.structure
    responses = np.full(sample.slots.shape, -1)
    for slot in np.unique(sample.slots):
        outcomes = np.flatnonzero(structure.offered[slot])
        trials = sample.slots == slot
        responses[trials] = np.resize(outcomes, trials.sum())
    is_deciding = np.array(structure.items)[sample.slots] == "B+D"
    is_y = np.random.default_rng(0).permutation(PEOPLE * REPEATS) < choices_of_y
    responses[is_deciding] = np.where(is_y, sample.design.outcomes.index("Y"), sample.design.outcomes.index("X"))
    return replace(sample, responses=responses)


# Of 128 tosses, the share has an SD of .044. So 72 is 1.4 SDs from a half, and 81 is 3.0. The limit is 2.5 SDs for
# two checks, and would be 3.4 for all 76.
@pytest.mark.parametrize(("choices_of_y", "is_missed"), [(72, False), (81, True)])
def test_a_planned_item_is_corrected_apart_from_the_other_checks(choices_of_y, is_missed):
    checks, _ = check_fits([COIN_TOSSERS], [study_with(choices_of_y)], 0, False, HERE)
    planned = checks.loc[checks["planned"]]
    assert list(planned["check"]) == ["mean", "mean"]
    assert planned.set_index("item")["misfit"].to_dict() == {"B+D": is_missed, "PC+PR": False}


def test_the_report_names_the_model_that_misses_a_planned_item():
    result = fit(study_with(128).table(), "rescorla-wagner", likelihood="all-trials", quick=True, runner=HERE)
    findings = " ".join(report_of(result).findings)
    assert "reliably misses the mean share of Y responses on B+D (.5" in findings
