"""What `power` recommends: under several populations, from an uncertain pilot, and where there is no effect."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from ibre.analysis import analyse, power, write_report
from ibre.analysis.behaviour.inference import HypothesisTest
from ibre.analysis.planning.power_centring import shifted_tests
from ibre.analysis.planning.power_studies import VERDICTS
from ibre.analysis.planning.power_tables import power_tables
from ibre.analysis.planning.simulated_people import draw_participants
from ibre.analysis.report.page import report_of
from ibre.analysis.statistics import one_sample, two_sample
from ibre.experiment import derive_seed
from ibre.models import Parameter
from ibre.models.core.built_in_people import BUILT_IN_POPULATIONS
from ibre.models.core.choosing_people import default_model
from ibre.models.core.normal import ProbitNormal
from ibre.models.core.population import Population
from ibre.models.core.sampling_error import SamplingError
from ibre.models.core.simulation import GivenParameters
from scipy import special, stats
from test_planning import FOUR_SHOWINGS, HERE, Coin, exact_power, with_comparison


class AnyCoin(Coin):
    """Its chance spans 0 to 1, so that it is the normal distribution function of its probit."""

    parameters = (Parameter("chance", 0, 1, 0.5),)


def pilot_of(share, standard_error):
    """People who are all alike, and whose probit is known to within this standard error."""
    people = Population.spread_evenly(AnyCoin(), lapse=0)
    normal = ProbitNormal.around(special.ndtri([share]), sd=1e-3)
    error = SamplingError(np.diag([standard_error**2, 0]), participants=10_000)
    return replace(people, normal=normal, sampling_error=error)


def counts_of(effect, powers):
    """One job of 100 made-up studies, with one test at each size."""
    direction = "above" if effect > 0.5 else "below"
    names = ["significant_above", "significant_below", "holm_above", "holm_below", *VERDICTS]
    totals = dict.fromkeys(names, [0] * len(powers))
    totals |= {f"significant_{direction}": powers, f"holm_{direction}": powers}
    for name, value in {"has_effect": 1, "effect": effect, "squared_effect": effect**2, "squared_error": 1e-3}.items():
        totals[name] = [100 * value] * len(powers)
    return {
        "labels": [("design", "item", "conflict", 0.5, "choice")],
        "totals": {name: np.array(values)[:, None] for name, values in totals.items()},
        "effects": [],
        "people": [{"design": "design", "correlation": 0.3, "excluded": 0}],
    }


@pytest.mark.parametrize(
    ("rival", "needed", "note"),
    [
        (counts_of(0.6, [30, 70, 90]), 60, ""),
        (counts_of(0.55, [10, 20, 50]), None, "needs more than were tried"),
        (counts_of(0.499, [5, 5, 5]), None, "no effect"),
        (counts_of(0.4, [30, 70, 90]), None, "signs differ"),
    ],
)
def test_the_recommendation_is_the_largest_n_or_none_with_its_reason(rival, needed, note):
    results = {"easy": [counts_of(0.7, [60, 100, 100])], "rival": [rival]}
    tables = power_tables(results, [20, 40, 80], studies=100, target=0.8)
    (row,) = tables["sample_sizes"].to_dict("records")
    assert row["participants"] == needed
    assert row["note"] == note
    assert set(tables["power"]["population"]) == {"rival"}
    assert tables["sample_sizes_by_population"]["participants"].iloc[0] == 30


def test_a_sign_within_the_simulations_own_error_is_no_disagreement():
    results = {"easy": [counts_of(0.7, [90])], "rival": [counts_of(0.495, [5])]}
    tables = power_tables(results, [10], studies=100, target=0.8)
    assert tables["sample_sizes"]["note"].item() == "needs more than were tried"


@pytest.mark.slow
def test_words_are_planned_under_each_built_in_population(tmp_path):
    result = power("kruschke1996-exp1", participants=[10, 30, 100], studies=30, runner=HERE)
    assert result.model.name == default_model("kruschke1996-exp1")
    each = result.sample_sizes_by_population.query("item == 'PC+PR'")
    assert tuple(each["population"]) == BUILT_IN_POPULATIONS
    assert result.sample_sizes["item"].is_unique

    alone = power("kruschke1996-exp1", None, [10, 30, 100], population="dome2025", studies=30, runner=HERE)
    among_others = result.power_by_population.query("population == 'dome2025'").reset_index(drop=True)
    pd.testing.assert_frame_equal(alone.power, among_others)

    report = write_report(tmp_path, result)
    assert "Dome and Wills (2025)" in report.cautions[0]
    for name in BUILT_IN_POPULATIONS:
        assert name in report.findings[0]


def test_given_parameters_mean_one_learner():
    result = power("ibre-basic", "adit", [10], parameters={"learning_rate": 0.3}, studies=2, runner=HERE)
    assert result.settings["population_names"] == ["defaults"]
    assert "learning_rate = 0.3" in report_of(result).cautions[0]


def test_for_no_effect_no_n_will_do_and_a_null_can_be_planned_for():
    result = power([FOUR_SHOWINGS], Coin(), [20, 60, 120], correlation=0, studies=200, runner=HERE)
    (row,) = result.sample_sizes.to_dict("records")
    assert row["note"] == "no effect"
    assert 20 < row["participants_even"] < 120
    headline = report_of(result).findings[0]
    assert "no N will do" in headline
    assert f"takes {row['participants_even']} participants" in headline


def test_a_small_effect_is_not_called_no_effect():
    result = power([FOUR_SHOWINGS], Coin(), [40], parameters={"chance": 0.53}, studies=200, runner=HERE)
    assert "takes more than 40" in report_of(result).findings[0]


@pytest.mark.parametrize(("chance", "verdict"), [(0.8, "above"), (0.2, "below"), (0.5, "even")])
def test_a_simulated_study_gets_the_verdict_that_analyse_gives_it(chance, verdict):
    design = with_comparison()
    people = GivenParameters(Coin(), {"chance": chance})
    result = power([design], people, [400], correlation=0, studies=1, runner=HERE)
    trials = draw_participants(people, {}, design, 400, derive_seed(0, "power", 0)).table()
    assert analyse(trials, designs=[design]).comparisons["verdict"].item() == verdict
    assert result.verdicts[verdict].item() == 1
    assert result.verdicts[list(VERDICTS)].sum(axis=1).item() == 1


@pytest.mark.slow
def test_power_from_a_pilot_is_averaged_over_the_effects_that_it_allows():
    pilot = pilot_of(0.75, standard_error=0.4)
    shares = special.ndtr(special.ndtri(0.75) + 0.4 * stats.norm.ppf((np.arange(20) + 0.5) / 20))
    shares += 0.75 - shares.mean()
    assurance = np.mean([exact_power(share, 14) if share > 0.5 else 0 for share in shares])
    result = power([FOUR_SHOWINGS], pilot, [14], studies=500, runner=HERE)
    as_fitted = result.power_by_population.query("population == 'pilot as fitted'")
    assert result.power["power"].item() == pytest.approx(assurance, abs=0.06)
    assert as_fitted["power"].item() == pytest.approx(exact_power(0.75, 14), abs=0.05)


def test_a_pilots_uncertainty_does_not_pull_its_effect_towards_chance():
    """Left as they are drawn, these populations have a mean share of Φ(Φ⁻¹(.8) / √2), which is .72."""
    result = power([FOUR_SHOWINGS], pilot_of(0.8, standard_error=1), [60], studies=150, runner=HERE)
    assert result.sample_sizes["effect"].item() == pytest.approx(0.8, abs=0.025)


@pytest.mark.parametrize(
    "t_test", [lambda scores: one_sample(scores, 0.5), lambda scores: two_sample(scores, np.array([0.1, 0.5, 0.6]))]
)
def test_a_shifted_test_is_the_test_of_shifted_scores(t_test):
    scores = np.array([0.25, 0.5, 0.6])
    tested = HypothesisTest("design", "item", "conflict", t_test(scores), without_missing=t_test(scores / 2))
    (shifted,) = shifted_tests([tested], [0.2])
    assert asdict(shifted.test) == pytest.approx(asdict(t_test(scores + 0.2)))
    assert asdict(shifted.without_missing) == pytest.approx(asdict(t_test(scores / 2 + 0.2)))


def test_a_pilot_that_leaves_the_direction_open_promises_nothing():
    result = power([FOUR_SHOWINGS], pilot_of(0.58, standard_error=0.5), [200], studies=200, runner=HERE)
    (row,) = result.sample_sizes.to_dict("records")
    assert row["note"] == "direction in doubt"
    assert row["chance_of_direction"] == pytest.approx(special.ndtr(special.ndtri(0.58) / 0.5), abs=0.08)
    headline = report_of(result).findings[0]
    assert "no N will do" in headline
    assert "Without the pilot’s uncertainty, the fit needs at most 200 (effect .58)" in headline


def test_the_designs_of_one_study_share_its_population():
    designs = [FOUR_SHOWINGS, FOUR_SHOWINGS.changed(name="twin")]
    verdicts = power(designs, pilot_of(0.6, standard_error=0.5), [50], studies=100, runner=HERE).verdicts
    contrast = verdicts.query("family == 'pairs of conditions'")
    assert contrast["above"].item() + contrast["below"].item() < 0.15
