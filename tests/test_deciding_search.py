"""The parts of the search for a deciding experiment: outlines, their quick simulation, their score and pruning."""

import json
import math
from random import Random

import numpy as np
import pytest
from ibre.analysis.planning.deciding.contenders import choose_contenders, draw_sets, with_parameter_sets
from ibre.analysis.planning.deciding.outline import Outline, Stage, TrialType, outline_from_json
from ibre.analysis.planning.deciding.outline_changes import changed_at_random
from ibre.analysis.planning.deciding.outline_designs import design_of, search_space
from ibre.analysis.planning.deciding.outline_replay import TrialOrders, outline_trials
from ibre.analysis.planning.deciding.outline_scores import SampleSize, Scorer
from ibre.analysis.planning.deciding.outline_search import ScoredOutline, Shortlist, kind_of, prune
from ibre.analysis.prediction.personal_parameters import simulate_condition
from ibre.analysis.prediction.predicted_effects import effects_table
from ibre.experiment import load_design
from ibre.experiment.design.comparisons import RivalTheories
from ibre.models import get_model, simulate
from ibre.models.core.choosing_people import load_population
from toys import HERE

A, B, C, D = range(4)
X, Y = range(2)
NO_FEEDBACK = -1
SPACE = search_space(None, None, None)
THEORIES = RivalTheories(above="error", below="novelty")
EARLY = Stage(6, (TrialType((A,), X, 1), TrialType((B,), Y, 1)))
LATE = Stage(24, (TrialType((A, B, C), Y, 2), TrialType((A, D), X, 1), TrialType((B, C), Y, 2)))
GOOD = Outline((EARLY, LATE), (B, D), choice=Y, against=X)


@pytest.fixture(scope="module")
def scorer():
    contenders = with_parameter_sets(choose_contenders("adit", "novelty", None), 64, seed=0, runner=HERE)
    return Scorer(SPACE, contenders, SampleSize(people=64, sets=64, orders_a_set=1), seed=0)


def random_walk(space, steps):
    rng = Random(0)
    outline = space.starts[0]
    for _ in range(steps):
        outline = changed_at_random(outline, space, rng)
        yield outline


@pytest.mark.parametrize(("start", "trials", "cues"), [(None, 80, 6), ("kruschke1996-exp2", 200, 10)])
def test_every_outline_that_the_search_can_reach_is_a_design_within_the_budget(start, trials, cues):
    space = search_space(start, trials, cues)
    for outline in random_walk(space, steps=150):
        design = design_of(outline, space, THEORIES)
        training = [phase for phase in design.phases if not phase.is_test]
        assert sum(phase.blocks * phase.block_size for phase in training) <= trials
        assert len(design.cues) <= cues
        assert [math.gcd(*(item.count for item in phase.items)) for phase in training] == [1] * len(training)
        assert outline_from_json(json.loads(json.dumps(outline))) == outline


def test_no_stage_comes_to_teach_only_one_outcome():
    for outline in random_walk(SPACE, steps=300):
        outcomes = [{trial_type.outcome for trial_type in stage.taught} for stage in outline.stages]
        assert 1 not in map(len, outcomes)


def test_the_deciding_item_is_never_taught():
    for outline in random_walk(SPACE, steps=300):
        assert outline.item not in [trial_type.cues for stage in outline.stages for trial_type in stage.taught]


def test_a_design_to_start_from_keeps_its_training_and_its_names():
    space = search_space("ibre-basic", None, None)
    design = design_of(space.starts[0], space, THEORIES)
    first = design.phases[0]
    assert {(item.cues, item.outcome, item.count * first.blocks) for item in first.items} == {
        ("I+PC", "C", 30),
        ("I+PR", "R", 10),
    }
    assert design.cues == ("I", "PC", "PR", "I'", "PC'", "PR'")


def test_a_design_that_the_search_wrote_can_start_another_without_its_control():
    space = search_space(design_of(GOOD, SPACE, THEORIES), None, None)
    assert GOOD in space.starts
    assert space.cues == ("A", "B", "C", "D")


