"""When a study's analysis plan is fixed, what it outlives, and what reports and the preregistration say of it."""

import json
import shutil

import pytest
from conftest import ROOT, start_run
from ibre.analysis import analyse, draft_preregistration, power, write_report
from ibre.analysis.behaviour.plan_section import plan_paragraph
from ibre.experiment import (
    InputError,
    export_study,
    import_study,
    init_study,
    load_data,
    load_design,
    merge_studies,
    study_status,
    withdraw,
)
from ibre.experiment.study.opening import read_study
from ibre.experiment.study.plan_storage import draft_plan, with_plan
from ibre.experiment.study.runs.records import read_record
from ibre.experiment.task.session import run_session
from ibre.models import simulate
from labs import MAPPING, raw_trials
from planned_studies import (
    Guessing,
    Reviewed,
    assert_same_plan,
    edit_settings,
    edited_design,
    planned_study,
    results_of,
    save_design,
    take_part,
)
from test_planning import HERE

pytestmark = pytest.mark.usefixtures("no_syncs")
AFTERTHOUGHT = {"name": "afterthought", "item": "combined", "phase": "test", "choice": "C"}
PLANNED = ["effect", "weaker"]


def change_mind(study):
    save_design(study, edited_design(("comparisons", [AFTERTHOUGHT])))
    edit_settings(study, {"target_n": 99, "exclusion": {"min_overall_accuracy": 0.1}})


def planned_names(source):
    return [comparison.name for comparison in load_data(source).plan.designs[0].comparisons]


