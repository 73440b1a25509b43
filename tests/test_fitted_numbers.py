"""The numbers that are worked out from fits, against hand calculations."""

import math

import pandas as pd
import pytest
from ibre.analysis.fitting.fit_tables import fit_table, nested_tests
from ibre.analysis.fitting.likelihood import Target
from ibre.analysis.fitting.pooled_estimator import PooledEstimator
from ibre.analysis.fitting.pooled_fits import PooledFit
from ibre.analysis.fitting.resampling import nested_p
from ibre.models import get_model
from toys import FAIR, HERE, Coin, tossers


def made_up_fit(name, g2):
    model = get_model(name)
    return PooledFit(model, model.settle(), g2, responses=1000, independent_cells=81)


def test_a_pooled_fit_is_penalised_by_its_free_parameters_and_its_responses():
    row = fit_table([made_up_fit("corner-no-shift", g2=100)]).iloc[0]
    assert row["df"] == 77
    assert row["aic"] == 108
    assert row["bic"] == pytest.approx(127.631, abs=0.001)  # 100 + 4 ln 1000


def test_a_nested_test_has_a_degree_of_freedom_for_each_fixed_parameter():
    fits = [made_up_fit("corner", g2=100), made_up_fit("corner-value", g2=104), made_up_fit("corner-no-shift", g2=106)]
    p = nested_tests(fits).set_index(["reduced", "full"])["p"]
    # With one degree of freedom, a chi-square of 4 is a z of 2. With two, p is exp(-chi-square / 2).
    assert p["corner-value", "corner"] == pytest.approx(0.0455, abs=0.0001)
    assert p["corner-no-shift", "corner"] == pytest.approx(math.exp(-3))


@pytest.mark.parametrize(("gain", "expected"), [(1000, 1 / 4), (0, 4 / 4)])
def test_a_bootstrap_p_counts_the_real_study_among_the_simulated_ones(gain, expected):
    """None of three studies of a fair coin gains 1,000 in G2 by chance, and all of them gain at least 0."""
    targets = [Target(tossers(2, mean=0, sd=0))]
    estimator = PooledEstimator("test-trials", quick=True)
    fits = estimator.fit([Coin(), FAIR], targets, seed=0)
    nested = pd.DataFrame({"reduced": ["fair"], "full": ["coin"], "chi2": [gain]})
    assert nested_p(fits, nested, targets, estimator, studies=3, seed=0, runner=HERE) == [expected]
