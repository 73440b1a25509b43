"""The compiled kernels against plain loops, another program's output, and printed predictions."""

import loops
import numpy as np
import pandas as pd
import pytest
from ibre.analysis.papers import kalish, kruschke
from ibre.experiment import KALISH, draw_sample, load_design, schedule
from ibre.models import ENCODINGS, get_model

# Away from the defaults, with every mechanism switched on.
PARAMETERS = {
    "corner": [2.2, 0.09, 3.1, 0.7, 1.3, 0.15],
    "novelty": [0.08, 0.15, 0.4, 2.5, 3.5, 6.0, 0.8],
    "exit": [1.1, 2.3, 3.8, 0.6, 0.1, 0.7, 0.35],
    "adit": [2.4, 0.12, 3.9, 0.4, 1.7],
    "rescorla-wagner": [0.02, 3.3],
}
WORDS = ["kruschke2009-highlighting", "medin1988", "kruschke-blair2000"]
CASES = [
    *((name, design) for name in PARAMETERS for design in (KALISH[0], KALISH[2], *WORDS)),
    *((f"{name}:{kind}", KALISH[2]) for name in list(PARAMETERS)[1:] for kind in ENCODINGS[1:]),
    ("exit", "chen2023-transfer"),  # not every outcome is offered
]


@pytest.mark.parametrize(("name", "design"), CASES)
def test_kernel_agrees_with_a_plain_loop_on_every_trial(name, design):
    model, design = get_model(name), load_design(design)
    parameters = dict(zip(model.settle(), PARAMETERS[model.name], strict=True))
    predicted = model.predict(schedule(design, seed=3, participants=10), parameters)
    for person in ("8", "9"):  # the last lane of a group, and the first of one that is not full
        trials = predicted[predicted["participant"] == person]
        expected = loops.for_person(name, design, trials, parameters)()
        np.testing.assert_allclose(trials[[f"p_{each}" for each in design.outcomes]], expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", PARAMETERS)
def test_kernel_agrees_with_a_plain_loop_at_its_defaults(name):
    model, design = get_model(name), load_design(KALISH[1])
    trials = model.predict(schedule(design, seed=0))
    expected = loops.for_person(name, design, trials, model.settle())()
    np.testing.assert_allclose(trials.filter(regex="^p_"), expected, rtol=0, atol=1e-8)


def test_corner_second_trial_by_hand():
    # Capacity 1 shares attention between two words, so each weight becomes 0.4 * 0.5, and the output 0.2.
    trials = pd.DataFrame({"participant": "a", "design": "ibre-basic", "phase": "training", "trial": range(1, 5)})
    parameters = {"capacity": 1, "learning_rate": 0.4, "decisiveness": 5, "base_rate_weight": 2}
    predicted = get_model("corner").predict(trials.assign(item=["I+PC"] * 3 + ["I+PR"], response=""), parameters)
    odds = np.array([1, np.exp(5 * 0.2)]) * 3 ** (2 / (2 + 2))
    np.testing.assert_allclose(predicted["p_C"][:2], odds / (1 + odds))


ORACLES = [
    ("exit", "exit_oracle/probs_no_attention_learning", [2.87, 2.48, 4.42, 1, 0.212, 0, 0.401], 1e-9),
    # catlearn lets an exemplar learn attention only for its own cues; the paper does not.
    ("exit", "exit_oracle/probs_catlearn_default", [2.87, 2.48, 4.42, 4.42, 0.222, 1.13, 0.401], 2e-4),
    ("alcove", "oracle/alcove", [3.6, 4.2, 0.16, 0.05], 1e-9),
    ("context", "oracle/context", [9, 0.3, 1.5], 1e-9),
    ("dissimilarity", "oracle/dissimilarity", [9.05, 0.946, 0.338], 1e-9),
    ("mackintosh", "oracle/mackintosh", [0.3, 0.3, 0.5, 3], 1e-9),
    ("exit-gating", "oracle/exit-gating", [1, 5, 0.26, 0.99], 1e-9),
    ("exit-gating", "oracle/exit-gating_authors", [2.5, 5, 0.26, 0.99], 1e-9),
    ("exit-shifts", "oracle/exit-shifts", [1, 5, 0.2, 0.1, 0.8], 1e-9),
    ("exit-shifts", "oracle/exit-shifts_authors", [2.5, 5, 0.2, 0.1, 0.8], 1e-9),
]


@pytest.mark.parametrize(("name", "file", "values", "tolerance"), ORACLES, ids=[each[1] for each in ORACLES])
def test_model_matches_another_programs_output(shared, name, file, values, tolerance):
    order = pd.read_csv(shared / "exit_oracle" / "trials.csv")
    trials = order[["trial"]].assign(
        participant="a",
        design="kruschke1996-exp1",
        phase=np.where(order["learn"], "training", "test"),
        item=order["stim"].str.replace(".", "+"),
        response="",
    )
    model, expected = get_model(name), pd.read_csv(shared / f"{file}.csv").drop(columns="trial")
    predicted = model.predict(trials, dict(zip(model.settle(), values, strict=True)))
    np.testing.assert_allclose(predicted[expected.columns], expected, rtol=0, atol=tolerance)


def test_elimination_matches_its_printed_table(shared):
    printed = pd.read_csv(shared / "oracle" / "elimination_printed.csv", index_col="item")
    model, sample = get_model("elimination"), draw_sample(load_design("kruschke1996-exp1"), 1, seed=0)
    structure, test = sample.structure, sample.structure.is_test[sample.slots]
    slots, by_outcome = sample.slots[test], model.bind(sample, test)(model.vector())[0]
    by_role = np.take_along_axis(by_outcome, structure.role[slots, :-1].argsort(axis=1), axis=1)
    ours = pd.DataFrame(by_role).groupby(np.array(structure.type_names)[structure.type[slots]]).mean()
    assert len(printed) == 9
    np.testing.assert_allclose(ours.loc[printed.index], printed[["C", "R", "Co", "Ro"]], rtol=0, atol=0.001)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "design", "gap"),
    [
        ("adit", "kruschke1996-exp1", 0.015),
        ("exit", "kruschke1996-exp1", 0.015),
        ("adit", "kruschke1996-exp2", 0.015),  # .05 unless its count of trials restarts
        ("exit", "kruschke-blair2000", 0.02),  # .08 unless its exemplars are recruited
    ],
)
def test_kruschkes_printed_predictions(name, design, gap):
    key, _ = next(
        each for each in kruschke.published_fits().items() if (each[1].model, each[1].design) == (name, design)
    )
    table = kruschke.prediction_table({key: kruschke.simulate_fit(key, seed=0)})
    assert len(table) >= 36
    assert (table["ours"] - table["printed"]).abs().max() <= gap


@pytest.mark.slow
@pytest.mark.parametrize("name", ["corner", "corner-no-shift"])
def test_kalish2001_table_3_printed_predictions(name):
    assert kalish.rmse_to_printed(name, design=0) <= 0.01
