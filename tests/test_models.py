"""The contract that every model keeps on every design, and simulation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from ibre.analysis.papers import chen
from ibre.experiment import KALISH, Dataset, InputError, design_names, draw_sample, load_design, schedule
from ibre.models import CHEN_RANGES, ENCODINGS, Model, Parameter, get_model, model_names, simulate

OWN = str(ROOT / "docs" / "examples" / "my_model.py")


FAMILIES = [name for name in model_names() if not get_model(name).fixed]
CASES = [
    *((name, KALISH[1]) for name in ("corner", "alcove", "elimination", OWN)),
    *(
        pytest.param(*case, marks=pytest.mark.slow)
        for case in (
            *((name, "chen2023-transfer") for name in (*FAMILIES, OWN) if name != "elimination"),  # offered outcomes
            *((name, "kruschke1996-exp4") for name in ("corner", "adit", "exit", "alcove")),  # a trial with no cue
            *((f"{name}:{kind}", KALISH[2]) for name in ("exit", "novelty", "adit") for kind in ENCODINGS[1:]),
            *((name, KALISH[2]) for name in ("corner-value", "corner-no-shift", "context", "dissimilarity")),
            *(
                ("exit", design)
                for design in design_names()
                if design not in ("chen2023-transfer", "kruschke1996-exp4")
            ),
        )
    ),
]


def relabelled(design):
    """The design with its cues and outcomes renamed and listed backwards, and the renaming."""
    new = {old: f"x{index}" for index, old in enumerate((*design.cues, *design.outcomes))}
    content = design.model_dump()
    for item in (item for phase in content["phases"] for item in phase["items"]):
        item["cues"] = "+".join(new.get(cue, cue) for cue in item["cues"].split("+"))
        item |= {key: new.get(item[key]) for key in ("outcome", "common", "rare")}
    for phase in content["phases"]:
        phase["outcomes"] = phase["outcomes"] and [new[outcome] for outcome in phase["outcomes"]]
        if phase["rate"]:
            phase["rate"]["outcome"] = new.get(phase["rate"]["outcome"])
    other = design.changed(
        comparisons=[],
        anovas=[],
        cues=[new[cue] for cue in reversed(design.cues)],
        outcomes=[new[outcome] for outcome in reversed(design.outcomes)],
        pairs=[{role: new[outcome] for role, outcome in pair.items()} for pair in content["pairs"]],
        phases=content["phases"],
    )
    return other, new


@pytest.mark.filterwarnings("ignore:Learning diverged")
@pytest.mark.parametrize(("name", "design"), CASES, ids=lambda each: each.replace(OWN, "own"))
def test_contract(name, design):
    model, design = get_model(name), load_design(design)
    columns = [f"p_{outcome}" for outcome in design.outcomes]

    # Anywhere inside the bounds, and on them.
    places = np.random.default_rng(0).uniform(-0.3, 1.3, (4 if OWN in name else 64, len(model.free)))
    values = np.array(
        [
            model.vector({each.name: each.from_unit(at) for each, at in zip(model.free, row, strict=True)})
            for row in places
        ]
    )
    probabilities = model.probabilities(draw_sample(design, len(values), seed=0), values)
    assert np.isfinite(probabilities).all()
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)

    # People with different numbers of trials do not touch each other.
    trials = schedule(design, seed=1, participants=3)
    trials = trials[trials["trial"] > trials["participant"].map({"1": 9, "2": 0, "3": 21})]
    together = model.predict(trials)
    for _, own in trials.groupby("participant"):
        np.testing.assert_allclose(model.predict(own)[columns], together.loc[own.index, columns], rtol=0, atol=1e-12)

    # Sums run in another order after relabelling, and strong shifts magnify rounding, so these are gentle.
    gentle = {each.name: each.from_unit(0.45) for each in model.free}
    other, new = relabelled(design)
    renamed = (
        trials.rename(columns={f"height_{cue}": f"height_{new[cue]}" for cue in design.cues})
        .assign(
            item=["+".join(new.get(cue, cue) for cue in item.split("+")) for item in trials["item"]],
            correct=trials["correct"].replace(new),
        )
        .drop(columns="offered", errors="ignore")
        .replace({"rated": new})
    )
    np.testing.assert_allclose(
        model.predict(Dataset.from_table(renamed, [other]), gentle)[[f"p_{new[each]}" for each in design.outcomes]],
        model.predict(trials, gentle)[columns],
        atol=1e-9,
    )

    first, again, different = (simulate(design, model, 2, seed=seed) for seed in (5, 5, 6))
    assert first.equals(again)
    assert not first.equals(different)


@pytest.mark.parametrize("name", ["rescorla-wagner:thermometer", f"{OWN}:thermometer"])
def test_divergence_is_said_and_never_nan(name):
    with pytest.warns(UserWarning, match="diverged"):
        predicted = get_model(name).predict(schedule(KALISH[2]), {"learning_rate": 1})
    assert predicted.filter(regex="^p_").notna().all(axis=None)


def test_predict_keeps_the_order_of_shuffled_rows():
    trials = schedule(KALISH[1], participants=3)
    shuffled = get_model("corner").predict(trials.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(shuffled.sort_index(), get_model("corner").predict(trials))


def test_simulated_responses_follow_the_probabilities():
    trials = get_model("adit").predict(simulate("kruschke1996-exp1", "adit", 400, population="defaults"))
    for outcome in ("C1", "R1", "C2", "R2"):
        p = trials[f"p_{outcome}"]
        by_item = ((trials["response"] == outcome) - p).groupby(trials["item"]).sum()
        assert (by_item.abs() < 4 * np.sqrt((p * (1 - p)).groupby(trials["item"]).sum())).all()


def test_ranges_give_each_person_their_own_logged_parameters():
    trials = simulate("ibre-basic", "novelty", 300, CHEN_RANGES | {"capacity": 3})
    rates = trials.groupby("participant")["param_learning_rate"].agg(["first", "nunique"])
    assert (rates["nunique"] == 1).all()
    assert rates["first"].between(0.01, 1).all()
    assert "param_capacity" not in trials
    assert rates["first"].mean() == pytest.approx(0.505, abs=0.06)
    assert rates["first"].is_unique


def test_rescorla_wagner_never_shows_the_effect():
    for rate in (0.01, 0.1, 0.4):
        trials = get_model("rescorla-wagner").predict(schedule("ibre-basic", participants=200), {"learning_rate": rate})
        assert trials.loc[trials["item"] == "PC+PR", "p_R"].mean() <= 0.5


@pytest.mark.slow
def test_chen2023_figures_1_to_4():
    # From an independent implementation with 8,000 people.
    expected = {"A": 0.29, "BC": 0.59, "ABC": 0.56, "B": 0.91, "C": 0.87, "shared": 0.59, "unique": 0.54}
    expected |= {"summation rare": 0.95, "summation common": 0.90, "negation": 0.62}
    means = chen.simulate_figures(seed=0).groupby("measure")["value"].mean()
    assert means[list(expected)].to_dict() == pytest.approx(expected, abs=0.02)


def test_an_own_model_that_breaks_the_contract_is_told_so():
    class Careless(Model):
        name, parameters = "careless", (Parameter("rate", 0, 1, 0.5),)

        def session(self, cues, feedback, outcomes, rate):
            return np.ones((len(cues), outcomes))

    with pytest.raises(InputError, match="summing to 1"):
        Careless().predict(schedule("ibre-basic"))


@pytest.mark.parametrize("name", [*FAMILIES, OWN], ids=lambda each: each.replace(OWN, "own"))
def test_an_outcome_that_is_not_offered_is_neither_chosen_nor_taught(name):
    model, sample = get_model(name), draw_sample(load_design(ROOT / "docs" / "examples" / "blocking.toml"), 2, seed=0)
    slots = np.hstack([sample.slots[:, :60], sample.slots])  # back to fewer outcomes, once all have been taught
    sample = replace(sample, slots=slots, responses=slots * 0)
    shown = sample.slots >= 0
    offered, probabilities = sample.offered[shown], model.probabilities(sample, model.vector())
    assert not offered.all()
    assert (probabilities[~offered] == 0).all()
    for state, each in getattr(model, "quantities", {}).items():
        if each.lasting and "outcome" in each.axes:
            values = model.replay(sample).bind(shown, [state])(model.vector())[0].reshape(2, shown.shape[1], -1, 3)
            moved = np.diff(values, axis=1).any(axis=2)
            assert moved.any()
            assert not moved[~sample.offered[:, :-1]].any()


def test_a_session_can_ask_what_is_offered():
    class Last(Model):
        def session(self, cues, feedback, outcomes, offered):
            return np.eye(outcomes)[offered.sum(axis=1) - 1 + ~offered.all(axis=1)]

    predicted = Last().predict(schedule(ROOT / "docs" / "examples" / "blocking.toml"))
    assert (predicted["p_o3"] == 1).all()


def test_adit_by_hand_with_no_cue_and_after_an_announcement():
    model, sample = get_model("adit"), draw_sample(load_design("kruschke1996-exp4"), 1, seed=0)
    taught, empty = sample.feedback[sample.feedback >= 0], ~sample.structure.present[sample.slots[0]].any(axis=1)
    for weight in (0, 1.4):  # the even start counts as one trial
        probabilities = model.probabilities(sample, model.vector({"base_rate_weight": weight}))
        np.testing.assert_allclose(probabilities[empty], [(np.bincount(taught) + 0.5) / (len(taught) + 1)] * 2)

    sample = draw_sample(load_design("kruschke1996-exp2"), 1, seed=0)
    rates = model.replay(sample).bind(sample.slots >= 0, ["base_rate"])(model.vector())[0]
    late = np.flatnonzero(sample.announced[0])[-1]
    assert late > 0
    np.testing.assert_allclose(rates[late + 1], (rates[late] + np.eye(4)[sample.feedback[0, late]]) / 2)


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "novelty"])
def test_a_trial_without_feedback_teaches_nothing(name):
    model, sample = get_model(name), draw_sample(load_design("kruschke1996-exp1"), 9, seed=0)
    silent = np.random.default_rng(0).random(sample.slots.shape) < 0.2  # on other trials in each lane
    logged = replace(sample, logged={"feedback": np.where(silent, -1, sample.feedback)})
    np.testing.assert_allclose(
        model.bind(logged, ~silent)(model.vector())[0],
        model.probabilities(sample.keep(~silent), model.vector()),
        atol=1e-9,
    )


def test_elimination_refuses_what_it_cannot_do():
    with pytest.raises(InputError, match="at most 12"):
        get_model("elimination").predict(schedule(KALISH[2]))
    with pytest.raises(InputError, match="only as threshold"):
        get_model("elimination:graded")


def test_heights_in_centimetres_are_refused():
    trials = schedule(KALISH[1])
    with pytest.raises(InputError, match="millimetres"):
        get_model("corner").predict(trials.assign(**trials.filter(like="height_") / 10))


def test_positions_map_to_values_as_arrays_with_exact_ends():
    each = Parameter("rate", 0, 30, 1, "log")
    assert each.from_unit(np.array([[-1, 0], [1, 2]])).tolist() == [[0, 0], [30, 30]]
    assert each.from_unit(each.to_unit(0.7)) == pytest.approx(0.7)
