"""Ratings and the design keys that go with them: from a design file, through a model, to an import and an export."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from ibre.experiment import (
    Dataset,
    Design,
    InputError,
    draft_mapping,
    draw_sample,
    export_study,
    import_study,
    load_data,
    load_design,
    schedule,
    structure_of,
)
from ibre.experiment.design.anova_selection import anova_side, anova_slots
from ibre.experiment.design.rating_scale import RatingScale
from ibre.experiment.design.selection import measure_of, select
from ibre.experiment.trials.response_kinds import expected_ratings
from ibre.models import get_model, model_names, simulate
from ibre.models.core.simulation import answered

ALLERGIST = load_design("allergist-blocking")
EACH_TEXT = """
name = "each"
cues = ["A", "B", "C"]
outcomes = ["x", "y", "z"]
display = { kind = "words" }

[[phases]]
name = "choosing"
blocks = 8
items = [{ cues = "A", outcome = "x" }, { cues = "B", outcome = "y" }, { cues = "C", outcome = "z" }]

[[phases]]
name = "predicting"
blocks = 3
rate = { scale = [-10, 10] }
items = [
    { cues = "A", outcome = "x", count = 2, factors = { size = 1, kind = "old" } },
    { cues = "A", outcome = "y", factors = { size = 1, kind = "old" } },
    { cues = "B+C", outcome = "z", factors = { size = 2, kind = "new" } },
]

