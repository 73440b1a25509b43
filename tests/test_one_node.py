"""With one node for each bar, Corner gives back the predictions that Kalish (2001) printed.

The parameters and bounds come from a separate program. Its parameters are capacity, learning rate, decisiveness,
base-rate weight, value shift and dimension shift.
"""

import numpy as np
import pandas as pd
import pytest
from ibre.analysis import Runner
from ibre.analysis.fitting.likelihood import Objective
from ibre.analysis.fitting.pooled_fits import published_targets
from ibre.analysis.papers import kalish, one_node
from ibre.analysis.published.printed_results import load_published
from ibre.models import get_model

ORDERS = 1000


@pytest.fixture(scope="module")
def targets():
    return published_targets(load_published("kalish2001"), ORDERS)


def errors_by_table(form, values, targets):
    model = one_node.with_one_node(form)
    tables = [kalish.printed_beside_ours(form, model, np.array(values), target) for target in targets]
    return [(cells["ours"] - cells["printed"]).to_numpy() for cells in tables]


def root_mean_square(errors):
    assert len(errors) == 9 * 4
    return np.sqrt(np.mean(errors**2))


def test_one_node_gives_the_printed_predictions_without_shifts(targets):
    table_3, table_4, table_5 = errors_by_table("corner-no-shift", [10.3, 0.144, 2.76, 0.03, 0, 0], targets)
    assert abs(table_3).max() <= 0.005
    assert abs(table_4).max() <= 0.006
    assert root_mean_square(table_5) < 0.015


def test_one_node_gives_the_printed_predictions_of_the_full_model(targets):
    table_3, table_4, table_5 = errors_by_table("corner", [3.5, 0.38, 2.77, 0, 7, 0], targets)
    assert root_mean_square(table_3) < 0.015
    assert root_mean_square(table_4) < 0.033
    assert root_mean_square(table_5) < 0.027


def test_the_best_known_fit_to_the_data_with_shifts(targets):
    objective = Objective(one_node.with_one_node("corner"), targets)
    assert objective.g2(np.array([4.93, 0.79, 2.62, 0.05, 2.1, 0])) == pytest.approx(133, abs=3)


def test_the_best_known_fit_to_the_data_without_shifts(targets):
    objective = Objective(one_node.with_one_node("corner-no-shift"), targets)
    assert objective.g2(np.array([5.96, 0.11, 2.78, 0, 0, 0])) == pytest.approx(227, abs=1)


def test_with_one_node_only_the_sum_of_the_two_shifts_matters(targets):
    shifts = [(0.5, 0), (0, 0.5), (0.2, 0.3), (0.25, 0)]
    values = np.array([[3, 0.1, 2.7, 0, *pair] for pair in shifts])
    model = get_model("corner", nodes=(55.0,))
    value_alone, dimension_alone, both, half = Objective(model, targets[1:2]).g2(values)
    assert dimension_alone == pytest.approx(value_alone)
    assert both == pytest.approx(value_alone)
    assert half != pytest.approx(value_alone)


def test_the_rmse_is_that_of_a_hand_calculation():
    cells = pd.DataFrame({"printed": [0.5, 0.5], "ours": [0.6, 0.2]})
    assert kalish.rmse(cells) == pytest.approx(0.05**0.5)


@pytest.mark.slow
def test_a_search_from_no_stored_start_finds_the_best_known_fits(monkeypatch):
    monkeypatch.setattr(one_node, "RIVAL", "rescorla-wagner")  # it takes far less time than EXIT
    fits = one_node.refit(seed=0, runner=Runner(workers=1))
    assert fits["corner"].model.starts == ()
    assert fits["corner"].df == 81 - 5
    assert fits["corner"].g2 == pytest.approx(133, abs=3)
    assert fits["corner-no-shift"].g2 == pytest.approx(227, abs=1)