def test_each_block_of_the_quick_trials_holds_the_trial_types_of_its_stage():
    orders = TrialOrders(SPACE, orders=3, seed=0)
    silent = Stage(2, (TrialType((C,), NO_FEEDBACK, 1), TrialType((D,), NO_FEEDBACK, 1)))
    slots = orders.slots(GOOD._replace(stages=(silent, EARLY)))
    shown = [(item.cues, item.outcome) for item in orders.design.all_items]
    assert len({tuple(row) for row in slots}) == 3
    for row in slots:
        trials = [shown[slot] for slot in row]
        assert sorted(trials[:2]) == [("C", ""), ("D", "")]
        assert sorted(trials[14:16]) == [("A", "X"), ("B", "Y")]
        assert {outcome for _, outcome in trials[16:]} == {None}


@pytest.mark.parametrize("model", ["adit", "novelty"])
def test_the_quick_effect_size_is_that_of_an_analysis_of_the_written_design(model):
    people = load_population("dome2025", model)
    sample, _ = simulate_condition(design_of(GOOD, SPACE, THEORIES), people, 2000, seed=1)
    analysed = effects_table([sample]).iloc[0]

    values, lapse = people.draw(2048, seed=2)
    trials = outline_trials(GOOD, TrialOrders(SPACE, orders=256, seed=3))
    quick = trials.responses(people.model, values.reshape(256, 8, -1), lapse.reshape(256, 8))
    assert quick.shares.mean() == pytest.approx(analysed["estimate"], abs=0.025)
    assert quick.effect_size() == pytest.approx(analysed["d"], rel=0.1)


def test_giving_up_early_never_loses_an_outline_that_reaches_the_needed_score(scorer):
    outlines = [GOOD, *random_walk(SPACE, steps=20)]
    scores = [scorer.score(outline) for outline in outlines]
    needed = float(np.median(scores))
    for outline, score in zip(outlines, scores, strict=True):
        if score >= needed:
            assert scorer.score(outline, needed) == score
        else:
            assert score <= scorer.score(outline, needed) < needed


def test_the_standard_design_decides_nothing_in_either_direction(scorer):
    assert scorer.score(GOOD) > 0.4
    for standard in SPACE.starts:
        terms = scorer.terms(standard)
        assert min(terms.effects.values()) < 0
        assert terms.escapes > 0.5


def test_a_design_that_no_model_can_learn_has_a_low_accuracy(scorer):
    negative_patterning = Stage(30, (TrialType((A,), X, 1), TrialType((A, B), Y, 1), TrialType((B,), X, 1)))
    assert scorer.terms(GOOD._replace(stages=(negative_patterning,))).accuracy < 0.6
    assert scorer.terms(GOOD).accuracy > 0.7


def test_pruning_drops_a_stage_that_does_nothing(scorer):
    idle = Stage(2, (TrialType((A,), NO_FEEDBACK, 1), TrialType((D,), NO_FEEDBACK, 1)))
    pruned = prune(GOOD._replace(stages=(idle, EARLY, LATE)), scorer).outline
    assert len(pruned.stages) == 2
    assert NO_FEEDBACK not in [trial_type.outcome for trial_type in pruned.trial_types]


def test_the_shortlist_keeps_the_best_outline_of_each_kind():
    renamed = Stage(9, (TrialType((A, B), Y, 1), TrialType((A, B, C), Y, 1), TrialType((C, D), X, 3)))
    same_kind = Outline((renamed,), (A, D), choice=Y, against=X)
    other_kind = GOOD._replace(item=(A, C))
    assert kind_of(same_kind) == kind_of(GOOD)
    found = [ScoredOutline(0.2, GOOD), ScoredOutline(0.5, same_kind), ScoredOutline(0.1, other_kind)]
    assert [outline for _, outline in Shortlist(found).ranked] == [same_kind, other_kind]


def test_the_kept_parameter_sets_show_the_standard_effect():
    model = get_model("adit")
    sets, shows_effect = draw_sets(model, count=4, seed=0)
    assert shows_effect
    for values in sets:
        parameters = {parameter.name: value for parameter, value in zip(model.parameters, values, strict=True)}
        trials = simulate(load_design("ibre-basic"), model, 200, parameters)
        assert (trials.loc[trials["item"] == "PC+PR", "response"] == "R").mean() > 0.52


def test_a_model_that_cannot_show_the_standard_effect_keeps_sets_from_all_over_its_ranges():
    sets, shows_effect = draw_sets(get_model("rescorla-wagner"), count=64, seed=0)
    assert not shows_effect
    assert len(sets) == 64
