"""`power` for ANOVAs, differences of differences and ratings, against studies that go through `analyse`."""

import numpy as np
import pytest
from ibre.analysis import analyse, power
from ibre.analysis.planning.simulated_people import draw_participants
from ibre.analysis.report.page import report_of
from ibre.experiment import Dataset, InputError, derive_seed, load_design
from ibre.models import get_model
from ibre.models.core.simulation import GivenParameters
from pandas import concat
from test_planning import HERE

PEOPLE = GivenParameters(get_model("rescorla-wagner"), {})
RATINGS = {
    "name": "ratings",
    "item": ["blocked", "control"],
    "measure": "rating",
    "within": "type",
    "between": "design",
}
INTERACTION = {
    "name": "more blocking",
    "item": "control",
    "condition": "long",
    "versus": {"item": "blocked"},
    "versus_difference": {"condition": "short"},
}
BLOCKING = load_design("allergist-blocking")
LONG = BLOCKING.changed(name="long", comparisons=[INTERACTION], anovas=[RATINGS])
SHORT = BLOCKING.with_blocks(1).changed(name="short", comparisons=[], anovas=[RATINGS])


def power_of(result, item):
    return result.power.loc[result.power["item"] == item, "power"].tolist()


@pytest.mark.slow
def test_each_simulated_study_is_significant_just_when_analyse_finds_it_so():
    studies, sizes, rule = 6, [8, 20], {"min_overall_accuracy": 0.8}
    result = power([LONG, SHORT], PEOPLE, sizes, correlation=0, studies=studies, runner=HERE, **rule)
    seed = derive_seed(0, "power", 0)
    samples = [draw_participants(PEOPLE, {}, design, studies * sizes[-1], seed) for design in (LONG, SHORT)]

    significant = np.zeros((len(sizes), 4))
    excluded = 0
    for study in range(studies):
        for row, size in enumerate(sizes):
            first = study * sizes[-1]
            tables = [sample.take(slice(first, first + size)).table() for sample in samples]
            trials = concat(
                [table.assign(participant=table["design"] + table["participant"].astype(str)) for table in tables]
            )
            found = analyse(Dataset.from_table(trials, [LONG, SHORT]), **rule)
            significant[row] += np.array([*found.comparisons["p"], *found.anova["p_corrected"]]) < 0.05
            excluded += len(found.exclusions)

    items = ["more blocking", "ratings: design", "ratings: type", "ratings: design × type"]
    assert np.transpose([power_of(result, item) for item in items]) == pytest.approx(significant / studies)
    assert excluded > 0
    assert len(np.unique(significant)) > 2


def test_an_effect_between_two_designs_that_are_alike_is_found_one_time_in_twenty():
    twin = LONG.changed(name="twin", comparisons=[])
    result = power([twin, twin.changed(name="other")], PEOPLE, [10], correlation=0, studies=400, runner=HERE)
    assert power_of(result, "ratings: design × type") == pytest.approx([0.05], abs=0.03)
    assert result.sample_sizes.set_index("item").loc["ratings: type", "note"] != "no effect"


def test_noisier_ratings_have_less_power_and_the_report_says_what_was_assumed():
    design = BLOCKING.changed(anovas=[])
    usual = power([design], PEOPLE, [8], studies=100, runner=HERE)
    noisy = power([design], PEOPLE, [8], rating_noise=2, studies=100, runner=HERE)
    assert power_of(noisy, "blocking") < power_of(usual, "blocking")
    assert noisy.people["rating_sd"].item() > usual.people["rating_sd"].item()
    assert "noise in a rating is assumed" in " ".join(report_of(usual).cautions)


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"measure": "rt_ms"}, "no response times"), ({"between": "handedness"}, "answer no questions")],
)
def test_what_a_model_cannot_give_is_not_planned_for(change, reason):
    design = BLOCKING.changed(comparisons=[], anovas=[RATINGS | {"between": ()} | change])
    with pytest.raises(InputError, match=reason):
        power([design], PEOPLE, [10], studies=2, runner=HERE)


def test_a_design_with_only_an_anova_and_one_group_says_what_is_left_out():
    learning = {"name": "learning", "phase": "meals", "measure": "accuracy", "within": "block", "between": "group"}
    design = BLOCKING.changed(phases=BLOCKING.phases[:2], comparisons=[], anovas=[learning])
    result = power([design], PEOPLE, [10], studies=5, runner=HERE)
    assert result.power["item"].tolist() == ["learning: block"]
    assert "as if there were one group" in " ".join(report_of(result).cautions)
