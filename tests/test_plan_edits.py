"""No option of `analyse`, and no edit of a study or design file, makes a later test look planned or hides one."""

import inspect
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from ibre.analysis import analyse
from ibre.cli import analysis_commands
from ibre.experiment import Design, ExclusionRule, InputError, load_design
from ibre.experiment.design.anovas import PlannedAnova
from ibre.experiment.design.comparisons import PlannedComparison
from ibre.experiment.design.phases import Item, Phase
from ibre.experiment.study.settings.run_settings import defaults
from planned_studies import (
    DESIGN,
    Reviewed,
    assert_same_plan,
    edit_settings,
    edited_design,
    planned_study,
    results_of,
    save_design,
    take_part,
)

PEOPLE = [f"p{number}" for number in range(9)]
LATE = "late"
AFTERTHOUGHT = {"name": "afterthought", "item": "combined", "phase": "test", "choice": "C"}

REWORDINGS = {
    "format": [("format", 2)],
    "title": [("title", "Another title")],
    "procedure": [("procedure", "default")],
    "cues": [("cues", ["PR", "PC", "I"])],
    "roles": [("roles", {"common": "early", "rare": "late"})],
    "phase.test": [("phases.1.test", True)],
    "comparison.name": [("comparisons.0.name", "the effect")],
    "comparison.theories": [("comparisons.0.theories", {"above": "error", "below": "novelty"})],
    "comparison.against": [("comparisons.1.against", "C")],
    "anova.name": [("anovas.0.name", "set sizes")],
    "a type's name": [
        ("phases.1.items.1.type", "all three"),
        ("phases.2.items.1.type", "all three"),
        ("comparisons.1.versus.item", "all three"),
    ],
    "a level's name": [("phases.1.items.0.factors.size", "two"), ("phases.2.items.0.factors.size", "two")],
}
RELABELLINGS = {
    "pairs": [("pairs", [{"common": "gout", "rare": "flu"}])],
    "swapped roles": [("roles", {"common": "rare", "rare": "common"})],
    "pool_tests": [("pool_tests", True)],
    "comparisons": [("comparisons", [AFTERTHOUGHT])],
    "anovas": [("anovas", [])],
    "item.type": [(f"phases.1.items.{index}.type", name) for index, name in enumerate(["combined", "conflict"])],
    "item.common": [("phases.1.items.0.common", "gout"), ("phases.1.items.0.rare", "flu")],
    "item.rare": [("phases.1.items.1.common", "gout"), ("phases.1.items.1.rare", "flu")],
    "item.factors": [("phases.1.items.0.factors.size", "triple"), ("phases.1.items.1.factors.size", "pair")],
    "swapped names": [("comparisons.0.name", "weaker"), ("comparisons.1.name", "effect")],
    "comparison.item": [("comparisons.0.item", "combined")],
    "comparison.choice": [("comparisons.1.choice", "C")],
    "comparison.phase": [("comparisons.0.phase", "retest")],
    "comparison.blocks": [("comparisons.0.blocks", [1, 1])],
    "comparison.condition": [("comparisons.0.condition", "slow")],
    "comparison.measure": [("comparisons.1.measure", "rt_ms")],
    "comparison.chance": [("comparisons.0.chance", 0.25)],
    "comparison.versus": [("comparisons.0.versus", {"phase": "retest"})],
    "comparison.versus_difference": [("comparisons.1.versus_difference", {"phase": "retest"})],
    "anova.phase": [("anovas.0.phase", "retest")],
    "anova.item": [("anovas.0.item", "conflict"), ("anovas.0.within", [])],
    "anova.blocks": [("anovas.0.blocks", [2, 2])],
    "anova.measure": [("anovas.0.measure", {"choice": "C"})],
    "anova.within": [("anovas.0.within", ["size", "block"])],
    "anova.between": [("anovas.0.between", [])],
}
OTHER_TRIALS = {
    "name": [("name", "renamed")],
    "outcomes": [("outcomes", ["flu", "gout", "pox"]), ("phases.1.outcomes", ["flu", "gout", "pox"])],
    "display": [("display", load_design("kalish2001-exp1").display)],
    "phases": [("phases", DESIGN["phases"][:2])],
    "phase.name": [("phases.2.name", "second test")],
    "phase.blocks": [("phases.0.blocks", 3)],
    "phase.until": [("phases.0.until", {"accuracy": 1, "blocks": 2})],
    "phase.draw": [("phases.0.draw", {"trials": 4})],
    "phase.outcomes": [("outcomes", ["flu", "gout", "pox"]), ("phases.2.outcomes", ["flu", "pox"])],
    "phase.watch": [("phases", [{**DESIGN["phases"][0], "name": "watching", "watch": True}, *DESIGN["phases"]])],
    "phase.announce": [("phases.0.announce", True)],
    "phase.rate": [("phases.2.rate", {"outcome": "flu", "scale": [1, 7]})],
    "phase.items": [("phases.2.items", [{"cues": "I", "count": 4}])],
    "item.cues": [("phases.2.items.1.cues", "I"), ("phases.2.items.1.type", "alone")],
    "item.outcome": [("phases.2.items.1.outcome", "flu")],
    "item.count": [("phases.0.items.0.count", 4)],
}
RULE_CHANGES = {
    "min_accuracy": 0.3,
    "min_overall_accuracy": 0.5,
    "accuracy_on": "retest",
    "last_blocks": 1,
    "missing": "keep",
    "answers": {"age": {"min": 18}},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = planned_study(tmp_path_factory.mktemp("plan") / "study", PEOPLE)
    take_part(folder, "tester", "pilot")
    take_part(folder, "leaver", last=18)
    return folder


@pytest.fixture(scope="module")
def as_planned(study):
    return Reviewed(study)


@pytest.fixture(scope="module")
def with_late_person(study, tmp_path_factory):
    unedited = shutil.copytree(study, tmp_path_factory.mktemp("late") / "study")
    take_part(unedited, LATE)
    return Reviewed(unedited)


def test_the_edits_below_cover_every_key_of_a_design_and_every_option():
    edited = {*REWORDINGS, *RELABELLINGS, *OTHER_TRIALS}
    parts = {"": Design, "phase.": Phase, "item.": Item, "comparison.": PlannedComparison, "anova.": PlannedAnova}
    assert {prefix + key for prefix, part in parts.items() for key in part.model_fields} <= edited
    assert set(ExclusionRule.model_fields) == {*RULE_CHANGES, "participants"}
    assert set(inspect.signature(analyse).parameters) == {"source", "designs", "include", "rule_changes"}
    assert set(inspect.signature(analysis_commands.analyse).parameters) <= {
        "data",
        "out",
        "design",
        "include",
        *RULE_CHANGES,
    }


def test_an_unedited_study_has_only_planned_tests(as_planned):
    assert len(results_of(as_planned, "planned")) == 2 * 2 + 3
    assert results_of(as_planned, "exploratory").empty
    assert as_planned.review.changes == []
    assert as_planned.review.excluded > 0


@pytest.mark.parametrize("key", REWORDINGS)
def test_a_rewording_is_no_change(study, as_planned, key):
    reworded = Reviewed(study, [edited_design(*REWORDINGS[key])])
    assert_same_plan(reworded, as_planned)
    assert results_of(reworded, "exploratory").empty
    assert reworded.review.changes == []


@pytest.mark.parametrize("key", RELABELLINGS)
def test_any_other_design_is_reported_as_a_change_beside_the_plan(study, as_planned, key):
    relabelled = Reviewed(study, [edited_design(*RELABELLINGS[key])])
    assert_same_plan(relabelled, as_planned)
    assert relabelled.review.changes


@pytest.mark.slow
@pytest.mark.parametrize("key", OTHER_TRIALS)
def test_someone_who_is_run_on_other_trials_is_outside_the_plan(study, as_planned, tmp_path, key):
    edited = shutil.copytree(study, tmp_path / "study")
    save_design(edited, edited_design(*OTHER_TRIALS[key]))
    edit_settings(edited, {"exclusion": {"min_overall_accuracy": 0}})
    take_part(edited, LATE)
    found = Reviewed(edited)
    assert_same_plan(found, as_planned)
    assert "1 participant whom the plan does not cover" in " ".join(found.review.changes)


@pytest.mark.parametrize(
    "options",
    [*({key: value} for key, value in RULE_CHANGES.items() if key != "accuracy_on"), {"include": ["unfinished"]}],
    ids=str,
)
def test_an_option_is_reported_as_a_change_beside_the_plan(study, as_planned, options):
    found = Reviewed(study, **options)
    assert_same_plan(found, as_planned)
    assert found.review.changes


def settings_leaves(section, path=()):
    for key, value in section.items():
        if isinstance(value, dict):
            yield from settings_leaves(value, (*path, key))
        else:
            yield (*path, key), value


def another(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    return value[::-1] if isinstance(value, list) else f"{value} Again."


def nested(path, value):
    return {path[0]: nested(path[1:], value) if path[1:] else value}


SETTINGS_EDITS = [
    *(nested(path, another(value)) for path, value in settings_leaves(defaults())),
    *({"exclusion": {key: value}} for key, value in RULE_CHANGES.items()),
    {"target_n": 9},
    {"conditions": {"slow": {"timing": {"gap_ms": 1}}}},
    {"questions": {"hand": {"text": "Which hand?", "answers": ["left", "right"]}}},
]


@pytest.mark.slow
@settings(max_examples=10)
@given(
    design_edits=st.lists(st.sampled_from([*REWORDINGS.values(), *RELABELLINGS.values()]), max_size=2),
    settings_edits=st.lists(st.sampled_from(SETTINGS_EDITS), max_size=3),
    rule_changes=st.fixed_dictionaries({}, optional={key: st.just(value) for key, value in RULE_CHANGES.items()}),
    include=st.lists(st.sampled_from(["pilot", "unfinished"]), unique=True),
)
def test_the_planned_results_are_the_same_after_any_edits_with_any_options(
    study, with_late_person, design_edits, settings_edits, rule_changes, include
):
    """The files are edited, and then one more person is run. Their twin is run in a copy that nobody edited."""
    with tempfile.TemporaryDirectory() as folder:
        edited = shutil.copytree(study, Path(folder) / "study")
        try:
            save_design(edited, edited_design(*(change for edit in design_edits for change in edit)))
            for edit in settings_edits:
                edit_settings(edited, edit)
            take_part(edited, LATE)
            found = Reviewed(edited, include=include, **rule_changes)
        except (InputError, ValueError):  # Not every combination of edits is a valid study.
            assume(False)
        assert_same_plan(found, with_late_person)


def test_a_test_that_is_renamed_and_copied_gains_an_exploratory_twin(study):
    effect, weaker = DESIGN["comparisons"]
    twins = [effect | {"name": "one"}, effect | {"name": "two"}, weaker]
    found = Reviewed(study, [edited_design(("comparisons", twins))])
    assert set(results_of(found, "exploratory")["comparison"]) == {"two"}