[[phases]]
name = "test"
rate = { outcome = "y", scale = [1, 7] }
items = [{ cues = "A" }, { cues = "B" }, { cues = "C" }, { cues = "A+B" }]
"""
EACH = Design.model_validate(tomllib.loads(EACH_TEXT))


def with_phase(design, index, **keys):
    phases = design.model_dump()["phases"]
    phases = [phase | keys if number == index else phase for number, phase in enumerate(phases)]
    return design.changed(phases=phases)


def learners(design, participants=6):
    return simulate(design, "rescorla-wagner", participants, {"learning_rate": 0.4}).drop(columns="kind")


@pytest.mark.parametrize(
    ("scale", "style", "has_points", "rating"),
    [((0, 100), None, False, 33), ((1, 7), None, True, 3), ((1, 7), "Slider", False, 3.0), ((0, 1), None, False, 0.33)],
)
def test_a_scale_gives_the_nearest_rating_that_can_be_made(scale, style, has_points, rating):
    rate = RatingScale(scale=scale, style=style)
    assert rate.has_points == has_points
    assert rate.nearest(1 / 3) == rating


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ('[[comparisons]]\nitem = "A"\nchoice = "x"', "x is not rated on A"),
        ('[[comparisons]]\nitem = "A"\nchance = 0.5', "chance must be between 1 and 7"),
        ('[[comparisons]]\nitem = "A"\nphase = "predicting"', "say whose rating counts"),
        ('[[comparisons]]\nitem = "A"\nphase = "choosing"', "say which outcome is predicted"),
        ('[[comparisons]]\nitem = "A"\nmeasure = "weighted_choice"', "ask for ratings, so they have no weighted"),
        ('[[comparisons]]\nitem = "A"\nmeasure = "rt_ms"', "needs versus"),
        ('[[comparisons]]\nitem = "A"\nchoice = "y"\nversus = { phase = "choosing" }', "a rating against a choice"),
        ('[[comparisons]]\nitem = "A"\nchoice = "y"\nversus = { phase = "predicting" }', "on another scale"),
        ('[[comparisons]]\nitem = "A"\nversus = { item = "B", measure = "rt_ms" }', "only one measure"),
        ('[[comparisons]]\nitem = "A"\nversus = { item = "B" }\nversus_difference = { item = "C" }', "four different"),
        ('[[anovas]]\nmeasure = "ratings"\nwithin = "type"', "'ratings' is not a measure"),
        ('[[anovas]]\nmeasure = { choise = "x" }\nwithin = "type"', "unknown key 'anovas.1.measure.choise'"),
        ('[[anovas]]\nmeasure = "accuracy"\nwithin = "type"', "ask for ratings, so they have no accuracy"),
        ('[[anovas]]\nmeasure = "rating"', "needs a factor"),
        ('[[anovas]]\nmeasure = "rating"\nwithin = "sise"', "Did you mean 'size'"),
        ('[[anovas]]\nmeasure = "rating"\nwithin = "size"', "None of its items has"),
        ('[[anovas]]\nmeasure = "rating"\nwithin = "block"', "block has only one level"),
        ('[[anovas]]\nmeasure = "rating"\nwithin = "group"', "list it in between"),
        ('[[anovas]]\nmeasure = "rating"\nbetween = "type"', "list it in within"),
        (
            '[[anovas]]\nmeasure = "rating"\nphase = "predicting"\nwithin = ["rated", "size", "kind"]',
            "No item has size = 1 and kind = new",
        ),
    ],
)
def test_a_slip_in_a_planned_analysis_is_named(tmp_path, added, message):
    (tmp_path / "mine.toml").write_text(f'{EACH_TEXT}\n{added}\nname = "mine"\n')
    with pytest.raises(InputError, match=message):
        schedule(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[1, 7]", "[7, 1]", "from low to high"),
        ("[1, 7]", '[0, 100], style = "points"', "101 points is past the limit"),
        ('outcome = "y", scale', 'outcome = "Y", scale', "'Y' is not one of the outcomes"),
        ("blocks = 3", "blocks = 3\nwatch = true", "only watched"),
        ("blocks = 3", "blocks = 3\nuntil = { accuracy = 1 }", "needs choices and feedback"),
        ("size = 2", "Size = 2", "spelt both size and Size"),
        ('kind = "new"', 'kind = "Old"', "spelt both old and Old"),
        ('kind = "new"', 'block = "new"', "block already has a meaning"),
    ],
)
def test_a_slip_in_a_rated_phase_is_named(tmp_path, old, new, message):
    (tmp_path / "mine.toml").write_text(EACH_TEXT.replace(old, new))
    with pytest.raises(InputError, match=message):
        schedule(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("versus", "other", "sides"),
    [
        ({"item": "B"}, {"condition": "g"}, ["A", "B", "Ag", "Bg"]),
        ({"condition": "g"}, {"item": "B"}, ["A", "Ag", "B", "Bg"]),
        ({"item": "B"}, {"item": "C", "versus": {"item": "A+B"}}, ["A", "B", "C", "A+B"]),
    ],
)
def test_a_difference_of_differences_has_four_sides(versus, other, sides):
    design = EACH.changed(comparisons=[{"name": "c", "item": "A", "versus": versus, "versus_difference": other}])
    (comparison,) = design.comparisons
    assert [side.items[0] + side.condition for side in comparison.sides] == sides
    assert comparison.weights == (1, -1, -1, 1)
    assert Design.model_validate(tomllib.loads(design.to_toml())) == design


def test_an_anova_leaves_out_the_items_that_lack_its_factor():
    structure = structure_of(ALLERGIST)
    (anova,) = ALLERGIST.anovas
    assert [structure.items[slot] for slot in anova_slots(structure, anova)] == ["A+B", "E+F", "C+D", "G+H"]
    right, _ = select(structure, anova_side(structure, anova))
    assert right.sum(axis=0).tolist() == [4, 0]
    assert measure_of(structure, ALLERGIST.comparisons[0].first) == "rating"


def test_only_what_participants_meet_makes_another_experiment():
    items = [item.model_dump() | {"factors": {"other": "a"}} for item in ALLERGIST.phases[1].items]
    assert ALLERGIST.same_experiment(with_phase(ALLERGIST.changed(anovas=[]), 1, items=items))
    assert ALLERGIST.same_experiment(with_phase(ALLERGIST, 2, rate={"outcome": "ill", "style": "slider"}))
    for rate in ({"outcome": "well"}, {"outcome": "ill", "scale": (0, 10)}):
        assert not ALLERGIST.same_experiment(with_phase(ALLERGIST, 2, rate=rate))


def test_each_outcome_is_rated_once_a_showing_and_feedback_comes_after_the_last():
    trials = schedule(EACH, participants=20)
    assert len(trials) == 20 * EACH.length == 20 * (24 + 3 * 4 * 3 + 4)
    rated = trials[trials["phase"] == "predicting"]
    items, outcomes, feedback = (rated[name].to_numpy().reshape(-1, 3) for name in ("item", "rated", "correct"))
    assert (items == items[:, :1]).all()
    assert (np.sort(outcomes) == ["x", "y", "z"]).all()
    assert set(outcomes[:, 0]) == {"x", "y", "z"}
    assert (feedback[:, :2] == "").all()
    assert (feedback[:, 2] != "").all()
    assert rated.groupby("block").size().tolist() == [20 * 12] * 3


@pytest.mark.slow
@pytest.mark.parametrize("name", model_names())
def test_a_model_learns_from_a_rated_trial_as_it_would_from_one_choice(name):
    model = get_model(name).changed(compiled=False)
    as_choices = with_phase(EACH, 1, rate=None)
    if model.native_bars:
        display = load_design("kalish2001-exp2").display.model_dump()
        rated, as_choices = EACH.changed(display=display), as_choices.changed(display=display)
    else:
        rated = EACH
    once = model.predict(schedule(as_choices, seed=3)).filter(like="p_").to_numpy()
    each = model.predict(schedule(rated, seed=3)).filter(like="p_").to_numpy()
    np.testing.assert_allclose(each, once.repeat([1] * 24 + [3] * 12 + [1] * 4, axis=0))


def test_a_simulated_rating_is_the_probability_on_the_scale_plus_noise_that_repeats_do_not_remove():
    design = with_phase(ALLERGIST, 2, blocks=20, rate={"outcome": "well", "scale": (-100, 100)})
    sample = draw_sample(design, 2000, seed=1)
    probabilities = np.tile([0.8, 0.2], (sample.slots.size, 1))
    on_b = sample.slots == structure_of(design).items.index("B")
    assert expected_ratings(sample, probabilities)[on_b] == pytest.approx(-60)
    assert answered(sample, probabilities, 1, rating_noise=0).rating[on_b] == pytest.approx(-60)

    ratings = answered(sample, probabilities, 1).rating[on_b].reshape(2000, 20)
    assert ratings.mean() == pytest.approx(-60, abs=2)
    assert ratings.min() >= -100
    assert np.corrcoef(ratings[:, 0], ratings[:, 1])[0, 1] == pytest.approx(0.47, abs=0.07)


def test_ratings_after_a_criterion_follow_the_training_that_was_had():
    trials = learners(with_phase(EACH, 0, until={"accuracy": 1.0}), 30)
    assert trials.groupby("participant").size().nunique() > 1
    assert (trials["rating"].notna() == (trials["phase"] != "choosing")).all()
    pd.testing.assert_frame_equal(Dataset.from_table(trials).trials, trials)


def test_a_table_may_give_a_showings_ratings_one_number_and_all_its_feedback():
    trials = learners(EACH)
    theirs = trials.rename(columns={"rating": "Rating", "rated": "RATED"})
    is_further = (trials["phase"] == "predicting") & ((trials["trial"] - 25) % 3 > 0)
    theirs["trial"] -= is_further.groupby(trials["participant"]).cumsum()
    theirs["correct"] = theirs.groupby(["participant", "trial"])["correct"].transform("max")
    pd.testing.assert_frame_equal(Dataset.from_table(theirs).trials, trials)


@pytest.mark.parametrize(
    ("row", "column", "cell", "message"),
    [
        (62, "rating", 8, "rating is 8, but the scale of each is from 1 to 7"),
        (3, "rating", 5, "its phase has no rate key"),
        (62, "rated", "x", "asks for no rating of it"),
        (30, "rated", "", "the column rated must say"),
        (62, "response", "x", "asks for a rating here"),
    ],
)
def test_a_wrong_rating_is_refused_with_its_row(row, column, cell, message):
    trials = learners(EACH, 1)
    trials.loc[row, column] = cell
    with pytest.raises(InputError, match=message):
        Dataset.from_table(trials)


def test_a_tables_own_rating_means_nothing_in_a_design_without_ratings(tmp_path):
    trials = learners("ibre-basic", 2).assign(Rating="good", rating="bad", rated="yes")
    data = Dataset.from_table(trials)
    assert data.samples[0].rating is None
    assert set(data.trials["Rating"]) == {"good"}
    trials.drop(columns="rating").rename(columns={"Rating": "rating"}).to_csv(tmp_path / "trials.csv", index=False)
    export_study(tmp_path / "trials.csv", tmp_path / "shared")
    assert "rating" not in load_data(tmp_path / "shared").trials


def their_file(tmp_path, design):
    """Save simulated trials as another lab might, and return them as we would have them."""
    trials = learners(design)
    names = {"participant": "subject", "response": "choice", "rating": "slider", "correct": "feedback"}
    trials.rename(columns=names).drop(columns="design").to_csv(tmp_path / "raw.csv", index=False)
    return trials


def assert_same_answers(data, trials):
    columns = ["phase", "trial", "correct", "response", "rated", "rating"]
    pd.testing.assert_frame_equal(data.trials[columns].reset_index(drop=True), trials[columns])


def test_ratings_go_through_a_draft_an_import_and_an_export(tmp_path):
    trials = their_file(tmp_path, EACH)
    _, design_file = draft_mapping(tmp_path / "raw.csv", tmp_path / "mapping.toml")
    assert EACH.same_experiment(load_design(design_file))

    data = import_study(tmp_path / "raw.csv", tmp_path / "mapping.toml", tmp_path / "study")
    assert_same_answers(load_data(tmp_path / "study"), trials)
    assert "(0 with no response)" in repr(data)
    assert f"y rated {trials.loc[trials['item'] == 'A+B', 'rating'].mean():.3g}" in repr(data)

    export_study(tmp_path / "study", tmp_path / "shared")
    assert sorted(load_data(tmp_path / "shared").trials["rating"].dropna()) == sorted(trials["rating"].dropna())
    assert '\nrating,"How likely' in (tmp_path / "shared" / "codebook.csv").read_text("utf-8")


def test_a_draft_does_not_guess_which_outcome_was_rated(tmp_path):
    their_file(tmp_path, ALLERGIST)
    pd.read_csv(tmp_path / "raw.csv").drop(columns="rated").to_csv(tmp_path / "raw.csv", index=False)
    _, design_file = draft_mapping(tmp_path / "raw.csv", tmp_path / "mapping.toml")
    assert tomllib.loads(design_file.read_text())["phases"][2]["rate"] == {"outcome": "?", "scale": [0, 100]}
    with pytest.raises(InputError, match="the outcome that was rated"):
        import_study(tmp_path / "raw.csv", tmp_path / "mapping.toml")


def test_one_column_may_hold_choices_and_then_ratings():
    trials = learners(ALLERGIST)
    responses = trials["response"].where(trials["rating"].isna(), trials["rating"].astype(str))
    theirs = trials.filter(["phase", "item"]).assign(id=trials["participant"], response=responses)
    mapping = tomllib.loads((ROOT / "docs" / "examples" / "ratings.toml").read_text("utf-8"))
    assert_same_answers(import_study(theirs, mapping), trials)
    del mapping["columns"]["rating"]
    with pytest.raises(InputError, match="which column holds the rating"):
        import_study(theirs, mapping)


def test_an_import_counts_the_answers_that_their_phase_does_not_ask_for():
    theirs = learners(ALLERGIST).fillna({"rating": 5}).replace({"response": {"": "ill"}})
    names = ["participant", "phase", "item", "response", "rating"]
    data = import_study(theirs, {"design": "allergist-blocking", "columns": dict(zip(names, names, strict=True))})
    assert f"leaves out {6 * 72} ratings" in repr(data)
    assert f"leaves out {6 * 10} choices" in repr(data)


def test_an_import_takes_one_number_for_a_showing_and_numbers_that_restart(tmp_path):
    trials = learners(EACH)
    is_further = (trials["phase"] == "predicting") & ((trials["trial"] - 25) % 3 > 0)
    theirs = trials.assign(trial=(~is_further).groupby([trials["participant"], trials["phase"]]).cumsum())
    (tmp_path / "each.toml").write_text(EACH_TEXT)
    names = ["participant", "phase", "trial", "item", "correct", "response", "rated", "rating"]
    mapping = {"design": str(tmp_path / "each.toml"), "columns": dict(zip(names, names, strict=True))}
    assert_same_answers(import_study(theirs, mapping), trials)


def test_an_experiment_of_one_phase_needs_no_column_of_phases(tmp_path):
    one_phase = EACH.changed(phases=EACH.model_dump()["phases"][:1])
    theirs = learners(one_phase).drop(columns="phase")
    (tmp_path / "mapping.toml").write_text(
        'design = "new.toml"\n[columns]\nparticipant = "participant"\nitem = "item"\nresponse = "response"\n'
        'correct = "correct"'
    )
    draft_mapping(theirs, tmp_path / "mapping.toml")
    assert len(import_study(theirs, tmp_path / "mapping.toml").trials) == len(theirs)