def plan_file(study):
    (path,) = (study / "data" / "plan").iterdir()
    return path


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A study whose researcher changed their mind after the first participant."""
    study = planned_study(tmp_path_factory.mktemp("plan") / "study", ["first0"])
    change_mind(study)
    for number in range(1, 7):
        take_part(study, f"later{number}")
    return study


@pytest.fixture
def study(original, tmp_path):
    return shutil.copytree(original, tmp_path / "study")


def test_pilots_models_and_someone_who_declines_fix_no_plan(tmp_path):
    study = planned_study(tmp_path / "study")
    take_part(study, "tester", "pilot")
    take_part(study, "robot", "autopilot")
    with start_run(study, "refuser") as log:
        log.update(status="declined")
    assert study_status(study).plan is None
    assert {test.family for test in Reviewed(study, include=["pilot"]).review.comparisons} == {"stated"}

    change_mind(study)
    take_part(study, "first")
    assert planned_names(study) == ["afterthought"]


def test_someone_who_stops_early_still_fixes_the_plan(tmp_path):
    study = planned_study(tmp_path / "study")
    take_part(study, "leaver", last=2)
    change_mind(study)
    take_part(study, "second")
    assert planned_names(study) == PLANNED


def test_the_plan_outlives_everyone_and_names_nobody(tmp_path):
    study = planned_study(tmp_path / "study")
    edit_settings(study, {"exclusion": {"participants": {"zelda": "fell asleep"}}})
    take_part(study, "zelda")
    change_mind(study)
    withdraw(study, "zelda", erase=True)
    take_part(study, "second")
    assert planned_names(study) == PLANNED
    assert "zelda" not in plan_file(study).read_text("utf-8")


def test_the_plan_outlives_its_file_and_then_its_first_participant(study):
    plan_file(study).unlink()
    withdraw(study, "first0", erase=True)
    plan_file(study).unlink()
    assert planned_names(study) == PLANNED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plan_file_that_was_saved_again_is_still_read(tmp_path, encoding):
    study = planned_study(tmp_path / "study", ["first"])
    withdraw(study, "first", erase=True)
    path = plan_file(study)
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")), sort_keys=True), encoding, newline="\r\n")
    path.rename(path.with_stem(f"{path.stem} (1)"))
    assert study_status(study).plan.target_n == 10


def test_the_records_win_over_an_edited_or_a_damaged_file(study):
    path = plan_file(study)
    path.write_text(path.read_text("utf-8").replace('"effect"', '"edited"'), "utf-8")
    assert planned_names(study) == PLANNED
    path.write_text("{", "utf-8")
    assert planned_names(study) == PLANNED


def test_a_damaged_plan_that_nothing_else_holds_stops_the_analysis(study):
    plan_file(study).with_name("plan-of-another-computer.json").write_text("{", "utf-8")
    with pytest.raises(InputError, match="analysis plan cannot be read"):
        load_data(study)


def test_the_earliest_of_several_computers_plans_wins_though_its_participant_is_erased(tmp_path):
    booths = [planned_study(tmp_path / "lab" / name) for name in ("a", "b")]
    take_part(booths[1], "first")
    withdraw(booths[1], "first", erase=True)
    save_design(booths[0], edited_design(("comparisons", [AFTERTHOUGHT])))
    take_part(booths[0], "second")
    merge_studies(booths, tmp_path / "merged")
    assert planned_names(tmp_path / "lab") == PLANNED
    assert planned_names(tmp_path / "merged") == PLANNED


def test_an_online_run_that_began_earlier_brings_the_plan_of_its_bundle(study):
    record = read_record(next((study / "data").glob("later1*.json")))
    published = draft_plan(*read_study(study))
    with_plan(study, record.model_copy(update={"plan": published.fixed_at("2999-01-01T00:00:00Z")}))
    assert planned_names(study) == PLANNED
    with_plan(study, record.model_copy(update={"plan": published.fixed_at("1999-01-01T00:00:00Z")}))
    assert planned_names(study) == ["afterthought"]


def test_a_condition_that_was_added_later_is_exploratory(study):
    before = Reviewed(study)
    edit_settings(study, {"conditions": {"new": {}}})
    with start_run(study, "newcomer") as log:
        assert log.run.condition == "new"
        run_session(log, Guessing(log))
    after = Reviewed(study)
    assert_same_plan(after, before)
    assert "small (new), which was added or edited later" in " ".join(after.review.changes)


def test_choosing_one_design_hides_no_planned_test(ibre, tmp_path):
    designs = [edited_design(), edited_design(("name", "other"))]
    paths = [tmp_path / f"{design.name}.toml" for design in designs]
    for design, path in zip(designs, paths, strict=True):
        path.write_text(design.to_toml(), "utf-8")
    study = tmp_path / "study"
    ibre("simulate", "--design", paths[0], "--design", paths[1], "--participants", 5, "--out", study)
    narrowed = Reviewed(study, ["other"])
    assert_same_plan(narrowed, Reviewed(study))
    assert narrowed.review.changes == ["The analysis was narrowed, to leave out small."]


def test_exclusion_by_id_is_a_departure_and_makes_nothing_exploratory(tmp_path):
    study = planned_study(tmp_path / "study", [f"person{number}" for number in range(6)])
    edit_settings(study, {"exclusion": {"participants": {"PERSON2": "fire alarm"}}})
    found = Reviewed(study)
    assert results_of(found, "exploratory").empty
    assert "person2" not in [person for sample in found.review.samples for person in sample.participants]
    assert found.review.departures == [
        "1 participant was excluded by ID, and not by the planned rule.",
        "The target was 10 participants, and 6 finished.",
    ]


def test_a_planned_rule_that_leaves_nobody_is_reported_beside_a_later_one(tmp_path):
    study = planned_study(tmp_path / "study")
    edit_settings(study, {"exclusion": {"min_accuracy": 1}})
    for person in ("person0", "person2"):
        take_part(study, person)
    found = Reviewed(study, min_accuracy=0, min_overall_accuracy=0)
    assert results_of(found, "planned")["note"].str.contains("leaves nobody").tolist() == [True] * 3
    assert not results_of(found, "exploratory").empty


@pytest.mark.parametrize("answers", [(), ("age",)])
def test_an_export_repeats_the_planned_tests_whatever_was_changed_or_kept_private(study, tmp_path, answers):
    take_part(study, "tester", "pilot")
    path = next((study / "data").glob("later1*.json"))
    path.write_text(path.read_text("utf-8").replace('"age": "50"', '"age": "15"'), "utf-8")
    edit_settings(study, {"exclusion": {"answers": {"age": {"min": 18}}, "participants": {"later2": "left"}}})
    export = export_study(study, tmp_path / "export", answers=answers, include=["pilot"])

    exported = Reviewed(export)
    assert results_of(exported, "planned")["p"].tolist() == pytest.approx(
        results_of(Reviewed(study), "planned")["p"].tolist(), nan_ok=True
    )
    assert "later rule on answers" in " ".join(exported.review.changes) or answers
    assert exported.review.departures[0].startswith("1 participant was excluded by ID")
    assert exported.review.plan.fixed is None


def test_imported_data_have_no_plan_and_the_report_claims_none(tmp_path):
    design = load_design("ibre-basic").changed(comparisons=[{"name": "effect", "item": "PC+PR", "choice": "R"}])
    import_study(raw_trials(["a", "b", "c"]), MAPPING, tmp_path / "study")
    analysis = analyse(tmp_path / "study", designs=[design])
    write_report(tmp_path / "out", analysis)
    assert analysis.comparisons["family"].tolist() == ["stated"]
    assert "planned" not in (tmp_path / "out" / "results.txt").read_text("utf-8").lower()


@pytest.mark.parametrize("old_format", ["format1", "format2"])
def test_an_older_study_has_the_plan_that_its_records_hold(tmp_path, old_format):
    study = shutil.copytree(ROOT / "tests" / old_format / "study", tmp_path / "study")
    plan = load_data(study).plan
    assert plan.source == "records"
    assert plan.target_n is None
    assert plan.exclusion.participants == {}

    runs = study_status(study).runs
    first = runs.loc[(runs["kind"] == "person") & (runs["trials"] > 0), "participant"].iloc[0]
    withdraw(study, first, erase=True)
    assert load_data(study).plan == plan
    assert load_data(ROOT / "tests" / old_format / "export").plan is None


@pytest.mark.slow
def test_the_report_and_the_method_give_the_plan_and_say_what_changed(original, tmp_path):
    analysis = analyse(original, min_accuracy=0.3)
    report = write_report(tmp_path, analysis)
    families = dict(zip(analysis.comparisons["comparison"], analysis.comparisons["family"], strict=True))
    assert families == {"effect": "planned", "weaker": "planned", "afterthought": "exploratory"}
    assert "effect" in report.findings[0]
    for text in (" ".join(report.cautions), (tmp_path / "results.txt").read_text("utf-8")):
        assert "The comparison “afterthought” was added." in text
        assert "The exclusion rule was changed" in text
        assert "The target was changed from 10 to 99 participants." in text
    assert "conflict (PC+PR) and combined (I+PC+PR)" in (tmp_path / "results.txt").read_text("utf-8")
    assert "first0" not in report.html()


def test_a_simulation_is_held_to_the_design_that_it_was_made_with():
    trials = simulate(edited_design(), "exit", participants=6, seed=1)
    analysis = analyse(trials, designs=[edited_design(("comparisons", [AFTERTHOUGHT]))])
    assert analysis.comparisons["family"].tolist() == ["planned", "planned", "exploratory"]
    assert "simulated study" in plan_paragraph(analysis)[0]


def test_status_shows_the_progress_towards_the_planned_target(ibre, original):
    output = ibre("status", original)
    assert "7 of the target of 10 have finished, with 3 to go." in output
    assert "target_n has been changed" in output


@pytest.mark.parametrize("target", [0, "60", 2.5, True])
def test_a_target_must_be_a_whole_number(tmp_path, target):
    study = planned_study(tmp_path / "study")
    edit_settings(study, {"target_n": target})
    with pytest.raises(InputError, match="target_n must be a whole number"):
        read_study(study)


def test_a_preregistration_states_the_study_and_its_power(tmp_path):
    study = planned_study(tmp_path / "study")
    result = power(read_study(study)[1], "exit", [5, 8], population="defaults", studies=4, runner=HERE)
    write_report(tmp_path / "power", result)
    answers = draft_preregistration(study, tmp_path / "power" / "report.html").answers
    assert "No data have been collected" in answers["1. Data collection"][0]
    assert "Greenhouse-Geisser" in answers["5. Analyses"][-1]
    assert "30% correct over all trained items" in answers["6. Outliers and exclusions"][0]
    assert "10 participants have finished" in answers["7. Sample size"][0]
    assert "for “effect”" in answers["7. Sample size"][1]
    assert "another exclusion rule" in " ".join(answers["7. Sample size"])
    with pytest.raises(InputError, match="holds no power report"):
        draft_preregistration(study, study)


def test_a_preregistration_that_is_drafted_late_states_the_plan_as_it_was_fixed(original):
    text = draft_preregistration(original).text
    assert "Data have already been collected" in text
    assert "“weaker”" in text
    assert "afterthought" not in text


def test_a_preregistration_warns_of_a_plan_that_cannot_be_carried_out(tmp_path):
    study = init_study(tmp_path / "study", "allergist-blocking")
    edit_settings(study, {"exclusion": {"min_accuracy": 0.5, "accuracy_on": "test", "answers": {"age": {"min": 18}}}})
    rule_problem, question_problem = draft_preregistration(study).problems
    assert "asks for ratings" in rule_problem
    assert "age, which is not asked" in question_problem


def test_an_edit_of_a_design_file_that_nobody_was_run_with_is_pointed_out(study):
    assert "designs/small.toml differs" not in " ".join(load_data(study).notes)
    path = save_design(study, edited_design(("title", "Edited afterwards")))
    assert "designs/small.toml differs" in " ".join(load_data(study).notes)
    assert "designs/small.toml differs" not in " ".join(load_data(study, [path]).notes)


@pytest.mark.parametrize("edit", ["other trials", "a broken file"])
def test_an_edit_while_the_first_participant_reads_the_consent_page_leaves_them_in_the_plan(tmp_path, edit):
    study = planned_study(tmp_path / "study")
    with start_run(study, "first") as log:
        path = save_design(study, edited_design(("phases.0.blocks", 5)))
        if edit == "a broken file":
            path.write_text("name =", "utf-8")
        run_session(log, Guessing(log))
    assert load_data(study).as_planned.participants == ["first"]


@pytest.mark.slow
def test_an_erasure_removes_the_table_of_analysed_trials(study):
    write_report(study / "results", analyse(study))
    table = study / "results" / "analysed_trials.csv"
    assert "later1" in table.read_text("utf-8")
    withdraw(study, "later1", erase=True)
    assert not table.exists()
