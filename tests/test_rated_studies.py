"""What a researcher meets in setting up a study with ratings, pictures and markers, and in looking after it."""

import shutil

import pytest
from conftest import edit_study, make_study, start_run
from ibre.experiment import Design, InputError, load_design, merge_studies, study_status
from ibre.experiment.design.structure import structure_of
from ibre.experiment.task.desktop.trial_markers import TrialMarkers
from ibre.experiment.task.markers import MarkerEvent, Markers
from ibre.experiment.task.session import run_session
from ibre.experiment.task.study_checks import open_study
from ibre.experiment.task.text_direction import is_right_to_left
from PIL import Image
from studies import Recording, picture_study

pytestmark = pytest.mark.usefixtures("no_syncs")

TAUGHT = [{"cues": "A", "outcome": "x"}, {"cues": "B", "outcome": "y"}]
BY_LABEL = {"x": "Ill", "y": "Well", "z": "Worse"}
SILENT_MARKERS = "def on_event(event):\n    pass\n"


def rated_study(folder, **keys):
    """Two trials of training are followed by eight displays, in each of which three outcomes are rated."""
    phases = [
        {"name": "training", "items": TAUGHT, "outcomes": ["x", "y", "z"]},
        {"name": "test", "rate": {"scale": [-3, 3]}, "blocks": 4, "items": [{"cues": "A"}, {"cues": "B"}]},
    ]
    content = {"format": 3, "name": "rated", "cues": ["A", "B"], "outcomes": ["x", "y", "z"], "phases": phases}
    return make_study(folder, [Design.model_validate({**content, "display": {"kind": "words"}})], **keys)


def trials_before_each_rest(study):
    person = Recording([0] * 99)
    with start_run(study, "p1") as log:
        run_session(log, person)
    done = 0
    rests = []
    for kind, screen in person.seen:
        if kind == "trial":
            done += 1
        elif kind == "page" and screen.step.startswith("rest"):
            rests.append(done)
    return rests


@pytest.mark.parametrize(
    ("every", "expected"), [(6, [8, 14, 20]), (7, [8, 14, 23]), (1, [1, 5, 8, 11, 14, 17, 20, 23])]
)
def test_a_rest_waits_for_the_last_rating_of_a_display(tmp_path, every, expected):
    """The displays end after trials 5, 8, 11 and so on."""
    assert trials_before_each_rest(rated_study(tmp_path, pages={"rest_every": every})) == expected


@pytest.mark.parametrize(
    ("keys", "placeholder"),
    [
        ({"text": {"rating": "How likely is {outcom}?"}}, "{outcom}"),
        ({"text": {"rating": "How likely is {Outcome}?"}}, "{Outcome}"),
        ({"words": {"rating_instructions": "Rate {outcome}."}}, "{outcome}"),
        ({"words": {"instructions": "Rate from {low}."}}, "{low}"),
        ({"questions": {"often": {"text": "How often was {outcomes}?", "range": [0, 9]}}}, "{outcomes}"),
    ],
)
def test_a_placeholder_that_nothing_fills_is_not_shown_to_participants(tmp_path, keys, placeholder):
    with pytest.raises(InputError, match=f"would see {placeholder}"):
        open_study(rated_study(tmp_path, **keys))


def test_other_words_in_braces_are_only_text(tmp_path):
    open_study(rated_study(tmp_path, words={"instructions": "You will see sets such as {fish} and {A, B}."}))


def test_names_by_label_cannot_be_asked_to_be_shuffled(tmp_path):
    with pytest.raises(InputError, match="never shuffled"):
        open_study(rated_study(tmp_path, words={"outcome_names": BY_LABEL, "shuffle_outcomes": True}))


def test_a_condition_may_name_by_label_what_the_study_shuffles(tmp_path):
    words = {"outcome_names": list(BY_LABEL.values()), "shuffle_outcomes": True}
    open_study(rated_study(tmp_path, words=words, conditions={"fixed": {"words": {"outcome_names": BY_LABEL}}}))


def test_cues_named_by_label_get_the_reason_why_not(tmp_path):
    with pytest.raises(InputError, match="always shuffled"):
        open_study(rated_study(tmp_path, words={"cue_names": {"A": "fish", "B": "eggs"}}))


def test_a_markers_failure_is_in_the_status_even_if_the_task_never_ends(tmp_path):
    study = rated_study(tmp_path)
    (study / "markers.py").write_text("def on_event(event):\n    assert not event.trial, 'no cable'\n", "utf-8")
    with Markers(study / "markers.py", "p1") as markers, start_run(study, "p1") as log:
        markers.send(MarkerEvent("display", "p1", trial=2), wait_s=60)
        TrialMarkers(markers, log.run, log.note_marker_faults).keep_faults()
        (note,) = study_status(study).notes
        run_session(log, Recording([0] * 99))
    assert note.startswith("p1 has markers that cannot be trusted")
    assert "no cable" in note
    assert note in study_status(study).concerns


def test_a_merged_study_can_be_run_with_its_markers_and_pictures(tmp_path):
    booth = picture_study(tmp_path / "booth")
    edit_study(booth, lab={"markers": "markers.py"})
    (booth / "markers.py").write_text(SILENT_MARKERS, "utf-8")
    merge_studies(booth, tmp_path / "all")
    open_study(tmp_path / "all")


def test_a_merge_keeps_the_files_that_a_markers_file_can_import(tmp_path):
    booth = rated_study(tmp_path / "booth", lab={"markers": "markers.py"})
    (booth / "markers.py").write_text("import trigger_box\n" + SILENT_MARKERS, "utf-8")
    (booth / "trigger_box.py").write_text("PORT = 3\n", "utf-8")
    merge_studies(booth, tmp_path / "all")
    assert (tmp_path / "all" / "trigger_box.py").is_file()


def test_a_merge_keeps_pictures_that_are_named_as_on_windows_or_no_longer_named(tmp_path):
    booth = rated_study(tmp_path / "booth", words={"cue_names": ["foods\\old.png", "eggs"]})
    (booth / "foods").mkdir()
    for name in ("old.png", "new.png"):
        Image.new("RGB", (4, 4)).save(booth / "foods" / name)
    with start_run(booth, "p1") as log:
        run_session(log, Recording([0] * 99))
    edit_study(booth, words={"cue_names": ["foods\\new.png", "eggs"]})
    merge_studies(booth, tmp_path / "all")
    assert sorted(path.name for path in (tmp_path / "all").glob("foods/*")) == ["new.png", "old.png"]


def test_a_merge_does_not_claim_that_runs_have_their_own_copy_of_a_picture(tmp_path):
    first = picture_study(tmp_path / "first")
    second = shutil.copytree(first, tmp_path / "second")
    Image.new("RGB", (4, 4)).save(second / "pictures" / "cat.png")
    (note,) = merge_studies([first, second], tmp_path / "all").notes
    assert "own copy" not in note
    assert "different pictures" in note


def test_the_letters_of_placeholders_do_not_decide_which_way_text_runs(tmp_path):
    study, _ = open_study(rated_study(tmp_path, text={"right": "נכון! {correct}"}))
    assert is_right_to_left(study)


def test_an_anova_between_conditions_is_told_what_they_are_called():
    anova = {"name": "both", "measure": "rating", "between": ["Condition"]}
    with pytest.raises(InputError, match="write group in between"):
        structure_of(load_design("allergist-blocking").changed(anovas=[anova]))
